"""The training mix: simulated scenes, real surf with simulated boats on it, and grey visible ships."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ir_ship_detection.simulator import random_scene
from ir_ship_detection.simulator.boats import random_boat
from ir_ship_detection.simulator.scene import apart
from perception_core import boxes
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancement, Enhancer
from perception_core.texture import log_uniform
from perception_training.augment import crop, degrade, obstruct
from perception_training.labels import read_labels

# Seeds below this are never trained on: validation, tests and the demo use them.
FIRST_TRAINING_SEED = 1_000_000
# For each real set, its share of the samples and its range of zooms. The simulator makes the rest.
REAL_SETS = {
    "thermal/surf": (0.07, (0.9, 1.9)),
    "visible/coral": (0.08, (0.55, 1.4)),
    "visible/shore": (0.06, (0.45, 1.2)),
    "visible/types": (0.08, (0.2, 0.7)),
}
_VISIBLE_LEVELS = 9
_BLACK_HOT = 0.15  # share of the scenes
_POOL = 1500
_USES_PER_SCENE = 7


class ShipSamples:
    """Reads only the `train` splits under `data`. Without `data`, the simulator makes everything."""

    def __init__(self, enhancement: Enhancement, data: Path | None, shape: tuple[int, int]) -> None:
        self._enhance, self._plain, self._shape = Enhancer(enhancement), Enhancer(Enhancement()), shape
        self._real = {name: list(read_labels(data / name / "train.json")) for name in REAL_SETS} if data else {}

    def __call__(self, rng: np.random.Generator) -> Iterator[Labelled]:
        names, shares = list(self._real), [REAL_SETS[name][0] for name in self._real]
        scenes = self._simulated(rng)
        while True:
            choice = rng.choice(len(names) + 1, p=[*shares, 1 - sum(shares)])
            if choice == len(names):
                zoom = log_uniform(rng, 0.8, 1.35) if rng.random() < 0.87 else log_uniform(rng, 1.35, 3)
                sample, noise_levels = crop(rng, next(scenes), self._shape, zoom), 2.5
            else:
                sample, noise_levels = self._real_sample(rng, names[choice]), 6.0
            sample = obstruct(rng, sample)
            yield Labelled(degrade(rng, sample.pixels, noise_levels), sample.xyxy, sample.ignore_xyxy)

    def _simulated(self, rng: np.random.Generator) -> Iterator[Labelled]:
        """A scene costs more to make than to train on, so a pool of recent ones gives each several crops."""
        pool: list[Labelled] = []
        rows, columns = self._shape
        while True:
            shot = random_scene(int(rng.integers(FIRST_TRAINING_SEED, 2**62)), (rows + 96, columns + 128)).shoot()
            pixels = self._enhance(~shot.pixels if rng.random() < _BLACK_HOT else shot.pixels)
            pool = [*pool[1 - _POOL :], replace(fair_truth(self._plain(shot.pixels), shot.xyxy), pixels=pixels)]
            for index in rng.integers(len(pool), size=_USES_PER_SCENE):
                yield pool[index]

    def _real_sample(self, rng: np.random.Generator, name: str) -> Labelled:
        image = self._real[name][rng.integers(len(self._real[name]))]
        if name == "thermal/surf":
            image = _launch_boats(rng, image.pixels)
        inverted = rng.random() < (0.2 if name == "thermal/surf" else 0.5)  # A dark hull turns into a warm one.
        pixels = self._enhance(~image.pixels if inverted else image.pixels)
        sample = crop(
            rng, Labelled(pixels, image.xyxy, image.ignore_xyxy), self._shape, log_uniform(rng, *REAL_SETS[name][1])
        )
        return Labelled(cv2.GaussianBlur(sample.pixels, (0, 0), rng.uniform(0.3, 1.1)), sample.xyxy, sample.ignore_xyxy)


def fair_truth(enhanced: np.ndarray, xyxy: np.ndarray) -> Labelled:
    """A boat that left no trace in the picture, as when gain control saturates it, becomes a region to ignore."""
    visible = np.zeros(len(xyxy), bool)
    for index, (x1, y1, x2, y2) in enumerate(xyxy.astype(int)):
        left = max(0, 2 * x1 - x2 - 4)
        grain = max(2, (x2 - x1) // 5), max(2, (y2 - y1) // 5)  # or noise would pass for a trace of a large ship
        strip = cv2.blur(enhanced[y1 : y2 + 1, left : 2 * x2 - x1 + 5], grain)
        trace = strip[:, x1 - left : x2 - left + 1] - np.median(strip, axis=1, keepdims=True)
        visible[index] = np.abs(trace).max() >= _VISIBLE_LEVELS
    return Labelled(enhanced, xyxy).ignoring(~visible)


def _launch_boats(rng: np.random.Generator, surf: np.ndarray) -> Labelled:
    """Without boats on it, real thermal texture would teach the network that a real camera never shows one."""
    span = max(float(np.ptp(surf[::8, ::8])), 24.0)
    water = surf.astype(np.float32) / span
    heat = water.copy()
    shore_rows = np.full(surf.shape[1], 0.55 * len(surf))
    fleet = apart([random_boat(rng, water, shore_rows, 1 / span) for _ in range(rng.integers(4))])
    xyxy = np.array([boat.paint(heat, 0, np.eye(2, 3)) for boat in fleet]).reshape(-1, 4)
    heat = water + cv2.GaussianBlur(heat - water, (0, 0), 0.8)
    return Labelled((heat * span).clip(0, 255).astype(np.uint8), boxes.clip(boxes.grow(xyxy, 0.8), surf.shape))
