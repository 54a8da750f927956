"""Tracks drawn on a frame."""

from collections.abc import Mapping

import cv2
import numpy as np

from perception_core import boxes
from perception_core.frames import to_colour
from perception_core.regions import Regions
from perception_core.tracking import Origin, Tracks

_COLOURS_BGR = {Origin.DETECTED: (80, 255, 80), Origin.FOLLOWED: (255, 220, 60), Origin.PREDICTED: (0, 190, 255)}
ALARM_BGR, _REGION_BGR = (40, 40, 220), (200, 80, 200)


def draw_tracks(
    frame: np.ndarray, tracks: Tracks, regions: Regions, labels: Mapping[int, str] | None = None
) -> np.ndarray:
    """A BGR copy. Boxes stand clear of their boats, so that one of a few pixels stays visible."""
    picture = to_colour(frame).copy()
    zoom = max(1, round(min(frame.shape[:2]) / 540))
    cv2.polylines(picture, regions.outlines, True, _REGION_BGR, zoom)
    taken: list[tuple[int, int, int]] = []
    corners = np.rint(boxes.grow(tracks.boxes.xyxy, 2 * zoom)).astype(int).tolist()
    for (x1, y1, x2, y2), number, origin in zip(corners, tracks.ids, tracks.origins, strict=True):
        colour = _COLOURS_BGR[Origin(origin)]
        cv2.rectangle(picture, (x1, y1), (x2, y2), colour, zoom)
        # A live ID has 16 digits. Its last four count the tracks.
        text, at = (labels or {}).get(number, str(number % 10_000)), (x1, max(y1 - 4 * zoom, 14 * zoom))
        label(picture, text, at, zoom, colour, (0, 0, 0), taken)
    if tracks.fault:
        label(picture, f"NO USABLE PICTURE: {tracks.fault}", (6 * zoom, 20 * zoom), zoom, (255, 255, 255), ALARM_BGR)
    return picture


def label(
    picture: np.ndarray,
    text: str,
    at: tuple[int, int],
    zoom: int,
    ink: tuple[int, ...],
    paper: tuple[int, ...],
    taken: list[tuple[int, int, int]] | None = None,
) -> None:
    """It moves up until it is clear of those `taken`, and joins them."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.42 * zoom, zoom)
    left, row, line = max(min(at[0], picture.shape[1] - width - 2 * zoom), 0), at[1], height + 4 * zoom
    if taken is not None:
        for other_row, other_left, other_right in sorted(taken[-50:], reverse=True):
            if (
                abs(other_row - row) < line
                and other_left < left + width
                and left < other_right
                and other_row > 2 * line
            ):
                row = other_row - line
        taken.append((row, left, left + width + 2 * zoom))
    at = left, row
    cv2.rectangle(
        picture, (at[0], at[1] - height - zoom), (at[0] + width + 2 * zoom, at[1] + 2 * zoom), paper, cv2.FILLED
    )
    cv2.putText(picture, text, (at[0] + zoom, at[1]), cv2.FONT_HERSHEY_SIMPLEX, 0.42 * zoom, ink, zoom, cv2.LINE_AA)
