"""What looks like a crack and is none."""

import cv2
import numpy as np

from crack_tracking.simulator.steel import rust_colour
from crack_tracking.simulator.strokes import anywhere, band, grain, paint, path, shade, wobble
from perception_core.texture import log_uniform

_INKS_BGR = np.array([[25, 25, 25], [45, 35, 35], [40, 40, 200], [170, 60, 30], [235, 235, 235], [40, 210, 230]])


def scratches(rng: np.random.Generator, plate: np.ndarray) -> None:
    cover, (_, angle), spread = np.zeros(plate.shape[:2], np.uint8), anywhere(rng, plate.shape), rng.choice([0.1, 2])
    for _ in range(rng.integers(1, 14)):
        place, length = anywhere(rng, plate.shape)[0], log_uniform(rng, 25, 400)
        line = path(rng, place, angle + rng.normal(0, spread), length, rng.uniform(0, 0.1))
        level, width = int(rng.integers(60, 255)), int(rng.choice([1, 1, 2]))
        cv2.polylines(cover, [(line * 8).astype(np.int32)], False, (level,), width, cv2.LINE_AA, 3)
    colour, strength = (235, 0.8) if rng.random() < 0.65 else (30, 0.4)
    paint(plate, cover * np.float32(strength / 255), colour)


def rust_streaks(rng: np.random.Generator, plate: np.ndarray) -> None:
    colour, cover = rust_colour(rng) * rng.choice([1, 1, 0.4]), np.zeros(plate.shape[:2], np.float32)
    for _ in range(rng.integers(1, 5)):
        line = path(rng, anywhere(rng, plate.shape)[0], np.pi / 2, log_uniform(rng, 60, 500), rng.uniform(0, 0.06), 1.5)
        width = log_uniform(rng, 3, 30) * np.linspace(1, 0.2, len(line)) * np.exp(0.2 * wobble(rng, len(line), 1.5))
        cover += band(plate.shape, line, width) * rng.uniform(0.3, 0.8)
    paint(plate, cv2.GaussianBlur(cover, (0, 0), rng.uniform(1, 3)).clip(0, 0.9), colour)


def marker_line(rng: np.random.Generator, plate: np.ndarray) -> None:
    """A surveyor's stroke, a pencil line or a cable."""
    lines = [
        path(rng, *anywhere(rng, plate.shape), log_uniform(rng, 60, 700), log_uniform(rng, 0.02, 1.6), 3.5)
        for _ in range(rng.integers(1, 4))
    ]
    _stroke(rng, plate, lines, log_uniform(rng, 1.5, 24))


def mark_out(rng: np.random.Generator, plate: np.ndarray, crack: np.ndarray) -> None:
    """As a surveyor marks the pixels `crack`: a loop around a part of it, a line along it, or a tick across it."""
    along = np.linalg.eigh(np.cov(crack.T))[1][:, 1]
    across, width = along[::-1] * (-1, 1), log_uniform(rng, 3, 22)
    middle, half = crack[rng.integers(len(crack))], np.ptp(crack @ along) * rng.uniform(0.2, 0.6)
    apart = width * rng.uniform(1, 3) + 6
    turn = rng.uniform(0, 2 * np.pi) + np.linspace(0, rng.uniform(1, 2.1) * np.pi, 160)
    x, y = (np.sign(wave) * abs(wave) ** rng.uniform(0.4, 1) for wave in (np.cos(turn), np.sin(turn)))
    sweep = np.linspace(-1, 1, len(turn))
    x, y = rng.choice([(x, y), (x, y), (sweep, np.ones_like(y)), (0 * x, sweep)])
    line = middle + np.outer(half * x, along) + np.outer(apart * (y + 0.12 * wobble(rng, len(y), 2)), across)
    _stroke(rng, plate, [line], width)


