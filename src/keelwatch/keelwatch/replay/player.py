"""A bag through the real nodes in lock step: each message is worked off before the next, on the bag's own clock."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from keelwatch import bag_types
from keelwatch.graphs import lay_out
from keelwatch.replay.routes import offered, route
from perception_core.errors import InputError
from perception_core.progress import progress
from perception_core.sources.bag import IMAGE_TYPES, Bag
from perception_ros import dds
from perception_ros.bus import TICK_S, Bus
from perception_ros.node import PortNode
from perception_ros.ports import Input
from perception_ros.runner import made, raise_failure
from perception_ros.topics import Topic

_LONGEST_GAP_S = 600  # A longer one is not ticked through.
_LAST_TICKS = 4  # in which the fusion publishes what came last
_CONTEXT = ("sensor_msgs/msg/NavSatFix", "sensor_msgs/msg/Imu", "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage")


@dataclass
class Tap:
    deliver: Callable[[Header, Any], None]

    def wanted(self) -> bool:
        return True


class Player:
    def __init__(self, bag: Bag, bus: Bus, nodes: list[PortNode], choices: Sequence[str], namespace: str) -> None:
        self._bag, self._bus, self._nodes, self.namespace = bag, bus, nodes, namespace
        self._ports: dict[str, list[Input]] = {}
        for port in (port for node in nodes for port in node.inputs if port.name not in bus.outputs):
            self._ports.setdefault(port.name, []).append(port)
        kinds = {name: type_name(ports[0].topic) for name, ports in self._ports.items()}
        self.routes = route(bag, kinds, choices, namespace)
        bus.played = fed = set(self.routes.values())
        starved = [
            leads[0]
            for node in nodes
            if (leads := [port.name for port in node.inputs if port.lead]) and not {*leads} & {*fed, *bus.outputs}
        ]
        if starved or all(kinds[name] in _CONTEXT for name in fed):
            there = ", ".join(f"{name} ({stored.msgcount})" for name, stored in bag.topics.items()) or "no topics"
            raise InputError(f"{bag.path} has nothing for {starved[0] if starved else 'the fusion'}. It has: {there}")
        self.fed: Counter[str] = Counter()

    @property
    def outputs(self) -> Mapping[str, Topic]:
        return self._bus.outputs

    @property
    def now_s(self) -> float:
        return self._bus.steady_s()

    def tap(self, topic: str, take: Callable[[Header, Any], None]) -> None:
        self._bus.inputs[topic].append(Tap(take))

    def play(self) -> None:
        for node in self._nodes:
            node.start(always=True)
        gc.freeze()
        origin_s, ticks = self.now_s, 0
        messages = progress(self._bag.serialised(self.routes), "replaying", self._bag.count(self.routes))
        for topic, received_s, data in messages:
            if received_s - self.now_s > _LONGEST_GAP_S:
                origin_s, ticks = received_s, 0
            while origin_s + (ticks + 1) * TICK_S < received_s:
                self._tick(origin_s + (ticks := ticks + 1) * TICK_S)
            self._bus.replay_s = max(received_s, self.now_s)
            self._feed(topic, self._bag.message(topic, data))
        for more in range(1, _LAST_TICKS + 1):
            self._tick(origin_s + (ticks + more) * TICK_S)

    def _tick(self, now_s: float) -> None:
        self._bus.replay_s = now_s
        for node in self._nodes:
            node.tick()
        raise_failure(self._nodes)

    def _feed(self, topic: str, message: Any) -> None:
        header = Header()
        if stored := getattr(message, "header", None):
            header = Header(stamp=Time(sec=stored.stamp.sec, nanosec=stored.stamp.nanosec), frame_id=stored.frame_id)
        self.fed[topic] += 1
        for port in self._ports[self.routes[topic]]:
            if port.wanted():
                port.take(header, message)


def type_name(topic: Topic) -> str:
    return f"{topic.message_type.__module__.partition('.')[0]}/msg/{topic.message_type.__name__}"


@contextmanager
def player_for(
    path: Path, graph: str, given: Mapping[str, str], choices: Sequence[str], ros_args: Sequence[str], portable: bool
) -> Iterator[Player]:
    """The nodes have no topics in DDS and open no port, so a replay on a vessel never reaches its live graph.

    `portable` makes float32 the default, since a CPU with bfloat16 and one without differ on a doubtful track.
    """
    dds.stay_on_localhost()
    bag = Bag(path, bag_types.types)
    try:
        # Without video, the vessel graph is its fusion alone.
        blind = graph == "vessel" and not offered(bag, IMAGE_TYPES) and not any("image" in each for each in choices)
        members = [
            member.with_parameters(**dict.fromkeys({"source", "nmea", "video"} & {*node.arguments}, ""))
            for node, member in lay_out(graph, given)
            if not (blind and node.watches)
        ]
        defaults = ["-p", "bf16:=false"] * (portable and not blind)
        ours = ["--ros-args", "--log-level", "error", "--disable-external-lib-logs", *defaults, "--"]
        with made(members, bus := Bus(bag.start_s), [*ours, *ros_args], whole_graph=not blind) as nodes:
            yield Player(bag, bus, nodes, choices, f"/{given.get('namespace', '').strip('/')}".rstrip("/"))
    finally:
        bag.close()
