"""An NMEA log as lines with the times at which they were received."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from functools import lru_cache, partial
from pathlib import Path

from dateutil.parser import isoparse

from perception_core.errors import InputError
from target_fusion.nmea import MAX_LINE, sentences, unix_time
from target_fusion.sensors import SET_BACK_S

_HEAD_LINES, _MAX_UNTIMED = 20_000, 200_000
_BEFORE = re.compile(
    r"\W{0,3}(?:(\d{9,13}(?:\.\d+)?)|(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?))(?!\d)"
)
_AFTER = re.compile(r"\*[0-9A-Fa-f]{2}(?:,[^,]*)*?[,; \t](\d{10}(?:\d{3}|\.\d+)?)\s*$")
_GNSS = re.compile(r"\$\w\w(?:RMC|GGA|ZDA),")
_DAY_S, _STEP_S = 86400, 2.0

Clock = Callable[[str, float], float | None]  # a line's time, given that of the line before


def read_log(path: Path) -> tuple[Iterator[tuple[float, str]], bool]:
    """The lines, and whether the log has times at all. One that has none is taken as a single moment, 0."""
    lines = _lines(path)
    head = list(itertools.islice(lines, _HEAD_LINES))
    valid = [line for line in head if sentences(line)]
    if not valid:
        raise InputError(f"{path} is neither a bag nor plain text with NMEA 0183 sentences whose checksums are right")
    # A logger stamps every line, or it is no logger's stamp.
    logged = [
        clock
        for clock in (_before, _after)
        if 2 * sum(clock(line, 0) is not None for line in valid[:200]) > len(valid[:200])
    ]
    for clock, start in (*zip(logged, logged, strict=True), (_gnss, _gnss_date), (_tagged, _tagged), (_gnss, _gnss)):
        if (start_s := next((at for line in valid if (at := start(line, 0)) is not None), None)) is not None:
            return _timed(itertools.chain(head, lines), clock, start_s, path), True
    if len(head) == _HEAD_LINES:
        raise InputError(
            f"{path} has no times in its first {_HEAD_LINES:,} lines. It needs RMC, GGA or ZDA, tag blocks, "
            "or a Unix or ISO 8601 time before each line"
        )
    return ((0.0, line) for line in head), False


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from iter(partial(file.readline, MAX_LINE), "")


def _timed(lines: Iterable[str], clock: Clock, now_s: float, path: Path) -> Iterator[tuple[float, str]]:
    """Where the times pause and the lines don't, as when GNSS fails, the lines are spread at their usual rate."""
    waiting: list[str] = []
    count, span_s, largest = 0, 0.0, 0
    for line in lines:
        at_s = clock(line, now_s)
        if at_s is not None and at_s != now_s and not 0 < now_s - at_s <= SET_BACK_S:
            if 0 < (gap_s := at_s - now_s) <= _STEP_S:
                count, span_s, largest = count + len(waiting), span_s + gap_s, max(largest, len(waiting))
            step_s = min(gap_s / max(len(waiting), 1), 2 * span_s / count) if gap_s > _STEP_S and count else 0
            spread = step_s if clock is _gnss else 0
            yield from ((now_s + index * spread, each) for index, each in enumerate(waiting))
            waiting, now_s = [], at_s
        waiting.append(line)
        if len(waiting) > _MAX_UNTIMED:
            raise InputError(f"{path}: time stands still for over {_MAX_UNTIMED:,} lines")
    spread = span_s / count if count and len(waiting) > 3 * largest and clock is _gnss else 0
    yield from ((now_s + index * spread, each) for index, each in enumerate(waiting))


def _before(line: str, _: float) -> float | None:
    found = _BEFORE.match(line)
    return None if found is None else unix_time(found[1]) if found[1] else _iso(found[2])


@lru_cache(16)
def _iso(text: str) -> float | None:
    try:
        moment = isoparse(text)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def _after(line: str, _: float) -> float | None:
    return unix_time(found[1]) if (found := _AFTER.search(line)) else None


def _tagged(line: str, now_s: float) -> float | None:
    """A tag says when a report was made, which may be long before it came."""
    times = [unix_time(tags.get("c", "")) for tags, _ in sentences(line)] if "c:" in line else []
    return max(times[0], now_s) if times and times[0] else None


def _gnss_fields(line: str) -> tuple[list[str], float] | None:
    found = sentences(line) if _GNSS.search(line) else []
    fields = found[0][1].split(",") if found else []
    if len(fields) < 2 or not re.fullmatch(r"\d{6}(\.\d*)?", fields[1]):
        return None
    return fields, 3600 * int(fields[1][:2]) + 60 * int(fields[1][2:4]) + float(fields[1][4:])


def _gnss_date(line: str, _: float) -> float | None:
    if not (found := _gnss_fields(line)):
        return None
    fields, second = found
    kind = fields[0][2:]
    date = (
        "".join(fields[9:10])
        if kind == "RMC" and fields[2:3] == ["A"]
        else "".join(fields[2:5])
        if kind == "ZDA"
        else ""
    )
    try:
        day = datetime.strptime(date, "%d%m%y" if len(date) == 6 else "%d%m%Y")
    except ValueError:
        return None
    return day.replace(tzinfo=timezone.utc).timestamp() + second


def _gnss(line: str, now_s: float) -> float | None:
    """A receiver without a fix may give any time, so only a dated one may jump."""
    if not (found := _gnss_fields(line)):
        return None
    step_s = (found[1] - now_s + _DAY_S / 2) % _DAY_S - _DAY_S / 2
    if not now_s:
        return found[1]
    if found[0][0][2:] == "RMC" and now_s > 10 * _DAY_S and (dated_s := _gnss_date(line, now_s)):
        return dated_s
    valid = found[0][0][2:] == "GGA" and found[0][6:7] not in ([""], ["0"]) and now_s <= 10 * _DAY_S
    return round(now_s + step_s, 3) if valid or 0 <= step_s < 60 else None
