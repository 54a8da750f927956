"""Vessels with their heat, from any side: open boats, cruisers, trawlers, yachts, freighters, ferries and barges."""

from collections.abc import Callable

import cv2
import numpy as np

from perception_core.texture import Field, log_uniform


class _Drawing:
    """Parts in hull lengths: a side view, with x from the stern (0) to the bow (1) and z up, a heat and a beam."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.parts: list[tuple[np.ndarray, float, float]] = []
        self.beam = 0.0

    def shape(self, points: list[tuple[float, float]], heat: float, beam: float = 0.012) -> None:
        self.parts.append((np.array(points), heat, beam))

    def block(
        self, x: float, width: float, z: float, height: float, heat: float, rake: float = 0.0, beam: float = 0.0
    ) -> float:
        """A deckhouse, mast or person. Returns the height of its top."""
        top = z + height
        outline = [(x, z), (x + width, z), (x + width * (1 - rake), top), (x + width * rake / 3, top)]
        self.shape(outline, heat, beam or min(width, 0.8 * self.beam))
        return top

    def hull(self, low: float, high: float) -> float:
        deck, uniform = self.rng.uniform(low, high), self.rng.uniform
        self.beam = 0.08 + deck * uniform(1.2, 2.2)
        outline = [(uniform(0, 0.05), 0), (uniform(0.82, 0.97), 0), (1, deck * uniform(1, 1.6)), (0.6, deck), (0, deck)]
        self.shape(outline, uniform(0.3, 1) if self.rng.random() < 0.88 else uniform(-0.5, -0.2), self.beam)
        return deck

    def windows(self, x: float, width: float, z: float, height: float) -> None:
        heat, count = self.rng.uniform(-0.1, 1.3), int(self.rng.integers(1, 9))
        for index in range(count):
            left = x + width * (0.1 + 0.75 * index / count)
            self.block(
                left, 0.55 * width / count, z + 0.45 * height, 0.3 * height, heat, beam=min(width, 0.8 * self.beam)
            )

    def decks(self, x: float, width: float, z: float, height: float, count: int) -> tuple[float, float]:
        """Stacked deckhouses. Returns the middle and the height of the roof."""
        for _ in range(count):
            self.block(x, width, z, height, self.rng.uniform(0.4, 1.2), self.rng.uniform(0, 0.3))
            self.windows(x, width, z, height)
            x, width, z = x + width * self.rng.uniform(0, 0.18), width * self.rng.uniform(0.55, 0.8), z + height
        return x + width / 2, z


def _open_boat(d: _Drawing) -> None:
    deck, uniform = d.hull(0.08, 0.17), d.rng.uniform
    for _ in range(d.rng.integers(1, 4)):
        x, heat = uniform(0.1, 0.7), uniform(0.8, 1.6)
        d.block(x + 0.02, 0.04, d.block(x, 0.09, deck, uniform(0.06, 0.2), heat, 0.2), 0.05, heat * 1.2)
    d.block(0, 0.09, deck * 0.4, deck, uniform(0.6, 2.2), 0.2)


def _cruiser(d: _Drawing) -> None:
    deck, uniform = d.hull(0.08, 0.16), d.rng.uniform
    x, roof = d.decks(uniform(0.12, 0.4), uniform(0.3, 0.55), deck, uniform(0.07, 0.14), int(d.rng.integers(1, 3)))
    d.block(x, 0.012, roof, uniform(0.02, 0.12), 0.7)
    d.block(uniform(0, 0.15), uniform(0.05, 0.2), deck * 0.2, deck * 0.6, uniform(0.7, 2))


def _trawler(d: _Drawing) -> None:
    deck, uniform = d.hull(0.08, 0.16), d.rng.uniform
    x, roof = d.decks(uniform(0.08, 0.55), uniform(0.2, 0.35), deck, uniform(0.08, 0.13), int(d.rng.integers(1, 3)))
    d.block(x - 0.08, 0.04, deck, (roof - deck) * uniform(1, 1.3), uniform(1.2, 3))
    for _ in range(d.rng.integers(1, 4)):
        foot, top = uniform(0.1, 0.85), uniform(0.25, 0.5)
        head = float(np.clip(foot + d.rng.normal(0, 0.1), 0, 0.98))
        d.shape([(foot, deck), (foot + 0.015, deck), (head + 0.008, top), (head, top)], uniform(0.4, 0.9))


def _yacht(d: _Drawing) -> None:
    deck, uniform = d.hull(0.07, 0.12), d.rng.uniform
    d.decks(0.25, 0.4, deck, 0.05, 1)
    mast, heat = uniform(0.9, 1.35), uniform(0.3, 0.9)
    d.block(0.55, 0.015, deck, mast, heat)
    d.block(0.1, 0.05, deck, 0.1, 1.4)
    if d.rng.random() < 0.65:
        d.shape([(uniform(0.05, 0.25), deck + 0.12), (0.55, deck + 0.1), (0.55, deck + mast)], heat)
        d.shape([(0.58, deck + 0.06), (0.98, deck + 0.05), (0.57, mast * uniform(0.8, 1))], heat * uniform(0.7, 1.2))


def _freighter(d: _Drawing) -> None:
    deck, uniform = d.hull(0.03, 0.08), d.rng.uniform
    stack = uniform(0, 0.07)
    for x in np.arange(0.26, 0.85, 0.075):
        d.block(float(x), 0.068, deck, stack * uniform(0.4, 1), uniform(0.3, 0.9), beam=0.9 * d.beam)
        if d.rng.random() < 0.15:
            d.block(float(x), 0.01, deck, uniform(0.06, 0.12), 0.7)
    _, roof = d.decks(uniform(0.06, 0.1), uniform(0.1, 0.17), deck, uniform(0.025, 0.045), int(d.rng.integers(2, 4)))
    d.block(0.04, 0.035, deck, (roof - deck) * uniform(0.8, 1.2), uniform(1.2, 3.5))
    d.block(0.03, uniform(0.08, 0.2), 0.005, deck * 0.7, uniform(0.6, 1.6))


def _ferry(d: _Drawing) -> None:
    deck, uniform = d.hull(0.05, 0.1), d.rng.uniform
    x, roof = d.decks(uniform(0.02, 0.12), uniform(0.65, 0.82), deck, uniform(0.03, 0.07), int(d.rng.integers(2, 4)))
    d.block(x * uniform(0.6, 1), 0.06, roof - 0.03, uniform(0.06, 0.1), uniform(1.2, 3), 0.3)


def _barge(d: _Drawing) -> None:
    deck, uniform = d.hull(0.025, 0.07), d.rng.uniform
    d.block(0.3, 0.58, deck, uniform(0.005, 0.05), uniform(-0.2, 0.9), 0.2)
    x, roof = d.decks(uniform(0, 0.05), uniform(0.15, 0.3), deck, uniform(0.035, 0.06), int(d.rng.integers(1, 4)))
    d.block(x * uniform(0.3, 1), 0.03, roof - 0.02, uniform(0.03, 0.06), uniform(1.2, 3.5))


_KINDS: tuple[Callable[[_Drawing], None], ...] = (_open_boat, _cruiser, _trawler, _yacht, _freighter, _ferry, _barge)
_SHARES = (0.2, 0.2, 0.15, 0.06, 0.17, 0.12, 0.1)


def _faces(drawing: _Drawing) -> list[tuple[np.ndarray, float]]:
    """What a camera abeam, ahead, astern or above sees of each part: its roof and end, and over them its near side."""
    rng = drawing.rng
    turn = rng.normal(0, 0.15) if rng.random() < 0.45 else rng.choice([-1, 1]) * rng.uniform(0.5, np.pi / 2)
    dip = 0.0 if rng.random() < 0.6 else log_uniform(rng, 0.02, 0.22)
    along, across = np.array([np.cos(turn), dip * np.sin(turn)]), np.array([-np.sin(turn), dip * np.cos(turn)])
    exhaust = log_uniform(rng, 1.5, 5) if rng.random() < 0.2 else 1.0  # at times little but the funnel shows
    faces = []
    for points, heat, beam in drawing.parts:
        heat *= exhaust if heat > 1.4 else 1
        middle = points[:, :1] * along + points[:, 1:] * (0, 1)
        half = beam / 2 * np.clip((1 - points[:, :1]) / 0.15, 0.15, 1) * across
        outline = cv2.convexHull(np.vstack([middle + half, middle - half]).astype(np.float32))[:, 0]
        faces += [(outline, heat * rng.uniform(0.6, 1.2)), (middle - half, heat)]
    return faces


def draw_hull(rng: np.random.Generator, width_px: float) -> np.ndarray:
    """A random vessel from a random side, keel on the last row. Channels: coverage, and coverage times heat."""
    drawing = _Drawing(rng)
    _KINDS[rng.choice(len(_KINDS), p=_SHARES)](drawing)
    faces = _faces(drawing)
    corners = np.vstack([points for points, _ in faces])
    low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    aspect = min(extent[1] / extent[0], 1.6)
    width = max(3, round(min(width_px, 240 / aspect)))
    height = max(2, round(width * aspect))

    oversampling = int(np.clip(160 // width, 2, 12))
    fine = np.zeros((height * oversampling, width * oversampling, 2), np.float32)
    scale = np.array([fine.shape[1] - 1, 1 - len(fine)]) / extent
    for points, heat in faces:
        cv2.fillPoly(fine, [np.rint((points - low) * scale + (0, len(fine) - 1)).astype(np.int32)], (1.0, heat))
    hull = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
    grain = max(0.3, width / 200)
    hull[..., 1] += hull[..., 0] * rng.uniform(0.03, 0.25) * Field(rng, 1.5).patch((height, width), 2 * grain, grain)
    if rng.random() < 0.2:  # It saturates the camera, and only its outline is left.
        hull[..., 1] = np.minimum(hull[..., 1], rng.uniform(0.25, 0.6) * hull[..., 0])
    return np.ascontiguousarray(hull[:, :: rng.choice([-1, 1])])
