"""Sky, cloud, sun and haze."""

import cv2
import numpy as np

from perception_core.texture import Field, log_uniform, smoothstep


def sky(rng: np.random.Generator, shape: tuple[int, int], horizon_heat: float) -> np.ndarray:
    """Mostly colder with height, often with cloud."""
    elevation = np.arange(shape[0], 0, -1, dtype=np.float32)[:, None]
    fall = rng.uniform(-0.25, 0.9) * (1 - np.exp(-elevation / log_uniform(rng, 40, 500)))
    heat = np.broadcast_to(horizon_heat - fall, shape).astype(np.float32)
    if rng.random() < 0.6:
        zoom = log_uniform(rng, 0.8, 5)
        density = Field(rng, rng.uniform(1.6, 2.6)).patch(shape, zoom * log_uniform(rng, 1, 6), zoom)
        cover = smoothstep((density - rng.uniform(-1, 1.6)) / log_uniform(rng, 0.3, 3))
        fade = smoothstep(elevation / log_uniform(rng, 3, 100))
        heat += log_uniform(rng, 0.03, 0.6) * rng.choice([1, 1, 1, -0.6]) * fade * cover * (1 + 0.2 * density)
    if rng.random() < 0.05:  # the sun
        x, y = rng.uniform(0, shape[1]), rng.uniform(0.15, 1) * shape[0]
        radii = np.hypot(np.arange(shape[1], dtype=np.float32) - x, elevation - y) / log_uniform(rng, 3, 25)
        heat += rng.uniform(1, 8) * (smoothstep(4 - 3 * radii) + rng.uniform(0, 0.1) / (1 + radii**2))
    return heat


def add_haze(rng: np.random.Generator, heat: np.ndarray, waterline_row: int) -> np.ndarray:
    """Air fades and softens what is far, which is what lies near the waterline and above it."""
    below = np.maximum(np.arange(len(heat), dtype=np.float32) - waterline_row, 0)[:, None]
    depth = np.float32(rng.uniform(0.2, 1)) * np.exp(-below / log_uniform(rng, 5, 80))
    airlight = cv2.blur(heat.mean(axis=1, keepdims=True), (1, int(log_uniform(rng, 3, 90))))
    return heat + depth * (airlight - heat)
