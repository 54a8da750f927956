"""How the whole picture moved between two frames, from sparse optical flow."""

from statistics import median
from typing import Any

import cv2
import numpy as np

from perception_core.frames import shrunk
from perception_core.regions import Regions

_WORKING_SIDE_PX = 200
_MIN_POINTS = 8
_AGREEING, _STILL_AGREEING = 0.45, 0.8  # shares of new corners, and of reused ones
_WINDOW_PX = 13
_REUSES = 4  # frames for which corners that have proved firm are followed on, at a third of the cost


class CameraMotion:
    """What lies in `regions` moves with the camera, and so gets no vote."""

    def __init__(self, regions: Regions | None = None) -> None:
        self._regions = regions
        self._mask: np.ndarray | None = None
        self._previous: np.ndarray = np.empty(0, np.uint8)
        self._firm, self._reuses = np.empty(0), 0

    def __call__(self, frame: np.ndarray, wanted: bool = True) -> np.ndarray:
        """The 2x3 similarity from the previous frame to this one. Without features, or unless `wanted`, no motion."""
        # Shrinking also averages out the sensor's fixed pattern, which would vote for no motion.
        shrink = -(-max(frame.shape) // _WORKING_SIDE_PX)
        rows, columns = (side // shrink for side in frame.shape)
        if min(rows, columns) < 16:
            return np.eye(2, 3)
        small = shrunk(frame, shrink)
        previous, self._previous = self._previous, small
        if self._regions and previous.shape != small.shape:
            watched = self._regions.watched(frame.shape)[::shrink, ::shrink][:rows, :columns]
            self._mask = cv2.erode(watched, np.ones((_WINDOW_PX, _WINDOW_PX), np.uint8))
        self._reuses *= (comparable := wanted and previous.shape == small.shape)
        if not comparable or (motion := self._similarity(previous, small)) is None:
            return np.eye(2, 3)
        motion[:, 2] = shrink * (motion[:, 2] + 0.5 - motion[:, :2].sum(axis=1) / 2)
        return motion

    def _similarity(self, before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
        if self._reuses:
            moved, followed = _flow(before, after, self._firm, self._firm.copy(), _WINDOW_PX)
            motion, self._firm = _fitted(self._firm[followed], moved[followed], _STILL_AGREEING * len(self._firm))
            self._reuses -= 1
            if motion is not None:
                return motion
        corners = cv2.goodFeaturesToTrack(before, maxCorners=60, qualityLevel=0.002, minDistance=10, mask=self._mask)
        self._reuses = 0
        if corners is None or len(corners) < _MIN_POINTS:
            return None
        found, (corners, moved) = len(corners), follow(before, after, corners, _WINDOW_PX)
        motion, self._firm = _fitted(corners, moved, _AGREEING * len(corners))
        # A lively picture, as in a time-lapse, changes too much for that.
        calm = motion is not None and len(corners) >= _STILL_AGREEING * found
        self._reuses = _REUSES * calm
        return motion


def _flow(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, guess: Any, window_px: int
) -> tuple[np.ndarray, np.ndarray]:
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, guess, winSize=(window_px,) * 2, maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return moved, followed.ravel() == 1


def follow(
    before: np.ndarray, after: np.ndarray, corners: np.ndarray, window_px: int, expected: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the corners, of shape (n, 1, 2), that can be followed from their `expected` shifts, and where to."""
    moved, followed = _flow(before, after, corners, np.float32(corners + expected), window_px)
    back = _flow(after, before, moved, np.float32(moved - expected), window_px)[0]
    # Glint and noise make the strongest corners, but those don't lead back to where they came from.
    firm = followed & (np.abs(back - corners).max(axis=(1, 2)) < 0.5)
    return corners[firm], moved[firm]


def _fitted(corners: np.ndarray, moved: np.ndarray, least: float) -> tuple[np.ndarray | None, np.ndarray]:
    """The motion, if `least` of the corners agree on one, and where those have moved to."""
    if len(corners) < _MIN_POINTS:
        return None, moved
    # Through a wide lens, a fast pan is only roughly a similarity.
    slack_px = 0.5 + 0.15 * median(np.hypot(*(moved - corners)[:, 0].T).tolist())
    motion, agreeing = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=slack_px, maxIters=100)
    if motion is None or agreeing.sum() < max(_MIN_POINTS, least) or not 0.8 < np.hypot(*motion[0, :2]) < 1.25:
        return None, moved
    return motion, moved[agreeing.ravel() == 1]
