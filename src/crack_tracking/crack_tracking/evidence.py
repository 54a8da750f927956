"""The frame that shows a crack best."""

from dataclasses import dataclass

import cv2
import numpy as np

from crack_tracking.outlines import Outline, width_px
from perception_core import boxes

_CLOSE_SIDE_PX, _WIDE_SIDE_PX = 1600, 640
_INK_BGR = (255, 0, 255)  # Neither rust nor a usual coat has it.
_PLACE_POINTS = 40


@dataclass(frozen=True)
class Moment:
    """One frame of a survey."""

    serial: int  # among all of the survey's frames
    part: str  # the video, bag or folder
    source: str  # the file
    frame: int  # within the part
    stamp_s: float
    time_s: float | None  # from the part's start; a photograph has none


@dataclass(frozen=True)
class Evidence:
    moment: Moment
    merit: float
    scale: float  # this frame's pixels for each of the crack's chart
    box: list[float]
    line: list[list[float]]  # points along the crack in this frame
    width_px: float
    close: bytes  # JPEG
    wide: bytes

    @classmethod
    def of(cls, bgr: np.ndarray, outline: Outline, moment: Moment, merit: float, scale: float) -> "Evidence":
        xyxy = outline.box(bgr.shape)
        line = outline.points[:: 1 + len(outline.points) // _PLACE_POINTS].round(1).tolist()
        pictures = _close(bgr, outline, xyxy), _wide(bgr, xyxy)
        return cls(moment, merit, scale, xyxy.round(1).tolist(), line, width_px(bgr, outline), *map(_jpeg, pictures))


def _close(bgr: np.ndarray, outline: Outline, xyxy: np.ndarray) -> np.ndarray:
    """The outline stands clear of the crack, so that a hairline can still be judged."""
    size = boxes.sizes(xyxy[None])
    around = boxes.from_centres(boxes.centres(xyxy[None]), np.maximum(size + 60, max(size.max() / 3, 240)))
    x1, y1, x2, y2 = boxes.clip(around, bgr.shape)[0].astype(int)
    picture, zoom = _within(bgr[y1:y2, x1:x2], _CLOSE_SIDE_PX)
    pen = max(1, round(max(picture.shape) / 700))
    cover = np.zeros(picture.shape[:2], np.uint8)
    for point, radius in zip(np.rint((outline.points - (x1, y1)) * zoom).astype(int), outline.radii, strict=True):
        cv2.circle(cover, point, round(radius * zoom) + 7 * pen, (255,), -1)
    contours = cv2.findContours(cover, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(picture, contours, -1, _INK_BGR, pen, cv2.LINE_AA)


def _wide(bgr: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    picture, zoom = _within(bgr, _WIDE_SIDE_PX)
    corners = boxes.grow(xyxy * zoom, 4).astype(int).tolist()
    return cv2.rectangle(picture, corners[:2], corners[2:], _INK_BGR, 2)


def _within(bgr: np.ndarray, side_px: int) -> tuple[np.ndarray, float]:
    zoom = min(1.0, side_px / max(bgr.shape))
    size = [max(1, round(side * zoom)) for side in bgr.shape[1::-1]]
    return cv2.resize(bgr, size, interpolation=cv2.INTER_AREA), zoom


def _jpeg(bgr: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
