"""Runs the network over one scale of a frame, in tiles, and decodes what it gives."""

import math
from itertools import product

import cv2
import numpy as np

from crack_tracking.architecture import MASK_STRIDE, Architecture
from perception_core import boxes
from perception_core.errors import InputError
from perception_core.inference import Runtime, RuntimeSettings
from perception_core.model import CARD, ONNX, Model

_TILE_PX, _OVERLAP_PX = (800, 1344), 64
_LEAST_LOGIT, _MAX_ANCHORS = -2.5, 300  # the latter for one level of one tile


class Scanner:
    def __init__(self, model: Model, settings: RuntimeSettings) -> None:
        self.architecture = architecture = Architecture.parse(model.card.network, f"{model.folder / CARD}: network")
        self._run = Runtime(model, settings)
        self._anchors = [architecture.anchor_sizes(stride) for stride in architecture.strides]
        expected = [1, *(len(anchors) * count for anchors in self._anchors for count in (1, 4))]
        if [shape[1] for shape in self._run.output_shapes] != expected:
            raise InputError(f"{model.folder / ONNX} doesn't have the heads and anchors that {CARD} gives it")

    def __call__(self, bgr: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chance of a crack from 0 to 255 at the mask's stride, and the boxes with their scores."""
        rows, columns = bgr.shape[:2]
        chance = np.zeros((-(-rows // MASK_STRIDE), -(-columns // MASK_STRIDE)), np.uint8)
        tile = sorted(_TILE_PX, reverse=rows > columns)
        found = []
        for (y1, y2, top), (x1, x2, left) in product(_spans(rows, tile[0]), _spans(columns, tile[1])):
            logits, *heads = self._run(bgr[y1:y2, x1:x2])
            # Each tile takes over in the middle of the overlap, where both have seen the surroundings.
            part = chance[top // MASK_STRIDE : -(-y2 // MASK_STRIDE), left // MASK_STRIDE : -(-x2 // MASK_STRIDE)]
            logits = logits[0, 0, (top - y1) // MASK_STRIDE :, (left - x1) // MASK_STRIDE :]
            part[:] = cv2.convertScaleAbs(_sigmoid(logits[: len(part), : part.shape[1]]), alpha=255)
            found.append(self._decode(heads) + (x1, y1, x1, y1, 0))
        table = np.vstack(found)
        return chance, boxes.clip(table[:, :4], bgr.shape), table[:, 4]

    def _decode(self, heads: list[np.ndarray]) -> np.ndarray:
        """Only the few anchors with some score are decoded."""
        rows = []
        levels = zip(heads[::2], heads[1::2], self.architecture.strides, self._anchors, strict=True)
        for logits, offsets, stride, sizes in levels:
            passed = np.flatnonzero(logits > _LEAST_LOGIT)
            passed = passed[np.argsort(-logits.take(passed))[:_MAX_ANCHORS]]
            anchor, row, column = np.unravel_index(passed, logits.shape[1:])
            moves, size = offsets.reshape(len(sizes), 4, *logits.shape[2:])[anchor, :, row, column], sizes[anchor]
            centre = (np.column_stack([column, row]) + 0.5) * stride + moves[:, :2] * size
            xyxy = boxes.from_centres(centre, size * np.exp(moves[:, 2:].clip(max=4)))
            rows.append(np.column_stack([xyxy, _sigmoid(logits.take(passed))]))
        return np.vstack(rows)


def _spans(length: int, most: int) -> list[tuple[int, int, int]]:
    """Equal tiles along one side: each one's start and end, and from where its answer counts."""
    count = max(1, math.ceil((length - _OVERLAP_PX) / (most - _OVERLAP_PX)))
    step = 32 * math.ceil((length - _OVERLAP_PX) / count / 32) if count > 1 else length
    starts = [index * step for index in range(count)]
    return [(start, min(length, start + step + _OVERLAP_PX), start and start + _OVERLAP_PX // 2) for start in starts]


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
