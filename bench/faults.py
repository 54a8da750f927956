"""Fault drills on the vessel graph: how soon each fault shows on /diagnostics, and how soon the output is back.

With --link it must run in a network namespace of its own: `unshare -rn python bench/faults.py --link 3`.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
import rclpy
import typer
import yaml
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ir_ship_detection.simulator import Conditions, passage
from keelwatch.graphs import GRAPHS
from keelwatch.probe import Probe
from perception_core import boxes
from perception_core.messages import seconds
from perception_ros import dds, topics
from target_fusion import topics as fusion_topics
from traffic import Traffic

FPS, BOATS, SHIPS = 30, 3, 2
NODES = {node.executable: node.node_class for node in GRAPHS["vessel"]}
RESPAWN_S, PATIENCE_S = 0.5, 40


class Drill:
    """It is the camera's driver and the NMEA feed, and unless `ros2 launch` runs the graph, the respawner too."""

    def __init__(self, probe: Probe, folder: Path, stack: ExitStack) -> None:
        self._probe, self._folder, self._stack, self._namespace = probe, folder, stack, probe.node.get_namespace()
        scene = passage(seed=13, boats=BOATS, conditions=Conditions(coast=False))
        shots = [scene.shoot(index / FPS) for index in range(45)]
        self.shots = shots + shots[-2:0:-1]
        self._boats = [np.array([shot.xyxy[boat] for shot in shots]) for boat in range(BOATS)]
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            self._port = free.getsockname()
        self._feed, self._traffic = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)), Traffic(SHIPS, 0, 1)
        self.config = folder / "drill.yaml"
        sections = {"nmea": {"nmea": f"udp://:{self._port[1]}"}, "fusion": {"camera": {"yaw_deg": 0, "fov_deg": 20}}}
        self.config.write_text(yaml.dump({f"/**/{name}": {"ros__parameters": each} for name, each in sections.items()}))
        self.picture: Callable[[np.ndarray], np.ndarray | None] = lambda pixels: pixels
        self.feeding, self.processes = True, {}
        self.errors: dict[str, str] = {}
        self._owners: dict[int, set] = defaultdict(set)
        self._sound_s, self._frame, self._born_s = defaultdict(float), 0, time.monotonic()
        self._camera = probe.publisher(topics.IMAGE_RAW)
        for topic, take in (topics.TRACK_STATES, self._tracks), (fusion_topics.TARGETS, self._targets):
            probe.node.create_subscription(topic.message_type, topic.name, take, 100)
        probe.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnostics, 100)

    def start(self, name: str, command: list) -> subprocess.Popen:
        self.processes[name] = process = subprocess.Popen(list(map(str, command)))
        self._stack.callback(process.wait)
        self._stack.callback(process.send_signal, signal.SIGINT)
        return process

    def ros_args(self) -> list:
        return ["--ros-args", "-r", f"__ns:={self._namespace}", "--params-file", self.config, "--log-level", "fatal"]

    def start_node(self, name: str) -> None:
        self.start(name, [sys.executable, "-m", "perception_ros.executables", NODES[name], *self.ros_args()])

    def watch_overlay(self) -> None:
        def note(message):
            self._sound_s["overlay"] = seconds(message.header)

        self._sound_s["overlay"] = 0
        self._probe.node.create_subscription(topics.OVERLAY.message_type, topics.OVERLAY.name, note, 10)

    def _tracks(self, message) -> None:
        tracks = topics.TRACK_STATES.decode(message)
        overlaps = np.array([boxes.iou(tracks.boxes.xyxy, boat).max(axis=1, initial=0) for boat in self._boats])
        for number, overlap in zip(tracks.ids.tolist(), overlaps.T, strict=True):
            self._owners[number] |= {overlap.argmax()} if overlap.max() > 0.5 else set()
        if message.usable and len(tracks) >= BOATS:
            self._sound_s["tracks"] = seconds(message.header)

    def _targets(self, message) -> None:
        for target in message.targets:
            self._owners[-target.id] |= {target.mmsi} - {0}
        sound = all(each.state in ("ok", "absent") for each in message.sensors)
        fresh = sum(bool(target.mmsi) and target.age_s < 2 for target in message.targets)
        if sound and fresh == SHIPS and len(message.sightings) >= BOATS:
            self._sound_s["targets"] = seconds(message.header)

    def _diagnostics(self, message) -> None:
        for status in (each for each in message.status if each.name.startswith(f"{self._namespace}/")):
            self.errors[name := status.name.rpartition("/")[2]] = status.message
            if status.level != DiagnosticStatus.ERROR:
                del self.errors[name]

    def until(self, done: Callable[[], object], what: str) -> float:
        """Sails on until then, and returns the seconds."""
        start = time.monotonic()
        for _ in self._probe.paced(iter(int, 1), FPS):
            if done():
                return time.monotonic() - start
            if time.monotonic() - start > PATIENCE_S:
                raise TimeoutError(f"{what}: {self.errors}")
            before, self._frame = self._frame // FPS, max(self._frame + 1, int(FPS * (time.monotonic() - self._born_s)))
            if (pixels := self.picture(self.shots[self._frame % len(self.shots)].pixels)) is not None:
                self._camera(self._probe.header(), pixels)
            if self.feeding and self._frame // FPS > before:
                self._feed.sendto("\r\n".join(self._traffic.lines(self._frame // FPS)).encode(), self._port)
        raise AssertionError

    def wait(self, duration_s: float) -> None:
        end = time.monotonic() + duration_s
        self.until(lambda: time.monotonic() > end, "the time")

    def recover(self, what: str) -> float:
        """Until every output has all its boats again, in messages that are stamped after now."""
        now_s, outputs = time.time(), {"tracks", "targets", *self._sound_s}
        back_s = self.until(lambda: all(self._sound_s[name] > now_s for name in outputs), f"output after {what}")
        self.until(lambda: not self.errors, f"clear diagnostics after {what}")
        return back_s

    def fault(
        self, what: str, begin: Callable, end: Callable, sayers: list[str], lasts_s: float = 0
    ) -> tuple[float, float]:
        """The seconds until all of `sayers` are in error, and those from its end until the output is back."""
        begin()
        shown_s = self.until(lambda: all(name in self.errors for name in sayers), f"{what} to show")
        self.wait(lasts_s - shown_s)
        end()
        return shown_s, self.recover(what)

    def kill(self, name: str, launched: bool = False) -> tuple[float, float]:
        """Both times count from the kill."""
        if launched:
            parent = self.processes["launch"].pid
            subprocess.run(["pkill", "-KILL", "-P", str(parent), "-f", f"__node:={name}( |$)"], check=True)
        else:
            self.processes[name].kill()
        killed_s = time.monotonic()

        def shown() -> bool:
            if not launched and time.monotonic() > killed_s + RESPAWN_S and self.processes[name].poll() is not None:
                self.start_node(name)
            return name in self.errors

        shown_s = self.until(shown, f"the death of {name} to show")
        return shown_s, shown_s + self.recover(f"the death of {name}")

    def sensor_faults(self) -> Iterator[tuple[str, tuple[float, float]]]:
        frozen, usual, show = self.shots[0].pixels, self.picture, vars(self).update
        for what, picture, sayers in (
            ("a silent camera", lambda _: None, ["camera", "ship_detector", "tracker", "fusion"]),
            ("a frozen camera", lambda _: frozen, ["tracker", "fusion"]),
            ("a blind camera", lambda _: 0 * frozen, ["tracker", "fusion"]),
        ):
            yield what, self.fault(what, lambda p=picture: show(picture=p), lambda: show(picture=usual), sayers, 3)
        self.wait(3)
        yield (
            "a cut NMEA feed",
            self.fault("NMEA", lambda: show(feeding=False), lambda: show(feeding=True), ["nmea", "fusion"], 4),
        )

    def across_link(self, mast: int) -> None:
        """The camera runs in the namespaces of the process `mast`, and plays the frames itself."""
        (frames := self._folder / "frames").mkdir()
        for index, shot in enumerate(self.shots):
            cv2.imwrite(str(frames / f"{index}.png"), shot.pixels)
        self.picture, run = lambda _: None, [sys.executable, "-m", "keelwatch", "run", "vessel", "--nodes"]
        self.start("rest", [*run, ",".join({*NODES} - {"camera"}), *self.ros_args()])
        camera = [*run, "camera", "--source", frames, *self.ros_args(), "-p", "loop:=true"]
        self.start("camera", ["nsenter", "-t", mast, "-n", "-m", *camera])

    @property
    def shared_ids(self) -> list[int]:
        """Those that were given to two boats or ships."""
        assert self._owners
        return [abs(number) for number, owners in self._owners.items() if len(owners) > 1]


@contextmanager
def drill_on(probe: Probe) -> Iterator[Drill]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        yield Drill(probe, Path(folder), stack)


def ip(words: str, *within: str) -> None:
    subprocess.run([*within, "ip", *words.split()], check=True)


@contextmanager
def cabled_mast() -> Iterator[int]:
    """A process in a second network namespace, with shared memory of its own, at the end of a virtual cable."""
    if any(line.split()[1:2] != ["lo:"] for line in subprocess.getoutput("ip -o address").splitlines()):
        raise SystemExit("--link needs an empty network namespace: run it under `unshare -rn`")
    idle = "mount -t tmpfs none /dev/shm && echo && read line"
    with subprocess.Popen(["unshare", "-nm", "sh", "-c", idle], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mast:
        mast.stdout.readline()
        ip(f"link add bridge0 type veth peer name mast0 netns {mast.pid}")
        for end, number, within in ("bridge0", 1, ()), ("mast0", 2, ("nsenter", "-t", str(mast.pid), "-n")):
            for words in "link set lo up", f"address add 192.0.2.{number}/24 dev {end}", f"link set {end} up":
                ip(words, *within)
        time.sleep(1)  # Fast DDS takes only the interfaces that are running when it starts.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"  # which is this cable and nothing else
        os.environ.pop("ROS_LOCALHOST_ONLY", None)
        yield mast.pid


def main(link: list[float] = (), launch: bool = False) -> None:
    """Each --link is the length of a cut. --launch has `ros2 launch` start and respawn the nodes."""

    def report(what: str, times_s: tuple[float, float]) -> None:
        print("{}: shown after {:.1f} s, back after {:.1f} s".format(what, *times_s), flush=True)

    dds.stay_on_localhost()
    with ExitStack() as stack:
        mast = link and stack.enter_context(cabled_mast())
        rclpy.init()
        drill = stack.enter_context(drill_on(stack.enter_context(Probe(namespace := f"/drill_{os.getpid()}"))))
        if link:
            drill.across_link(mast)
        elif launch:
            given = [f"namespace:={namespace}", f"config:={drill.config}"]
            drill.start("launch", ["ros2", "launch", "--noninteractive", "keelwatch", "vessel.launch.py", *given])
        else:
            for name in NODES:
                drill.start_node(name)
        drill.watch_overlay()
        drill.recover("the start")
        for lasts_s in link:
            cut, mend = (lambda state=state: ip(f"link set bridge0 {state}") for state in ("down", "up"))
            sayers = ["camera", "ship_detector", "tracker", "fusion"]
            report(f"the link cut for {lasts_s:g} s", drill.fault("the link", cut, mend, sayers, lasts_s))
        for name in () if link else NODES:
            report(f"{name} killed", drill.kill(name, launch))
        for what, times_s in () if link else drill.sensor_faults():
            report(what, times_s)
        print(f"IDs given to two ships: {len(drill.shared_ids)}")


if __name__ == "__main__":
    typer.run(main)
