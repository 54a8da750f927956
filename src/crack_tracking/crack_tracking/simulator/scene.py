"""A piece of steel with its truth."""

from dataclasses import replace

import cv2
import numpy as np

from crack_tracking.simulator.cracks import draw_crack
from crack_tracking.simulator.marks import LOOK_ALIKES, mark_out
from crack_tracking.simulator.steel import add_edge, add_piece, add_weld, plating
from crack_tracking.simulator.strokes import anywhere, grain, shade
from crack_tracking.truth import Outlined
from perception_core.texture import log_uniform

_TOO_DARK, _LEAST_CONTRAST = 35, 16


def random_scene(seed: int, shape: tuple[int, int] = (512, 512), cracks: int | None = None) -> Outlined:
    rng = np.random.default_rng(seed)
    plate = plating(rng, shape)
    while rng.random() < 0.35:
        add_edge(rng, plate, *anywhere(rng, shape))
    if rng.random() < 0.2:
        add_piece(rng, plate, plating(rng, shape))
    places, (middle, angle) = [], anywhere(rng, shape)
    if rng.random() < 0.5:
        places = [(place, angle) for place in add_weld(rng, plate, middle, angle)]
    scene = add_look_alikes(rng, Outlined.bare(_to_pixels(plate)), int(rng.integers(4)))
    scene = add_cracks(rng, scene, rng.choice(3, p=[0.2, 0.35, 0.45]) if cracks is None else cracks, places)
    plate = scene.pixels.astype(np.float32)
    shade(plate, np.exp(rng.uniform(0, 0.22) * grain(rng, shape, 3, max(shape) / 130)))
    return replace(scene, pixels=_to_pixels(plate))


def add_look_alikes(rng: np.random.Generator, image: Outlined, count: int) -> Outlined:
    """They leave the image's own cracks uncovered."""
    plate = image.pixels.astype(np.float32)
    for kind in rng.integers(len(LOOK_ALIKES), size=count):
        LOOK_ALIKES[kind](rng, plate)
    pixels = _to_pixels(plate)
    pixels[image.mask > 0] = image.pixels[image.mask > 0]
    return replace(image, pixels=pixels)


def add_pieces(rng: np.random.Generator, ground: Outlined, face: Outlined) -> Outlined:
    """Lay pieces of one crack-free picture on another."""
    plate = ground.pixels.astype(np.float32)
    for _ in range(rng.integers(1, 3)):
        add_piece(rng, plate, face.pixels)
    return replace(ground, pixels=_to_pixels(plate))


def add_cracks(
    rng: np.random.Generator, image: Outlined, count: int, welds: list[tuple[np.ndarray, float]] | None = None
) -> Outlined:
    """Cracks that don't touch each other. Where there are `welds`, each a place and a heading, most follow one."""
    size = max(image.mask.shape)
    last: tuple[np.ndarray, float] | None = None
    for _ in range(count):
        (middle, angle), bend = anywhere(rng, image.mask.shape), log_uniform(rng, 0.08, 0.5)
        if last and rng.random() < 0.7:  # beside the one before
            (middle, angle), bend = last, rng.uniform(0.03, 0.14)
            middle = middle + rng.choice([-1, 1]) * rng.uniform(14, 60) * np.array([-np.sin(angle), np.cos(angle)])
        elif welds and rng.random() < 0.65:
            (middle, angle), bend = welds[rng.integers(len(welds))], rng.uniform(0.03, 0.14)
        last = middle, angle
        length = size * log_uniform(rng, 0.15, 1.5)
        width = min(length / 22, log_uniform(rng, 1.1, 4) if rng.random() < 0.7 else log_uniform(rng, 4, 18))
        plate = image.pixels.astype(np.float32)
        label = draw_crack(rng, plate, middle, angle, length, width, bend)
        if label.any() and not image.mask[label > 0].any() and stands_out(image.pixels, plate, label > 0):
            image = replace(image, pixels=_to_pixels(plate)).with_crack(label)
            if rng.random() < 0.2 and width < 6 and label.sum() > 100:
                mark_out(rng, plate, np.argwhere(label)[:, ::-1])
                image = replace(image, pixels=_to_pixels(plate))
    return image


def stands_out(before: np.ndarray, after: np.ndarray, on: np.ndarray) -> bool:
    """A label on what no eye could see would teach the network to guess."""
    ground = before[..., 1]
    clutter = cv2.absdiff(ground, cv2.blur(ground, (7, 7)))[on].mean()
    contrast = np.percentile(ground[on].astype(float) - after[..., 1][on], 85)
    return np.percentile(ground[on], 15) > _TOO_DARK and contrast > max(_LEAST_CONTRAST, 4 * clutter)


def _to_pixels(plate: np.ndarray) -> np.ndarray:
    return plate.clip(0, 255).astype(np.uint8)
