"""Planar maps as 3x3 homographies."""

import cv2
import numpy as np

_LEAST_AGREEING, _FOR_PERSPECTIVE = 8, 30
_MAX_ZOOM, _MAX_SLANT = 20, 3
_LEAST_SPREAD = 0.08  # of the picture's longer side


def project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A point that lands behind the camera goes far away."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    return np.where(moved[:, 2:] > 1e-6, moved[:, :2] / np.maximum(moved[:, 2:], 1e-6), -1e9)


def scale_at(homography: np.ndarray, point: np.ndarray) -> float:
    corner = project(homography, point + np.array([[0, 0], [1, 0], [0, 1]]))
    return max(1e-9, float(np.sqrt(abs(np.linalg.det(corner[1:] - corner[0])))))


def is_sound(pose: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether a camera could see a plane so. Drift, or a surface that is no plane, ends in a pose that none could."""
    if not np.isfinite(pose).all() or np.linalg.det(pose) <= 0:
        return False
    back = np.linalg.inv(pose)
    scales = [scale_at(back, np.multiply(corner, shape[1::-1])) for corner in ((0, 0), (0, 1), (1, 0), (1, 1))]
    return 1 / _MAX_ZOOM < min(scales) <= max(scales) < min(_MAX_ZOOM, _MAX_SLANT * min(scales))


def zoom(factor: float) -> np.ndarray:
    return np.diag([factor, factor, 1.0])


def shift(xy: np.ndarray) -> np.ndarray:
    return np.array([[1, 0, xy[0]], [0, 1, xy[1]], [0, 0, 1.0]])


def inside(points: np.ndarray, shape: tuple[int, ...], margin_px: float = 0) -> np.ndarray:
    x, y = points.T
    return (x >= margin_px) & (y >= margin_px) & (x < shape[1] - margin_px) & (y < shape[0] - margin_px)


def fit(before: np.ndarray, after: np.ndarray, side_px: int, slack_px: float) -> tuple[np.ndarray, int] | None:
    """The map that most pairs agree on, and their number. Pairs along one crack fix no perspective."""
    if len(before) < _LEAST_AGREEING:
        return None
    similarity, agreeing = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=2 * slack_px)
    if similarity is None or agreeing.sum() < _LEAST_AGREEING or not 0.2 < np.hypot(*similarity[0, :2]) < 5:
        return None
    spread = np.sqrt(abs(np.linalg.eigvalsh(np.cov(before[agreeing.ravel() > 0].T))[0]))
    if len(before) >= _FOR_PERSPECTIVE and spread > _LEAST_SPREAD * side_px:
        homography, more = cv2.findHomography(before, after, cv2.RANSAC, slack_px, maxIters=300)
        if homography is not None and more.sum() >= max(_FOR_PERSPECTIVE, 0.8 * agreeing.sum()):
            return homography, int(more.sum())
    return np.vstack([similarity, [0, 0, 1]]), int(agreeing.sum())
