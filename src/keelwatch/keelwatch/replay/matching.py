"""Which object of one run is which of another, whatever their IDs."""

import numpy as np

from keelwatch.replay.journal import FINDINGS, TRACKS, Thing
from perception_core import boxes
from perception_core.tracking.association import assign

_LEAST_IOU, _MARGIN_PX = 0.3, 3  # The margin lets the box of a far boat move by a pixel or two.
_BEARING_DEG, _PLACE_M, _RANGE_SHARE, _DEGREE_M = 2.0, 50.0, 0.03, 111e3
_FIRST_SEEN_S, _LENGTH_RATIO = 2.0, 1.33


def paired(kind: str, expected: list[Thing], got: list[Thing], partners: dict[int, int]) -> dict[int, Thing]:
    """The partner of each expected ID that has one. A pair of `partners` stays one for as long as it fits."""
    if not expected or not got:
        return {}
    with np.errstate(invalid="ignore", divide="ignore"):
        apart = (_boxes if kind == TRACKS else _findings if kind == FINDINGS else _targets)(expected, got)
    loyal = np.array([partners.get(each.id, -1) for each in expected])[:, None] == [each.id for each in got]
    rows, columns = assign(np.where(apart <= 1, apart - 2 * loyal, np.inf))
    return {expected[row].id: got[column] for row, column in zip(rows, columns, strict=True)}


def _both(name: str, expected: list[Thing], got: list[Thing]) -> tuple[np.ndarray, np.ndarray]:
    """As a column and a row, with NaN for what is unknown."""
    first, second = (np.array([getattr(each, name) for each in things], float) for things in (expected, got))
    return first[:, None], second[None]


def _boxes(expected: list[Thing], got: list[Thing]) -> np.ndarray:
    """Like the two below, it gives each pair's distance in tolerances."""
    grown = (boxes.grow(np.array([each.box or [0] * 4 for each in things]), _MARGIN_PX) for things in (expected, got))
    return (1 - boxes.iou(*grown)) / (1 - _LEAST_IOU)


def _findings(expected: list[Thing], got: list[Thing]) -> np.ndarray:
    later_s, ratio = np.subtract(*_both("first_stamp", expected, got)), np.divide(*_both("length_px", expected, got))
    return np.maximum(np.abs(later_s) / _FIRST_SEEN_S, np.abs(np.log(ratio)) / np.log(_LENGTH_RATIO))


def _targets(expected: list[Thing], got: list[Thing]) -> np.ndarray:
    """By bearing and range as far as both have them, else by place."""
    bearings, ranges, sigmas, lats, lons, mmsis = (
        _both(name, expected, got) for name in ("bearing_deg", "range_m", "range_sigma_m", "lat", "lon", "mmsi")
    )
    turn_deg = _BEARING_DEG + np.nan_to_num(np.degrees(_PLACE_M / 2 / np.fmax(*ranges)))
    reach_m = _PLACE_M + _RANGE_SHARE * np.fmax(*ranges) + 3 * np.nan_to_num(np.fmax(*sigmas))
    relative = np.fmax(np.abs(_wrapped(np.subtract(*bearings))) / turn_deg, np.abs(np.subtract(*ranges)) / reach_m)
    east, north = _wrapped(np.subtract(*lons)) * np.cos(np.radians(lats[0])), np.subtract(*lats)
    apart = np.where(np.isnan(relative), np.hypot(east, north) * _DEGREE_M / _PLACE_M, relative)
    unplaced = [np.isnan(bearing) & np.isnan(lat) for bearing, lat in zip(bearings, lats, strict=True)]
    apart = np.where(unplaced[0] & unplaced[1], 0.9, apart)
    return np.where(np.abs(np.subtract(*mmsis)) > 0, np.inf, apart)


def _wrapped(degrees: np.ndarray) -> np.ndarray:
    return (degrees + 180) % 360 - 180
