"""One topic of a run against what was expected of it: a baseline, or the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from keelwatch.replay.journal import FINDINGS, TARGETS, Entry, Thing, kind_of
from keelwatch.replay.matching import paired

LOST, FALSE, SWITCH, CHANGED = "lost", "false", "ID switch", "changed"
_SCATTERED_SHARE = 0.05  # of an object's frames, which may differ besides, in short stretches
_TARGET_PATIENCE = 4  # Alerts and identities rest on seconds of evidence.
_USUAL_PERIOD_S = 1 / 30
_SHOWN_SPANS = 8


@dataclass
class Difference:
    topic: str
    kind: str
    subject: str
    spans: list[list[int]] = field(default_factory=list)  # each one's first and last frame
    id: int = -1  # of the expected object, or of a false one

    def add(self, frame: int) -> None:
        if self.spans and self.spans[-1][1] >= frame - 1:
            self.spans[-1][1] = frame
        else:
            self.spans.append([frame, frame])

    @property
    def lengths(self) -> list[int]:
        return [last - first + 1 for first, last in self.spans]

    @property
    def telling_frame(self) -> int:
        return sum(max(self.spans, key=lambda span: span[1] - span[0])) // 2

    def __str__(self) -> str:
        spans = [f"{first}-{last}" if last > first else str(first) for first, last in self.spans]
        more = f" and {len(spans) - _SHOWN_SPANS} more stretches" * (len(spans) > _SHOWN_SPANS)
        where = f", in frames {', '.join(spans[:_SHOWN_SPANS])}{more}" * (kind_of(self.topic) != FINDINGS)
        return f"{self.topic}: {self.kind}: {self.subject}{where}"


class Comparison:
    """`frames` pairs the expected entries with those of the run. Truth says nothing of alerts and faults."""

    def __init__(self, topic: str, frames: Iterable[tuple[Entry, Entry]], truth: bool = False) -> None:
        self.topic, self._truth = topic, truth
        self._differences: dict[tuple, Difference] = {}
        self._partners: dict[int, int] = {}  # the run's ID for each expected one
        self._owners: dict[int, int] = {}  # and the reverse
        self._lives: dict[bool, Counter[int]] = defaultdict(Counter)  # frames by ID, of the expected and of the run
        self.frames, self._found, self._timed, self._steps, self._stamp_s = 0, 0, 0.0, 0, 0.0
        for expected, got in frames:
            self._add(expected, got)

    def _add(self, expected: Entry, got: Entry) -> None:
        if self.frames and 0 < got.stamp - self._stamp_s < 10:
            self._timed, self._steps = self._timed + got.stamp - self._stamp_s, self._steps + 1
        self.frames, self._stamp_s, self._frame = self.frames + 1, got.stamp, got.frame
        pairs = paired(kind_of(self.topic), expected.objects, got.objects, self._partners)
        self._found += len(pairs)
        self._lives[True].update(each.id for each in expected.objects)
        self._lives[False].update(each.id for each in got.objects)
        for thing in expected.objects:
            if partner := pairs.get(thing.id):
                self._pair(thing, partner)
            else:
                self._note(LOST, thing.id, _name(thing))
        taken = {partner.id for partner in pairs.values()}
        for thing in got.objects:
            if thing.id not in taken:
                self._note(FALSE, thing.id, _name(thing))
        if not self._truth and expected.faults != got.faults:
            self._note(CHANGED, -1, f"faults: {_listed(got.faults)}, where {_listed(expected.faults)} was expected")

    def _pair(self, thing: Thing, partner: Thing) -> None:
        before, owner = self._partners.get(thing.id, partner.id), self._owners.get(partner.id, thing.id)
        if before != partner.id:
            self._note(SWITCH, thing.id, f"{_name(thing)} went from ID {before} to {partner.id}", self._frame)
        elif owner != thing.id:
            self._note(SWITCH, thing.id, f"{_name(thing)} took the ID of {owner}", self._frame)
        self._partners[thing.id], self._owners[partner.id] = partner.id, thing.id
        for name in () if self._truth else ("mmsi", "alerts", "sources", "class"):
            if (was := getattr(thing, name, None)) != (now := getattr(partner, name, None)):
                self._note(
                    CHANGED,
                    thing.id,
                    f"{name} of {_name(thing)}: {_listed(now)}, where {_listed(was)} was expected",
                    name,
                )

    def _note(self, kind: str, number: int, subject: str, detail: object = None) -> None:
        key = kind, number, detail
        self._differences.setdefault(key, Difference(self.topic, kind, subject, id=number)).add(self._frame)

    def of_kind(self, kind: str) -> list[Difference]:
        return [each for each in self._differences.values() if each.kind == kind]

    def beyond(self, tolerance_s: float) -> list[Difference]:
        """What another CPU's rounding doesn't explain. That moves a track's start or end, and by little."""
        tolerance_s *= _TARGET_PATIENCE if kind_of(self.topic) == TARGETS else 1
        period_s = self._timed / self._steps if self._steps else _USUAL_PERIOD_S
        slack = min(round(tolerance_s / period_s), self.frames // 4)

        def counts(each: Difference) -> bool:
            life = self._lives[each.kind != FALSE][each.id] if each.id >= 0 else self.frames
            # An object that only one run has is never excused, unless the bag ends just as it appears.
            alone = each.kind in (LOST, FALSE) and sum(each.lengths) == life and each.spans[0][0] < self.frames - slack
            scattered = sum(each.lengths) > 2 * slack + _SCATTERED_SHARE * life * bool(slack)
            return each.kind == SWITCH or alone or scattered or max(each.lengths) > slack

        return [each for each in self._differences.values() if counts(each)]

    @property
    def recall(self) -> float:
        return self._found / total if (total := self._lives[True].total()) else 1.0

    @property
    def false_tracks(self) -> list[Difference]:
        """Those that lie on nothing in most of their frames."""
        return [each for each in self.of_kind(FALSE) if 2 * sum(each.lengths) > self._lives[False][each.id]]


def _name(thing: Thing) -> str:
    if thing.box:
        return f"track {thing.id} at [{', '.join(f'{side:.0f}' for side in thing.box)}]"
    if thing.length_px is not None:
        return f"crack {thing.id} of {thing.length_px:.0f} px"
    return f"target {thing.id}" + (f" (MMSI {thing.mmsi})" if thing.mmsi else "")


def _listed(value: object) -> str:
    return (" and ".join(value) if isinstance(value, list) else str(value or "")) or "none"
