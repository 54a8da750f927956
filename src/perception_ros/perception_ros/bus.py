"""What the nodes of one process share: their ports, their IDs and their steady clock."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Protocol

from std_msgs.msg import Header

from perception_ros.topics import Topic

TICK_S = 0.1


class Listener(Protocol):
    def wanted(self) -> bool: ...

    def deliver(self, header: Header, value: Any) -> None: ...


class Bus:
    """A bus that starts at `replay_s` is cut off from DDS, and keeps the time that its driver gives it."""

    def __init__(self, replay_s: float | None = None) -> None:
        self.inputs: dict[str, list[Listener]] = defaultdict(list)  # by their topics' full names
        self.outputs: dict[str, Topic] = {}
        self.played: set[str] = set()  # the topics that a bag feeds
        self.replay_s, self.live = replay_s, replay_s is None
        # Live IDs count from the clock in microseconds, so that a restart repeats none. It is rounded so that the last
        # four digits count from 1, and stays below 2^53, which JSON and JavaScript hold exactly.
        self.ids: Iterator[int] = itertools.count(time.time_ns() // 10**7 * 10**4 + 1 if self.live else 1)

    def steady_s(self) -> float:
        """Unlike a simulated clock, this goes on when all else has stopped, so silence can be told by it."""
        return time.monotonic() if self.replay_s is None else self.replay_s
