"""Cracks: jagged at every scale, of changing width, and thinning towards their tips."""

import cv2
import numpy as np

from crack_tracking.simulator.steel import rust_colour
from crack_tracking.simulator.strokes import band, grain, normals, paint, path, wobble
from perception_core.texture import log_uniform

_MARGIN_PX = 3.5  # by which a label is wider than its crack, as people draw them


def draw_crack(
    rng: np.random.Generator,
    plate: np.ndarray,
    middle: np.ndarray,
    angle: float,
    length: float,
    width: float,
    bend: float,
) -> np.ndarray:
    """Returns the crack's label: not 0 on it."""
    lines = [_jagged(rng, middle, angle, length, width, bend)]
    while rng.random() < 0.17:
        points, widths = lines[0]
        fork, turn = rng.integers(len(points) // 5, len(points) * 4 // 5), rng.choice([-1, 1]) * rng.uniform(0.4, 1.2)
        branch = _jagged(rng, middle, angle + turn, length * rng.uniform(0.15, 0.5), max(1, 0.7 * widths[fork]), 0.25)
        lines.append((branch[0] - branch[0][0] + points[fork], branch[1]))
    gap = np.maximum.reduce([band(plate.shape, *line) for line in lines])
    if not gap.any():
        return np.zeros(gap.shape, np.uint8)

    mottle = grain(rng, gap.shape, 1.5, 1 + width / 5)
    if rng.random() < 0.35:  # rust or dirt that bleeds from it
        reach = rng.uniform(2, 8)
        halo = cv2.GaussianBlur(gap, (0, 0), reach) * (2.5 * reach / width + 1) * (rng.uniform(0.2, 0.7) + 0.2 * mottle)
        paint(plate, halo.clip(0, 0.75), rust_colour(rng) if rng.random() < 0.7 else 60)
    if rng.random() < 0.4:  # a lifted lip that catches the light
        lip = np.roll(gap, rng.integers(-2, 3, 2) * (1 + int(width / 6)), (0, 1))
        paint(plate, (lip * (rng.uniform(0.1, 0.5) + 0.15 * mottle)).clip(0, 1), 240)
    depth = rng.uniform(0.4, 1) if width < 4 else rng.uniform(0.65, 1)
    dark = rust_colour(rng) * rng.uniform(0.1, 0.5) if rng.random() < 0.3 else rng.uniform(0, 25)
    paint(plate, gap * (depth * (1 + rng.uniform(0, 0.22) * mottle)).clip(0.15, 1), dark)
    label = np.maximum.reduce([band(plate.shape, points, widths + _MARGIN_PX) for points, widths in lines])
    return ((label > 0.4) | (gap > 0.3)).view(np.uint8)


def _jagged(
    rng: np.random.Generator, middle: np.ndarray, angle: float, length: float, width: float, bend: float
) -> tuple[np.ndarray, np.ndarray]:
    calm = rng.uniform(0.25, 0.6) if width < 4 and rng.random() < 0.25 else 1  # A fatigue crack runs straighter.
    points = path(rng, middle, angle, length, calm * bend, rng.uniform(0.7, 1.4))
    count = len(points)
    teeth = cv2.blur(wobble(rng, count, rng.uniform(0.9, 1.4)), (1, int(2 + width * rng.uniform(0.3, 1)))).ravel()
    teeth = teeth - cv2.blur(teeth, (1, int(15 + 5 * width))).ravel()
    points = (
        points + normals(points) * (calm * teeth / teeth.std() * log_uniform(rng, 0.4, 1.7) * (1 + width / 10))[:, None]
    )
    taper = np.sin(np.linspace(rng.choice([0.1, 1.2]), np.pi - 0.1, count)) ** rng.uniform(0.2, 0.8)
    widths = width * taper * np.exp(rng.uniform(0.12, 0.45) * wobble(rng, count, 0.8))
    return points, np.maximum(widths, 0.7)
