"""Inputs for the speed benchmarks. Each runs forth and back, so that it can be repeated without a jump."""

from functools import partial

import numpy as np

from ir_ship_detection.simulator import Conditions, passage

FPS = 30


def forth_and_back(items: list) -> list:
    return items + items[-2:0:-1]


def sea(shape: tuple[int, int] = (512, 640), boats: int = 5, seed: int = 700, count: int = 16) -> list[np.ndarray]:
    scene = passage(seed, boats, Conditions(shape=shape))
    return forth_and_back([scene.shoot(index / FPS).pixels for index in range(count)])


def crowded_sea(boats: int = 200) -> list[np.ndarray]:
    """1080p, tiled from one small scene of five boats."""
    scene, tiles = passage(13, 5, Conditions(shape=(180, 288), coast=False)), round(boats / 5)
    frames = []
    for index in range(16):
        shown, empty = (tile := scene.shoot(index / FPS).pixels), np.full_like(tile, np.median(tile))
        rows = [np.hstack([shown if 7 * row + column < tiles else empty for column in range(7)]) for row in range(6)]
        frames.append(np.vstack(rows)[:, :1920].copy())
    return forth_and_back(frames)


def moving_boxes(count: int, frames: int = 60) -> np.ndarray:
    """For each frame, rows of x1, y1, x2, y2 and score, in a picture of 1920x1080."""
    rng = np.random.default_rng(count)
    size = rng.uniform(12, 60, (count, 1)) * (1, 0.4)
    swing = np.sin(2 * np.pi * np.arange(frames) / frames)[:, None, None] * rng.normal(0, 10, (count, 2))
    centre = rng.uniform(50, (1870, 1030), (count, 2)) + swing
    xyxy = np.concatenate([centre - size / 2, centre + size / 2], axis=2) + rng.normal(0, 0.4, (frames, count, 4))
    return np.dstack([xyxy, rng.uniform(0.75, 0.95, (frames, count))])


SCENES = {
    "320x256": partial(sea, (256, 320)),
    "640x512 without boats": partial(sea, boats=0),
    "640x512": sea,
    "1920x1080": partial(sea, (1080, 1920)),
    "1920x1080, crowded": crowded_sea,
}
