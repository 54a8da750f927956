"""A node's inputs and outputs.

rclpy has no transport inside a process, and its messages are slow to build. So a value goes straight to the
nodes of the same process, and becomes a message only for a subscriber outside it.
"""

from collections.abc import Callable
from contextlib import nullcontext
from math import inf
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from std_msgs.msg import Header

from perception_core.errors import FrameError
from perception_ros import dds
from perception_ros.topics import Topic

if TYPE_CHECKING:
    from perception_ros.node import PortNode

T = TypeVar("T")

_SILENCE_S = 2.0


def qos(topic: Topic, reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, reliability=reliability, durability=durability)


class Output(Generic[T]):
    """A `shared` topic has other publishers too, so this process's own nodes hear it through DDS as well."""

    def __init__(self, node: "PortNode", topic: Topic[T], shared: bool) -> None:
        self._encode, self._publisher = topic.encode, None
        if node.bus.live:
            events = PublisherEventCallbacks(use_default_callbacks=False)
            self._publisher = node.create_publisher(topic.message_type, topic.name, qos(topic), event_callbacks=events)
        name = node.resolve_topic_name(topic.name)
        self._neighbours = [] if shared else node.bus.inputs[name]
        if not shared:
            node.bus.outputs[name] = topic

    @property
    def listeners(self) -> int:
        outside = self._publisher.get_subscription_count() if self._publisher else 0
        return outside + sum(port.wanted() for port in self._neighbours)

    def publish(self, header: Header, value: T) -> None:
        """`value` is shared with the next nodes, so nobody changes it afterwards."""
        if self._publisher and self._publisher.get_subscription_count():
            self._publisher.publish(self._encode(header, value))
        for port in self._neighbours:
            if port.wanted():
                port.deliver(header, value)


class Input(Generic[T]):
    """Calls `handler(header, value)`. It subscribes only while `wanted()`, with its publishers' reliability.

    A `lead` input is one that sets the node's pace: when the node falls behind, its oldest messages are dropped.
    Any other is stale once it has been heard and is then silent for longer than `patience_s`.
    """

    def __init__(
        self,
        node: "PortNode",
        topic: Topic[T],
        handler: Callable[[Header, T], None],
        wanted: Callable[[], bool],
        lead: bool,
        on_unreadable: Callable[[Header, str], None] | None,
    ) -> None:
        self._node, self._bus, self._monitor, self.topic = node, node.bus, node.monitor, topic
        self._handler, self.wanted, self.lead, self._on_unreadable = handler, wanted, lead, on_unreadable
        self.name, self.patience_s = node.resolve_topic_name(topic.name), inf
        self._subscription: Any = None
        self._publishers = 0
        self._sequence: int | None = None
        self._heard_at = self._offered_at = -inf
        # Lead inputs are served last, so that what they set off finds its companions already there.
        neighbours = self._bus.inputs[self.name]
        neighbours.insert(len(neighbours) if lead else 0, self)

    @property
    def has_source(self) -> bool:
        return self._publishers > 0 or self.name in self._bus.outputs or self.name in self._bus.played

    @property
    def silent_s(self) -> float:
        return self._bus.steady_s() - self._heard_at

    @property
    def stale(self) -> bool:
        return self.patience_s < self.silent_s < inf and self.wanted()

    def take(self, header: Header, message: Any) -> None:
        """A message, from DDS or from a bag."""
        try:
            value = self.topic.decode(message)
        except FrameError as error:
            self._refuse(header, error)
        else:
            self.deliver(header, value)

    def deliver(self, header: Header, value: T) -> None:
        self._heard_at = self._bus.steady_s()
        try:
            with self._monitor.handling(header) if self.lead else nullcontext():
                self._handler(header, value)
        except FrameError as error:
            self._refuse(header, error)

    def poll(self) -> None:
        """Bring the subscription in line with the publishers that are there now."""
        if self.name in self._bus.outputs or not self._bus.live:
            return
        reliability = None
        if self.wanted():
            offers = [info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self.name)]
            if len(offers) != self._publishers:
                self._publishers, self._sequence, self._offered_at = len(offers), None, self._bus.steady_s()
            # Only a best-effort subscription hears a best-effort publisher, but it loses a reliable one's large frames.
            reliability = (
                ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offers else ReliabilityPolicy.RELIABLE
            )
        if self._subscription and self._subscription.qos_profile.reliability != reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        if reliability is not None and not self._subscription:
            self._subscribe(reliability)
        if (
            self.lead
            and min(self._monitor.silent_s, self.silent_s, self._bus.steady_s() - self._offered_at) > _SILENCE_S
        ):
            self._suspect_transport("nothing arrives")

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._sequence = None
        # Humble passes no message info.
        receive: Any = self._receive if hasattr(Subscription, "CallbackType") else lambda data: self._receive(data, {})
        self._subscription = self._node.create_subscription(
            self.topic.message_type,
            self.topic.name,
            receive,
            qos(self.topic, reliability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=True,
        )

    def _receive(self, data: bytes, info: dict) -> None:
        waiting = [(data, info)]
        with self._subscription.handle:
            while len(waiting) <= self.topic.depth and (
                taken := self._subscription.handle.take_message(self.topic.message_type, True)
            ):
                waiting.append(taken)
        self._count_lost(waiting[-1][1].get("publication_sequence_number"), len(waiting))
        for data, _ in self._monitor.newest(waiting) if self.lead else waiting:
            message = deserialize_message(data, self.topic.message_type)
            self.take(getattr(message, "header", None) or Header(), message)

    def _count_lost(self, sequence: int | None, taken: int) -> None:
        """Gaps in a lone publisher's numbering are messages that a queue or the transport dropped."""
        if (
            self.lead
            and self._publishers == 1
            and sequence
            and self._sequence
            and (lost := sequence - self._sequence - taken) > 0
        ):
            self._monitor.count("dropped", lost)
            if taken < self.topic.depth:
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
        self._heard_at = self._bus.steady_s()
        self._monitor.unreadable(self.name, str(error))
        if self._on_unreadable:
            self._on_unreadable(header, str(error))
