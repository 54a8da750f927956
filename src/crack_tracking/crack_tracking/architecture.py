"""The shape of a RetinaNet with a mask head, and its anchors. Training and running share it."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from perception_core.settings import Settings, setting

MASK_STRIDE = 2
_Factors = Annotated[tuple[PositiveFloat, ...], Field(min_length=1, max_length=9)]


class Architecture(Settings):
    backbone: str = setting("mobilenetv4_conv_small.e2400_r224_in1k", "Any convolutional network of timm.")
    channels: int = setting(64, "Width of the pyramid and the box heads.", ge=8, le=512)
    head_convs: int = setting(2, "Convolutions before each head's output.", ge=0, le=8)
    strides: tuple[int, ...] = setting((16, 32, 64), "The pyramid's levels. An anchor's size is four strides.", "px")
    ratios: _Factors = setting((0.12, 0.35, 1.0, 2.85, 8.3), "Height over width of the anchors.")
    scales: _Factors = setting((0.5, 0.8, 1.25), "Multiples of each level's anchor size.")
    sides_px: tuple[int, int] | None = setting(
        None, "Resize each frame to this shorter side, within this longer one. Unset examines every scale.", "px"
    )

    @model_validator(mode="after")
    def _levels_follow_each_other(self) -> "Architecture":
        first = self.strides[0] if self.strides else 0
        if first not in (8, 16) or 32 not in self.strides or any(s != first << n for n, s in enumerate(self.strides)):
            raise ValueError("strides must start at 8 or 16, double each time, and reach 32")
        return self

    def anchor_sizes(self, stride: int) -> np.ndarray:
        """Width and height of each anchor of a level."""
        return anchor_sizes(stride, np.array(self.ratios), np.array(self.scales))


def anchor_sizes(stride: int, ratios: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return 4 * stride * (scales[:, None, None] * ratios[:, None] ** np.array([-0.5, 0.5])).reshape(-1, 2)
