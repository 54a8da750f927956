"""Bare positions from a lidar or radar, of which many are clutter. They make a target only once its odds are high."""

from collections import deque
from dataclasses import replace
from math import log, radians

import numpy as np
from scipy.spatial import KDTree

from target_fusion.chart import polar, spread, wrapped
from target_fusion.kalman import Measurements, distances
from target_fusion.world import World

_SCANS, _AROUND_M = 20, 80.0  # over which the clutter is counted
_LEAST_DENSITY, _PRECEDENCE = 2e-6, 100  # per square metre and scan; and the odds of a confirmed target over that
_GATE = 12.0
_OTHERS_S = 2.5  # A miss says nothing while another sensor has the target.
_HULL_M, _ABEAM_M = 25.0, 10.0  # Plots within this of a target are parts of it. Under way, it is narrow.
_SHADOW, _SHADOW_M = radians(5), 15.0  # the half width of what a nearer hull hides, and mirrors into
# Log odds. Clutter repeats itself, so no one plot proves much.
_BEST_HIT, _SHADOWED_HIT, _MISS, _SHADOWED_MISS = 2.0, 0.0, log(0.15), -0.6
_CONFIRMING, _SHOWN, _MOST, _LEAST = 5.0, 4.0, 8.0, -2.0


class Plots:
    """One sensor's."""

    def __init__(self) -> None:
        self._unexplained: deque[np.ndarray] = deque(maxlen=_SCANS)
        self._reach_m = 0.0

    def take(self, new: Measurements, sensor_xy: np.ndarray, world: World) -> None:
        xy, sure = new.states[:, :2], world.rows["id"] > 0
        sure |= world.rows["confirmed"]
        near = KDTree(np.vstack([xy[:0], *self._unexplained])).query_ball_point(xy, _AROUND_M, return_length=True)
        density = _LEAST_DENSITY + near / (np.pi * _AROUND_M**2 * max(len(self._unexplained), 3))
        rows, gains = world.assign(new, np.arange(len(xy)), np.flatnonzero(sure), density / _PRECEDENCE, _GATE)
        gains -= log(_PRECEDENCE)

        owners = np.where(rows >= 0, rows, _hulls(xy, world.rows, np.flatnonzero(sure)))
        states = new.states.copy()
        for index in np.flatnonzero(rows >= 0):
            states[index] = new.states[owners == rows[index]].mean(axis=0)

        loose = np.flatnonzero(owners < 0)
        rows[loose], gains[loose] = world.assign(new, loose, np.flatnonzero(~sure), density[loose], _GATE)
        self._unexplained.append(xy[loose])
        self._score(world, new.sensor, rows[rows >= 0], gains[rows >= 0], xy - sensor_xy, sensor_xy)
        used = np.union1d(loose, np.flatnonzero(rows >= 0))
        world.absorb(replace(new, states=states), used, rows[used], np.inf)
        world.keep(world.rows["tracked"] | (world.rows["score"] > _LEAST))

    def _score(
        self, world: World, sensor: str, hit: np.ndarray, gains: np.ndarray, plots: np.ndarray, sensor_xy: np.ndarray
    ) -> None:
        rows = np.flatnonzero(~world.rows["tracked"])
        (bearing, range_m), (plot_bearing, plot_m) = polar(world.rows["x"][rows, :2] - sensor_xy), polar(plots)
        self._reach_m = plot_m.max(initial=self._reach_m)
        width = np.maximum(_SHADOW, np.arctan2(_SHADOW_M, plot_m)) * (plot_m > _HULL_M)
        behind = (np.abs(wrapped(bearing[:, None] - plot_bearing)) < width) & (range_m[:, None] > plot_m + 2 * _HULL_M)
        shadowed, known = behind.any(axis=1), world.rows["id"][rows] > 0

        change, gain = np.zeros(len(rows)), np.full(len(world.rows), np.nan)
        gain[hit] = gains
        serials = world.rows["serial"][rows]
        others = [heard for name, heard in world.heard.items() if name != sensor]
        elsewhere = [serial for heard in others for serial, at in heard.items() if world.now_s - at < _OTHERS_S]
        expected = np.isin(serials, list(world.heard[sensor])) | (range_m < self._reach_m)
        change[expected & ~np.isin(serials, elsewhere)] = _MISS
        change[shadowed & known] = np.maximum(change[shadowed & known], _SHADOWED_MISS)
        best = np.where(shadowed & ~known, _SHADOWED_HIT, _BEST_HIT)
        change = np.where(np.isnan(gain[rows]), change, np.minimum(gain[rows], best))
        score = world.rows["score"][rows] = np.minimum(world.rows["score"][rows] + change, _MOST)
        world.rows["confirmed"][rows] = score > np.where(world.rows["confirmed"][rows], _SHOWN, _CONFIRMING)


def _hulls(xy: np.ndarray, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each plot, the row of the target that it is a part of, or -1."""
    if not len(among):
        return np.full(len(xy), -1)
    nearest = among[KDTree(rows["x"][among, :2]).query(xy)[1]]
    course, speed = polar(rows["x"][nearest, 2:])
    hulls = spread(course, _HULL_M, np.interp(speed, (0.3, 1), (_HULL_M, _ABEAM_M)))
    return np.where(distances(xy - rows["x"][nearest, :2], hulls) <= 1, nearest, -1)
