"""Joins the messages that belong to one frame."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from std_msgs.msg import Header

from perception_core.messages import seconds
from perception_ros.node import PortNode
from perception_ros.topics import Topic

_PATIENCE_S = 0.1
_KEPT = 32


class _Extra:
    def __init__(self, node: PortNode, topic: Topic, on_arrival: Callable[[], None]) -> None:
        self.values: dict[float, Any] = {}  # by stamp, in order of arrival
        self.stalled = False
        self._port = node.input(topic, partial(self._keep, on_arrival), lead=False)

    def _keep(self, on_arrival: Callable[[], None], header: Header, value: Any) -> None:
        self.values.pop(seconds(header), None)
        self.values[seconds(header)], self.stalled = value, False
        if len(self.values) > _KEPT:
            del self.values[next(iter(self.values))]
        on_arrival()

    def awaited(self, stamp_s: float) -> bool:
        passed = bool(self.values) and next(reversed(self.values)) > stamp_s
        return self._port.has_source and not self.stalled and not passed and stamp_s not in self.values


class Pairing:
    """Calls `handler(header, lead value, *extra values)` once for each message of `lead`, in order.

    An extra with the same stamp is waited for briefly. It is None if it has no publisher, is late, or was skipped.
    """

    def __init__(self, node: PortNode, lead: Topic, extras: list[Topic], handler: Callable[..., None]) -> None:
        self._handler, self._steady_s = handler, node.bus.steady_s
        self._pending: deque[tuple[float, Header, Any]] = deque()
        self._extras = [_Extra(node, topic, self._release) for topic in extras]
        node.input(lead, self._queue)
        node.on_tick.append(self._release)

    def _queue(self, header: Header, value: Any) -> None:
        self._pending.append((self._steady_s(), header, value))
        self._release()

    def _release(self) -> None:
        while self._pending:
            arrived_at, header, value = self._pending[0]
            missing = [extra for extra in self._extras if extra.awaited(seconds(header))]
            if missing and self._steady_s() - arrived_at < _PATIENCE_S:
                return
            for extra in missing:
                extra.stalled = True  # Until it speaks again, no frame waits for it.
            self._pending.popleft()
            self._handler(header, value, *(extra.values.pop(seconds(header), None) for extra in self._extras))
