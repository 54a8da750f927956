"""Random crops and camera faults for training images."""

from dataclasses import replace

import cv2
import numpy as np

from perception_core import boxes
from perception_core.datasets import Labelled


def crop(rng: np.random.Generator, image: Labelled, shape: tuple[int, int], zoom: float) -> Labelled:
    """A random view of `shape`, mirrored half the time and mostly holding an object.

    An object that is mostly cut off, or shrunk below two pixels, becomes a region to ignore.
    """
    rows, columns = image.pixels.shape
    zoom_xy = zoom * np.exp(rng.uniform(-0.12, 0.12, 2))
    size = np.maximum(np.rint(zoom_xy * (columns, rows)), 1).astype(int)
    zoom_xy, view = size / (columns, rows), np.array(shape[::-1])
    focus = rng.uniform(0, size)
    if len(image.xyxy) and rng.random() < 0.75:
        focus = rng.choice(boxes.centres(image.xyxy)) * zoom_xy
    corner = np.clip(
        focus - rng.uniform(0.1, 0.9, 2) * view, np.minimum(size - view, 0), np.maximum(size - view, 0)
    ).astype(int)

    resized = cv2.resize(image.pixels, tuple(size), interpolation=cv2.INTER_AREA if zoom < 0.8 else cv2.INTER_LINEAR)
    shift = np.column_stack([np.eye(2), -corner])
    pixels = cv2.warpAffine(
        resized, shift, shape[::-1], flags=cv2.INTER_NEAREST, borderValue=(int(rng.integers(0, 140)),)
    )

    whole = np.vstack([image.xyxy, image.ignore_xyxy]) * np.tile(zoom_xy, 2) - np.tile(corner, 2)
    seen = boxes.clip(whole, shape)
    if rng.random() < 0.5:
        pixels, seen[:, [0, 2]] = pixels[:, ::-1], shape[1] - seen[:, [2, 0]]
    clear = (boxes.areas(seen) > 0.45 * boxes.areas(whole)) & (boxes.sizes(seen).min(axis=1) >= 2)
    clear[len(image.xyxy) :] = False
    cut = seen[~clear & (boxes.areas(seen) > 0)]
    return Labelled(np.ascontiguousarray(pixels), seen[clear], cut, image.kinds[clear[: len(image.xyxy)]])


def obstruct(rng: np.random.Generator, image: Labelled) -> Labelled:
    """Now and then, add what is no part of the scene: burned-in text or symbols, a border, or a near rail."""
    if rng.random() > 0.2:
        return image
    rows, columns = image.pixels.shape
    cover, kind = np.zeros((rows, columns), np.uint8), rng.random()
    if kind < 0.25:
        for _ in range(rng.integers(1, 4)):
            _draw_symbol(rng, cover)
    elif kind < 0.6:
        for _ in range(rng.integers(1, 4)):
            text = "".join(rng.choice(list("0123456789:.-+[] NEWSIRCAMx"), rng.integers(1, 14)))
            corner = int(rng.integers(columns)), int(rng.integers(rows))
            cv2.putText(cover, text, corner, int(rng.integers(3)), rng.uniform(0.3, 0.8), (255,), 1, cv2.LINE_AA)
    elif kind < 0.8:
        np.rot90(cover, int(rng.integers(4)))[: int(np.exp(rng.uniform(0, 3.7)))] = 255
    else:
        start, end = rng.integers(0, rows * 3 // 2, 2).tolist()
        cv2.line(cover, (0, start), (columns, end), (255,), int(rng.integers(2, 22)))
        cover[:] = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.7, 5))
    pixels = image.pixels + cover / np.float32(255) * (np.float32(rng.uniform(0, 255)) - image.pixels)
    hidden = np.array([cover[y1 : y2 + 1, x1 : x2 + 1].mean() > 50 for x1, y1, x2, y2 in image.xyxy.astype(int)], bool)
    return replace(image, pixels=pixels.astype(np.uint8)).ignoring(hidden)


def _draw_symbol(rng: np.random.Generator, cover: np.ndarray) -> None:
    """A reticle, or a gauge such as a battery's."""
    x, y = rng.integers(cover.shape[::-1]).tolist()
    size, thickness = int(rng.integers(7, 28)), int(rng.integers(1, 3))
    if rng.random() < 0.5:
        cv2.drawMarker(cover, (x, y), (255,), int(rng.integers(5)), size, thickness)
    else:
        cv2.rectangle(cover, (x, y, size, size // 2 + 2), (255,), thickness)
        cv2.rectangle(cover, (x + 2, y + 2, int((size - 4) * rng.random()), size // 2 - 2), (255,), -1)


def degrade(rng: np.random.Generator, pixels: np.ndarray, noise_levels: float) -> np.ndarray:
    """Another tone curve, noise of up to `noise_levels`, and sometimes compression, for a uint8 image."""
    curve = 255 * (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.2))
    curve = (curve - 128) * rng.uniform(0.7, 1.15) + 128 + rng.normal(0, 8)
    pixels = cv2.LUT(pixels, curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.5:
        grain = rng.standard_normal(pixels.shape[:2], dtype=np.float32) * rng.uniform(0, noise_levels)
        pixels = cv2.add(pixels, cv2.merge([grain] * (pixels.size // grain.size)), dtype=cv2.CV_8U)
    if rng.random() < 0.3:
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))])[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED))
        if rng.random() < 0.4:  # as a video codec smooths its blocks
            pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.1))
    return pixels
