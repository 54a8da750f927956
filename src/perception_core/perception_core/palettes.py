"""Heat from a colour frame. In a rainbow palette the hottest boat is as dark as the coldest sea."""

from functools import cache

import cv2
import numpy as np

from perception_core.errors import FrameError

_RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO)
_SAMPLE_SIDE = 24
_MAX_MISFIT = 24  # from a pixel to its palette's nearest colour, which video compression shifts
_CELL = 8  # levels of each channel that share an entry of the table


def is_vivid(bgr: np.ndarray) -> bool:
    """Whether nearly all of a uint8 frame has strong colour, as with a palette and seldom in daylight."""
    sample = _sample(bgr)
    brightest = sample.max(axis=1)
    return bool(np.mean(brightest - sample.min(axis=1) > 0.35 * brightest + 15) > 0.7)


def undo_palette(bgr: np.ndarray) -> np.ndarray:
    """The brightness of a frame, or for a known rainbow its place in the palette. Another rainbow is refused."""
    if bgr.dtype == np.uint8 and is_vivid(bgr):
        sample = _sample(bgr)
        misfit, palette = min((np.percentile(_table(name)[1][_cells(sample)], 90), name) for name in _RAINBOWS)
        if misfit <= _MAX_MISFIT:
            return _table(palette)[0].take(_cells(bgr))
        if not _brightness_gives_colour(sample):
            raise FrameError("the picture is in a false-colour palette. Set the camera to white-hot")
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def _sample(bgr: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, side // _SAMPLE_SIDE) for side in bgr.shape[:2])
    return bgr[::rows, ::columns, :3].reshape(-1, 3)


def _brightness_gives_colour(sample: np.ndarray) -> bool:
    """True of palettes such as ironbow, whose brightness rises with heat."""
    colours = cv2.cvtColor(sample[None], cv2.COLOR_BGR2YCrCb)[0].astype(int)
    jumps = np.abs(np.diff(colours[np.argsort(colours[:, 0]), 1:], axis=0)).sum(axis=1)
    return bool(np.mean(jumps > 80) < 0.005)


def _cells(bgr: np.ndarray) -> np.ndarray:
    blue, green, red = (bgr[..., channel].astype(np.uint16) // _CELL for channel in range(3))
    return (blue * (256 // _CELL) + green) * (256 // _CELL) + red


@cache
def _table(palette: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of colours, the palette's nearest level and the distance to it."""
    from scipy.spatial import KDTree

    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], palette)[0]
    distances, levels = KDTree(colours).query(np.indices([256 // _CELL] * 3).reshape(3, -1).T * _CELL + _CELL / 2)
    return levels.astype(np.uint8), distances
