"""Plating: its coat, its rust, its welds and its edges."""

import cv2
import numpy as np

from crack_tracking.simulator.strokes import anywhere, band, grain, normals, paint, path, shade, wobble
from perception_core.texture import Field, log_uniform

_COATS_BGR = np.array(
    [
        *([level] * 3 for level in (70, 110, 150, 185, 220)),
        [160, 150, 135],
        [150, 185, 205],
        [60, 70, 150],
        [90, 125, 80],
        [160, 110, 70],
        [70, 170, 205],
    ]
)


def coat_colour(rng: np.random.Generator) -> np.ndarray:
    return (rng.choice(_COATS_BGR) + rng.normal(0, 7, 3)).astype(np.float32)


def rust_colour(rng: np.random.Generator) -> np.ndarray:
    return (np.array([35, 70, 125]) * rng.uniform(0.5, 1.5) + rng.normal(0, 7, 3)).astype(np.float32)


def plating(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    plate = np.tile(coat_colour(rng), (*shape, 1))
    rough = grain(rng, shape, rng.uniform(0.5, 1.7), log_uniform(rng, 0.8, 3), rng.choice([1, 1, 1, 12]))
    if rng.random() < 0.5:  # relief under a slanting light
        rough = cv2.Sobel(rough, -1, 1, 0)
        rough = rough / rough.std()
    shade(plate, 1 + log_uniform(rng, 0.008, 0.13) * rough + rng.uniform(0, 0.1) * grain(rng, shape, 2, 2))
    for _ in range(rng.choice(3, p=[0.45, 0.35, 0.2])):
        _wear(rng, plate)
    return plate


def _wear(rng: np.random.Generator, plate: np.ndarray) -> None:
    """Patches of rust or of an older coat, whose ragged rims throw thin shadows."""
    depth = grain(rng, plate.shape, rng.uniform(1.3, 2.2), log_uniform(rng, 0.6, 3)) - rng.uniform(0.3, 2)
    bare = (depth * log_uniform(rng, 1, 25)).clip(0, 1)
    under = np.tile(rust_colour(rng) if rng.random() < 0.7 else coat_colour(rng), (*bare.shape, 1))
    shade(under, 1 + rng.uniform(0.03, 0.25) * grain(rng, bare.shape, 1, log_uniform(rng, 1, 3)))
    paint(plate, bare, under)
    shade(plate, 1 + rng.uniform(0, 0.45) * (np.roll(bare, rng.integers(-2, 3, 2), (0, 1)) - bare))


def add_weld(rng: np.random.Generator, plate: np.ndarray, middle: np.ndarray, angle: float) -> list[np.ndarray]:
    """A rippled bead across the plate. Returns the lines along which such a weld cracks: its toes and its middle."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in plate.shape[:2])
    x, y, (cos, sin) = columns - np.float32(middle[0]), rows[:, None] - np.float32(middle[1]), _unit(angle)
    along, across = x * cos + y * sin, y * cos - x * sin
    half = log_uniform(rng, 6, 70)
    lumps = Field(rng, 2).at(along * (14 / half), across * (9 / half))
    across = across / half + rng.uniform(0.01, 0.07) * lumps
    dome = (1 - across * across).clip(0, 1)
    ripples = np.sin((along / half + rng.uniform(0.3, 1) * dome + 0.1 * lumps) * rng.uniform(8, 30))
    height = half * (rng.uniform(0.15, 0.5) * dome + np.sqrt(dome) * (rng.uniform(0, 0.02) * ripples + 0.03 * lumps))
    if rng.random() < 0.4:  # not painted over
        paint(plate, (dome * 8).clip(0, rng.uniform(0.4, 1)), rng.choice([rust_colour(rng), coat_colour(rng)]))
    light = _unit(rng.uniform(0, 2 * np.pi))
    slope = (cv2.Sobel(height, -1, 1, 0) * light[0] + cv2.Sobel(height, -1, 0, 1) * light[1]) / 8
    undercut = np.exp(-(((np.abs(across) - 1) / rng.uniform(0.06, 0.25)) ** 2))
    shade(plate, (1 + rng.uniform(0.3, 0.9) * slope.clip(-0.8, 0.9)) * (1 - rng.uniform(0, 0.35) * undercut))
    return [middle + side * half * np.array([-sin, cos]) for side in (-1, 0, 1)]


def add_edge(rng: np.random.Generator, plate: np.ndarray, middle: np.ndarray, angle: float) -> None:
    """A stiffener, a lap joint or the rim of a manhole: even, and often with a dark gap along it."""
    size = max(plate.shape)
    if rng.random() < 0.3:
        turn = np.linspace(0, 2 * np.pi, 200)
        line = middle + np.column_stack([np.cos(turn), np.sin(turn) * rng.uniform(0.4, 1)]) * log_uniform(rng, 12, size)
        width = rng.uniform(3, 12)
    else:
        line, width = path(rng, middle, angle, 2.5 * size, rng.choice([0, 0, 0.1])), log_uniform(rng, 5, size)
    for _ in range(rng.choice([1, 1, 2, 4])):
        face = band(plate.shape, line + normals(line) * width / 2, width)
        shade(plate, 1 + (log_uniform(rng, 0.25, 1.5) - 1) * face)
        if rng.random() < 0.6:
            gap = log_uniform(rng, 1, 7) * (1 + 0.05 * wobble(rng, len(line), 2))
            paint(plate, band(plate.shape, line, gap) * rng.uniform(0.3, 0.95), rng.choice([15, 15, 235]))
        line = line + normals(line) * width * rng.uniform(1, 3)


def add_piece(rng: np.random.Generator, plate: np.ndarray, face: np.ndarray) -> None:
    """A bar or bracket with the looks of `face`. The shadow under its cut edge is as ragged as a crack."""
    (middle, angle), size = anywhere(rng, plate.shape), max(plate.shape)
    length, width = size * log_uniform(rng, 0.4, 2.5), size * log_uniform(rng, 0.08, 0.7)
    line = path(rng, middle, angle, length, rng.choice([0, 0, 0.05, 0.4]))
    cover = band(plate.shape, line, width + rng.uniform(0, 1.6) * wobble(rng, len(line), 0.8))
    light = np.array(_unit(rng.uniform(0, 2 * np.pi)))
    reach = log_uniform(rng, 1.5, 14)
    shadow = cv2.warpAffine(
        cover, np.column_stack([np.eye(2), reach * light]), cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )
    shadow = cv2.GaussianBlur(shadow, (0, 0), 0.3 + reach * rng.uniform(0, 0.4))
    depth = rng.uniform(0.5, 1) + rng.uniform(0, 0.2) * grain(rng, cover.shape, 1.5, 2)
    shade(plate, 1 - shadow * depth.clip(0, 0.97))
    paint(plate, cover, face * np.float32(log_uniform(rng, 0.7, 1.3)))
    if rng.random() < 0.4:
        paint(plate, (cover - np.roll(cover, np.rint(-2 * light).astype(int)[::-1], (0, 1))).clip(0) * 0.6, 235)


def _unit(angle: float) -> tuple[float, float]:
    return float(np.cos(angle)), float(np.sin(angle))
