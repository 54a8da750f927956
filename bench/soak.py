"""The vessel graph's memory and latency over many frames, each sent over DDS as soon as the last is answered."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
import typer

from ir_ship_detection.simulator import passage
from keelwatch.probe import Probe
from perception_ros import dds, topics
from target_fusion import topics as fusion_topics
from traffic import Traffic

SCENES, SCENE_FRAMES = 8, 90


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main(frames: int = 100_000) -> None:
    """The scene changes every 90 frames, and the 20 AIS ships every two minutes, so tracks and targets come and go."""
    dds.stay_on_localhost()
    rclpy.init()
    scenes = [passage(seed) for seed in range(SCENES)]
    pictures = [scene.shoot(index / 30).pixels for scene in scenes for index in range(SCENE_FRAMES)]
    namespace, traffic = f"/soak_{os.getpid()}", Traffic(20, 4, 5, 120)
    settings = ["-p", "camera.yaw_deg:=0", "-p", "camera.fov_deg:=40", "--log-level", "error"]
    graph = subprocess.Popen(
        [sys.executable, "-m", "keelwatch", "run", "vessel", "--namespace", namespace, "--ros-args", *settings]
    )
    try:
        with Probe(namespace) as probe:
            camera, nmea = probe.publisher(topics.IMAGE_RAW), probe.publisher(fusion_topics.NMEA)
            states, targets = probe.record(topics.TRACK_STATES), probe.record(fusion_topics.TARGETS)
            probe.wait(probe.connected, "the graph")
            probe.spin(1)
            start_s, second, delays = time.monotonic(), 0, []
            for frame in range(1, frames + 1):
                if time.monotonic() - start_s > second:
                    for line in traffic.lines(second := second + 1):
                        nmea(probe.header(), line)
                states.clear()
                sent_s = time.time()
                camera(probe.header(), pictures[frame % len(pictures)])
                probe.wait(lambda: states, "the tracks", 5)
                delays.append(1000 * (states[0][0] - sent_s))
                del targets[:-1]
                if frame % (frames // 10) == 0:
                    load = "median {:.1f} ms, p95 {:.1f} ms".format(*np.percentile(delays, [50, 95]))
                    print(
                        f"{frame}: {resident_mb(graph.pid):.1f} MB, {load}, {len(targets[0][1].targets)} targets",
                        flush=True,
                    )
                    delays.clear()
    finally:
        graph.send_signal(signal.SIGINT)
        graph.wait()


if __name__ == "__main__":
    typer.run(main)
