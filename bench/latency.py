"""From publishing a 640x512 mono16 frame at 30 Hz to receiving its `tracks`, with the graph in other processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
import typer
from std_msgs.msg import Header

from ir_ship_detection.node import ShipDetectorNode
from ir_ship_detection.simulator import passage
from keelwatch.graphs import GRAPHS
from keelwatch.probe import Probe
from perception_core import boxes
from perception_core.messages import seconds
from perception_ros import dds, topics

RATE_HZ = 30


class Forgetful(ShipDetectorNode):
    """Loses a tenth of its boxes, the weak ones too: single ones at random."""

    frames = 0

    def kept(self, xyxy: np.ndarray) -> np.ndarray:
        return np.random.default_rng(self.frames).random(len(xyxy)) >= 0.1

    def _detect(self, header: Header, image: np.ndarray) -> None:
        _, candidates = self._detector.with_candidates(image)
        candidates = candidates[self.kept(candidates.xyxy)]
        self.frames += 1
        self._candidates.publish(header, candidates)
        self._detections.publish(header, candidates[candidates.scores >= self._detector.threshold])


class Blinking(Forgetful):
    """Loses as many in runs, which is what makes CSRT work: one boat after another, for one second in two."""

    def kept(self, xyxy: np.ndarray) -> np.ndarray:
        second = self.frames // RATE_HZ
        lane = np.argsort(np.argsort(boxes.centres(xyxy)[:, 1]))
        return (lane != second // 2 % 5) | (second % 2 == 0)


def start(detector: str, separate: bool, namespace: str) -> list[subprocess.Popen]:
    classes = [detector if node.executable == "ship_detector" else node.node_class for node in GRAPHS["ships"]]
    program = (
        "import sys; from perception_core.program import program; from perception_ros.runner import Member, run_nodes\n"
        "with program('graph'): run_nodes([Member(name) for name in sys.argv[1].split()], sys.argv[2:], False)"
    )
    options = ["--ros-args", "-r", f"__ns:={namespace}", "--log-level", "warn"]
    groups = classes if separate else [" ".join(classes)]
    return [
        subprocess.Popen([sys.executable, "-c", program, group, *options], cwd=Path(__file__).parent)
        for group in groups
    ]


def measure(frames: list[np.ndarray], detector: str, separate: bool, reliable: bool) -> str:
    namespace = f"/bench_{os.getpid()}_{time.monotonic_ns()}"
    graph = start(detector, separate, namespace)
    try:
        with Probe(namespace) as probe:
            camera, received = probe.publisher(topics.IMAGE_RAW, reliable), probe.record(topics.TRACKS)
            probe.wait(probe.connected, "the graph")
            probe.spin(3)
            for pixels in probe.paced(frames, RATE_HZ):
                camera(probe.header(), pixels)
            probe.spin(1)
    finally:
        for process in graph:
            process.send_signal(signal.SIGINT)
            process.wait()
    delays: Any = [1000 * (at - seconds(message.header)) for at, message in received]
    median, p95 = np.percentile(delays, [50, 95])
    tracks = np.mean([len(message.detections) for _, message in received])
    return (
        f"{len(received)}/{len(frames)} frames, median {median:.1f} ms, p95 {p95:.1f} ms, {tracks:.1f} tracks a frame"
    )


def main(seconds: int = 30) -> None:
    dds.stay_on_localhost()
    rclpy.init()
    scene = passage()
    frames = [scene.shoot(index / RATE_HZ).pixels for index in range(seconds * RATE_HZ)]
    cases = [
        ("reliable driver", "ir_ship_detection.node:ShipDetectorNode", True),
        ("best-effort driver, a tenth of the boxes missing at random", "latency:Forgetful", False),
        ("best-effort driver, a tenth of the boxes missing in runs", "latency:Blinking", False),
    ]
    for separate in False, True:
        for name, detector, reliable in cases:
            layout = "four processes" if separate else "one process"
            print(f"{layout}, {name}: {measure(frames, detector, separate, reliable)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
