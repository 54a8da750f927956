"""YOLOv5's loss, for the paper's size: complete IoU on the boxes, and scores that learn that IoU."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ir_ship_detection.architecture import Architecture
from ir_ship_detection.training.loss import flatten, judged, overlap
from perception_core import boxes
from perception_core.datasets import Labelled

_MAX_ANCHOR_RATIO = 4.0
_BOX_GAIN = 0.05
_HEAD_GAINS = (4.0, 1.0, 0.4)
_REFERENCE_PIXELS = 640 * 640


class YoloLoss:
    """Each class has one score, which is trained as YOLOv5 trains objectness. With one class the two are the same."""

    def __init__(self, architecture: Architecture, classes: int = 1) -> None:
        self._architecture, self._classes = architecture, classes

    def __call__(self, outputs: list[Tensor], batch: list[Labelled]) -> Tensor:
        xyxy, images, kinds = flatten(batch)
        architecture, total = self._architecture, outputs[0].new_zeros(())
        for output, stride, anchors_px, gain in zip(
            outputs, architecture.strides, map(np.array, architecture.anchors_px), _HEAD_GAINS, strict=True
        ):
            cells = output.unflatten(1, (len(anchors_px), 4 + self._classes))
            wanted = torch.zeros_like(cells[:, :, 4:])
            ship, anchor, cell_xy = _assign(xyxy, anchors_px, stride, output.shape[2:])
            if len(ship):
                column, row = cell_xy.T
                unit = cells[images[ship], anchor, :4, row, column].sigmoid()
                centre, size = architecture.box(
                    unit, output.new_tensor(cell_xy), stride, output.new_tensor(anchors_px[anchor])
                )
                fit = _complete_iou(centre, size, output.new_tensor(xyxy[ship]))
                total = total + _BOX_GAIN * (1 - fit).mean()
                wanted[images[ship], anchor, kinds[ship], row, column] = fit.detach().clamp(min=0)
            weight = output.new_tensor(judged(batch, stride, output.shape[2:]))[:, None, None].maximum(wanted.sign())
            scores = binary_cross_entropy_with_logits(cells[:, :, 4:], wanted, weight)
            total = total + gain * self._classes * batch[0].pixels.size / _REFERENCE_PIXELS * scores
        return total * len(batch)


def _assign(
    xyxy: np.ndarray, anchors_px: np.ndarray, stride: int, grid: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each ship goes to every anchor of about its size, in its own cell and the nearer neighbour on each axis."""
    misfit = np.abs(np.log(boxes.sizes(xyxy)[:, None] / anchors_px)).max(axis=2)
    ship, anchor = np.nonzero(misfit < math.log(_MAX_ANCHOR_RATIO))
    centres = boxes.centres(xyxy)[ship] / stride
    towards = np.where(centres % 1 < 0.5, -1, 1)
    cell_xy = np.vstack([centres.astype(int) + towards * step for step in ((0, 0), (1, 0), (0, 1))])
    inside = ((cell_xy >= 0) & (cell_xy < tuple(grid)[::-1])).all(axis=1)
    return np.tile(ship, 3)[inside], np.tile(anchor, 3)[inside], cell_xy[inside]


def _complete_iou(centre: Tensor, size: Tensor, truth: Tensor) -> Tensor:
    iou, distance = overlap(centre, size, truth)
    width, height = (truth[:, 2:] - truth[:, :2]).T
    skew = (2 / math.pi * (torch.atan(width / height) - torch.atan(size[:, 0] / (size[:, 1] + 1e-7)))) ** 2
    return iou - distance - skew * (skew / (1 - iou + skew + 1e-7)).detach()
