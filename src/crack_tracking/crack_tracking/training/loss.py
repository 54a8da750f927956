"""Focal loss on the anchors, GIoU on their boxes, and cross-entropy with Dice on the mask."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, softplus
from torchvision.ops import generalized_box_iou_loss, sigmoid_focal_loss

from crack_tracking.architecture import MASK_STRIDE, Architecture
from crack_tracking.truth import CRACK, UNKNOWN, Outlined
from perception_core import boxes
from perception_core.datasets import Labelled

_POSITIVE_IOU, _NEGATIVE_IOU = 0.5, 0.4
_LEAST_ANCHORS = 6  # A thin box overlaps no anchor by half, and takes its best ones.
_CRACK_WEIGHT, _MASK_WEIGHT, _SPAN_WEIGHT = 1.3, 12.0, 0.4


class CrackLoss:
    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self._anchors: dict[tuple[int, ...], np.ndarray] = {}

    def __call__(self, outputs: list[Tensor], batch: list[Any]) -> Tensor:
        mask = _mask(outputs[0], [image.mask for image in batch]) + _SPAN_WEIGHT * _spans(outputs[0], batch)
        return self._boxes(outputs[1::2], outputs[2::2], batch) + mask

    def _boxes(self, scores: list[Tensor], offsets: list[Tensor], batch: list[Labelled]) -> Tensor:
        if (shape := batch[0].pixels.shape) not in self._anchors:
            self._anchors[shape] = self._lay_anchors(scores)
        anchors = self._anchors[shape]
        logits = torch.cat([level.flatten(1) for level in scores], 1)
        moves = torch.cat([level.unflatten(1, (-1, 4)).permute(0, 1, 3, 4, 2).flatten(1, 3) for level in offsets], 1)
        positive, counted, truth = (
            np.concatenate(part) for part in zip(*(_assign(anchors, image) for image in batch), strict=True)
        )
        focal = sigmoid_focal_loss(logits.flatten(), logits.new_tensor(positive)) @ logits.new_tensor(counted)

        rows = np.flatnonzero(positive)
        chosen, moves = anchors[rows % len(anchors)], moves.flatten(0, 1)[rows]
        size = moves.new_tensor(boxes.sizes(chosen))
        centre, half = moves.new_tensor(boxes.centres(chosen)) + moves[:, :2] * size, size * moves[:, 2:].exp() / 2
        fit = generalized_box_iou_loss(torch.cat([centre - half, centre + half], 1), moves.new_tensor(truth), "sum")
        return (3 * focal + fit) / max(len(rows), 4 * len(batch))

    def _lay_anchors(self, scores: list[Tensor]) -> np.ndarray:
        """In the order of the outputs: level, anchor, row, column."""
        levels = []
        for stride, level in zip(self._architecture.strides, scores, strict=True):
            anchor, row, column = np.indices(level.shape[1:]).reshape(3, -1)
            centres = (np.column_stack([column, row]) + 0.5) * stride
            levels.append(boxes.from_centres(centres, self._architecture.anchor_sizes(stride)[anchor]))
        return np.vstack(levels).astype(np.float32)


def _assign(anchors: np.ndarray, image: Labelled) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which anchors are cracks, which count at all, and the box of each of the former."""
    counted = boxes.iou(image.ignore_xyxy, anchors).max(axis=0, initial=0) < 0.15
    if not len(image.xyxy):
        return np.zeros(len(anchors), bool), counted, image.xyxy
    overlap = boxes.iou(image.xyxy, anchors)
    best = np.partition(overlap, -_LEAST_ANCHORS, axis=1)[:, -_LEAST_ANCHORS, None]
    # A thin box fits many anchors equally, so the nearest of them are taken.
    apart = np.abs(boxes.centres(image.xyxy)[:, None] - boxes.centres(anchors)).sum(axis=2)
    takes = overlap >= _POSITIVE_IOU
    np.put_along_axis(takes, np.argpartition(1e-4 * apart - overlap, _LEAST_ANCHORS)[:, :_LEAST_ANCHORS], True, axis=1)
    positive = takes.sum(axis=0) > 0
    counted &= (overlap < np.minimum(_NEGATIVE_IOU, 0.9 * best)).all(axis=0)
    return positive, counted | positive, image.xyxy[(takes * (1 + overlap))[:, positive].argmax(axis=0)]


def _mask(logits: Tensor, masks: list[np.ndarray]) -> Tensor:
    truth = torch.from_numpy(np.stack(masks)[:, None]).to(logits.device)
    crack, known = (avg_pool2d(part.float(), MASK_STRIDE) for part in (truth == CRACK, truth != UNKNOWN))
    entropy = binary_cross_entropy_with_logits(logits, crack, known, pos_weight=logits.new_tensor(_CRACK_WEIGHT))
    found = logits.sigmoid() * known
    # For each image, or a hairline would weigh nothing beside a gaping crack.
    shared, total = (found * crack).sum((1, 2, 3)), (found + crack).sum((1, 2, 3))
    return _MASK_WEIGHT * entropy + (1 - (2 * shared + 40) / (total + 40)).mean()


def _spans(logits: Tensor, batch: list[Outlined]) -> Tensor:
    """Where a label has no tight outline, a crack must still run through half of its length, somewhere across it."""
    losses = [logits.new_zeros(())]
    for plane, image in zip(logits[:, 0], batch, strict=True):
        cells = image.mask[::MASK_STRIDE, ::MASK_STRIDE]
        for x1, y1, x2, y2 in boxes.whole_pixels(image.xyxy / MASK_STRIDE).astype(int):
            window = cells[y1:y2, x1:x2]
            if (window == UNKNOWN).sum() > 4 * (window == CRACK).sum():
                within = plane[y1:y2, x1:x2].masked_fill(plane.new_tensor(window) != UNKNOWN, -20)
                peaks = within.amax(int(y2 - y1 > x2 - x1))
                losses.append(softplus(-peaks.topk(max(1, len(peaks) // 2)).values).mean())
    return torch.stack(losses).sum() / len(batch)
