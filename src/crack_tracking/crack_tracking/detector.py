"""Frames in, cracks out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from crack_tracking import paper, quality
from crack_tracking.architecture import MASK_STRIDE
from crack_tracking.masks import fused
from crack_tracking.outlines import Outline, centre_line, components, reach_px
from crack_tracking.scales import zooms
from crack_tracking.scanner import Scanner
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.frames import to_colour
from perception_core.inference import RuntimeSettings
from perception_core.model import Model
from perception_core.regions import Regions, RegionSettings
from perception_core.settings import setting

MAX_CRACKS = 200  # in one frame; past it the best scores are kept
_LEAST_SIDE = 10  # of an outline, in the mask's cells
_FITTING_IOU, _WHOLE_BOX_PX = 0.5, 250
_MASKLESS_WEIGHT, _SPARE_WEIGHT, _PIECE_WEIGHT, _VOTING_IOU = 0.4, 0.75, 0.5, 0.3


class DetectorSettings(RuntimeSettings, RegionSettings):
    model: str = setting("cracks", "A shipped model's name, or a model folder.")
    threshold: float | None = setting(
        None,
        "Least score of a crack; unset takes the card's. Higher misses more, lower adds false ones.",
        live=True,
        gt=0,
        le=1,
    )
    merge: Literal["outlines", "boxes"] = setting(
        "outlines", "What makes one crack: a connected outline, or as in the paper, boxes that overlap."
    )


@dataclass(frozen=True)
class Sighting:
    """What one frame shows, with the weak boxes and outlines, which keep a crack alive and never confirm one."""

    candidates: Detections
    outlines: list[Outline]
    scores: np.ndarray  # each outline's, from 0 to 255, in the network's cells
    shape: tuple[int, ...]
    threshold: float

    @property
    def detections(self) -> Detections:
        return self.candidates[self.candidates.scores >= self.threshold]

    def mask(self) -> np.ndarray:
        """Of the frame's size: a crack's score from 0 to 255 on its pixels, and 0 elsewhere."""
        strong = np.where(self.scores >= int(255 * self.threshold), self.scores, 0)
        return cv2.resize(strong, self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


class CrackDetector:
    """Finds cracks in BGR or grey frames. The keywords are the fields of `DetectorSettings`.

    >>> found = CrackDetector()(frame)
    >>> found.xyxy, found.scores
    """

    def __init__(self, model: str | Path = "cracks", **options: Any) -> None:
        settings = DetectorSettings.parse({"model": str(model), **options}, "crack detector")
        opened = Model.open(model, "cracks")
        self.card, self.regions = opened.card, Regions(settings.ignore)
        self.threshold = settings.threshold or self.card.threshold
        self._by_boxes, self._scan = settings.merge == "boxes", Scanner(opened, settings)

    def __call__(self, frame: np.ndarray) -> Detections:
        """The cracks in a frame, best first."""
        return self.with_candidates(frame)[0]

    def with_candidates(self, frame: np.ndarray) -> tuple[Detections, Detections]:
        sighting = self.examine(frame)
        return sighting.detections, sighting.candidates

    def fault(self, bgr: np.ndarray) -> str:
        """Why a frame on its own says nothing, or an empty string."""
        return quality.judge(quality.thumbnail(bgr, self.regions)[0])[0]

    def examine(self, frame: np.ndarray) -> Sighting:
        bgr, least = to_colour(frame), min(self.card.weak_threshold, self.threshold)
        shape = bgr.shape[:2]
        chances, found, zoom = self._look(bgr)
        scales = zooms(shape, self._scan.architecture)
        if self.regions:
            watched = cv2.resize(self.regions.watched(shape), chances[0].shape[::-1], interpolation=cv2.INTER_NEAREST)
            chances = [chance * watched for chance in chances]
        chance, cell = np.maximum.reduce(chances), MASK_STRIDE / scales[-1]

        scored = []
        for window, part in components(fused(chances, scales[-1] / scales[0]), _LEAST_SIDE):
            xyxy = cell * np.array([[window[1].start, window[0].start, window[1].stop, window[0].stop]])
            sure = sorted(np.percentile(each[window][part], 75) / 255 for each in chances)[-2:]
            score = float(np.sqrt(np.mean(sure) * _support(xyxy, found, zoom)))
            scored += [(score, window, part)] if score >= least else []
        outlines, scores = [], np.zeros_like(chance)
        for score, window, part in sorted(scored, key=lambda each: -each[0])[:MAX_CRACKS]:
            points, radii = centre_line(part, max(2.0, reach_px(shape) / cell / 2))
            outlines.append(Outline(cell * (points + (window[1].start, window[0].start)), cell * radii, score))
            scores[window][part] = 255 * score

        kept = self._rescored(found, chance, cell)
        if self._by_boxes:
            strong = kept.scores >= self.threshold
            found = _joined(paper.merge_overlapping(kept[strong]), kept[~strong])
        else:
            whole = self._named(
                [_voted(each.box(shape), found) for each in outlines], [each.score for each in outlines]
            )
            # A box that no outline explains is a tear, a branch, or a crack that the mask lost.
            spare = kept[boxes.iou(kept.xyxy, whole.xyxy).max(axis=1, initial=0) < self.card.nms_iou]
            piece = (
                paper.over_smaller(spare.xyxy, whole.xyxy[whole.scores >= self.card.threshold]).max(axis=1, initial=0)
                > paper.MOSTLY
            )
            found = _joined(
                whole, self._named(spare.xyxy, np.where(piece, _PIECE_WEIGHT, _SPARE_WEIGHT) * spare.scores)
            )
        found = self.regions.visible(found[found.scores >= least][:MAX_CRACKS])
        return Sighting(found, outlines, scores, shape, self.threshold)

    def _look(self, bgr: np.ndarray) -> tuple[list[np.ndarray], Detections, np.ndarray]:
        """Each scale's chances on the finest one's cells, the boxes of all scales, and the scale of each box."""
        chances: list[np.ndarray] = []
        parts, size = [], np.array(bgr.shape[1::-1])
        for zoom in reversed(zooms(bgr.shape, self._scan.architecture)):
            if zoom != 1:
                how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
                bgr = cv2.resize(bgr, np.maximum(np.rint(size * zoom), 1).astype(int), interpolation=how)
            chance, xyxy, scores = self._scan(bgr)
            chances.append(cv2.resize(chance, chances[0].shape[::-1]) if chances else chance)
            parts.append(
                np.column_stack([xyxy * np.tile(size / bgr.shape[1::-1], 2), scores, np.full(len(scores), zoom)])
            )
        table = np.vstack(parts)
        table = table[boxes.sizes(table[:, :4]).min(axis=1) >= 1]
        table = table[np.argsort(-table[:, 4], kind="stable")[: 10 * MAX_CRACKS]]
        return chances, self._named(table[:, :4], table[:, 4]), table[:, 5]

    def _rescored(self, found: Detections, chance: np.ndarray, cell: float) -> Detections:
        """After suppression, and weighed by how much of each box's length the mask runs through."""
        found = found[boxes.suppress(found.xyxy, found.scores, self.card.nms_iou)[:MAX_CRACKS]]
        windows = (chance[y1:y2, x1:x2] for x1, y1, x2, y2 in boxes.whole_pixels(found.xyxy / cell).astype(int))
        runs = [each.max(axis=int(len(each) > each.shape[1])).mean() / 255 if each.size else 0 for each in windows]
        return self._named(found.xyxy, np.sqrt(found.scores * np.interp(runs, (0, 1), (_MASKLESS_WEIGHT, 1))))

    def _named(self, xyxy: Any, scores: Any) -> Detections:
        return Detections(
            np.reshape(xyxy, (-1, 4)), np.array(scores), np.full(len(scores), self.card.classes[0], object)
        )


