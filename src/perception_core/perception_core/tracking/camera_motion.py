"""How the whole picture moved between two frames, from sparse optical flow."""

import cv2
import numpy as np

_WORKING_SIDE_PX = 200
_MIN_POINTS = 8


class CameraMotion:
    def __init__(self) -> None:
        self._previous: np.ndarray = np.empty(0, np.uint8)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        """The 2x3 similarity from the previous frame to this one. Without features to follow, no motion."""
        # Shrinking also averages out the sensor's fixed pattern, which would vote for no motion.
        shrink = -(-max(frame.shape) // _WORKING_SIDE_PX)
        rows, columns = (side // shrink for side in frame.shape)
        if min(rows, columns) < 16:
            return np.eye(2, 3)
        small = cv2.resize(frame[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
        previous, self._previous = self._previous, small
        motion = _similarity(previous, small) if previous.shape == small.shape else None
        if motion is None:
            return np.eye(2, 3)
        motion[:, 2] = shrink * (motion[:, 2] + 0.5 - motion[:, :2].sum(axis=1) / 2)
        return motion


def _similarity(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    corners = cv2.goodFeaturesToTrack(before, maxCorners=60, qualityLevel=0.002, minDistance=10)
    if corners is None or len(corners) < _MIN_POINTS:
        return None
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(13, 13), maxLevel=2)
    followed = followed.ravel() == 1
    if followed.sum() < _MIN_POINTS:
        return None
    motion, agreeing = cv2.estimateAffinePartial2D(
        corners[followed], moved[followed], ransacReprojThreshold=0.5, maxIters=100
    )
    # Corners on noise go their own ways, so a real motion is one that many agree on.
    if (
        motion is None
        or agreeing.sum() < max(_MIN_POINTS, 0.35 * len(corners))
        or not 0.8 < np.hypot(*motion[0, :2]) < 1.25
    ):
        return None
    return motion
