"""Which detection belongs to which track."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from perception_core import boxes

# (predicted boxes, their spread in pixels, detected boxes) -> the cost of each pair, infinite where it is ruled out
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_GATE_DEVIATIONS = 4.0
_MAX_SPREAD_PX = 8.0
_GATE_IOU = 0.2
_GATE_SIZE_RATIO = 3.0


def nearness(predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """Distance and likeness in size. IoU alone would lose a boat that moves by its own few pixels each frame."""
    # However long a track has been lost, a boat far from its place is another boat.
    spread_px = np.minimum(spread_px, _MAX_SPREAD_PX + boxes.sizes(predicted).max(axis=1) / 4)
    expected, seen = boxes.centres(predicted), boxes.centres(detected)
    distance2 = ((expected[:, 0, None] - seen[:, 0]) ** 2 + (expected[:, 1, None] - seen[:, 1]) ** 2) / spread_px[
        :, None
    ] ** 2
    # A pixel or two says nothing about the size of a tiny box.
    log_expected, log_seen = (np.log(boxes.sizes(xyxy) + 4).mean(axis=1) for xyxy in (predicted, detected))
    unlike = np.abs(log_expected[:, None] - log_seen)
    overlap = boxes.iou(predicted, detected)
    possible = ((distance2 < _GATE_DEVIATIONS**2) & (unlike < np.log(_GATE_SIZE_RATIO))) | (overlap > _GATE_IOU)
    # The logarithm of the spread stops a long-lost track from taking the detection of a sure one.
    cost = (
        np.minimum(distance2, _GATE_DEVIATIONS**2) / 2 + 2 * np.log(spread_px)[:, None] + 4 * unlike + 2 * (1 - overlap)
    )
    return np.where(possible, cost, np.inf)


def assign(cost: np.ndarray, unmatched_cost: float = 25.0) -> tuple[np.ndarray, np.ndarray]:
    """The Hungarian method: the rows and columns that are paired."""
    possible = np.isfinite(cost)
    # A finite price for staying single keeps one good pair from being split into two poor ones.
    rows, columns = linear_sum_assignment(np.where(possible, np.minimum(cost - unmatched_cost, -1e-3), 0))
    paired = possible[rows, columns]
    return rows[paired], columns[paired]
