"""YOLOv5-mobile: a MobileNetV3-Small backbone, a PANet neck and three heads."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from ir_ship_detection.architecture import Architecture

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
# For each stride, the last backbone block that works at it, and its channels.
_TAPS = {4: (0, 16), 8: (2, 24), 16: (7, 48), 32: (10, 96)}


def _conv(
    c_in: int, c_out: int, kernel: int = 1, stride: int = 1, act: type[nn.Module] = nn.SiLU, groups: int = 1
) -> nn.Module:
    conv = nn.Conv2d(c_in, c_out, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(c_out), act())


def _separable(c_in: int, c_out: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(_conv(c_in, c_in, 3, stride, nn.Identity, groups=c_in), _conv(c_in, c_out, act=nn.ReLU))


class _CspMerge(nn.Module):
    """YOLOv5's join of two maps: concatenate, then a cross-stage block with one bottleneck."""

    def __init__(self, c_in: int, c_out: int) -> None:
        super().__init__()
        half = c_out // 2
        self.deep = nn.Sequential(_conv(c_in, half), _conv(half, half), _conv(half, half, 3))
        self.short = _conv(c_in, half)
        self.out = _conv(c_out, c_out)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        both = torch.cat([a, b], 1)
        return self.out(torch.cat([self.deep(both), self.short(both)], 1))


class _SumMerge(nn.Module):
    """The slim join. A sum fuses into the convolution before it, where a concatenation costs a copy."""

    def __init__(self, c_side: int, c_out: int) -> None:
        super().__init__()
        self.side = nn.Identity() if c_side == c_out else _conv(c_side, c_out, act=nn.Identity)
        self.out = _separable(c_out, c_out)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return self.out(torch.relu(a + self.side(b)))


class YoloV5Mobile(nn.Module):
    """Takes enhanced frames (n, 1, rows, columns) of 0 to 255, with sides that are multiples of 32."""

    def __init__(self, architecture: Architecture, classes: int = 1, pretrained: bool = False) -> None:
        super().__init__()
        mobilenet: Any = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1)
        self.stem = nn.Sequential(mobilenet.conv_stem, mobilenet.bn1)
        self.blocks = nn.ModuleList(
            [block for stage in mobilenet.blocks for block in stage][: architecture.backbone_blocks]
        )

        # The top-down path always starts at stride 32, which is what sees whether a speck lies on land or water.
        levels = [stride for stride in _TAPS if stride >= architecture.strides[0]]
        self.taps = [min(_TAPS[stride][0], len(self.blocks) - 1) for stride in levels]
        tapped = [_TAPS[stride][1] for stride in levels]
        widths = architecture.widths
        csp = architecture.block == "csp"

        self.reduce, self.top_down = nn.ModuleList(), nn.ModuleList()
        above = tapped[-1]
        for level in reversed(range(len(levels) - 1)):
            width = widths[level]
            self.reduce.append(_conv(above, width, act=nn.SiLU if csp else nn.Identity))
            self.top_down.append(_CspMerge(width + tapped[level], width) if csp else _SumMerge(tapped[level], width))
            above = width

        self.shrink, self.bottom_up = nn.ModuleList(), nn.ModuleList()
        for below, width in zip(widths, widths[1:], strict=False):
            self.shrink.append(_conv(below, below, 3, 2) if csp else _separable(below, width, 2))
            self.bottom_up.append(_CspMerge(2 * below, width) if csp else _SumMerge(width, width))
        self.csp = csp

        self.heads, self._anchors_px = nn.ModuleList(), architecture.anchors_px
        for width, anchors in zip(widths, architecture.anchors_px, strict=True):
            head = nn.Conv2d(width, len(anchors) * (4 + classes), 1)
            # Scores start near zero, or the empty sea swamps the first steps.
            head.bias = nn.Parameter(torch.tensor([0.0] * 4 + [-6.0] * classes).repeat(len(anchors)))
            self.heads.append(head)

    def set_classes(self, sources: list[int]) -> None:
        """Give the heads one class for each item, which starts as a copy of the present class of that number."""
        head: Any
        for head, anchors in zip(self.heads, self._anchors_px, strict=True):
            rows = torch.arange(head.out_channels).view(len(anchors), -1)[:, [0, 1, 2, 3, *(4 + n for n in sources)]]
            head.weight, head.bias = (nn.Parameter(part.data[rows.flatten()]) for part in (head.weight, head.bias))
            head.out_channels = rows.numel()

    def forward(self, frames: Tensor) -> list[Tensor]:
        x = self.stem((frames.float() - 128) * (1 / 64))
        tapped = []
        for index, block in enumerate(self.blocks):
            x = block(x)
            if index in self.taps:
                tapped.append(x)

        x = tapped.pop()
        sides = []
        for reduce, merge in zip(self.reduce, self.top_down, strict=True):
            reduced = reduce(x)
            sides.append(reduced if self.csp else x)
            x = merge(interpolate(reduced, scale_factor=2.0), tapped.pop())

        outputs = [x]
        for shrink, merge in zip(self.shrink, self.bottom_up, strict=True):
            outputs.append(merge(shrink(outputs[-1]), sides.pop()))
        return [head(output) for head, output in zip(self.heads, outputs, strict=True)]
