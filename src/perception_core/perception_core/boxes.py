"""Boxes as arrays: `xyxy` has shape (n, 4), in pixels, with the frame's corner at (0, 0)."""

from dataclasses import dataclass, field

import cv2
import numpy as np

MAX_BOXES = 1000  # in one frame; past it the best scores are kept
# Between a column of corners and one of centre and size.
TO_SHAPE = np.array([[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [-1, 0, 1, 0], [0, -1, 0, 1]])
TO_CORNERS = np.array([[1, 0, -0.5, 0], [0, 1, 0, -0.5], [1, 0, 0.5, 0], [0, 1, 0, 0.5]])


@dataclass(frozen=True)
class Detections:
    """The boxes of one frame, with a score and a class name each."""

    xyxy: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    classes: np.ndarray = field(default_factory=lambda: np.empty(0, object))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice) -> "Detections":
        return Detections(self.xyxy[rows], self.scores[rows], self.classes[rows])

    def take(self, rows: np.ndarray) -> "Detections":
        """Faster than indexing, for row numbers."""
        return Detections(self.xyxy.take(rows, axis=0), self.scores.take(rows), self.classes.take(rows))


def centres(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sizes(xyxy: np.ndarray) -> np.ndarray:
    return xyxy[:, 2:] - xyxy[:, :2]


def areas(xyxy: np.ndarray) -> np.ndarray:
    return sizes(xyxy).prod(axis=1)


def from_centres(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=1)


def from_xywh(xywh: np.ndarray) -> np.ndarray:
    return np.concatenate([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], axis=1)


def around(points: np.ndarray) -> np.ndarray:
    """The one box, of shape (4,), that holds all of `points`."""
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def clip(xyxy: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Cut boxes to a frame of `shape` (rows, columns). One that lies outside gets area 0."""
    return np.minimum(np.maximum(xyxy, 0), (shape[1], shape[0], shape[1], shape[0]))


def grow(xyxy: np.ndarray, margin_px: float) -> np.ndarray:
    return xyxy + np.array([-margin_px, -margin_px, margin_px, margin_px])


def whole_pixels(xyxy: np.ndarray) -> np.ndarray:
    return np.hstack([np.floor(xyxy[:, :2]), np.ceil(xyxy[:, 2:])])


def well_formed(xyxy: np.ndarray) -> np.ndarray:
    """Which boxes are finite and have a positive width and height."""
    return np.isfinite(xyxy).all(axis=1) & (xyxy[:, 2:] > xyxy[:, :2]).all(axis=1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each box of `a` (rows) shares with each box of `b` (columns)."""
    width = np.minimum(a[:, 2, None], b[:, 2]) - np.maximum(a[:, 0, None], b[:, 0])
    height = np.minimum(a[:, 3, None], b[:, 3]) - np.maximum(a[:, 1, None], b[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def suppress(xyxy: np.ndarray, scores: np.ndarray, max_iou: float) -> np.ndarray:
    """Non-maximum suppression: the rows to keep, best first."""
    xywh = np.concatenate([xyxy[:, :2], sizes(xyxy)], axis=1)
    return np.asarray(cv2.dnn.NMSBoxes(xywh, scores, 0.0, max_iou), dtype=np.intp)  # type: ignore[arg-type]
