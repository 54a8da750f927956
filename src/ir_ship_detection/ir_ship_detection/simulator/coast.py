"""The far shore: ridges, towns, cliffs and waterfronts."""

import numpy as np

from ir_ship_detection.simulator.boats import make_boat
from perception_core.texture import Field, log_uniform, smoothstep


def add_coast(rng: np.random.Generator, heat: np.ndarray) -> None:
    """Paint ridges over `heat`, the far ones first. Their foot is its last row."""
    rows, columns = heat.shape
    height = min(log_uniform(rng, 6, 60) if rng.random() < 0.35 else rng.uniform(40, 240), 1.3 * rows)
    shore_height = height
    warmth = rng.uniform(0.1, 1.0) if rng.random() < 0.8 else -rng.uniform(0.05, 0.5)
    for _ in range(rng.integers(1, 4)):
        relief = Field(rng, rng.uniform(1.6, 2.8)).patch((1, columns), log_uniform(rng, 1.5, 6) + height / 30, 1)[0]
        crest = height * np.maximum(1 + rng.uniform(0.04, 0.25) * relief, 0.1)
        if rng.random() < 0.35:  # a headland
            crest *= smoothstep(
                rng.choice([-1, 1]) * (np.arange(columns) - rng.uniform(0, columns)) / rng.uniform(30, 300)
            )
        band = heat[-int(min(rows, crest.max() + 2)) :]
        elevation = np.arange(len(band), 0, -1, dtype=np.float32)[:, None]
        cover = np.clip(crest.astype(np.float32) - elevation + 1, 0, 1)
        band += cover * (ground(rng, band.shape, max(abs(warmth), 0.2)) + warmth * rng.uniform(0.6, 1.2) - band)
        if rng.random() < 0.5:
            _add_buildings(rng, band, crest, max(abs(warmth), 0.3))
        if rng.random() < 0.75:
            _add_decoys(rng, band, crest)
        height *= rng.uniform(0.3, 0.75)
    if rng.random() < 0.5:
        _add_cliffs(rng, heat)
    for _ in range(rng.integers(4) if shore_height > 12 else 0):
        _add_waterfront(rng, heat, min(shore_height, 45))
    if rng.random() < 0.4:  # a beach, a quay or a line of trees
        strip = heat[-int(rng.integers(1, 7)) :]
        strip += rng.uniform(-0.15, 0.3) * (1 + 0.7 * Field(rng, 1.5).patch(strip.shape, log_uniform(rng, 1, 5), 2))


def ground(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> np.ndarray:
    zoom = log_uniform(rng, 0.6, 2.5)
    flatten = log_uniform(rng, 1, 6)
    heat = Field(rng, rng.uniform(1, 2)).patch(shape, zoom * flatten, zoom)
    fields = Field(rng, rng.uniform(1.5, 2.5), 32).patch(shape, zoom * flatten, zoom)
    heat += rng.uniform(0, 1.5) * np.tanh(fields * log_uniform(rng, 1, 8))
    if rng.random() < 0.5:  # sunlit rock and roofs
        heat += rng.uniform(1, 6) * np.maximum(
            Field(rng, 2, 16).patch(shape, zoom * flatten, zoom) - rng.uniform(1.4, 2.6), 0
        )
    return heat * np.float32(scale * log_uniform(rng, 0.03, 0.25))


def _add_buildings(rng: np.random.Generator, band: np.ndarray, crest: np.ndarray, scale: float) -> None:
    """Houses, sheds and towers, in towns."""
    rows, columns = band.shape
    size, towers = log_uniform(rng, 2, 14), rng.choice([0.05, 0.05, 0.5])
    towns = rng.uniform(0, columns, 3)
    spread = log_uniform(rng, 30, 400)
    for _ in range(int(log_uniform(rng, 3, 120))):
        x = int(rng.normal(rng.choice(towns), spread)) % columns
        if crest[x] < 6:
            continue
        foot = rows - int(4 + (min(crest[x], rows) - 4) * rng.random() ** 1.5)
        width, height = size * log_uniform(rng, 0.4, 2.5), size * log_uniform(rng, 0.25, 1.3)
        if rng.random() < towers:
            width, height = width / rng.uniform(1, 3), height * 4
        left, top = max(0, int(x - width / 2)), max(0, int(foot - height))
        house = band[top : foot + 1, left : int(x + width / 2) + 1]
        house += scale * log_uniform(rng, 0.08, 1.1) * rng.choice([1, 1, 1, -0.6])
        if min(house.shape) > 6:
            house[2:-1:3, 1:-1:3] += scale * rng.uniform(-0.3, 0.3)


def _add_decoys(rng: np.random.Generator, band: np.ndarray, crest: np.ndarray) -> None:
    """Far roofs, rocks and vehicles look just like far boats, so they are drawn as boats: only their place tells."""
    rows, columns = band.shape
    for x in rng.integers(columns, size=rng.integers(1, 9)):
        if (top := min(crest[x], rows)) > 12:
            contrast = log_uniform(rng, 0.05, 0.6) * rng.choice([1, 1, 1, 1, -1])
            make_boat(rng, log_uniform(rng, 3, 18), contrast, (x, rows - rng.uniform(6, top - 1))).paint(
                band, 0, np.eye(2, 3)
            )


def _add_cliffs(rng: np.random.Generator, heat: np.ndarray) -> None:
    """Patches of bare rock and sand along the shore, which the sun warms more than what grows above them."""
    height = log_uniform(rng, 4, 35)
    band = heat[-int(3 * height) :]
    zoom = log_uniform(rng, 0.7, 3)
    rock = Field(rng, rng.uniform(1.5, 2.5), 32).patch(band.shape, zoom * log_uniform(rng, 1, 3), zoom)
    elevation = np.arange(len(band), 0, -1, dtype=np.float32)[:, None]
    bare = smoothstep((rock + rng.uniform(0, 1.5) - 2 * elevation / height) / rng.uniform(0.3, 1.5))
    band += log_uniform(rng, 0.08, 0.45) * bare * (1 + 0.2 * Field(rng, 1).patch(band.shape, 1.5, 1.5))


def _add_waterfront(rng: np.random.Generator, heat: np.ndarray, max_height: float) -> None:
    """A village, a works or an outcrop at the water's edge: as large and as warm as a ship, but ragged and ashore."""
    height, width = rng.uniform(6, max_height), log_uniform(rng, 12, 160)
    middle = rng.uniform(0, heat.shape[1])
    left = max(0, int(middle - width))
    patch = heat[-int(1.6 * height) :, left : int(middle + width) + 1]
    elevation = np.arange(len(patch), 0, -1, dtype=np.float32)[:, None] / height
    across = (np.arange(patch.shape[1], dtype=np.float32) + left - middle) / (width / 2)
    zoom = log_uniform(rng, 0.5, 1.8)
    lumps, roofs = (Field(rng, slope, 16).patch(patch.shape, zoom * rng.uniform(1, 2.5), zoom) for slope in (2.5, 2))
    inside = 1 - elevation**2 - np.abs(across) ** rng.uniform(2, 8) + rng.uniform(0.15, 0.5) * lumps
    cover = smoothstep(inside / rng.uniform(0.15, 0.8))
    patch += log_uniform(rng, 0.08, 0.6) * cover * (1 + rng.uniform(0.1, 0.35) * roofs + np.maximum(roofs - 1, 0))