def _stroke(rng: np.random.Generator, plate: np.ndarray, lines: list[np.ndarray], width: float) -> None:
    """Smooth and of nearly one width, though a drying pen on a rough coat frays its edges."""
    ink, rough = rng.choice(_INKS_BGR[[0, 0, 1, 1, 2, 3, 4, 5]]), grain(rng, plate.shape, 1, 1)
    dry, frayed = (rng.uniform(0.55, 1) + rng.uniform(0, 0.15) * rough).clip(0, 1), rng.uniform(-0.1, 0.25)
    for line in lines:
        cover = band(plate.shape, line, width * np.exp(rng.uniform(0, 0.13) * wobble(rng, len(line), 1.5)))
        if frayed > 0 and width > 5:
            cover = (3 * cv2.blur(cover, (5, 5)) * (1 + frayed * rough) - 1).clip(0, 1)
        paint(plate, cover * dry, ink)


def writing(rng: np.random.Generator, plate: np.ndarray) -> None:
    cover, (place, angle) = np.zeros(plate.shape[:2], np.uint8), anywhere(rng, plate.shape)
    text, size = "".join(rng.choice(list("0123456789FRSLxmc#-/"), rng.integers(1, 9))), log_uniform(rng, 0.5, 3.5)
    cv2.putText(cover, text, place.astype(int).tolist(), int(rng.integers(8)), size, (255,), int(rng.integers(1, 4)))
    if rng.random() < 0.5:
        tail, tip = (place + [(0, 0), rng.normal(0, 70, 2)]).astype(int).tolist()
        cv2.arrowedLine(cover, tail, tip, (255,), 3, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D(tuple(place), np.degrees(angle), 1)
    paint(plate, cv2.warpAffine(cover, turn, cover.shape[::-1]) * np.float32(0.9 / 255), rng.choice(_INKS_BGR))


def sticker(rng: np.random.Generator, plate: np.ndarray) -> None:
    """A ruler, a chequered target or a label, with the shadow of its edge."""
    rows, columns = int(log_uniform(rng, 20, 130)), int(log_uniform(rng, 50, 450))
    label = np.full((rows, columns, 3), rng.choice(_INKS_BGR[[2, 4, 4, 4, 5]]), np.uint8)
    step, kind = int(rng.integers(5, 24)), rng.random()
    if kind < 0.4:
        label[: rows // 3, ::step] = label[: rows // 2, :: 5 * step] = 20
    elif kind < 0.7:
        label[(np.indices((rows, columns)) // step).sum(axis=0) % 2 == 0] = 20
    cv2.putText(label, str(rng.integers(10**5)), (4, rows - 4), 0, rows / 70, (20, 20, 20), 1, cv2.LINE_AA)
    place, angle = anywhere(rng, plate.shape)
    onto = cv2.getRotationMatrix2D((0, 0), np.degrees(angle), 1) + np.column_stack([np.zeros((2, 2)), place])
    cover = cv2.warpAffine(np.ones((rows, columns), np.float32), onto, plate.shape[1::-1])
    shade(plate, 1 - rng.uniform(0, 0.7) * np.roll(cover, rng.integers(-3, 4, 2), (0, 1)))
    paint(plate, cover, cv2.warpAffine(label, onto, plate.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))


def blisters(rng: np.random.Generator, plate: np.ndarray) -> None:
    """Blisters, pits and spatter."""
    height, largest = np.zeros(plate.shape[:2], np.float32), log_uniform(rng, 2, 16)
    for x, y, radius in rng.uniform(0, (*plate.shape[1::-1], largest), (int(log_uniform(rng, 4, 150)), 3)).astype(int):
        cv2.circle(height, (x, y), radius + 1, (rng.uniform(0.3, 1),), -1)
    height[:] = cv2.GaussianBlur(height, (0, 0), rng.uniform(0.6, 2))
    shade(plate, 1 - rng.uniform(0, 0.7) * height + rng.uniform(0, 0.6) * (np.roll(height, 2, 0) - height))


LOOK_ALIKES = (scratches, rust_streaks, marker_line, marker_line, marker_line, writing, sticker, sticker, blisters)
