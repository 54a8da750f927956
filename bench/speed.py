"""The Python interface beside its peers, on the same frames and in short turns, so that all share any slowdown."""

import itertools
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

import loads
from ir_ship_detection import ShipDetector
from perception_core.boxes import Detections
from perception_core.enhance import Enhancement, Enhancer
from perception_core.tracking import Tracker

TRACKERS = [f"trackers {name}Tracker" for name in ("SORT", "ByteTrack", "OCSORT", "BoTSORT", "CBIoU")]


def tracking(detector: ShipDetector) -> Callable:
    tracker, enhance, stamps = Tracker(), Enhancer(detector.card.enhancement), itertools.count(0, 1 / loads.FPS)

    def step(frame: np.ndarray):
        enhanced = enhance(frame, stamp_s := next(stamps))
        detections, candidates = detector.with_candidates(enhanced)
        return tracker.step(stamp_s, detections, enhanced, candidates)

    return step


def tracker_alone() -> Callable:
    tracker, stamps = Tracker(), itertools.count(0, 1 / loads.FPS)
    return lambda found: tracker.step(next(stamps), found)


def timed(call: Callable, inputs: Sequence) -> list[float]:
    times_s = []
    for each in inputs:
        start = time.perf_counter()
        call(each)
        times_s.append(time.perf_counter() - start)
    return times_s


class Race:
    def __init__(self, peer: subprocess.Popen, folder: Path, rounds: int) -> None:
        self._peer, self._folder, self._rounds, self._files = peer, folder, rounds, itertools.count()

    def __call__(
        self, title: str, ours: dict[str, Callable], inputs: Sequence, peers: list[str], theirs: Sequence
    ) -> None:
        np.save(file := self._folder / f"{next(self._files)}.npy", theirs)
        times_s = defaultdict(list)
        for _ in range(1 + self._rounds):
            for name in peers:
                print(json.dumps([name, str(file)]), file=self._peer.stdin, flush=True)
                times_s[name] += json.loads(self._peer.stdout.readline())
            for name, call in ours.items():
                time.sleep(0.1)  # The threads of the one before spin on for a while.
                times_s[name] += timed(call, inputs)
        ms = {name: 1000 * np.median(times[len(inputs) :]) for name, times in times_s.items()}  # less the warm-up
        print(f"{title}, {len(next(iter(ours.values()))(inputs[0]))} found:")
        for name, each in ms.items():
            ratios = ", ".join(f"{ms[peer] / each:.1f}x" for peer in peers) * (name in ours)
            print(f"  {name}: {each:.3f} ms  {ratios}", flush=True)


def main(peer_python: Annotated[Path, typer.Option()], rounds: int = 12, only: str = "", bf16: bool = True) -> None:
    """--no-bf16 holds for the peer too. --only takes a scene's name, or tracker."""
    command = [peer_python.absolute(), Path(__file__).with_name("peer.py").absolute(), *["f32"] * (not bf16)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(command, cwd=scratch, **pipes) as peer:
        race = Race(peer, Path(scratch), rounds)
        for title, frames in ((title, make()) for title, make in loads.SCENES.items() if only in ("", title)):
            # The peer can't take 16 bits. It gets the frames ready-made, and is not charged for that.
            theirs = [cv2.cvtColor(Enhancer(Enhancement())(frame), cv2.COLOR_GRAY2BGR) for frame in frames]
            full, detector = title == "640x512", ShipDetector(bf16=bf16)
            ours = {"Keelwatch": detector} | ({"on ONNX Runtime": ShipDetector(backend="onnxruntime")} if full else {})
            race(f"boxes, {title}", ours, frames, ["predict OpenVINO"] + ["predict ONNX"] * full, theirs)
            race(
                f"tracks, {title}",
                {"Keelwatch": tracking(detector)},
                frames,
                ["track OpenVINO"] + ["track PyTorch"] * full,
                theirs,
            )
        for count in (0, 10, 200) if only in ("", "tracker") else ():
            table = loads.moving_boxes(count)
            found = [
                Detections(each[:, :4].copy(), each[:, 4].copy(), np.full(count, "ship", object)) for each in table
            ]
            race(f"tracker alone, {count} targets", {"Keelwatch": tracker_alone()}, found, TRACKERS, table)


if __name__ == "__main__":
    typer.run(main)
