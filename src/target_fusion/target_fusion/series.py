"""The last half minute of a measured value, in order of time however it arrived."""

from bisect import bisect_left, bisect_right
from typing import Generic, TypeVar

T = TypeVar("T")

_KEPT_S, _MOST = 30.0, 20_000


class Series(Generic[T]):
    def __init__(self) -> None:
        self.stamps: list[float] = []
        self.values: list[T] = []

    def add(self, stamp_s: float, value: T) -> None:
        if self.stamps and stamp_s < self.stamps[-1] - _KEPT_S:  # The clock was set back.
            self.stamps, self.values = [], []
        index = bisect_left(self.stamps, stamp_s)
        place = slice(index, index + (self.stamps[index : index + 1] == [stamp_s]))
        self.stamps[place], self.values[place] = [stamp_s], [value]
        if self.stamps[0] < stamp_s - 2 * _KEPT_S or len(self.stamps) > 2 * _MOST:
            old = max(bisect_left(self.stamps, stamp_s - _KEPT_S), len(self.stamps) - _MOST)
            del self.stamps[:old], self.values[:old]

    def latest(self, stamp_s: float) -> tuple[float, T]:
        """The last sample up to then, or else the first."""
        index = max(bisect_right(self.stamps, stamp_s) - 1, 0)
        return self.stamps[index], self.values[index]

    def nearest_s(self, stamp_s: float) -> float:
        """How far off in time the nearest sample is."""
        index = bisect_left(self.stamps, stamp_s)
        return min((abs(each - stamp_s) for each in self.stamps[max(index - 1, 0) : index + 1]), default=float("inf"))

    def around(self, stamp_s: float, span_s: float = 0.0) -> tuple[T, T, float, float]:
        """Two samples to draw a line through, the time between them, and the share of it at which `stamp_s` lies.

        Past the last sample they are `span_s` apart where they can be, since close ones would magnify their noise.
        """
        after = min(bisect_left(self.stamps, stamp_s), len(self.stamps) - 1)
        before = after - 1 if stamp_s <= self.stamps[after] else bisect_left(self.stamps, self.stamps[-1] - span_s) - 1
        before = max(before, 0)
        apart_s = self.stamps[after] - self.stamps[before]
        share = (stamp_s - self.stamps[before]) / apart_s if apart_s else 0.0
        return self.values[before], self.values[after], apart_s, share
