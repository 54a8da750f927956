"""The graphs through topics, the command line and replay: start, memory, and small and large loads."""

import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import rclpy
import typer
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer

import loads
from crack_clips import survey_clip
from keelwatch import bag_types
from keelwatch.probe import Probe
from perception_core.sources import open_recording
from perception_ros import dds, topics

KEELWATCH = [sys.executable, "-m", "keelwatch"]
COMMANDS = {
    "ships": ("detect --out a.jsonl", "track --out b.jsonl", "replay --update c.jsonl"),
    "cracks": ("inspect --out survey", "replay --graph cracks --update c.jsonl"),
}
STAMP = struct.Struct("<iI")  # after the four bytes that name the encoding


def serialised(frames: list[np.ndarray]) -> list[bytes]:
    return [serialize_message(topics.IMAGE_RAW.encode(topics.header_at(0, "thermal"), each)) for each in frames]


def stamped(data: bytes, stamp_ns: int) -> bytes:
    return b"".join([data[:4], STAMP.pack(*divmod(stamp_ns, 10**9)), memoryview(data)[12:]])


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def running(graph: str, groups: list[list[str]], options: list[str]) -> Iterator[tuple[Probe, list[subprocess.Popen]]]:
    """A process for each group of cameras."""
    namespace = f"/bench_{os.getpid()}_{time.monotonic_ns()}"
    with Probe(namespace) as probe:
        graphs = [
            subprocess.Popen(
                [*KEELWATCH, "run", graph, "--namespace", namespace, "--cameras", ",".join(group), *options]
            )
            for group in groups
        ]
        try:
            yield probe, graphs
        finally:
            for process in graphs:
                process.send_signal(signal.SIGINT)
                process.wait()


def over_topics(
    cameras: list[list[np.ndarray]], processes: int, seconds: int, options: list[str], graph: str = "ships"
) -> str:
    """This process is every camera's driver, on the same cores. The cameras' frames are spread over each period."""
    names, frames, delays_ms = [f"c{index}" for index in range(len(cameras))], [*map(serialised, cameras)], []

    def note(data: bytes) -> None:
        sec, nanosec = STAMP.unpack_from(data, 4)
        delays_ms.append((time.time_ns() - sec * 10**9 - nanosec) / 1e6)

    with running(graph, [names[first::processes] for first in range(processes)], options) as (probe, graphs):
        publishers = [probe.raw_publisher(replace(topics.IMAGE_RAW, name=f"{name}/image_raw")) for name in names]
        for name in names:
            probe.node.create_subscription(topics.TRACKS.message_type, f"{name}/tracks", note, 100, raw=True)
        probe.wait(probe.connected, "the graph")
        for length_s in 2, seconds:  # the first to warm up
            probe.spin(1)
            delays_ms.clear()
            start_s, sent = time.monotonic(), length_s * loads.FPS * len(names)
            for count in range(sent):
                probe.spin(start_s + count / loads.FPS / len(names) - time.monotonic())
                frame, camera = divmod(count, len(names))
                publishers[camera].publish(stamped(frames[camera][frame % len(frames[camera])], time.time_ns()))
        probe.spin(1)
        megabytes = sum(peak_mb(process.pid) for process in graphs)
    latency = "median {:.1f} ms, p95 {:.1f} ms".format(*np.percentile(delays_ms, [50, 95]))
    return f"{len(delays_ms) / sent:.2%} of {sent} frames, {latency}, {megabytes:.0f} MB"


def first_detection_s(frames: list[np.ndarray], options: list[str]) -> float:
    [data], start_s = serialised(frames[:1]), time.monotonic()
    with running("ships", [["c"]], options) as (probe, _):
        camera = probe.raw_publisher(replace(topics.IMAGE_RAW, name="c/image_raw"))
        received = probe.record(replace(topics.DETECTIONS, name="c/detections"))
        for _ in probe.paced(range(30 * loads.FPS), loads.FPS):
            if any(message.detections for _, message in received):
                return time.monotonic() - start_s
            camera.publish(stamped(data, time.time_ns()))
    raise TimeoutError("no detection")


def from_a_bag(frames: list[np.ndarray], seconds: int, bf16: bool, graph: str = "ships") -> str:
    """Each command from its start to its end."""
    data, count, results = serialised(frames), seconds * loads.FPS, []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "my.yaml").write_text(f"/**: {{ros__parameters: {{bf16: {bf16}}}}}")
        with Writer(Path(folder, "bag"), version=8, storage_plugin=StoragePlugin.MCAP) as bag:
            connection = bag.add_connection("/image_raw", "sensor_msgs/msg/Image", typestore=bag_types.types())
            for index in range(count):
                bag.write(
                    connection,
                    stamp_ns := 10**18 + index * 10**9 // loads.FPS,
                    stamped(data[index % len(data)], stamp_ns),
                )
        os.sync()
        for command, *options in map(str.split, COMMANDS[graph]):
            start_s, words = time.monotonic(), [command, "bag", *options, "--config", "my.yaml"]
            subprocess.run([*KEELWATCH, *words], cwd=folder, check=True, capture_output=True)
            results.append(f"{command} {seconds / (time.monotonic() - start_s):.1f}x")
    return f"{', '.join(results)} real time"


def main(bf16: bool = True, seconds: int = 20, only: str = "") -> None:
    """--only takes start, six, topics, bags or cracks."""
    dds.stay_on_localhost()
    rclpy.init()
    options, usual = ["--ros-args", "--log-level", "error", "-p", f"bf16:={bf16}"], loads.sea()
    if only in ("", "start"):
        print(f"start to first detection: {np.median([first_detection_s(usual, options) for _ in range(5)]):.2f} s")
    if only in ("", "six"):
        six = [loads.sea(seed=700 + index, count=60) for index in range(6)]
        print("six cameras, one process:", over_topics(six, 1, seconds, options), flush=True)
        print("six cameras, two processes:", over_topics(six, 2, seconds, [*options, "-p", "threads:=1"]), flush=True)
    for title, make in loads.SCENES.items() if only in ("", "topics", "bags") else ():
        frames = make()
        if only != "bags":
            print(f"{title}, topics:", over_topics([frames], 1, seconds // 2, options), flush=True)
        if only != "topics":
            print(
                f"{title}, a bag:", from_a_bag(frames, seconds * (3 if frames[0].size < 10**6 else 1), bf16), flush=True
            )
    if only in ("", "cracks"):
        with tempfile.TemporaryDirectory() as folder:
            clip = survey_clip(Path(folder, "clip.mp4"), (1280, 720), "libx264", 300)
            frames = [frame.pixels for frame in open_recording(clip, colour=True).frames]
            print(
                "cracks at 720p, topics:",
                over_topics([frames], 1, 10, ["--out", f"{folder}/survey", *options], "cracks"),
            )
        print("cracks at 720p, a bag:", from_a_bag(frames, 20, bf16, "cracks"))


if __name__ == "__main__":
    typer.run(main)
