"""A camera frame, and the pixel formats that the product accepts."""

from dataclasses import dataclass

import numpy as np

from perception_core.errors import FrameError
from perception_core.palettes import undo_palette

MAX_PIXELS = 4096 * 4096


@dataclass(frozen=True)
class Frame:
    """One frame of a source. An unreadable one has no `pixels`, and `fault` says why."""

    pixels: np.ndarray | None
    stamp_s: float
    source: str = ""
    fault: str = ""

    def require_pixels(self) -> np.ndarray:
        if self.pixels is None:
            raise FrameError(self.fault)
        return self.pixels


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise FrameError(f"the frame is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise FrameError(f"the frame is {width}x{height}, above the limit of {MAX_PIXELS:,} pixels")


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """One channel of uint8, uint16 or float32, from a grey, BGR or BGRA frame."""
    if not isinstance(pixels, np.ndarray):
        raise FrameError(f"a frame is a NumPy array, not {type(pixels).__name__}")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or pixels.dtype.kind not in "uif":
        raise FrameError(
            f"a frame is numbers in rows, columns and 1, 3 or 4 channels, not {pixels.dtype} {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    else:
        pixels = pixels.astype(np.float32, copy=False)
    if pixels.ndim == 3:
        return pixels[..., 0] if pixels.shape[2] == 1 else undo_palette(pixels)
    return pixels
