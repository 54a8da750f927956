"""Frames in, ships out."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ir_ship_detection.architecture import Architecture
from perception_core import boxes
from perception_core.boxes import MAX_BOXES, Detections
from perception_core.enhance import Enhancer
from perception_core.errors import InputError
from perception_core.health import FLAT, is_flat
from perception_core.inference import Runtime, RuntimeSettings
from perception_core.model import CARD, ONNX, Model
from perception_core.regions import Regions, RegionSettings
from perception_core.settings import setting

# Two boxes on one 3-pixel boat may hardly overlap, so all are grown before they are compared.
_NMS_MARGIN_PX = 1.5


class DetectorSettings(RuntimeSettings, RegionSettings):
    model: str = setting("ships", "A shipped model's name, or a model folder.")
    threshold: float | None = setting(
        None,
        "Least score of a detection; unset takes the card's. Higher misses more boats, lower cries wolf.",
        live=True,
        gt=0,
        le=1,
    )


class ShipDetector:
    """Finds ships in thermal frames. The keywords are the fields of `DetectorSettings`.

    >>> found = ShipDetector()(frame)
    >>> found.xyxy, found.scores
    """

    def __init__(self, model: str | Path = "ships", **options: Any) -> None:
        settings = DetectorSettings.parse({"model": str(model), **options}, "ship detector")
        opened = Model.open(model, "ships")
        self.card = card = opened.card
        self.threshold = settings.threshold or card.threshold
        self._architecture = Architecture.parse(card.network, f"{opened.folder / CARD}: network")
        self._classes = np.array(card.classes, object)
        self.regions = Regions(settings.ignore)
        self._enhance = Enhancer(card.enhancement, self.regions)
        self._run = Runtime(opened, settings)

        strides, anchors_px = self._architecture.strides, self._architecture.anchors_px
        rows = card.input.usual_shape[0]
        expected = [
            (len(anchors) * (4 + len(card.classes)), rows // stride)
            for anchors, stride in zip(anchors_px, strides, strict=False)
        ]
        if [shape[1:3] for shape in self._run.output_shapes] != expected:
            raise InputError(f"{opened.folder / ONNX} doesn't have the heads and classes that {CARD} gives it")

    def __call__(self, frame: np.ndarray) -> Detections:
        """The ships in a frame as the camera gave it, best first. Each frame is taken on its own."""
        return self._detect(self._enhance(frame), self.threshold)

    def with_candidates(self, enhanced: np.ndarray) -> tuple[Detections, Detections]:
        """For a frame that is already enhanced: the ships, and the same followed by the weak boxes."""
        candidates = self._detect(enhanced, min(self.card.weak_threshold, self.threshold))
        return candidates[candidates.scores >= self.threshold], candidates

    def fault(self, enhanced: np.ndarray) -> str:
        """Why a frame on its own says nothing, or an empty string."""
        return FLAT if is_flat(self.regions.blank(enhanced)) else ""

    def _detect(self, enhanced: np.ndarray, threshold: float) -> Detections:
        least_logit = math.log(threshold / max(1 - threshold, 1e-12))
        # Only the few cells above the threshold are decoded, those of all heads together.
        rows = []
        heads = zip(self._run(enhanced), self._architecture.strides, self._architecture.anchors_px, strict=True)
        for output, stride, anchors_px in heads:
            for cells, anchor_px in zip(
                output.reshape(len(anchors_px), -1, *output.shape[2:]), anchors_px, strict=True
            ):
                if len(passed := np.flatnonzero(cells[4:] >= least_logit)):
                    kind, row, column = np.unravel_index(passed, cells[4:].shape)
                    part = np.empty((11, len(passed)))
                    part[:4], part[4], part[5:8] = cells[:4, row, column], cells[4:].take(passed), (kind, column, row)
                    part[8:].T[:] = stride, *anchor_px
                    rows.append(part)
        if not rows:
            return Detections()
        logits, kinds, cell_xy, strides, anchors = np.split(np.hstack(rows).T, [5, 6, 8, 9], axis=1)
        unit = 0.5 + 0.5 * np.tanh(logits / 2)
        xyxy = boxes.clip(boxes.from_centres(*self._architecture.box(unit, cell_xy, strides, anchors)), enhanced.shape)
        found = Detections(xyxy, unit[:, 4], self._classes[kinds[:, 0].astype(int)])[boxes.sizes(xyxy).min(axis=1) >= 1]
        found = self.regions.visible(found)
        found = found[np.argsort(-found.scores, kind="stable")[: 10 * MAX_BOXES]]
        return found[
            boxes.suppress(boxes.grow(found.xyxy, _NMS_MARGIN_PX), found.scores, self.card.nms_iou)[:MAX_BOXES]
        ]
