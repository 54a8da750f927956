"""Which detection belongs to which track."""

from math import log

import numpy as np
from scipy.optimize import linear_sum_assignment

from perception_core import boxes
from perception_core.boxes import Detections

_GATE_DEVIATIONS = 4.0
_MAX_SPREAD_PX = 8.0
_GATE_IOU = 0.2
_GATE_SIZE_RATIO = 3.0
_MAX_SHIFT_PX, _MIN_VOTES = 80, 1.5
_WEIGHTS = np.array([0.5, 2, 15, 4])
VOTERS, _MAX_SHIFTS = 12, 64  # They bound the cost.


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
    expected, seen = boxes.TO_SHAPE.dot(predicted.T), boxes.TO_SHAPE.dot(detected.T)
    # However long a track has been lost, a boat far from its place is another boat.
    spread_px = np.minimum(spread_px, _MAX_SPREAD_PX + 0.25 * np.maximum(expected[2], expected[3]))
    apart = np.abs(expected[:2, :, None] - seen[:2, None])
    # Only the few pairs that are near enough for either gate are priced.
    near = apart < (_GATE_DEVIATIONS * spread_px + expected[2:] / _GATE_IOU)[:, :, None]
    rows, columns = (near[0] & near[1]).nonzero()
    expected, seen, spread_px = expected.take(rows, axis=1), seen.take(columns, axis=1), spread_px.take(rows)
    apart, size, seen_size = np.abs(expected[:2] - seen[:2]), expected[2:], seen[2:]

    shared = np.maximum(np.minimum(0.5 * (size + seen_size) - apart, np.minimum(size, seen_size)), 0)
    shared = shared[0] * shared[1]
    overlap = shared / (size[0] * size[1] + seen_size[0] * seen_size[1] - shared + 1e-9)
    deviations, unlike = np.hypot(apart[0], apart[1]) / spread_px, _unlikeness(size, seen_size)
    possible = ((deviations < _GATE_DEVIATIONS) & (unlike < log(_GATE_SIZE_RATIO))) | (overlap > _GATE_IOU)
    # The logarithm of the spread stops a long-lost track from taking the detection of a sure one.
    price = _WEIGHTS.dot([np.minimum(deviations, _GATE_DEVIATIONS) ** 2, np.log(spread_px), unlike, 1 - overlap])
    cost = np.empty(near.shape[1:])
    cost.fill(np.inf)
    cost[rows, columns] = np.where(possible, price, np.inf)
    return cost


def may_have_swung(offsets: np.ndarray, spread_px: np.ndarray, possible_pairs: int) -> bool:
    """Whether pairs with these offsets of their centres leave `common_shift` enough to gain. It is far cheaper."""
    distances = np.hypot(offsets[0], offsets[1]) / np.minimum(spread_px, _MAX_SPREAD_PX)
    return sum(np.exp(distances * distances * -0.125).tolist()) + _MIN_VOTES < possible_pairs


def common_shift(predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """A swing of the camera that the picture didn't show: the shift that brings several more tracks onto detections."""
    offsets = boxes.centres(detected) - boxes.centres(predicted)[:, None]
    alike = _unlikeness(boxes.sizes(predicted).T[:, :, None], boxes.sizes(detected).T[:, None]) < log(1.5)
    reach2 = (2 * np.minimum(spread_px, _MAX_SPREAD_PX)[:, None]) ** 2

    def votes(shifts: np.ndarray) -> np.ndarray:
        distance2 = ((offsets - shifts[:, None, None]) ** 2).sum(axis=3)
        return (np.exp(-0.5 * distance2 / reach2) * alike).max(axis=2, initial=0).sum(axis=1)

    needed = votes(np.zeros((1, 2)))[0] + _MIN_VOTES
    if needed < min(len(offsets), len(detected)):
        shifts = offsets[alike & (np.abs(offsets).max(axis=2) < _MAX_SHIFT_PX)][:_MAX_SHIFTS]
        if len(shifts) and (support := votes(shifts)).max() > needed:
            return shifts[support.argmax()]
    return np.zeros(2)


def _unlikeness(size: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of widths and heights along the first axis. A pixel or two says nothing about the size of a tiny box."""
    ratios = np.abs(np.log((size + 4) / (other + 4)))
    return 0.5 * (ratios[0] + ratios[1])


def assign(cost: np.ndarray, unmatched_cost: float = 25.0) -> tuple[np.ndarray, np.ndarray]:
    """The Hungarian method: the rows and columns that are paired."""
    rows, columns = (possible := np.isfinite(cost)).nonzero()
    if len({*rows.tolist()}) == len(rows) == len({*columns.tolist()}):  # Nothing is contested.
        return rows, columns
    # A finite price for staying single keeps one good pair from being split into two poor ones.
    rows, columns = linear_sum_assignment(np.where(possible, np.minimum(cost - unmatched_cost, -1e-3), 0))
    paired = possible[rows, columns]
    return rows[paired], columns[paired]
