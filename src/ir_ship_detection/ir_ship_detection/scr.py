"""The signal-to-clutter ratio, SCR = |mean of target - mean of background| / deviation of background."""

from dataclasses import dataclass

import numpy as np

from perception_core import boxes
from perception_core.datasets import Labelled

_LEVELS = np.arange(256) / 255
_RING_PX = 10


@dataclass(frozen=True)
class Histograms:
    """Grey levels of 8-bit images, with 256 counts in each row."""

    targets: np.ndarray  # a row for each box
    rings: np.ndarray  # the background close around each box
    background: np.ndarray  # all that is in no box

    @classmethod
    def of(cls, image: Labelled) -> "Histograms":
        free = np.ones(image.pixels.shape, bool)
        for window in _windows(np.vstack([image.xyxy, image.ignore_xyxy]), free.shape):
            free[window] = False
        targets = [_count(image.pixels[window]) for window in _windows(image.xyxy, free.shape)]
        around = _windows(boxes.grow(image.xyxy, _RING_PX), free.shape)
        rings = [_count(image.pixels[window][free[window]]) for window in around]
        return cls(np.reshape(targets, (-1, 256)), np.reshape(rings, (-1, 256)), _count(image.pixels[free]))

    @classmethod
    def join(cls, parts: list["Histograms"]) -> "Histograms":
        return cls(
            np.vstack([part.targets for part in parts]),
            np.vstack([part.rings for part in parts]),
            np.sum([part.background for part in parts], axis=0),
        )

    def pooled_scr(self, gamma: float) -> float:
        """The paper's measure: all targets against all background."""
        return float(scr(self.targets.sum(axis=0), self.background, gamma))

    def local_scr(self, gamma: float) -> float:
        """The median over the targets, each against what surrounds it."""
        return float(np.median(scr(self.targets, self.rings, gamma)))


def moments(counts: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of the grey levels after the gamma transform, rounded to 8 bits as the network gets it."""
    levels, shares = np.rint(255 * _LEVELS**gamma), counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    mean = shares @ levels
    return mean, np.sqrt(np.maximum(shares @ levels**2 - mean**2, 0))


def scr(target: np.ndarray, background: np.ndarray, gamma: float) -> np.ndarray:
    (signal, _), (level, clutter) = moments(target, gamma), moments(background, gamma)
    return np.abs(signal - level) / np.maximum(clutter, 12**-0.5)  # No background is smoother than its rounding.


def _windows(xyxy: np.ndarray, shape: tuple[int, ...]) -> list[tuple[slice, slice]]:
    whole = boxes.clip(boxes.whole_pixels(xyxy), shape).astype(int)
    return [np.s_[y1:y2, x1:x2] for x1, y1, x2, y2 in whole]


def _count(pixels: np.ndarray) -> np.ndarray:
    return np.bincount(pixels.ravel(), minlength=256)
