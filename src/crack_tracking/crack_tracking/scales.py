"""The scales and tiles in which a frame is examined."""

import math

import numpy as np

from crack_tracking.architecture import Architecture

_OVERVIEW_PIXELS = 320 * 320
_MAX_STEP = 2.5  # between two scales: a crack too wide for one is still no hairline in the next
_MIN_STEP = 1.25


def zooms(shape: tuple[int, ...], architecture: Architecture) -> list[float]:
    """From an overview, in which a whole crack has one box, to the full resolution, which keeps a hairline."""
    rows, columns = shape[:2]
    if architecture.sides_px:
        return [min(architecture.sides_px[0] / min(rows, columns), architecture.sides_px[1] / max(rows, columns))]
    overview = min(1.0, math.sqrt(_OVERVIEW_PIXELS / (rows * columns)))
    if overview > 1 / _MIN_STEP:
        return [1.0]
    return np.geomspace(overview, 1, 1 + math.ceil(-math.log(overview, _MAX_STEP))).tolist()
