"""`make demo`: plays a simulated voyage to the vessel graph, in another process, and prints its targets."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions
from rich.console import Console
from rich.table import Table
from rich.text import Text

from keelwatch.probe import Probe
from keelwatch.voyage import Voyage
from keelwatch.voyage.bag import write_voyage
from perception_core.errors import InputError
from perception_core.program import program, stop_signal
from perception_core.progress import progress
from perception_core.sources.bag import Bag
from perception_ros import dds
from perception_ros.topics import IMAGE_RAW
from target_fusion import legend, topics
from target_fusion.picture import Picture

_SECONDS, _FPS = 25, 10
_PLAYED = (IMAGE_RAW, topics.CAMERA_INFO, topics.NMEA, topics.IMU, topics.TF, topics.TF_STATIC)
# A namespace of its own keeps the simulated ships off the topics of a real graph on this computer, TF included.
TF_REMAPS = ("-r", "/tf:=tf", "-r", "/tf_static:=tf_static")


def play(bag: Path, probe: Probe, graph: subprocess.Popen) -> list[Picture]:
    """At the bag's own pace, with its own stamps."""
    publishers = {
        f"/{(name := topic.name.strip('/'))}": probe.raw_publisher(replace(topic, name=name)) for topic in _PLAYED
    }
    received, opened, lead_s = probe.record(topics.TARGETS), Bag(bag), None
    probe.wait(lambda: probe.connected() or graph.poll() is not None or stop_signal(), "the vessel graph to start")
    for topic, stamp_s, data in progress(opened.serialised(publishers), "sailing", opened.count(publishers)):
        if graph.poll() is not None:
            break
        lead_s = lead_s or time.monotonic() - stamp_s
        probe.spin(stamp_s + lead_s - time.monotonic())
        publishers[topic].publish(bytes(data))
    return [topics.TARGETS.decode(message) for _, message in received]


def demo(video: Path, seconds: float = _SECONDS) -> None:
    dds.stay_on_localhost()
    namespace, voyage = f"/demo_{os.getpid()}", Voyage(1, seconds)
    with tempfile.TemporaryDirectory() as folder:
        write_voyage(voyage, _FPS, bag := Path(folder, "voyage"))
        video.unlink(missing_ok=True)
        ros_args = ["--ros-args", "-r", f"__ns:={namespace}", *TF_REMAPS, "-p", "plan:=true"]
        graph = subprocess.Popen([sys.executable, "-m", "keelwatch", "run", "vessel", "--video", video, *ros_args])
        try:
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            with Probe(namespace) as probe:
                pictures = play(bag, probe, graph)
        finally:
            graph.send_signal(signal.SIGINT)
            graph.wait()
    if graph.returncode or not pictures:
        raise InputError("the vessel graph gave no targets")
    console = Console()
    console.print(_summary(pictures[-1]))
    console.print(f"The voyage has {', '.join(vessel.name for vessel in voyage.vessels)}.")
    console.print(f"The annotated video, beside a plan: {video}", markup=False)


def _summary(picture: Picture) -> Table:
    table = Table("target", "bearing", "range", "CPA", "sources", "alerts")
    for target in picture.targets:
        distances = ("" if each is None else legend.distance(each) for each in (target.range_m, target.cpa_m))
        bearing = "" if target.bearing_deg is None else f"{target.bearing_deg:05.1f}°"
        table.add_row(Text(target.label), bearing, *distances, " ".join(target.sources), "\n".join(target.alerts))
    return table


if __name__ == "__main__":
    with program("demo"):
        demo(Path(sys.argv[1]), *map(float, sys.argv[2:]))
