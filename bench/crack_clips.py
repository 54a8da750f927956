"""Simulated inspection video for the benchmarks of speed and memory."""

from pathlib import Path

import numpy as np

from crack_tracking.simulator.steel import plating
from flyover import Flyover
from surfaces import add_crack, write_clip


def survey_clip(file: Path, size: tuple[int, int], codec: str, frames: int) -> Path:
    """A flight over a worn plate and back. Its three cracks are 2 pixels wide in the video."""
    shape = round(1.7 * size[1]), round(1.7 * size[0])
    pixels = plating(np.random.default_rng(11), shape)
    for seed, place in enumerate((0.25, 0.5, 0.75)):
        add_crack(pixels, np.multiply(shape[::-1], (place, 0.5)), 50 * seed, size[1] / 2.5, width=2, seed=seed)
    flight = Flyover(pixels.clip(0, 255).astype(np.uint8), np.zeros(shape, np.uint8), 0, size, 1 / 1.7, frames, 0)
    return write_clip(file, (frame for frame, _ in flight), codec, 24)
