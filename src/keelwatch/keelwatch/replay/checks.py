"""What a replay must pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest

from keelwatch.replay.comparison import CHANGED, FALSE, LOST, SWITCH, Comparison, Difference
from keelwatch.replay.journal import FINDINGS, Entry, Journal, kind_of
from keelwatch.replay.truth import Pairs
from perception_core.errors import InputError

_NAMES = {
    LOST: "nothing is lost",
    FALSE: "nothing false is new",
    SWITCH: "no ID switches",
    CHANGED: "states are the same",
}


@dataclass(frozen=True)
class Check:
    topic: str
    name: str
    passed: bool
    differences: list[Difference] = field(default_factory=list)
    pairs: Pairs | None = None  # from which they were found
    measured: str = ""

    def __str__(self) -> str:
        return f"{self.topic}: {self.name}" + f": {self.measured}" * bool(self.measured)


@dataclass(frozen=True)
class Floors:
    min_recall: float | None = None
    max_false_tracks: int | None = None
    max_id_switches: int | None = None


class _OtherFrames(Exception):
    pass


def against_baseline(baseline: Journal, run: Journal, tolerance_s: float) -> Iterator[Check]:
    if baseline.topics != run.topics:
        raise InputError(
            f"{baseline.path} has {', '.join(baseline.topics)}, and this replay has {', '.join(run.topics)}"
        )
    for topic in run.topics:
        pairs = partial(_in_step, baseline, run, topic)
        try:
            differences = Comparison(topic, pairs()).beyond(tolerance_s)
        except _OtherFrames as error:
            yield Check(topic, "the frames are the baseline's", False, measured=str(error))
            continue
        for kind, name in _NAMES.items():
            mine = [each for each in differences if each.kind == kind]
            yield Check(topic, name, not mine, mine, pairs)


def _in_step(baseline: Journal, run: Journal, topic: str) -> Iterator[tuple[Entry, Entry]]:
    for expected, got in zip_longest(baseline.entries(topic), run.entries(topic)):
        if expected is None or got is None:
            raise _OtherFrames(f"{'it' if got else 'the bag'} ends before frame {(got or expected).frame}")
        if abs(expected.stamp - got.stamp) > 1e-3 and kind_of(topic) != FINDINGS:
            raise _OtherFrames(f"frame {got.frame} is stamped {got.stamp}, not {expected.stamp}")
        yield expected, got


def against_truth(topic: str, pairs: Pairs, floors: Floors) -> Iterator[Check]:
    """Each figure is given, with or without a floor."""
    result = Comparison(topic, pairs(), truth=True)
    missed = sorted(result.of_kind(LOST), key=lambda each: -sum(each.lengths))
    limit = floors.min_recall
    passed = limit is None or result.recall >= limit
    yield Check(topic, "recall", passed, missed * (not passed), pairs, f"{result.recall:.3f}{_bound('least', limit)}")
    for name, found, limit in (
        ("false tracks", result.false_tracks, floors.max_false_tracks),
        ("ID switches", result.of_kind(SWITCH), floors.max_id_switches),
    ):
        passed = limit is None or len(found) <= limit
        yield Check(topic, name, passed, found * (not passed), pairs, f"{len(found)}{_bound('most', limit)}")


def _bound(word: str, limit: float | None) -> str:
    return "" if limit is None else f" (at {word} {limit:g})"
