"""A camera frame, and the pixel formats that the product accepts."""

from dataclasses import dataclass

import cv2
import numpy as np

from perception_core.errors import FrameError
from perception_core.palettes import undo_palette

MAX_PIXELS = 4096 * 4096
MAX_PHOTO_PIXELS = 8192 * 8192  # A crack model works in tiles, so it takes larger image files.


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


def check_size(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width < 1 or height < 1:
        raise FrameError(f"the frame is empty ({width}x{height})")
    if width * height > limit:
        raise FrameError(f"the frame is {width}x{height}, above the limit of {limit:,} pixels")


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """One channel of uint8, uint16 or float32, from a grey, BGR or BGRA frame."""
    pixels = _checked(pixels, MAX_PIXELS)
    return pixels if pixels.ndim == 2 else undo_palette(pixels)


def to_colour(pixels: np.ndarray) -> np.ndarray:
    """BGR of uint8. A deeper frame may use any part of its range, so its brightest pixel becomes white."""
    pixels = _checked(pixels, MAX_PHOTO_PIXELS)
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels if pixels.ndim == 2 else pixels[..., :3], posinf=0).clip(0)
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / (float(pixels.max()) or 1))
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    return np.ascontiguousarray(pixels[..., :3])


def _checked(pixels: np.ndarray, limit: int) -> np.ndarray:
    if not isinstance(pixels, np.ndarray):
        raise FrameError(f"a frame is a NumPy array, not {type(pixels).__name__}")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or pixels.dtype.kind not in "uif":
        raise FrameError(
            f"a frame is numbers in rows, columns and 1, 3 or 4 channels, not {pixels.dtype} {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0], limit)
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    else:
        pixels = pixels.astype(np.float32, copy=False)
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def shrunk(grey: np.ndarray, factor: int) -> np.ndarray:
    """The means of blocks of `factor` pixels a side. OpenCV halves several times as fast as it shrinks by more."""
    rows, columns = (max(side // factor, 1) for side in grey.shape)
    grey = grey[: rows * factor, : columns * factor]
    while factor % 2 == 0 and factor > 2:
        grey = cv2.resize(grey, (columns * (factor := factor // 2), rows * factor), interpolation=cv2.INTER_AREA)
    return cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
