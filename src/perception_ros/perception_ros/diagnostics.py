"""A node's load and health: what it counts, what it warns of, and its entry on /diagnostics."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from perception_core.messages import seconds

T = TypeVar("T")

HARDWARE_ID = "keelwatch"
STALE_S = 1.25
_REPEAT_WARNING_S = 10.0
# A backlog is worked off if that takes no longer than this. Otherwise its oldest frames are dropped.
_CATCH_UP_S = 0.04


class Monitor:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._totals = Counter(processed=0, dropped=0, unreadable=0)
        self._reported = self._totals.copy()
        self._reported_at = self._handled_at = time.monotonic()
        self._warned_at: dict[str, float] = {}
        self._cost_s = self._latency_s = 0.0
        self._born_at = self._reported_at
        self.fault = ""  # while set, the node reports an error
        self.caution = ""  # or a warning
        self.values: dict[str, float] = {}  # beside the counts

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._handled_at

    def wake(self) -> None:
        """Silence counts from now."""
        self._handled_at = time.monotonic()

    def count(self, name: str, more: int = 1) -> None:
        self._totals[name] += more

    def warn(self, kind: str, text: str) -> None:
        """Log `text`, unless a warning of its `kind` was logged a moment ago."""
        now = time.monotonic()
        self._warned_at = {other: at for other, at in self._warned_at.items() if now - at < _REPEAT_WARNING_S}
        if kind not in self._warned_at:
            self._warned_at[kind] = now
            self._node.get_logger().warning(text)

    def unreadable(self, source: str, reason: str) -> None:
        self.count("unreadable")
        self.warn(re.sub(r"\d+|'.*'", "", reason), f"dropped a frame of {source}: {reason}")

    @contextmanager
    def handling(self, header: Header) -> Iterator[None]:
        """Wraps the work on one frame."""
        start = time.monotonic()
        yield
        self._handled_at = time.monotonic()
        self._cost_s += 0.2 * (self._handled_at - start - self._cost_s)
        self._latency_s = self._node.get_clock().now().nanoseconds / 1e9 - seconds(header)
        self.count("processed")

    def newest(self, waiting: list[T]) -> list[T]:
        """As much of a backlog as there is time for, and at least its newest frame. The rest count as dropped."""
        kept = waiting[-max(1, int(_CATCH_UP_S / max(self._cost_s, 1e-4))) :]
        self.count("dropped", len(waiting) - len(kept))
        return kept

    def error(self, stale: list[str]) -> str:
        """What is wrong with a node at work, or an empty string. `stale` names the inputs that have stopped."""
        silence = f"no frame for {self.silent_s:.1f} s" if self.silent_s > STALE_S else ""
        inputs = f"nothing comes on {', '.join(stale)}" if stale else ""
        return "; ".join(filter(None, [self.fault, silence * (not self.fault), inputs]))

    def status(self, idle: str, stale: list[str]) -> DiagnosticStatus:
        """Its rate and troubles are those since the last one. `idle` says why no frames are expected, or is empty."""
        now, new = time.monotonic(), self._totals - self._reported
        counted = [f"{count} {name}" for name, count in new.items() if name != "processed"]
        troubles = ", ".join(filter(None, [self.caution, *counted]))
        if idle:
            level, text = DiagnosticStatus.OK if idle != "inactive" else DiagnosticStatus.WARN, idle
        elif text := self.error(stale):
            level = DiagnosticStatus.ERROR
        else:
            level, text = DiagnosticStatus.WARN if troubles else DiagnosticStatus.OK, troubles or "ok"
        values = {
            "rate_hz": round(new["processed"] / max(now - self._reported_at, 1e-3), 1),
            "latency_ms": round(1000 * self._latency_s, 1),
            **self._totals,
            "stale_inputs": " ".join(stale),
            "uptime_s": round(now - self._born_at),
            **self.values,
        }
        self._reported, self._reported_at = self._totals.copy(), now
        return DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=text,
            hardware_id=HARDWARE_ID,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
