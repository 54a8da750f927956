"""Boxes and tracks out of their messages, whether rclpy or a bag gave those."""

from typing import Any
from zlib import crc32

import numpy as np

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.tracking.tracks import Tracks

TRACK_NUMBERS = ("x1", "y1", "x2", "y2", "score", "velocity_x", "velocity_y", "age_s", "undetected_s")


def seconds(header: Any) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9


def detections_of(message: Any) -> Detections:
    rows, names = [], []
    for detection in message.detections:
        best = max((result.hypothesis for result in detection.results), key=lambda each: each.score, default=None)
        box = detection.bbox
        rows.append((box.center.position.x, box.center.position.y, box.size_x, box.size_y, best.score if best else 1.0))
        names.append(best.class_id if best else "")
    table = np.array(rows).reshape(-1, 5)
    with np.errstate(invalid="ignore", over="ignore"):  # The tracker sifts out and counts what is not finite.
        return Detections(boxes.from_centres(table[:, :2], table[:, 2:4]), table[:, 4], np.array(names, object))


def tracks_of_boxes(message: Any) -> Tracks:
    """Only boxes and IDs travel on `tracks`."""
    count = len(message.detections)
    ids = np.array([_number(detection.id) for detection in message.detections], np.int64)
    return Tracks(
        detections_of(message), ids, np.zeros(count, np.uint8), np.zeros((count, 2)), np.zeros(count), np.zeros(count)
    )


def tracks_of(message: Any) -> Tracks:
    states = message.tracks
    table = np.array([[getattr(state, name) for name in TRACK_NUMBERS] for state in states]).reshape(
        -1, len(TRACK_NUMBERS)
    )
    found = Detections(table[:, :4], table[:, 4], np.array([state.class_id for state in states], object))
    ids, origins = (
        np.array([state.id for state in states], np.int64),
        np.array([state.origin for state in states], np.uint8),
    )
    return Tracks(found, ids, origins, table[:, 5:7], table[:, 7], table[:, 8], message.fault)


def _number(name: str) -> int:
    """Another tracker's IDs may be any text."""
    return int(name) if name.isdecimal() and len(name) < 19 else crc32(name.encode())
