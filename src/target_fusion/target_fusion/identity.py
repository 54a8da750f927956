"""Which target a camera's box shows."""

from dataclasses import dataclass
from math import pi, radians

import numpy as np

from target_fusion.assignment import assigned
from target_fusion.camera import Look, dip_at
from target_fusion.chart import on_chart, polar, variance_towards, wrapped
from target_fusion.sights import Sight
from target_fusion.situation import Situation
from target_fusion.world import AIS_LEADS_S

_STRANGERS_PER_RADIAN = 0.2
_ANTENNA_SHARE = 0.3  # of the box's width, by which the antenna or the echo may lie off its middle
_USUAL_WIDTHS_M, _USUAL_LENGTH_M = (3.0, 150.0), 30.0
_VISIBLE_PX, _VISIBLE_M = 3.0, 12e3
_WIDTH_SIGMA, _RATE_SIGMA = 0.3, radians(0.04)
_WORST = 7.0  # One cue alone can be wrong, so it costs no more than this in log odds.
_CLEAR, _LOYALTY = 2.0, 3.0
_MARGIN = radians(20)


@dataclass(frozen=True)
class Comparison:
    """Each box against each target that may be in view. `looks` is the log odds from all but the bearing."""

    rows: np.ndarray
    aside: np.ndarray
    spread: np.ndarray  # of `aside`, without the camera's own error
    looks: np.ndarray
    odds: np.ndarray


def compare(look: Look, sights: list[Sight], world: np.ndarray, height_m: float | None, own: Situation) -> Comparison:
    relative = (
        world["x"][:, :2] + (look.stamp_s - own.now_s) * world["x"][:, 2:] - own.xy_at(look.stamp_s) - look.offset
    )
    bearing, range_m = polar(relative)
    near = np.abs(wrapped(bearing - look.axis)) < look.half_view + _MARGIN
    index = np.flatnonzero(near & world["confirmed"] & (on_chart(world["x"]) == on_chart(own.xy)))
    rows, bearing, range_m = world[index], bearing[index], np.maximum(range_m[index], 1)
    width, cut = look.width[:, None], look.cut[:, None]

    by_echo = rows["echo_s"] > rows["ais_s"] + AIS_LEADS_S
    place = rows["P"][:, :2, :2] + rows["bias"] * by_echo[:, None, None]
    across = (variance_towards(bearing + pi / 2, place) + own.drift_m**2) / range_m**2
    least, most = (np.arctan(each / 2 / range_m) * 2 for each in _widths_m(rows, bearing))
    # A box that the frame cuts has its middle anywhere on the hull.
    spread = np.sqrt(across + (_ANTENNA_SHARE * np.where(cut, np.maximum(width, 1.5 * least), width)) ** 2)
    aside, sigma = wrapped(look.bearing[:, None] - bearing), np.hypot(spread, look.sigma)

    length_m = np.nan_to_num(rows["length_m"], nan=_USUAL_LENGTH_M)
    looks = -np.log1p((range_m / np.minimum(length_m / (_VISIBLE_PX * look.pixel), _VISIBLE_M)) ** 2)
    low, high, seen = (np.log(each + 3 * look.pixel) for each in (0.7 * least, 1.15 * most, width))
    misfit = np.maximum(np.maximum(low - seen, 0) * ~cut, seen - high)
    looks = looks + np.log(4 / (high - low + 1)) * ~cut - _cost(misfit / _WIDTH_SIGMA)
    if height_m is not None:
        looks -= _cost((look.dip[:, None] - dip_at(range_m, height_m)) / look.dip_sigma[:, None])

    motion = rows["x"][:, 2:] - own.velocity
    rate = (motion[:, 0] * np.cos(bearing) - motion[:, 1] * np.sin(bearing)) / range_m
    doubt = (
        variance_towards(bearing + pi / 2, rows["P"][:, 2:, 2:]) + (0.3 if own.moves_on_chart else 5) ** 2
    ) / range_m**2
    doubt += (0.2 * rate) ** 2 + _RATE_SIGMA**2 + (0.03 * look.slew) ** 2
    drift, drift_sigma = np.array([(sight.drift.slope, min(sight.drift.sigma, 1)) for sight in sights]).T[..., None]
    looks -= _cost((drift - rate) / np.sqrt(doubt + (2 * drift_sigma) ** 2 + cut))

    odds = looks - (aside / sigma) ** 2 / 2 - np.log(sigma * (2 * pi) ** 0.5 * _STRANGERS_PER_RADIAN)
    return Comparison(rows, aside, spread, looks, odds)


def _cost(sigmas: np.ndarray) -> np.ndarray:
    return np.minimum(sigmas**2 / 2, _WORST)


def _widths_m(rows: np.ndarray, bearing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each hull can show across the line of sight."""
    length = rows["length_m"]
    beam, aspect = np.where(np.isnan(rows["beam_m"]), length / 5, rows["beam_m"]), rows["heading"] - bearing
    shown = length * np.abs(np.sin(aspect)) + beam * np.abs(np.cos(aspect))
    least, most = np.fmax(shown - 0.15 * length, beam), np.fmin(shown + 0.15 * length, length + beam / 2)
    return np.nan_to_num(least, nan=_USUAL_WIDTHS_M[0]), np.nan_to_num(most, nan=_USUAL_WIDTHS_M[1])


def identify(comparison: Comparison, sights: list[Sight]) -> list[tuple[tuple[int, ...], bool]]:
    """For each box, the serials of the targets that it may be, and whether it is clearly the one."""
    serials = comparison.rows["serial"]
    loyal = np.array([sight.options[0] if sight.settled else -1 for sight in sights])[:, None] == serials
    gains = comparison.odds + _LOYALTY * loyal
    chosen = assigned(gains)
    found = np.flatnonzero(chosen >= 0)
    held, owner = np.zeros(len(sights)), np.full(len(serials), -1)
    held[found], owner[chosen[found]] = gains[found, chosen[found]], found

    # What is lost if a box takes another target, whose own box then takes this one's or none.
    given_up = np.where(owner >= 0, held[owner], 0)
    swapped = np.where(owner >= 0, gains[owner][:, chosen].T.clip(0), 0) if len(serials) else 0
    rivals = (gains > 0) & (held[:, None] + given_up - gains - swapped < _CLEAR)
    # Of two boxes that fit one target, the better has it for now.
    contested = gains[chosen < 0].max(axis=0, initial=0)
    verdicts: list[tuple[tuple[int, ...], bool]] = [((), False)] * len(sights)
    for row, column in zip(found.tolist(), chosen[found].tolist(), strict=True):
        rivals[row, column] = True
        options = tuple(serials[rivals[row]].tolist())
        verdicts[row] = options, len(options) == 1 and held[row] - contested[column] >= _CLEAR
    return verdicts
