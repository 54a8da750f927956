"""Detections against the truth, matched as COCO matches them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.datasets import Labelled

COCO_IOUS = tuple(np.linspace(0.5, 0.95, 10).tolist())
_COCO_MAX_BOXES = 100  # of one class in one frame
_PLACE = [("frame", int), ("kind", int), ("xyxy", float, 4)]
_BOX = np.dtype([*_PLACE, ("score", float), ("rank", int), ("hit", bool)])
_OBJECT = np.dtype([*_PLACE, ("score", float)])  # of the box that found it, or -1


@dataclass(frozen=True)
class Outcome:
    """Every judged box of a set, best score first, and every object."""

    boxes: np.ndarray
    objects: np.ndarray
    frames: int

    def recall(self, threshold: float = 0.0) -> float:
        return int((self.objects["score"] >= threshold).sum()) / max(len(self.objects), 1)

    def precision(self, threshold: float = 0.0) -> float:
        hits = self.boxes["hit"][self.boxes["score"] >= threshold]
        return int(hits.sum()) / max(len(hits), 1)

    def false_per_frame(self, threshold: float = 0.0) -> float:
        return int((~self.boxes["hit"][self.boxes["score"] >= threshold]).sum()) / self.frames

    def f_score(self, threshold: float, beta: float) -> float:
        hits = self.boxes["hit"][self.boxes["score"] >= threshold]
        return (1 + beta**2) * int(hits.sum()) / max(beta**2 * len(self.objects) + len(hits), 1)

    def of_kind(self, kind: int) -> "Outcome":
        return Outcome(self.boxes[self.boxes["kind"] == kind], self.objects[self.objects["kind"] == kind], self.frames)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Recall and precision as the threshold falls past each box."""
        found = np.cumsum(self.boxes["hit"][self.boxes["rank"] < _COCO_MAX_BOXES])
        return found / max(len(self.objects), 1), found / np.arange(1, len(found) + 1)

    def average_precision(self, points: int = 101) -> float:
        """The mean over the classes that have objects. VOC 2007 takes 11 points of recall, and COCO 101."""
        means = []
        for kind in np.unique(self.objects["kind"]):
            recall, precision = self.of_kind(kind).curve()
            best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
            means.append(best_from_here[np.searchsorted(recall, np.linspace(0, 1, points))].mean())
        return float(np.mean(means)) if means else 0.0


def evaluate(
    frames: Iterable[tuple[Detections, Labelled]], ious: Sequence[float], classes: Sequence[str] = ()
) -> list[Outcome]:
    """An outcome for each least IoU. Without `classes`, the names of the truth's kinds, any box may find any object.

    An object is found once, by the best-scoring box that overlaps it. A second box on it is false.
    """
    parts: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in ious]
    for index, (found, truth) in enumerate(frames):
        found = found[np.argsort(-found.scores, kind="stable")]
        seen, objects = np.zeros(len(found), _BOX), np.zeros(len(truth.xyxy), _OBJECT)
        seen["frame"], seen["xyxy"], seen["score"] = index, found.xyxy, found.scores
        objects["frame"], objects["xyxy"], objects["score"] = index, truth.xyxy, -1
        if classes:
            seen["kind"], objects["kind"] = [classes.index(name) for name in found.classes], truth.kinds
        seen["rank"] = np.tril(seen["kind"][:, None] == seen["kind"], -1).sum(axis=1)
        overlap = boxes.iou(found.xyxy, truth.xyxy) * (seen["kind"][:, None] == objects["kind"])
        ignored = boxes.intersections(found.xyxy, truth.ignore_xyxy).max(axis=1, initial=0) / boxes.areas(found.xyxy)
        for part, min_iou in zip(parts, ious, strict=True):
            matched, objects_now = _match(seen, objects, overlap, min_iou)
            part.append((matched[matched["hit"] | (ignored < min_iou)], objects_now))
    return [_gather(part) for part in parts]


def _match(seen: np.ndarray, objects: np.ndarray, overlap: np.ndarray, min_iou: float) -> tuple[np.ndarray, np.ndarray]:
    seen, objects, overlap = seen.copy(), objects.copy(), overlap.copy()
    for row in np.flatnonzero(overlap.max(axis=1, initial=0) >= min_iou):
        if overlap[row, column := overlap[row].argmax()] >= min_iou:
            seen["hit"][row], objects["score"][column], overlap[:, column] = True, seen["score"][row], 0
    return seen, objects


def _gather(frames: list[tuple[np.ndarray, np.ndarray]]) -> Outcome:
    seen, objects = (np.concatenate(column) for column in zip(*frames, strict=True))
    return Outcome(seen[np.argsort(-seen["score"], kind="stable")], objects, len(frames))
