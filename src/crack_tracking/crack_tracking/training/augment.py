"""The paper's seven augmentations, and the faults of a moving camera."""

import cv2
import numpy as np

from crack_tracking.truth import Outlined
from perception_core import boxes
from perception_core.texture import log_uniform
from perception_training.augment import degrade

_MAX_SHEAR, _MAX_STRETCH = 0.2, 1.3
_LEAST_SEEN_PX = 20  # of a crack's extent. Less is neither right nor wrong.


def view(rng: np.random.Generator, image: Outlined, shape: tuple[int, int], zoom: float) -> Outlined:
    """Flip, resize, rotation, scale, shear and translation as one warp. It mostly keeps a crack in view."""
    turn = rng.integers(4) * np.pi / 2 + (rng.uniform(0, np.pi / 2) if rng.random() < 0.4 else rng.normal(0, 0.04))
    stretch = log_uniform(rng, 1 / _MAX_STRETCH, _MAX_STRETCH) ** 0.5
    linear = zoom * (
        np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        @ np.array([[1, rng.uniform(-_MAX_SHEAR, _MAX_SHEAR) * rng.integers(2)], [0, 1]])
        @ np.diag([stretch * rng.choice([-1, 1]), 1 / stretch])
    )
    size, frame = np.array(image.mask.shape[::-1]), np.array(shape[::-1])
    focus = rng.uniform(0, size)
    if image.points and rng.random() < 0.85:
        focus = rng.choice(image.points[rng.integers(len(image.points))]) + rng.uniform(-0.35, 0.35, 2) * frame / zoom
    room = np.abs(size - frame / zoom) / 2 + 0.03 * size
    warp = np.column_stack([linear, frame / 2 - linear @ focus.clip(size / 2 - room, size / 2 + room)])

    pixels = image.pixels if zoom > 0.75 else cv2.GaussianBlur(image.pixels, (0, 0), 0.35 / zoom)
    border = (rng.uniform(0, 200) * rng.integers(2) + rng.uniform(0, 20, 3)).tolist()
    pixels = cv2.warpAffine(pixels, warp, shape[::-1], borderValue=border)
    mask = image.mask if zoom > 0.75 else cv2.dilate(image.mask, np.ones((3, 3), np.uint8))
    mask = cv2.warpAffine(mask, warp, shape[::-1], flags=cv2.INTER_NEAREST)

    seen: list[np.ndarray] = []
    for points in (*image.points, *image.ignore_xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)):
        points = points @ linear.T + warp[:, 2]
        inside = points[((points >= 0) & (points <= frame)).all(axis=1)] if len(seen) < len(image.points) else points
        seen.append(boxes.around(inside) if len(inside) else np.zeros(4))
    xyxy = boxes.clip(boxes.grow(np.reshape(seen, (-1, 4)), 1), shape)
    clear = (boxes.sizes(xyxy).max(axis=1) >= _LEAST_SEEN_PX) & (np.arange(len(xyxy)) < len(image.points))
    return Outlined(pixels, xyxy[clear], xyxy[~clear], mask=mask)


def photograph(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Another hue, saturation and value, then blur, noise and compression."""
    levels = np.arange(256)
    hue = (levels + (rng.uniform(0, 180) if rng.random() < 0.2 else rng.normal(0, 5))) % 180
    saturation = levels * (0 if rng.random() < 0.1 else log_uniform(rng, 0.5, 1.5))
    table = np.dstack([hue, saturation, levels * log_uniform(rng, 0.55, 1.25)]).clip(0, 255).astype(np.uint8)
    pixels = cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV), table), cv2.COLOR_HSV2BGR)
    if (blur := rng.random()) < 0.15:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.5))
    elif blur < 0.27:
        pixels = cv2.blur(pixels, rng.permutation([1, rng.choice([3, 5])]).tolist())
    elif blur < 0.37:  # as a camera sharpens
        pixels = cv2.addWeighted(pixels, 1.8, cv2.GaussianBlur(pixels, (0, 0), 1.2), -0.8, 0)
    return degrade(rng, pixels, 5.0)
