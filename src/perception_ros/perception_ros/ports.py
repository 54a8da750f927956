"""A node's inputs and outputs.

rclpy has no transport inside a process, and its messages are slow to build. So a value goes straight to the
nodes of the same process, and becomes a message only for a subscriber outside it.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from std_msgs.msg import Header

from perception_core.errors import FrameError
from perception_ros import dds
from perception_ros.diagnostics import Monitor
from perception_ros.topics import Topic

T = TypeVar("T")

_SILENCE_S = 2.0


@dataclass
class Bus:
    """The ports of one process, by their full topic names."""

    inputs: dict[str, list["Input"]] = field(default_factory=lambda: defaultdict(list))
    outputs: set[str] = field(default_factory=set)


def qos(topic: Topic, reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, reliability=reliability, durability=durability)


class Output(Generic[T]):
    def __init__(self, node: Node, bus: Bus, topic: Topic[T]) -> None:
        events = PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(topic.message_type, topic.name, qos(topic), event_callbacks=events)
        self._encode = topic.encode
        self._neighbours = bus.inputs[self._publisher.topic_name]
        bus.outputs.add(self._publisher.topic_name)

    @property
    def listeners(self) -> int:
        return self._publisher.get_subscription_count() + sum(port.wanted() for port in self._neighbours)

    def publish(self, header: Header, value: T) -> None:
        """`value` is shared with the next nodes, so nobody changes it afterwards."""
        if self._publisher.get_subscription_count():
            self._publisher.publish(self._encode(header, value))
        for port in self._neighbours:
            if port.wanted():
                port.deliver(header, value)


class Input(Generic[T]):
    """Calls `handler(header, value)`. It subscribes only while `wanted()`, with its publishers' reliability.

    A `lead` input is one that sets the node's pace: when the node falls behind, its oldest messages are dropped.
    """

    def __init__(
        self,
        node: Node,
        bus: Bus,
        monitor: Monitor,
        topic: Topic[T],
        handler: Callable[[Header, T], None],
        wanted: Callable[[], bool],
        lead: bool,
        on_unreadable: Callable[[Header, str], None] | None,
    ) -> None:
        self._node, self._bus, self._monitor, self._topic = node, bus, monitor, topic
        self._handler, self.wanted, self._lead, self._on_unreadable = handler, wanted, lead, on_unreadable
        self.name = node.resolve_topic_name(topic.name)
        self._subscription: Any = None
        self._publishers = 0
        self._sequence: int | None = None
        self._heard_at = time.monotonic()
        # Lead inputs are served last, so that what they set off finds its companions already there.
        bus.inputs[self.name].insert(len(bus.inputs[self.name]) if lead else 0, self)

    @property
    def has_source(self) -> bool:
        return self._publishers > 0 or self.name in self._bus.outputs

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_at

    def deliver(self, header: Header, value: T) -> None:
        self._heard_at = time.monotonic()
        try:
            with self._monitor.handling(header) if self._lead else nullcontext():
                self._handler(header, value)
        except FrameError as error:
            self._refuse(header, error)

    def poll(self) -> None:
        """Bring the subscription in line with the publishers that are there now."""
        if self.name in self._bus.outputs:
            return
        reliability = None
        if self.wanted():
            offers = [info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self.name)]
            if len(offers) != self._publishers:
                self._publishers, self._sequence, self._heard_at = len(offers), None, time.monotonic()
            # Only a best-effort subscription hears a best-effort publisher, but it loses a reliable one's large frames.
            reliability = (
                ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offers else ReliabilityPolicy.RELIABLE
            )
        if self._subscription and self._subscription.qos_profile.reliability != reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        if reliability is not None and not self._subscription:
            self._subscribe(reliability)
        if self._lead and self._monitor.silent_s > _SILENCE_S and self.silent_s > _SILENCE_S:
            self._suspect_transport("nothing arrives")

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._sequence = None
        # Humble passes no message info.
        receive: Any = self._receive if hasattr(Subscription, "CallbackType") else lambda data: self._receive(data, {})
        self._subscription = self._node.create_subscription(
            self._topic.message_type,
            self._topic.name,
            receive,
            qos(self._topic, reliability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=True,
        )

    def _receive(self, data: bytes, info: dict) -> None:
        waiting = [(data, info)]
        with self._subscription.handle:
            while len(waiting) <= self._topic.depth and (
                taken := self._subscription.handle.take_message(self._topic.message_type, True)
            ):
                waiting.append(taken)
        self._count_lost(waiting[-1][1].get("publication_sequence_number"), len(waiting))
        for data, _ in self._monitor.newest(waiting) if self._lead else waiting:
            message = deserialize_message(data, self._topic.message_type)
            header = getattr(message, "header", None) or Header()
            try:
                value = self._topic.decode(message)
            except FrameError as error:
                self._refuse(header, error)
            else:
                self.deliver(header, value)

    def _count_lost(self, sequence: int | None, taken: int) -> None:
        """Gaps in a lone publisher's numbering are messages that a queue or the transport dropped."""
        if (
            self._lead
            and self._publishers == 1
            and sequence
            and self._sequence
            and (lost := sequence - self._sequence - taken) > 0
        ):
            self._monitor.count("dropped", lost)
            if taken < self._topic.depth:
                self._suspect_transport("frames are lost")
        self._sequence = sequence

    def _suspect_transport(self, symptom: str) -> None:
        if self._subscription and self._subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
            self._monitor.warn(
                "transport",
                f"{self.name} has a best-effort publisher and {symptom}. "
                "If it is sending, its frames are too large for Fast DDS's defaults: "
                f"start the driver with {dds.PROFILE_VARIABLE}={dds.PROFILE}, or make it publish reliably.",
            )

    def _refuse(self, header: Header, error: FrameError) -> None:
        self._heard_at = time.monotonic()
        self._monitor.unreadable(self.name, str(error))
        if self._on_unreadable:
            self._on_unreadable(header, str(error))
