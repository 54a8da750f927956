"""Whether a frame is good enough to say that it shows no crack."""

import cv2
import numpy as np

from perception_core.health import FLAT, is_flat
from perception_core.regions import Regions

DARK, GLARE, BLURRED = "dark", "glare", "blurred"
_SIDE_PX = 640
_DARKEST, _BRIGHTEST = 28, 250
_FINE_SIGMA, _COARSE_SIGMA = 1.0, 3.0
_LEAST_SHARPNESS = 1.4  # what is left after a blur of about 0.4% of the frame's width


def thumbnail(bgr: np.ndarray, regions: Regions) -> tuple[np.ndarray, np.ndarray | None, float]:
    """The frame small and grey, the mask of what is watched there, and by how much it has shrunk."""
    shrink = max(1.0, max(bgr.shape) / _SIDE_PX)
    size = [max(1, round(side / shrink)) for side in bgr.shape[1::-1]]
    grey = cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
    if not regions:
        return grey, None, shrink
    watched = cv2.resize(regions.watched(bgr.shape[:2]), size, interpolation=cv2.INTER_NEAREST)
    grey = cv2.copyTo(grey, watched, cv2.blur(grey, (61, 61)))  # Burned-in text is sharp however blurred the view.
    return grey, cv2.erode(watched, np.ones((17, 17), np.uint8)), shrink


def judge(grey: np.ndarray) -> tuple[str, float]:
    """A thumbnail's fault or an empty string, and its sharpness."""
    (low, high), sharp = np.percentile(grey[::8, ::8], [25, 85]), sharpness(grey)
    faults = {DARK: high < _DARKEST, GLARE: low > _BRIGHTEST, FLAT: is_flat(grey), BLURRED: sharp < _LEAST_SHARPNESS}
    return next((name for name, holds in faults.items() if holds), ""), sharp


def sharpness(grey: np.ndarray) -> float:
    """How much the strongest edges lose when they are blurred, in the worst direction. Those of a blur lose little.

    It is a ratio, so it holds for a plain plate as for a rusty one. A sharp photograph gives about 2.
    """
    strongest = []
    fine = np.ascontiguousarray(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _FINE_SIGMA)[::2, ::2])
    for smooth in fine, cv2.GaussianBlur(fine, (0, 0), (_COARSE_SIGMA**2 - _FINE_SIGMA**2) ** 0.5 / 2):
        upper, lower = smooth[:-1:2], smooth[1::2]
        middle, steps = upper[:, 1:-1], [upper[:, 2:], lower[:, 1:-1], lower[:, 2:], lower[:, :-2]]
        slopes = np.array([cv2.absdiff(step, middle).ravel() for step in steps]) if middle.size else np.zeros((4, 1))
        rank = slopes.shape[1] * 995 // 1000
        strongest.append(np.partition(slopes, rank)[:, rank] + 0.5)
    return float((strongest[0] / strongest[1]).min())