def _support(xyxy: np.ndarray, found: Detections, zoom: np.ndarray) -> float:
    """The best score of a box that fits an outline's. At a fine scale, no box can hold all of a long crack."""
    within = boxes.intersections(xyxy, found.xyxy)[0] / boxes.areas(found.xyxy)
    piece = within * np.minimum(1, boxes.sizes(found.xyxy).max(axis=1, initial=0) * zoom / _WHOLE_BOX_PX)
    fit = np.maximum(boxes.iou(xyxy, found.xyxy)[0] / _FITTING_IOU, piece * (zoom > zoom.min(initial=1)))
    return float((found.scores * np.minimum(fit, 1)).max(initial=0.01))


def _voted(xyxy: np.ndarray, found: Detections) -> np.ndarray:
    """Halfway from an outline's box to the mean of the network's boxes on it, which are drawn as people draw them."""
    votes = found.scores**2 * (boxes.iou(xyxy[None], found.xyxy)[0] > _VOTING_IOU)
    return (xyxy + votes @ found.xyxy / votes.sum()) / 2 if votes.any() else xyxy


def _joined(a: Detections, b: Detections) -> Detections:
    both = Detections(np.vstack([a.xyxy, b.xyxy]), np.append(a.scores, b.scores), np.append(a.classes, b.classes))
    return both[np.argsort(-both.scores, kind="stable")]
