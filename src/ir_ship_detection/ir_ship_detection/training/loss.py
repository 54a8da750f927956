"""The ship detector's loss: a focal loss on a peak at each centre, and IoU on the boxes near it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ir_ship_detection.architecture import Architecture
from perception_core import boxes
from perception_core.datasets import Labelled

# A ship between two anchors in size is taught to both, so that neither is punished for finding it.
_ANCHOR_SLACK = 0.3
_BOX_WEIGHT = 2.0
# What a miss costs at each head. Large ships are rare and their middle is vague, which would leave their scores low.
_MISS_WEIGHTS = (1.0, 1.5, 3.0)


class ShipLoss:
    """Every ship is taught, however small: IoU alone would give a 3-pixel boat no anchor."""

    def __init__(self, architecture: Architecture, classes: int = 1) -> None:
        self._architecture, self._classes = architecture, classes
        self._anchors = [
            (head, index, anchor)
            for head, anchors in enumerate(architecture.anchors_px)
            for index, anchor in enumerate(anchors)
        ]
        self._log_anchors = np.log([anchor for _, _, anchor in self._anchors])

    def __call__(self, outputs: list[Tensor], batch: list[Labelled]) -> Tensor:
        xyxy, images, kinds = flatten(batch)
        misfit = np.abs(np.log(boxes.sizes(xyxy))[:, None] - self._log_anchors).max(axis=2)
        taught = misfit <= misfit.min(axis=1, keepdims=True) + _ANCHOR_SLACK

        total = outputs[0].new_zeros(())
        for (head, index, anchor), mine in zip(self._anchors, taught.T, strict=True):
            output, stride = (
                outputs[head].unflatten(1, (-1, 4 + self._classes))[:, index],
                self._architecture.strides[head],
            )
            peaks, cells, owners, weights = _targets(output[:, 4].shape, stride, images[mine], xyxy[mine])
            image, row, column = cells
            kind_at = np.zeros(peaks.shape, int)
            kind_at[cells] = kinds[mine][owners]
            wanted = peaks[:, None] * (kind_at[:, None] == np.arange(self._classes)[:, None, None])
            counted = judged(batch, stride, peaks.shape[1:])[:, None]
            total = total + _focal(
                output[:, 4:], output.new_tensor(wanted), output.new_tensor(counted), _MISS_WEIGHTS[head]
            )

            unit = output[image, :4, row, column].sigmoid()
            cell_xy = output.new_tensor(np.column_stack([column, row]))
            centre, size = self._architecture.box(unit, cell_xy, stride, output.new_tensor(anchor))
            iou, distance = overlap(centre, size, output.new_tensor(xyxy[mine][owners]))
            total = total + _BOX_WEIGHT * ((1 - iou + distance) * output.new_tensor(weights)).sum()
        return total / max(int(taught.sum()), len(batch))


def flatten(batch: list[Labelled]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All boxes of a batch, with the image and the class of each."""
    images = np.repeat(np.arange(len(batch)), [len(sample.xyxy) for sample in batch])
    return np.vstack([sample.xyxy for sample in batch]), images, np.concatenate([sample.kinds for sample in batch])


def _targets(
    shape: tuple[int, ...], stride: int, images: np.ndarray, xyxy: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
    """The wanted scores, the cells that learn a box, whose box that is, and weights that sum to 1 for each ship."""
    peaks, owner = np.zeros(shape, np.float32), np.zeros(shape, np.intp)
    centres, spreads = boxes.centres(xyxy) / stride - 0.5, np.clip(boxes.sizes(xyxy) / stride / 6, 0.6, 1.6)
    for ship, (image, centre, spread) in enumerate(zip(images, centres, spreads, strict=True)):
        across = np.exp(-0.5 * ((np.arange(shape[2]) - centre[0]) / spread[0]) ** 2)
        down = np.exp(-0.5 * ((np.arange(shape[1]) - centre[1]) / spread[1]) ** 2)
        peak = np.outer(down / down.max(), across / across.max())
        nearer = peak > peaks[image]
        peaks[image][nearer], owner[image][nearer] = peak[nearer], ship
    cells = np.nonzero(peaks > 0.15)
    owners = owner[cells]
    return peaks, cells, owners, peaks[cells] / np.bincount(owners, peaks[cells])[owners]


def judged(batch: list[Labelled], stride: int, grid: tuple[int, ...]) -> np.ndarray:
    """0 for the cells in a region to ignore, otherwise 1."""
    counted = np.ones((len(batch), *grid), np.float32)
    for image, sample in enumerate(batch):
        for x1, y1, x2, y2 in (sample.ignore_xyxy // stride).astype(int):
            counted[image, y1 : y2 + 1, x1 : x2 + 1] = 0
    return counted


def _focal(logits: Tensor, peaks: Tensor, counted: Tensor, miss_weight: float) -> Tensor:
    score = logits.sigmoid()
    missed = -miss_weight * logsigmoid(logits) * (1 - score) ** 2
    false = -logsigmoid(-logits) * score**2 * (1 - peaks) ** 4 * counted
    return torch.where(peaks == 1, missed, false).sum()


def overlap(centre: Tensor, size: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """IoU, and the centres' squared distance in diagonals of both boxes, which has a slope when they don't touch."""
    low, high = centre - size / 2, centre + size / 2
    shared = (torch.minimum(high, truth[:, 2:]) - torch.maximum(low, truth[:, :2])).clamp(min=0).prod(1)
    union = size.prod(1) + (truth[:, 2:] - truth[:, :2]).prod(1) - shared
    hull = torch.maximum(high, truth[:, 2:]) - torch.minimum(low, truth[:, :2])
    return shared / union, (centre - (truth[:, :2] + truth[:, 2:]) / 2).square().sum(1) / hull.square().sum(1)
