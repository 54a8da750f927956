"""`ShipDetector()(frame)` beside Ultralytics' `predict` with YOLO26n on OpenVINO, in turns, on the same frames."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import typer

from ir_ship_detection import ShipDetector
from ir_ship_detection.simulator import Conditions, passage
from perception_core.enhance import Enhancer

ROUNDS = 24  # short turns, so that a busy neighbour slows all alike


def time_each(detector: ShipDetector, frames: list[np.ndarray]) -> list[float]:
    times_s = []
    for frame in frames:
        start = time.perf_counter()
        detector(frame)
        times_s.append(time.perf_counter() - start)
    return times_s


def clip(shape: tuple[int, int], count: int) -> list[np.ndarray]:
    return [passage(seed, conditions=Conditions(shape=shape)).shoot().pixels for seed in range(count)]


def main(peer_python: Path = typer.Option(...)) -> None:  # noqa: B008
    ours = {
        "OpenVINO": ShipDetector(),
        "OpenVINO, bf16 off": ShipDetector(bf16=False),
        "ONNX Runtime": ShipDetector(backend="onnxruntime"),
    }
    frames = clip((512, 640), 20)
    enhance = Enhancer(ours["OpenVINO"].card.enhancement)
    times_s: dict[str, list[float]] = {name: [] for name in ["peer", *ours]}
    with tempfile.TemporaryDirectory() as scratch:
        # The peer can't take 16 bits. It gets the frames ready-made, and is not charged for that.
        np.save(Path(scratch, "frames.npy"), [cv2.cvtColor(enhance(frame), cv2.COLOR_GRAY2BGR) for frame in frames])
        command = [peer_python.absolute(), Path(__file__).with_name("peer.py").absolute(), "frames.npy"]
        with subprocess.Popen(command, cwd=scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
            assert peer.stdin
            assert peer.stdout
            for _ in range(1 + ROUNDS):
                print(file=peer.stdin, flush=True)
                answer = json.loads(peer.stdout.readline())
                times_s["peer"] += answer["times_s"]
                for name, detector in ours.items():
                    times_s[name] += time_each(detector, frames)

    median_ms = {name: 1000 * np.median(times[len(frames) :]) for name, times in times_s.items()}  # less the warm-up
    print(f"640x512 mono16, median of {ROUNDS * len(frames)} calls")
    print(f"  Ultralytics {answer['version']}, YOLO26n on OpenVINO: {median_ms['peer']:.2f} ms")
    for name in ours:
        print(f"  ShipDetector, {name}: {median_ms[name]:.2f} ms, {median_ms['peer'] / median_ms[name]:.1f}x")
    for rows, columns in (256, 320), (1080, 1920):
        times = time_each(ours["OpenVINO"], 5 * clip((rows, columns), 20))
        print(f"{columns}x{rows} mono16, ShipDetector: {1000 * np.median(times):.2f} ms")


if __name__ == "__main__":
    typer.run(main)
