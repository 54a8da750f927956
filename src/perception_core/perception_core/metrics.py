"""Detections against the truth."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.datasets import Labelled


@dataclass(frozen=True)
class Outcome:
    """Every judged box of a set, best score first, and whether it found an object."""

    scores: np.ndarray
    hits: np.ndarray
    objects: int
    frames: int

    def recall(self, threshold: float = 0.0) -> float:
        return int(self.hits[self.scores >= threshold].sum()) / max(self.objects, 1)

    def false_per_frame(self, threshold: float = 0.0) -> float:
        return int((~self.hits[self.scores >= threshold]).sum()) / self.frames

    def least_threshold(self, false_per_frame: float) -> float:
        """The lowest threshold, in hundredths from 0.05, that leaves no more false boxes than this."""
        return next((step / 100 for step in range(5, 100) if self.false_per_frame(step / 100) <= false_per_frame), 1.0)


def evaluate(frames: Iterable[tuple[Detections, Labelled]], min_iou: float) -> Outcome:
    """Each object is found once, by the best-scoring box that overlaps it. A second box on it is false."""
    scores, hits, objects, count = [], [], 0, 0
    for found, truth in frames:
        objects, count = objects + len(truth.xyxy), count + 1
        overlap = boxes.iou(found.xyxy, truth.xyxy)
        ignored = boxes.intersections(found.xyxy, truth.ignore_xyxy).sum(axis=1) > 0.5 * boxes.areas(found.xyxy)
        for row in np.argsort(-found.scores):
            hit = overlap[row].max(initial=0) >= min_iou
            if hit:
                overlap[:, overlap[row].argmax()] = 0
            if hit or not ignored[row]:
                scores.append(found.scores[row])
                hits.append(hit)
    order = np.argsort(scores)[::-1]
    return Outcome(np.array(scores)[order], np.array(hits, bool)[order], objects, count)
