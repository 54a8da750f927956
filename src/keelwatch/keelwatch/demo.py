"""`make demo`: plays a camera driver to the ship graph, in another process, and prints the tracks that come back."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions
from rich.console import Console
from rich.progress import track as progress
from rich.table import Table

from ir_ship_detection.simulator import passage
from keelwatch.probe import Probe
from perception_core.errors import InputError
from perception_core.program import program, stop_signal
from perception_core.tracking.tracks import Tracks
from perception_ros import dds, topics

_FPS, _FRAMES = 30, 300


def demo(video: Path) -> None:
    console = Console()
    dds.stay_on_localhost()
    # A namespace of its own keeps the simulated boats off the topics of a real graph on this computer.
    namespace = f"/demo_{os.getpid()}"
    video.unlink(missing_ok=True)
    command = [
        sys.executable,
        "-m",
        "keelwatch",
        "run",
        "ships",
        "--video",
        str(video),
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
    ]
    graph = subprocess.Popen(command)
    try:
        scene = passage()
        clip = [
            scene.shoot(index / _FPS).pixels for index in progress(range(_FRAMES), "Simulating") if not stop_signal()
        ]
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        with Probe(namespace) as probe:
            camera, received = probe.publisher(topics.IMAGE_RAW), probe.record(topics.TRACK_STATES)
            probe.wait(
                lambda: probe.connected() or graph.poll() is not None or stop_signal(), "the ship graph to start"
            )
            for pixels in probe.paced(clip, _FPS):
                if stop_signal() or graph.poll() is not None:
                    break
                camera(probe.header(), pixels)
            probe.spin(0.5)
    finally:
        graph.send_signal(signal.SIGINT)
        graph.wait()
    if graph.returncode or not (received or stop_signal()):
        raise InputError("the ship graph gave no tracks")
    console.print(_summary([topics.TRACK_STATES.decode(message) for _, message in received]))
    console.print(f"{len(received)} of {len(clip)} frames came back over DDS. The clip has {len(scene.boats)} boats.")
    console.print(f"Annotated video: {video}")


def _summary(frames: list[Tracks]) -> Table:
    rows: dict[int, list[list[int]]] = {}
    for tracks in frames:
        for number, xyxy in zip(tracks.ids.tolist(), tracks.boxes.xyxy.round().astype(int).tolist(), strict=True):
            rows.setdefault(number, []).append(xyxy)
    table = Table("track", "frames", "first box", "last box")
    for number, path in rows.items():
        table.add_row(str(number), str(len(path)), str(path[0]), str(path[-1]))
    return table


if __name__ == "__main__":
    with program("demo"):
        demo(Path(sys.argv[1]))
