"""An ordinary outside node that feeds a graph and listens to it, for the demo, the tests and the benchmarks."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from std_msgs.msg import Header

from perception_ros.ports import qos
from perception_ros.topics import Topic

T = TypeVar("T")


class Probe:
    def __init__(self, namespace: str) -> None:
        self.node = Node("probe", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._sending: list[Any] = []
        self._recording: list[str] = []

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()

    def header(self) -> Header:
        return Header(stamp=self.node.get_clock().now().to_msg(), frame_id="thermal")

    def raw_publisher(self, topic: Topic, reliable: bool = True) -> Any:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._sending.append(self.node.create_publisher(topic.message_type, topic.name, qos(topic, reliability)))
        return self._sending[-1]

    def publisher(self, topic: Topic[T], reliable: bool = True) -> Callable[[Header, T], None]:
        publisher = self.raw_publisher(topic, reliable)
        return lambda header, value: publisher.publish(topic.encode(header, value))

    def withdraw_publishers(self) -> None:
        while self._sending:
            self.node.destroy_publisher(self._sending.pop())

    def record(self, topic: Topic) -> list[tuple[float, Any]]:
        """A list that fills with (time of arrival, message) while the probe spins."""
        received: list[tuple[float, Any]] = []
        self.node.create_subscription(
            topic.message_type, topic.name, lambda message: received.append((time.time(), message)), 100
        )
        self._recording.append(self.node.resolve_topic_name(topic.name))
        return received

    def connected(self) -> bool:
        """Whether each of its publishers and subscriptions has a partner."""
        heard = all(publisher.get_subscription_count() for publisher in self._sending)
        return heard and all(self.node.count_publishers(name) for name in self._recording)

    def spin(self, duration_s: float) -> None:
        end = time.monotonic() + duration_s
        while (left_s := end - time.monotonic()) > 0:
            self._executor.spin_once(left_s)

    def wait(self, done: Callable[[], object], what: str, timeout_s: float = 60) -> None:
        end = time.monotonic() + timeout_s
        while not done():
            if time.monotonic() > end:
                raise TimeoutError(f"waited {timeout_s:g} s for {what}")
            self._executor.spin_once(0.02)

    def paced(self, items: Iterable[T], rate_hz: float) -> Iterator[T]:
        """Yields at a steady rate, and listens in between."""
        due = time.monotonic()
        for item in items:
            self.spin(due - time.monotonic())
            due = max(due + 1 / rate_hz, time.monotonic())
            yield item
