"""Recognises a piece of surface that the camera has seen before."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_tracking import geometry

_FEATURES, _LEAST_AGREEING = 500, 10
_MAX_RATIO = 0.8  # of the nearest descriptor's distance to the second nearest


@dataclass(frozen=True)
class Landmarks:
    xy: np.ndarray  # in the frame's pixels
    descriptors: np.ndarray

    @classmethod
    def of(cls, texture: np.ndarray, watched: np.ndarray | None, shrink: float) -> "Landmarks":
        sift: Any = cv2.SIFT.create(_FEATURES, contrastThreshold=0.01)
        points, descriptors = sift.detectAndCompute(texture, watched)
        xy = np.array([point.pt for point in points], np.float32).reshape(-1, 2) * shrink
        return cls(xy, np.reshape(descriptors if points else [], (-1, 128)).astype(np.uint8))

    def onto(self, other: "Landmarks", side_px: int) -> np.ndarray | None:
        """The map from this view to `other`, whose frame has a longer side of `side_px`, if both show one place."""
        if min(len(self.xy), len(other.xy)) < _LEAST_AGREEING:
            return None
        # SIFT's descriptors all have the length 512, so products give the distances.
        distance2 = 2 * 512.0**2 - 2 * self.descriptors.astype(np.float32) @ other.descriptors.astype(np.float32).T
        rows, nearest = np.arange(len(distance2)), distance2.argmin(axis=1)
        mutual, best = distance2.argmin(axis=0)[nearest] == rows, distance2[rows, nearest]
        distance2[rows, nearest] = np.inf
        clear = mutual & (best < _MAX_RATIO**2 * distance2.min(axis=1))
        fitted = geometry.fit(self.xy[clear], other.xy[nearest[clear]], side_px, max(2.0, side_px / 320))
        return fitted[0] if fitted and fitted[1] >= _LEAST_AGREEING else None
