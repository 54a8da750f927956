"""RetinaNet, with a mask head in the manner of U-Net on the same backbone."""

import math
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from crack_tracking.architecture import Architecture
from perception_core.errors import InputError

_MASK_CHANNELS = {8: 32, 4: 24}
_PRIOR = 0.01  # of every score at the start, or the background swamps the first steps


def _conv(c_in: int, c_out: int, kernel: int, stride: int = 1, act: type[nn.Module] = nn.ReLU) -> nn.Module:
    return nn.Sequential(nn.Conv2d(c_in, c_out, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(c_out), act())


def _output(c_in: int, c_out: int, bias: float) -> nn.Module:
    conv: Any = nn.Conv2d(c_in, c_out, 3, padding=1)
    nn.init.normal_(conv.weight, std=0.01)
    nn.init.constant_(conv.bias, bias)
    return conv


def _head(architecture: Architecture, per_anchor: int, bias: float) -> nn.Module:
    width, layers = architecture.channels, list[nn.Module]()
    for _ in range(architecture.head_convs):
        layers += [conv := nn.Conv2d(width, width, 3, padding=1), nn.ReLU()]
        nn.init.kaiming_normal_(conv.weight)
    anchors = len(architecture.ratios) * len(architecture.scales)
    return nn.Sequential(*layers, _output(width, anchors * per_anchor, bias))


class RetinaNet(nn.Module):
    """Takes BGR frames (n, 1, rows, columns, 3) of 0 to 255, with sides that are multiples of 32.

    Gives the mask's logits at stride 2, then for each level the anchors' logits and their box offsets.
    """

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        try:
            backbone: Any = timm.create_model(
                architecture.backbone, pretrained=pretrained, features_only=True, out_indices=(-4, -3, -2, -1)
            )
        except (RuntimeError, OSError) as error:
            raise InputError(f"the backbone {architecture.backbone} can't be loaded: {error}") from None
        if backbone.feature_info.reduction() != [4, 8, 16, 32]:
            raise InputError(f"the backbone {architecture.backbone} doesn't end with strides 4, 8, 16 and 32")
        self.backbone = backbone
        taps = dict(zip((4, 8, 16, 32), backbone.feature_info.channels(), strict=True))
        width, statistics = architecture.channels, backbone.pretrained_cfg
        self.mean: Tensor
        self.gain: Tensor
        self.register_buffer("mean", 255 * torch.tensor(statistics["mean"]).view(3, 1, 1))
        self.register_buffer("gain", 1 / (255 * torch.tensor(statistics["std"]).view(3, 1, 1)))

        inner = [stride for stride in reversed(architecture.strides) if stride <= 32]
        self.lateral = nn.ModuleList(_conv(taps[stride], width, 1, act=nn.Identity) for stride in inner)
        self.smooth = nn.ModuleList(_conv(width, width, 3) for _ in inner)
        self.coarser = nn.ModuleList(_conv(width, width, 3, 2) for stride in architecture.strides if stride > 32)
        low = -math.log(1 / _PRIOR - 1)
        self.classify, self.regress = _head(architecture, 1, low), _head(architecture, 4, 0)

        self.reduce, self.skip, self.refine = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for stride, channels in _MASK_CHANNELS.items():
            if stride < architecture.strides[0]:
                self.reduce.append(_conv(width, channels, 1, act=nn.Identity))
                self.skip.append(_conv(taps[stride], channels, 1, act=nn.Identity))
                self.refine.append(_conv(channels, channels, 3))
                width = channels
        self.mask = nn.Sequential(_output(width, 4, low), nn.PixelShuffle(2))

    def forward(self, frames: Tensor) -> list[Tensor]:
        rgb = frames.squeeze(1).permute(0, 3, 1, 2).float().flip(1)
        tapped = list(self.backbone((rgb - self.mean) * self.gain))

        levels: list[Tensor] = []
        for lateral, smooth in zip(self.lateral, self.smooth, strict=True):
            side = lateral(tapped.pop())
            levels.insert(0, smooth(side + interpolate(levels[0], scale_factor=2.0) if levels else side))
        for coarser in self.coarser:
            levels.append(coarser(levels[-1]))

        x = levels[0]
        for reduce, skip, refine in zip(self.reduce, self.skip, self.refine, strict=True):
            x = refine(torch.relu(interpolate(reduce(x), scale_factor=2.0) + skip(tapped.pop())))
        return [self.mask(x), *(head(level) for level in levels for head in (self.classify, self.regress))]
