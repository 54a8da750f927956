"""Boats that only cameras see. One boat is one target, across cameras and across the breaks in a track."""

from collections.abc import Iterator
from math import hypot, radians

import numpy as np

from target_fusion.chart import wrapped
from target_fusion.sights import Sight

_NEAREST_M = 150.0  # for the parallax between two cameras
_RETURN, _WANDER = radians(1.0), radians(0.2)  # within which a boat comes back, and more for each second
_MAX_SIZE_RATIO = 2.5


def bearing_at(sight: Sight, now_s: float) -> float:
    return sight.bearing + (0 if sight.rate != sight.rate else sight.rate) * (now_s - sight.seen_s)


def sigma_at(sight: Sight, now_s: float) -> float:
    return hypot(sight.sigma, _WANDER * (now_s - sight.seen_s))


def grouped(sights: list[Sight], now_s: float, taken: set[int], ids: Iterator[int]) -> list[list[Sight]]:
    """Each boat's sights, which get its ID. That is the oldest among them that no other target has."""
    groups: list[list[Sight]] = []
    bearings, taken = np.full(len(sights), np.nan), set(taken)
    for sight in sorted(sights, key=lambda each: (not each.id or each.id in taken, each.id, each.first_s)):
        bearing = bearing_at(sight, now_s)
        apart = np.abs(wrapped(bearings - bearing))
        near = sorted(np.flatnonzero(apart < radians(25)), key=lambda at: (groups[at][0].id != sight.id, apart[at]))[:4]
        if group := next((groups[at] for at in near if all(_may_be(sight, each) for each in groups[at])), None):
            group.append(sight)
            sight.id = group[0].id
        else:
            sight.id = sight.id if sight.id and sight.id not in taken else next(ids)
            bearings[len(groups)] = bearing
            groups.append([sight])
            taken.add(sight.id)
    return groups


def _may_be(a: Sight, b: Sight) -> bool:
    a, b = sorted((a, b), key=lambda each: each.seen_s)
    known = a.id == b.id != 0
    if a.camera == b.camera and (a.live or b.first_s <= a.seen_s):
        return False
    if known and not a.live:
        return True
    reach = _RETURN + (a.size + b.size) / 2 + _WANDER * (b.seen_s - a.seen_s)
    if a.camera != b.camera:
        baseline_m = hypot(a.offset[0] - b.offset[0], a.offset[1] - b.offset[1])
        reach += (2 if known else 1) * (hypot(a.sigma, b.sigma) + baseline_m / _NEAREST_M)
    alike = known or 1 / _MAX_SIZE_RATIO < a.size / b.size < _MAX_SIZE_RATIO
    return alike and abs(wrapped(bearing_at(a, b.seen_s) - b.bearing)) < reach
