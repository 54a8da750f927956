"""How the whole picture moved between two frames, from sparse optical flow."""

from functools import partial
from statistics import median
from typing import Any

import cv2
import numpy as np

from perception_core.frames import shrunk
from perception_core.regions import Regions

_WORKING_SIDE_PX = 200
_MIN_POINTS = 8
_WINDOW_PX = 13


class CameraMotion:
    """What lies in `regions` moves with the camera, and so gets no vote."""

    def __init__(self, regions: Regions | None = None) -> None:
        self._regions = regions
        self._mask: np.ndarray | None = None
        self._previous: np.ndarray = np.empty(0, np.uint8)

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
        motion = _similarity(previous, small, self._mask) if wanted and previous.shape == small.shape else None
        if motion is None:
            return np.eye(2, 3)
        motion[:, 2] = shrink * (motion[:, 2] + 0.5 - motion[:, :2].sum(axis=1) / 2)
        return motion


def follow(
    before: np.ndarray, after: np.ndarray, corners: np.ndarray, window_px: int, expected: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the corners, of shape (n, 1, 2), that can be followed from their `expected` shifts, and where to."""
    flow: Any = partial(
        cv2.calcOpticalFlowPyrLK, winSize=(window_px,) * 2, maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    moved, followed, _ = flow(before, after, corners, np.float32(corners + expected))
    back = flow(after, before, moved, np.float32(moved - expected))[0]
    # Glint and noise make the strongest corners, but those don't lead back to where they came from.
    firm = (followed.ravel() == 1) & (np.abs(back - corners).max(axis=(1, 2)) < 0.5)
    return corners[firm], moved[firm]


def _similarity(before: np.ndarray, after: np.ndarray, mask: np.ndarray | None) -> np.ndarray | None:
    corners = cv2.goodFeaturesToTrack(before, maxCorners=60, qualityLevel=0.002, minDistance=10, mask=mask)
    if corners is None or len(corners) < _MIN_POINTS:
        return None
    corners, moved = follow(before, after, corners, _WINDOW_PX)
    if len(corners) < _MIN_POINTS:
        return None
    # Through a wide lens, a fast pan is only roughly a similarity.
    slack_px = 0.5 + 0.15 * median(np.hypot(*(moved - corners)[:, 0].T).tolist())
    motion, agreeing = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=slack_px, maxIters=100)
    if motion is None or agreeing.sum() < max(_MIN_POINTS, 0.45 * len(corners)):
        return None
    return motion if 0.8 < np.hypot(*motion[0, :2]) < 1.25 else None
