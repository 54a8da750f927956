"""Which detection belongs to which track."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from perception_core import boxes
from perception_core.boxes import Detections

_GATE_DEVIATIONS = 4.0
_MAX_SPREAD_PX = 8.0
_GATE_IOU = 0.2
_GATE_SIZE_RATIO = 3.0
_MAX_SHIFT_PX, _MIN_VOTES = 80, 1.5
_VOTERS, _MAX_SHIFTS = 12, 64  # They bound the cost.


class Rule:
    """How detections meet tracks. This one suits boats, and an application may pass the tracker its own."""

    smooth = True  # whether the filter steadies the box that is shown

    def gather(self, predicted: np.ndarray, detections: Detections) -> Detections:
        """The detections to be paired with the predicted boxes."""
        return detections

    def cost(self, predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
        """The price of each pair, infinite where it is ruled out."""
        return nearness(predicted, spread_px, detected)

    def combine(self, predicted: np.ndarray, matched: Detections) -> Detections:
        """What each track takes from its detection."""
        return matched


def nearness(predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """Distance and likeness in shape. IoU alone would lose a boat that moves by its own few pixels each frame."""
    # However long a track has been lost, a boat far from its place is another boat.
    spread_px = np.minimum(spread_px, _MAX_SPREAD_PX + boxes.sizes(predicted).max(axis=1) / 4)
    expected, seen = boxes.centres(predicted), boxes.centres(detected)
    distance2 = ((expected[:, 0, None] - seen[:, 0]) ** 2 + (expected[:, 1, None] - seen[:, 1]) ** 2) / spread_px[
        :, None
    ] ** 2
    unlike = _unlikeness(predicted, detected)
    overlap = boxes.iou(predicted, detected)
    possible = ((distance2 < _GATE_DEVIATIONS**2) & (unlike < np.log(_GATE_SIZE_RATIO))) | (overlap > _GATE_IOU)
    # The logarithm of the spread stops a long-lost track from taking the detection of a sure one.
    cost = (
        np.minimum(distance2, _GATE_DEVIATIONS**2) / 2
        + 2 * np.log(spread_px)[:, None]
        + 15 * unlike
        + 4 * (1 - overlap)
    )
    return np.where(possible, cost, np.inf)


def common_shift(predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """A swing of the camera that the picture didn't show: the shift that brings several more tracks onto detections."""
    offsets = boxes.centres(detected) - boxes.centres(predicted[:_VOTERS])[:, None]
    alike = _unlikeness(predicted[:_VOTERS], detected) < np.log(1.5)
    reach2 = (2 * np.minimum(spread_px[:_VOTERS], _MAX_SPREAD_PX)[:, None]) ** 2

    def votes(shifts: np.ndarray) -> np.ndarray:
        distance2 = ((offsets - shifts[:, None, None]) ** 2).sum(axis=3)
        return (np.exp(-0.5 * distance2 / reach2) * alike).max(axis=2, initial=0).sum(axis=1)

    needed = votes(np.zeros((1, 2)))[0] + _MIN_VOTES
    if needed < min(len(offsets), len(detected)):
        shifts = offsets[alike & (np.abs(offsets).max(axis=2) < _MAX_SHIFT_PX)][:_MAX_SHIFTS]
        if len(shifts) and (support := votes(shifts)).max() > needed:
            return shifts[support.argmax()]
    return np.zeros(2)


def _unlikeness(predicted: np.ndarray, detected: np.ndarray) -> np.ndarray:
    # A pixel or two says nothing about the size of a tiny box.
    expected, seen = (np.log(boxes.sizes(xyxy) + 4) for xyxy in (predicted, detected))
    return (np.abs(expected[:, 0, None] - seen[:, 0]) + np.abs(expected[:, 1, None] - seen[:, 1])) / 2


def assign(cost: np.ndarray, unmatched_cost: float = 25.0) -> tuple[np.ndarray, np.ndarray]:
    """The Hungarian method: the rows and columns that are paired."""
    possible = np.isfinite(cost)
    # A finite price for staying single keeps one good pair from being split into two poor ones.
    rows, columns = linear_sum_assignment(np.where(possible, np.minimum(cost - unmatched_cost, -1e-3), 0))
    paired = possible[rows, columns]
    return rows[paired], columns[paired]
