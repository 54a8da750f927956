"""A quick look at every frame: how it moved, whether it is usable, and whether the network should examine it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crack_tracking import geometry, quality
from crack_tracking.landmarks import Landmarks
from crack_tracking.registration import Registration, relief
from perception_core.health import Freeze
from perception_core.regions import Regions

_OVERDUE = 2.0  # At this many times the usual spacing, a frame is examined however poor it is.
_SHARP_ENOUGH = 0.93  # of the recent frames' sharpness
_LARGE_PIXELS = 1280 * 720


@dataclass(frozen=True)
class Glance:
    motion: np.ndarray | None  # from the frame before, in the frame's pixels; None where it is unknown
    fault: str
    sharpness: float
    examine: bool
    texture: np.ndarray
    watched: np.ndarray | None
    shrink: float

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks.of(self.texture, self.watched, self.shrink)


class KeyFrames:
    """A frame is due once the view has moved by `travel` of its size, or after `interval_s`."""

    def __init__(self, interval_s: float, travel: float, regions: Regions) -> None:
        self._interval_s, self._travel, self._regions = interval_s, travel, regions
        self._freeze, self._register = Freeze(), Registration()
        self._since, self._waited_s, self._usual = np.eye(3), np.inf, 0.0

    def __call__(self, bgr: np.ndarray, elapsed_s: float, still: bool, hurry: bool) -> Glance:
        """Each `still` is examined. With `hurry`, a crack awaits confirmation."""
        shape = bgr.shape[:2]
        grey, watched, shrink = quality.thumbnail(bgr, self._regions)
        (fault, sharpness), texture = quality.judge(grey), relief(grey)
        frozen = self._freeze(grey, 0 if still else elapsed_s)
        fault = fault or frozen
        if (motion := self._register(texture, watched, patient=not still)) is not None:
            motion = geometry.zoom(shrink) @ motion @ geometry.zoom(1 / shrink)
            self._since = motion @ self._since

        self._waited_s += elapsed_s
        self._usual += 0.2 * (sharpness - self._usual)
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * shape[::-1]
        travelled = (np.abs(geometry.project(self._since, corners) - corners) / shape[::-1]).max()
        # A large frame costs more, and a view that is known to stand still has nothing new.
        patience = 0.5 if hurry or motion is None else max(1, shape[0] * shape[1] / _LARGE_PIXELS) ** 0.5
        due = max(self._waited_s / max(self._interval_s * patience, 1e-9), travelled / self._travel)
        examine = still or due >= (1 if not fault and sharpness >= _SHARP_ENOUGH * self._usual else _OVERDUE)
        if examine:
            self._since, self._waited_s = np.eye(3), 0.0
        return Glance(motion, fault, sharpness, examine, texture, watched, shrink)
