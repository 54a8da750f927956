"""A process's voice on /diagnostics. It also speaks for the nodes of other processes that have fallen silent."""

import math
import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.subscription import SubscriptionEventCallbacks
from std_msgs.msg import Header

from perception_ros.diagnostics import HARDWARE_ID, STALE_S
from perception_ros.node import PortNode

ROLL_CALL_ID, STOPPED = f"{HARDWARE_ID} roll call", "stopped"
_PERIOD_S = 0.45  # which the next tick makes half a second
_NEWCOMER_S = 3  # Until then a process may not have heard of all the others.


class Reporter:
    def __init__(self, nodes: Sequence[PortNode]) -> None:
        self._nodes, self._names = nodes, [node.get_fully_qualified_name() for node in nodes]
        self._publisher = nodes[0].create_publisher(DiagnosticArray, "/diagnostics", 10)
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        nodes[0].create_subscription(DiagnosticArray, "/diagnostics", self._hear, 100, event_callbacks=events)
        self._heard_at: dict[str, float] = {}
        self._joined_at = dict.fromkeys(self._names, -math.inf)
        self._failing: set[str] = set()
        self._ticked_at = self._reported_at = time.monotonic()

    def tick(self) -> None:
        """A new fault is published at once."""
        now = time.monotonic()
        # After a stall of our own, the others' reports are still in the queue.
        silent = self._silent(now) if now - self._ticked_at < _PERIOD_S else {}
        failing = {*silent, *(name for name, node in zip(self._names, self._nodes, strict=True) if node.failing)}
        if failing - self._failing or now - self._reported_at > _PERIOD_S:
            missed = [
                _error(name, f"silent for {silent_s:.1f} s, as {self._names[0]} hears it", ROLL_CALL_ID)
                for name, silent_s in silent.items()
            ]
            self._publish([node.status() for node in self._nodes] + missed)
            self._reported_at = now
        self._failing, self._ticked_at = failing, now

    def take_leave(self) -> None:
        """So that nobody goes on missing a node that was meant to stop."""
        self._publish([_error(name, STOPPED, HARDWARE_ID) for name in self._names])

    def _silent(self, now: float) -> dict[str, float]:
        """Of all that live, the process with the first name speaks. It is not left to a newcomer."""
        silent = {name: now - at for name, at in self._heard_at.items() if now - at > STALE_S}
        settled = {name for name, at in self._joined_at.items() if now - at > _NEWCOMER_S}
        return silent if min(settled - silent.keys()) in self._names else {}

    def _hear(self, message: DiagnosticArray) -> None:
        now = time.monotonic()
        for status in (each for each in message.status if each.name not in self._names):
            if status.hardware_id == ROLL_CALL_ID:  # It may have died before this process began.
                self._heard_at.setdefault(status.name, now - STALE_S)
            elif status.hardware_id == HARDWARE_ID:
                if now - self._heard_at.get(status.name, -math.inf) >= STALE_S:
                    self._joined_at[status.name] = now
                self._heard_at[status.name] = now
                if status.message == STOPPED:
                    del self._heard_at[status.name], self._joined_at[status.name]

    def _publish(self, statuses: list[DiagnosticStatus]) -> None:
        header = Header(stamp=self._nodes[0].get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=statuses))


def _error(name: str, text: str, hardware_id: str) -> DiagnosticStatus:
    return DiagnosticStatus(level=DiagnosticStatus.ERROR, name=name, message=text, hardware_id=hardware_id)
