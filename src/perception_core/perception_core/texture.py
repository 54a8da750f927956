"""The random fields that simulated sea, land and steel are made of."""

from functools import cache

import cv2
import numpy as np

_SIDE = 512


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smoothstep(x: np.ndarray) -> np.ndarray:
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)


@cache
def _tile(slope: float, longest_px: int) -> np.ndarray:
    """Seamless noise of unit variance, whose spectrum falls as frequency^-slope below `longest_px`."""
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    gain = (frequency**2 + longest_px**-2.0) ** (-slope / 2) * np.exp(-((frequency / 0.3) ** 2))
    white = np.random.default_rng([round(slope * 10), longest_px]).standard_normal((_SIDE, _SIDE))
    tile = np.fft.irfft2(np.fft.rfft2(white) * gain)
    return ((tile - tile.mean()) / tile.std()).astype(np.float32)


class Field:
    """An endless random field of unit variance. A higher `slope` (1 to 3) is smoother."""

    def __init__(self, rng: np.random.Generator, slope: float, longest_px: int = 128) -> None:
        self._tile = _tile(round(slope * 2) / 2, longest_px)
        self._x, self._y = (float(value) for value in rng.uniform(0, _SIDE, 2))

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        x, y = (np.ascontiguousarray(axis, np.float32) for axis in np.broadcast_arrays(x + self._x, y + self._y))
        return cv2.remap(self._tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    def patch(self, shape: tuple[int, ...], zoom_x: float, zoom_y: float) -> np.ndarray:
        rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
        return self.at(columns / zoom_x, rows[:, None] / zoom_y)
