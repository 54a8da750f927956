"""A colour image with the outlines of its cracks, from labels or from the simulator."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from perception_core import boxes
from perception_core.datasets import Labelled
from perception_training.labels.sets import Entry, Label

CRACK, UNKNOWN = 255, 128
_TIGHT_SHARE = 0.026  # of the image's longer side: a thicker polygon takes in more than a crack, unless it is dark
_DARK = 0.7


@dataclass(frozen=True)
class Outlined(Labelled):
    """`mask` is CRACK, UNKNOWN or 0. `points` has each crack's extent, so its box stays tight when it is turned."""

    mask: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.uint8))
    points: tuple[np.ndarray, ...] = ()

    @classmethod
    def bare(cls, pixels: np.ndarray) -> "Outlined":
        return cls(pixels, np.empty((0, 4)), mask=np.zeros(pixels.shape[:2], np.uint8))

    def with_crack(self, shape: np.ndarray, level: int = CRACK, xyxy: np.ndarray | None = None) -> "Outlined":
        """The same with one more crack, which is where `shape` is not 0."""
        contours = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if not contours:
            return self
        points = np.vstack(contours)[:, 0] + 0.5
        xyxy = np.vstack([self.xyxy, boxes.around(points) if xyxy is None else xyxy])
        mask = np.maximum(self.mask, (shape > 0) * np.uint8(level))
        return Outlined(self.pixels, xyxy, self.ignore_xyxy, mask=mask, points=(*self.points, points))


def outlined(entry: Entry) -> Outlined:
    """A crack with only a box or a loose polygon leaves the mask unknown there."""
    image = Outlined.bare(entry.pixels(colour=True))
    ignored = np.array([label.xyxy for label in entry.labels if label.ignore]).reshape(-1, 4)
    for x1, y1, x2, y2 in boxes.whole_pixels(ignored).astype(int):
        image.mask[y1:y2, x1:x2] = UNKNOWN
    image = Outlined(image.pixels, image.xyxy, ignored, mask=image.mask)
    for label in entry.labels:
        if not label.ignore:
            shape = _shape(label, image.mask.shape)
            tight = bool(label.polygons) and _is_tight(image.pixels, shape)
            image = image.with_crack(shape, CRACK if tight else UNKNOWN, np.array(label.xyxy))
    return image


def _shape(label: Label, size: tuple[int, ...]) -> np.ndarray:
    """Without a polygon, the box with its corners cut, which grows less when it is turned."""
    x1, y1, x2, y2 = label.xyxy
    steps = np.array([[1, 0], [5, 0], [6, 1], [6, 5], [5, 6], [1, 6], [0, 5], [0, 1]]) / 6
    polygons = label.polygons or [steps * (x2 - x1, y2 - y1) + (x1, y1)]
    shape = np.zeros(size, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(shape, [np.reshape(polygon, (-1, 2)).astype(np.int32)], (255,))
    return shape


def _is_tight(pixels: np.ndarray, shape: np.ndarray) -> bool:
    if not shape.any():
        return False
    thickness = 4 * cv2.distanceTransform(shape, cv2.DIST_L2, 3)[shape > 0].mean()
    around = cv2.dilate(shape, np.ones((21, 21), np.uint8)) - shape
    inside, outside = (sum(cv2.mean(pixels, part)) for part in (shape, around))
    return thickness < _TIGHT_SHARE * max(shape.shape) or inside < _DARK * outside
