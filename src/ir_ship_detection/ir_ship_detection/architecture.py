"""The two sizes of YOLOv5-mobile as plain data, and the meaning of their outputs."""

from typing import Any, Literal

from perception_core.settings import Settings


class Architecture(Settings):
    """The `network` entry of a ship model's card. The tuples have one item for each head, finest first.

    For each anchor and cell a head gives x, y, width, height and one score for each class, as logits.
    """

    backbone_blocks: int  # how many of MobileNetV3-Small's 11 blocks are kept
    block: Literal["csp", "separable"]
    strides: tuple[int, int, int]
    widths: tuple[int, int, int]
    anchors_px: tuple[tuple[tuple[float, float], ...], ...]
    reach_cells: float  # how far from a cell's middle a box's centre can lie
    size_power: int  # a box is at most 2^size_power anchors wide and high

    def box(self, unit: Any, cell_xy: Any, stride: Any, anchor_px: Any) -> tuple[Any, Any]:
        """Centres and sizes in pixels from the sigmoid of the first four outputs, for NumPy and torch alike."""
        centre = (cell_xy + 0.5 + (2 * unit[:, :2] - 1) * self.reach_cells) * stride
        return centre, (2 * unit[:, 2:4]) ** self.size_power * anchor_px


PAPER = Architecture(
    backbone_blocks=11,
    block="csp",
    strides=(8, 16, 32),
    widths=(128, 256, 512),
    anchors_px=(((10, 13), (16, 30), (33, 23)), ((30, 61), (62, 45), (59, 119)), ((116, 90), (156, 198), (373, 326))),
    reach_cells=1,
    size_power=2,
)
SLIM = Architecture(
    backbone_blocks=10,
    block="separable",
    strides=(4, 8, 16),
    widths=(32, 48, 64),
    anchors_px=(((12, 6),), ((42, 21),), ((150, 75),)),
    reach_cells=3,
    size_power=3,
)
SIZES = {"slim": SLIM, "paper": PAPER}
