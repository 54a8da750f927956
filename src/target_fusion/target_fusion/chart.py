"""The local metric frame, and angles and units at sea."""

from math import pi
from typing import Any

import numpy as np
from pyproj import Geod

NAUTICAL_MILE_M, KNOT_M_S = 1852.0, 1852.0 / 3600
# Where own ship is put while its position is unknown. No place on Earth comes near, so nothing there meets an AIS
# position, and what the radar measures keeps its range and bearing.
OFF_CHART = np.array([5e7, 0.0])
WGS84 = Geod(ellps="WGS84")


def wrapped(angle: Any) -> Any:
    """From -pi to pi."""
    return (angle + pi) % (2 * pi) - pi


def towards(bearing: Any, length: Any = 1.0) -> np.ndarray:
    return np.stack([length * np.sin(bearing), length * np.cos(bearing)], axis=-1)


def polar(vectors: np.ndarray) -> tuple[Any, Any]:
    """Bearing and length."""
    return np.arctan2(vectors[..., 0], vectors[..., 1]), np.hypot(vectors[..., 0], vectors[..., 1])


def spread(bearing: Any, along_m: Any, across_m: Any) -> np.ndarray:
    """The covariance of an error with these deviations along and across a bearing."""
    axes = np.stack([towards(bearing, along_m), towards(bearing + pi / 2, across_m)], axis=-1)
    return axes @ axes.swapaxes(-1, -2)


def variance_towards(bearing: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    unit = towards(bearing)
    return np.einsum("ni,nij,nj->n", unit, covariance, unit)


def on_chart(xy: np.ndarray) -> Any:
    return xy[..., 0] < 0.6 * OFF_CHART[0]


class Chart:
    """Azimuthal equidistant: it holds across 180° and near the poles, and from its middle all is true."""

    def __init__(self, lat: float, lon: float) -> None:
        self._lat, self._lon = lat, lon

    def states(self, table: np.ndarray) -> np.ndarray:
        """Rows of latitude, longitude and true velocity, as rows of position and velocity."""
        out, back, distance = WGS84.inv(*self._middle(len(table)), table[:, 1].tolist(), table[:, 0].tolist())
        outward, onward = np.radians(out), np.radians(back) + pi
        velocity = _carried(table[:, 2:], onward, outward, _stretch(np.array(distance)))
        return np.hstack([towards(outward, np.array(distance)), velocity])

    def places(self, states: np.ndarray) -> np.ndarray:
        """The inverse of `states`."""
        outward, distance = polar(states[:, :2])
        lon, lat, back = WGS84.fwd(*self._middle(len(states)), np.degrees(outward).tolist(), distance.tolist())
        velocity = _carried(states[:, 2:], outward, np.radians(back) + pi, 1 / _stretch(distance))
        return np.column_stack([lat, lon, velocity])

    def _middle(self, count: int) -> tuple[list[float], list[float]]:
        return [self._lon] * count, [self._lat] * count


def _stretch(distance_m: np.ndarray) -> np.ndarray:
    """Of the circles around the middle."""
    return 1 / np.maximum(np.sinc(distance_m / (pi * WGS84.a)), 0.01)


def _carried(vectors: np.ndarray, before: np.ndarray, after: np.ndarray, sideways: np.ndarray) -> np.ndarray:
    """What pointed along the bearing `before` points along `after`, and what lay across it is scaled."""
    along = (vectors[:, 1] + 1j * vectors[:, 0]) * np.exp(-1j * before)
    turned = (along.real + 1j * sideways * along.imag) * np.exp(1j * after)
    return np.column_stack([turned.imag, turned.real])
