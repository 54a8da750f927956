"""Parts of the picture that are not sea: the vessel's own mast and bow, and burned-in text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import BeforeValidator

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.settings import Settings, setting

_MAX_COORDINATE_PX = 10_000


def _corners(text: str) -> np.ndarray:
    try:
        corners = np.array(re.findall(r"[^\s,;()\[\]]+", text), float).reshape(-1, 2)
    except ValueError:
        raise ValueError(f"{text!r} is not a list of x,y corners, such as '0,400 200,400 100,512'") from None
    if len(corners) < 2 or not (np.abs(corners) <= _MAX_COORDINATE_PX).all():
        raise ValueError(f"{text!r} needs two or more corners, each within {_MAX_COORDINATE_PX:,} pixels of the origin")
    if len(corners) == 2:
        corners = np.column_stack([corners[[0, 1, 1, 0], 0], corners[[0, 0, 1, 1], 1]])
    if cv2.contourArea(cv2.convexHull(corners.astype(np.float32))) <= 1:
        raise ValueError(f"{text!r} covers no pixel. Corners are in pixels, not in shares of the frame")
    return corners


def _as_texts(value: Any) -> tuple[str, ...]:
    """A ROS parameter can't nest lists, so each polygon is kept as text."""
    polygons = value if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str) else [value or ""]
    if len(polygons) and isinstance(polygons[0], int | float):
        polygons = [polygons]
    texts = tuple(text for polygon in polygons if (text := _text(polygon)))
    for text in texts:
        _corners(text)
    return texts


def _text(polygon: Any) -> str:
    return polygon.strip() if isinstance(polygon, str) else " ".join(map(str, np.ravel(polygon)))


class RegionSettings(Settings):
    ignore: Annotated[tuple[str, ...], BeforeValidator(_as_texts)] = setting(
        (), "Regions to ignore, each a text of x,y corners. What lies in them is not seen.", "px"
    )


class Regions:
    """Polygons in the frame's pixels. Two corners stand for a rectangle."""

    def __init__(self, polygons: Sequence[str] = ()) -> None:
        self.outlines = [np.rint(_corners(text)).astype(np.int32) for text in polygons]
        self._watched: np.ndarray = np.empty(0, np.uint8)

    def __bool__(self) -> bool:
        return bool(self.outlines)

    def watched(self, shape: tuple[int, ...]) -> np.ndarray:
        """A uint8 mask that is 0 in the regions and 1 elsewhere."""
        if shape != self._watched.shape:
            self._watched = 1 - self._fill(shape)
        return self._watched

    def visible(self, found: Detections) -> Detections:
        """Without the boxes that lie for more than half in the regions. A ship that the mast only crosses is kept."""
        if not self:
            return found
        whole, sums = boxes.whole_pixels(found.xyxy), self._sums
        x1, y1, x2, y2 = boxes.clip(whole, (len(sums) - 1, sums.shape[1] - 1)).astype(int).T
        return found[2 * (sums[y2, x2] - sums[y1, x2] - sums[y2, x1] + sums[y1, x1]) <= boxes.areas(whole)]

    def blank(self, enhanced: np.ndarray) -> np.ndarray:
        """The frame with the regions filled with the mean of the rest."""
        if not self:
            return enhanced
        watched = self.watched(enhanced.shape)
        return cv2.copyTo(enhanced, watched, np.full_like(enhanced, round(cv2.mean(enhanced, watched)[0])))

    @cached_property
    def _sums(self) -> np.ndarray:
        columns, rows = np.vstack(self.outlines).max(axis=0).clip(0) + 1
        return cv2.integral(self._fill((rows, columns)))

    def _fill(self, shape: tuple[int, ...]) -> np.ndarray:
        mask = np.zeros(shape, np.uint8)
        for outline in self.outlines:  # one by one, or their overlaps would stay unfilled
            cv2.fillPoly(mask, [outline], (1,))
        return mask
