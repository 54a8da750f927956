"""For each recording: when its cracks were in view, and which stretches could not be judged."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from crack_tracking.evidence import Moment
from crack_tracking.findings import time_code
from crack_tracking.survey import Row

MAX_PAUSE_S = 2.0  # between frames, after which the camera may be anywhere
_LEAST_STRETCH_S = 0.3  # The frames on either side of a shorter one show the same surface.


@dataclass
class Stretch:
    first: Moment
    last: Moment
    faults: Counter[str] = field(default_factory=Counter)

    @property
    def reason(self) -> str:
        return self.faults.most_common(1)[0][0].partition(":")[0]

    def describe(self) -> dict[str, Any]:
        ends = {"from": self.first, "to": self.last}
        return {
            "reason": self.reason,
            **{end: time_code(moment.time_s) or moment.source for end, moment in ends.items()},
            **{f"{end}_frame": moment.frame for end, moment in ends.items()},
        }


@dataclass
class Timeline:
    name: str
    complete: bool
    fault: str
    frames: int = 0
    unusable: int = 0
    last: Moment | None = None
    in_view: dict[int, list[Stretch]] = field(default_factory=dict)  # by ID
    _stretches: list[Stretch] = field(default_factory=list)
    _open: bool = False

    def add(self, row: Row) -> None:
        """A stretch lasts until a usable frame has been examined."""
        moment, before = row.moment, self.last
        if before and moment.time_s is not None and moment.stamp_s - before.stamp_s > MAX_PAUSE_S:
            self._stretches.append(Stretch(before, moment, Counter(["no frames"])))
            self._open = False
        if row.fault:
            if not self._open:
                self._end_stretch()
                self._stretches.append(Stretch(moment, moment))
            self._stretches[-1].last = moment
            self._stretches[-1].faults[row.fault] += 1
        self._open = moment.time_s is not None and (bool(row.fault) or (self._open and not row.examined))
        for crack, _ in row.cracks:
            spans = self.in_view.setdefault(crack.id, [])
            if not spans or spans[-1].last is not before:
                spans.append(Stretch(moment, moment))
            spans[-1].last = moment
        self.frames, self.unusable, self.last = self.frames + 1, self.unusable + bool(row.fault), moment

    def _end_stretch(self) -> None:
        if self._stretches and self.unusable < self.frames:
            last = self._stretches[-1]
            if last.first.time_s is not None and last.last.stamp_s - last.first.stamp_s < _LEAST_STRETCH_S:
                self._stretches.pop()

    def unjudged(self) -> list[Stretch]:
        self._end_stretch()
        return self._stretches

    def span(self, stretch: Stretch) -> tuple[float, float]:
        """Its start and its length, in hundredths of the recording."""
        assert self.last
        whole, first, last = (
            moment.frame if moment.time_s is None else moment.time_s
            for moment in (self.last, stretch.first, stretch.last)
        )
        step = whole / max(self.frames - 1, 1) or 1
        return 100 * first / (whole + step), 100 * (last - first + step) / (whole + step)

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "complete": self.complete,
            "fault": self.fault or None,
            "frames": self.frames,
            "unusable_frames": self.unusable,
            "examined_to": self.last and (time_code(self.last.time_s) or self.last.source),
            "unjudged": [stretch.describe() for stretch in self.unjudged()],
        }
