"""Tells a picture that says nothing from an empty sea."""

import cv2
import numpy as np

from perception_core.enhance import noise_sigma
from perception_core.frames import shrunk

FLAT, FROZEN, SILENT = "flat", "frozen", "silent"
# A 9 Hz camera on a 30 or 60 Hz link repeats each picture for up to 0.12 s.
_FROZEN_AFTER_S = 0.15


def is_flat(enhanced: np.ndarray) -> bool:
    """Whether nothing stands out from the noise, as behind a closed shutter, a cap or thick fog."""
    darkest, brightest, _, _ = cv2.minMaxLoc(shrunk(enhanced, 4))
    # Over 4x4 pixels pure noise spans about 2.2 deviations. The rest allows for stripes and rounding.
    return brightest - darkest <= 4 * noise_sigma(enhanced) + 8


class Freeze:
    """Watches one camera's frames for a picture that has stopped."""

    def __init__(self) -> None:
        self._last = np.empty(0, np.uint8)
        self._unchanged_s = 0.0

    def __call__(self, pixels: np.ndarray, elapsed_s: float) -> str:
        """`FROZEN` or an empty string."""
        self._unchanged_s = self._unchanged_s + elapsed_s if np.array_equal(pixels, self._last) else 0.0
        self._last = pixels
        return FROZEN if self._unchanged_s > _FROZEN_AFTER_S else ""


class Health(Freeze):
    def __call__(self, pixels: np.ndarray, elapsed_s: float) -> str:
        """For enhanced frames: `FLAT`, `FROZEN`, or an empty string for a usable one."""
        frozen = super().__call__(pixels, elapsed_s)
        return FLAT if is_flat(pixels) else frozen
