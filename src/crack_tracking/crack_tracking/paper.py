"""The paper's rules for boxes: overlapping detections are merged, and association is aware of area."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.tracking.association import Rule

MOSTLY = 0.7  # of a box that another must cover to take it in


def over_smaller(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each pair's intersection as a share of its smaller box."""
    return boxes.intersections(a, b) / np.maximum(np.minimum(boxes.areas(a)[:, None], boxes.areas(b)), 1e-9)


def merge_overlapping(found: Detections) -> Detections:
    """Until no box mostly covers another. A merged box has the best of its parts' scores."""
    while len(merged := _merge(found, over_smaller(found.xyxy, found.xyxy) >= MOSTLY)) < len(found):
        found = merged
    return merged


def _merge(found: Detections, linked: np.ndarray) -> Detections:
    if not len(found):
        return found
    count, groups = connected_components(linked, directed=False)
    parts = [found[groups == group] for group in range(count)]
    xyxy = np.array([boxes.around(part.xyxy.reshape(-1, 2)) for part in parts])
    scores = np.array([part.scores.max() for part in parts])
    return Detections(xyxy, scores, found.classes[:count])[np.argsort(-scores, kind="stable")]


class AreaRule(Rule):
    """A detector gives one crack now as a whole, now in pieces. The pieces neither start tracks nor shrink one."""

    smooth = False

    def __init__(self, min_iou: float, max_iou: float) -> None:
        self._min_iou, self._max_iou = min_iou, max_iou

    def gather(self, predicted: np.ndarray, detections: Detections) -> Detections:
        covered = boxes.intersections(detections.xyxy, predicted) >= MOSTLY * boxes.areas(detections.xyxy)[:, None]
        return _merge(detections, covered @ covered.T)

    def cost(self, predicted: np.ndarray, spread_px: np.ndarray, detected: np.ndarray) -> np.ndarray:
        overlap = boxes.iou(predicted, detected)
        return np.where((overlap >= self._min_iou) | (over_smaller(predicted, detected) >= MOSTLY), 1 - overlap, np.inf)

    def combine(self, predicted: np.ndarray, matched: Detections) -> Detections:
        seen = matched.xyxy
        shared = np.hstack([np.maximum(predicted, seen)[:, :2], np.minimum(predicted, seen)[:, 2:]])
        larger = np.where((boxes.areas(predicted) > boxes.areas(seen))[:, None], predicted, seen)
        return replace(
            matched, xyxy=np.where(boxes.iou(predicted, seen).diagonal()[:, None] > self._max_iou, shared, larger)
        )
