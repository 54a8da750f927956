"""Videos with their true tracks, detections for them, and our tracks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ir_ship_detection.simulator import Conditions, passage
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.enhance import Enhancement, Enhancer
from perception_core.sources import open_recording
from perception_core.tracking import Tracker, TrackerSettings

FPS = 30
NOISY_THRESHOLD = 0.5


@dataclass
class Sequence:
    """Tables have a row for each box: frame from 0, ID, x1, y1, x2, y2."""

    name: str
    frames: list[np.ndarray]  # enhanced
    truth: np.ndarray
    ignore: np.ndarray = field(default_factory=lambda: np.empty((0, 6)))


def usvtrack(folder: Path) -> Sequence:
    enhance = Enhancer(Enhancement())
    frames = [enhance(f.require_pixels(), f.stamp_s) for f in open_recording(folder / "video.mp4").frames]
    return Sequence(folder.name, frames, _read(folder / "gt.txt"), _read(folder / "ignore.txt"))


def _read(path: Path) -> np.ndarray:
    rows = np.array([line.split(",")[:6] for line in path.read_text().split()], float).reshape(-1, 6)
    return np.column_stack([rows[:, 0] - 1, rows[:, 1], boxes.from_xywh(rows[:, 2:])])


def rough(seed: int) -> Conditions:
    return Conditions(coast=seed % 2 == 0, roughness=0.06, sparkle=True, noise=0.015, roll_deg=9, pitch_px=60)


def rough_seas(first_seed: int, count: int = 4) -> Iterator[Sequence]:
    for seed in range(first_seed, first_seed + count):
        scene, enhance, frames, truth = passage(seed, 8, rough(seed)), Enhancer(Enhancement()), [], []
        for index in range(8 * FPS):
            shot = scene.shoot(index / FPS)
            frames.append(enhance(shot.pixels, index / FPS))
            truth.append(np.column_stack([np.full(len(shot.ids), index), shot.ids, shot.xyxy]))
        yield Sequence(f"rough_{seed}", frames, np.vstack(truth))


def noisy_truth(sequence: Sequence, seed: int = 0) -> list[Detections]:
    """Each edge jitters by 4% of the box, a seventh of the boxes drop out in bursts, and each frame has a false one."""
    rng, lost, result = np.random.default_rng(seed), set(), []
    rows, columns = sequence.frames[0].shape
    for index in range(len(sequence.frames)):
        truth = sequence.truth[sequence.truth[:, 0] == index]
        lost = {number for number in truth[:, 1] if rng.random() < (0.7 if number in lost else 0.05)}
        xyxy = truth[[number not in lost for number in truth[:, 1]], 2:]
        xyxy = xyxy + rng.normal(0, 0.04, xyxy.shape) * np.tile(boxes.sizes(xyxy), 2)
        sizes = boxes.sizes(rng.choice(sequence.truth, rng.poisson(1))[:, 2:])
        clutter = boxes.from_centres(rng.uniform(0, (columns, rows), sizes.shape), sizes)
        scores = np.concatenate([rng.uniform(0.35, 0.95, len(xyxy)), rng.uniform(0.3, 0.7, len(clutter))])
        result.append(Detections(np.vstack([xyxy, clutter]), scores, np.full(len(scores), "ship", object)))
    return result


def track(sequence: Sequence, candidates: list[Detections], threshold: float, **settings: float) -> np.ndarray:
    tracker, rows = Tracker(TrackerSettings(**settings)), []
    for index, (frame, found) in enumerate(zip(sequence.frames, candidates, strict=True)):
        tracks = tracker.step(index / FPS, found[found.scores >= threshold], frame, found)
        rows.append(np.column_stack([np.full(len(tracks), index), tracks.ids, tracks.boxes.xyxy]))
    return np.vstack(rows)
