"""Recognises a piece of surface that the camera has seen before."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_tracking import geometry

_FEATURES, _STRONGEST, _LEAST_AGREEING = 500, 100, 10
_MAX_RATIO = 0.8  # of the nearest descriptor's distance to the second nearest


@dataclass(frozen=True)
class Landmarks:
    xy: np.ndarray  # in the frame's pixels, strongest first
    descriptors: np.ndarray

    @classmethod
    def of(cls, texture: np.ndarray, watched: np.ndarray | None, shrink: float) -> "Landmarks":
        sift: Any = cv2.SIFT.create(_FEATURES, contrastThreshold=0.01)
        points, descriptors = sift.detectAndCompute(texture, watched)
        order = np.argsort([-point.response for point in points], kind="stable").astype(int)
        xy = np.array([point.pt for point in points], np.float32).reshape(-1, 2) * np.float32(shrink)
        return cls(xy[order], np.reshape(descriptors if points else [], (-1, 128)).astype(np.uint8)[order])

    def likeness(self, other: "Landmarks") -> int:
        """A quick guide to which views are worth a fit."""
        return len(_pairs(other.descriptors[:_STRONGEST], self.descriptors[: 2 * _STRONGEST])[0])

    def onto(self, other: "Landmarks", side_px: int) -> np.ndarray | None:
        """The map from this view to `other`, whose frame has a longer side of `side_px`, if both show one place."""
        mine, theirs = _pairs(self.descriptors, other.descriptors)
        fitted = geometry.fit(self.xy[mine], other.xy[theirs], side_px, max(2.0, side_px / 320))
        return fitted[0] if fitted and fitted[1] >= _LEAST_AGREEING else None


def _pairs(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the descriptors that are each other's nearest, and clearly so."""
    if min(len(a), len(b)) < 2:
        return np.empty(0, int), np.empty(0, int)
    # SIFT's descriptors all have the length 512, so products give the distances.
    products = a.astype(np.float32) @ b.astype(np.float32).T
    rows, nearest = np.arange(len(a)), products.argmax(axis=1)
    best = products[rows, nearest]
    mutual = best >= products.max(axis=0)[nearest]
    products[rows, nearest] = 0
    clear = mutual & (512**2 - best < _MAX_RATIO**2 * (512**2 - products.max(axis=1)))
    return rows[clear], nearest[clear]
