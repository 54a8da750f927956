"""Fine-tunes on 100 frames from a simulated camera unlike the training data, and measures on 200 others."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from ir_ship_detection.simulator import random_scene
from perception_training.labels import labelme
from perception_training.labels.sets import Entry, Label

FIRST_SEED = 700_000


def odd_camera(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Analogue video on a poor cable: an echo beside every edge, interlacing, hum and sparks."""
    video = cv2.normalize(pixels.astype(np.float32), None, 30, 220, cv2.NORM_MINMAX)
    video += 0.6 * (np.roll(video, 14, axis=1) - np.roll(video, 24, axis=1))
    video[::2] = np.roll(video[::2], 3, axis=1)
    rows, columns = np.indices(video.shape)
    video += 5 * np.sin(0.5 * columns + 0.9 * rows + rng.uniform(0, 7))
    for row, column in rng.integers(0, video.shape, (25, 2)):
        video[row : row + 2, column : column + rng.integers(4, 12)] += rng.uniform(30, 90)
    return video.clip(0, 255).astype(np.uint8)


def write_set(folder: Path, seeds: range) -> None:
    folder.mkdir()
    for seed in seeds:
        shot, path = random_scene(seed).shoot(), folder / f"{seed}.png"
        cv2.imwrite(str(path), odd_camera(shot.pixels, np.random.default_rng(seed)))
        labelme.write_entry(Entry(path, path, tuple(Label("ship", xyxy) for xyxy in shot.xyxy), (640, 512)))


def keelwatch(folder: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "keelwatch", *arguments], cwd=folder, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_set(Path(scratch, "labelled"), range(FIRST_SEED, FIRST_SEED + 100))
        write_set(Path(scratch, "others"), range(FIRST_SEED + 100, FIRST_SEED + 300))
        start = time.monotonic()
        keelwatch(scratch, "train", "labelled", "--out", "tuned")
        print(f"Training took {time.monotonic() - start:.0f} s")
        for model in "ships", "tuned":
            print(f"{model} on the other frames:", flush=True)
            keelwatch(scratch, "eval", "others", "--model", model, "--iou", "0.3")
