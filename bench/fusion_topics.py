"""The fusion node under heavy traffic over DDS: the share of a core that it takes, and the age of its targets."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import rclpy

from keelwatch.probe import Probe
from perception_core.messages import seconds
from perception_ros import dds
from perception_ros.topics import TRACK_STATES
from target_fusion import topics
from traffic import CAMERAS, Traffic

FPS, SECONDS = 30, 20


def cpu_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def measure(ships: int, echoes: int, in_sight: int) -> str:
    namespace, traffic = f"/bench_{os.getpid()}_{ships}", Traffic(ships, echoes, 5)
    groups = {name: name if name == "camera" else f"cameras.{name}" for name in CAMERAS}
    settings = [f"{groups[name]}.{key}:={value}" for name, each in CAMERAS.items() for key, value in each.items()]
    command = [sys.executable, "-m", "perception_ros.executables", "target_fusion.node:FusionNode", "--ros-args"]
    command += [
        "--log-level",
        "error",
        "-r",
        f"__ns:={namespace}",
        *(word for each in settings for word in ("-p", each)),
    ]
    lines = [list(traffic.lines(second)) for second in range(SECONDS)]
    node = subprocess.Popen(command)
    try:
        with Probe(namespace) as probe:
            nmea, received = probe.publisher(topics.NMEA), probe.record(topics.TARGETS)
            names = {name: "track_states" if name == "camera" else f"{name}/track_states" for name in CAMERAS}
            cameras = {name: probe.publisher(replace(TRACK_STATES, name=topic)) for name, topic in names.items()}
            probe.wait(probe.connected, "the fusion")
            for frame in probe.paced(range(SECONDS * FPS), FPS):
                if frame == 10 * FPS:
                    start_s, used_s, first = time.monotonic(), cpu_s(node.pid), len(received)
                for line in lines[frame // FPS][frame % FPS :: FPS]:
                    nmea(probe.header(), line)
                for name, tracks in traffic.frames(frame / FPS, in_sight):
                    cameras[name](probe.header(), tracks)
            share = (cpu_s(node.pid) - used_s) / (time.monotonic() - start_s)
    finally:
        node.send_signal(signal.SIGINT)
        node.wait()
    ages_ms = [1000 * (at - seconds(message.header)) for at, message in received[first:]]
    return f"{share:.0%} of a core; {len(received[-1][1].targets)} targets arrive {np.median(ages_ms):.0f} ms old"


if __name__ == "__main__":
    dds.stay_on_localhost()
    rclpy.init()
    for load in (5, 2, 2), (500, 100, 40):
        print("{} AIS ships, {} radar tracks, {} boxes:".format(*load), measure(*load), flush=True)
