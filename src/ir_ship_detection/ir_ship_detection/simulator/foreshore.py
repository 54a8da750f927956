"""What stands in the water before the far shore: points, bluffs, moles, islets, bridges and buoys.

With a straight shoreline alone, a network takes whatever juts out of it for a ship.
"""

import cv2
import numpy as np

from ir_ship_detection.simulator import coast
from perception_core.texture import Field, log_uniform, smoothstep


class Foreshore:
    """A layer over the level picture. In each column, open water begins at `shore_rows`."""

    def __init__(self, shape: tuple[int, int], waterline_row: int) -> None:
        self.shore_rows = np.full(shape[1], float(waterline_row))
        self._waterline_row = waterline_row
        self._cover, self._heat = np.zeros((2, *shape), np.float32)  # the heat is already weighted by the cover

    def __call__(self, heat: np.ndarray) -> np.ndarray:
        return heat * (1 - self._cover) + self._heat

    def add_land(self, rng: np.random.Generator, land_heat: float) -> None:
        """Land that ends in a steep tip. Its other end runs out of the frame, or back to the far shore."""
        rows, columns = self._cover.shape
        reach = min(log_uniform(rng, 2, 16) if rng.random() < 0.75 else rng.uniform(10, 70), rows - self._waterline_row)
        inland = rng.choice([-1, 1]) * (np.arange(columns, dtype=np.float32) - rng.uniform(0, columns))
        length = log_uniform(rng, 70, 600) + 3 * reach
        extent = smoothstep(inland / (log_uniform(rng, 3, 90) + reach / 2))
        if rng.random() < 0.7:
            extent *= smoothstep((length - inland) / (length * rng.uniform(0.1, 0.9)))
        bays, hills = (Field(rng, 2.5, 32).patch((1, columns), log_uniform(rng, 1, 5), 1)[0] for _ in range(2))
        height = reach * rng.uniform(0.7, 1.5) + log_uniform(rng, 3, 70)
        crest = height * extent * np.maximum(1 + rng.uniform(0.03, 0.3) * hills, 0.2)
        rise = reach * (1 - extent * np.clip(0.9 + rng.uniform(0, 0.15) * bays, 0, 1))
        if reach > 12 and rng.random() < 0.5:  # water shows behind it
            rise, crest = 0.15 * rise, crest * rng.uniform(0.3, 1)

        bottom = int(self._waterline_row + reach)
        top = max(0, bottom - int((crest + rise).max()) - 12)
        elevation = np.arange(bottom - top, 0, -1, dtype=np.float32)[:, None] - rise
        ridge = smoothstep((crest - elevation) / log_uniform(rng, 1, 6))
        cover = ridge * np.clip(elevation, 0, 1)
        heat = land_heat + rng.uniform(-0.1, 0.35) + coast.ground(rng, cover.shape, max(abs(land_heat), 0.3))
        if rng.random() < 0.5:  # a sunlit quay or rock face
            heat += log_uniform(rng, 0.05, 0.4) * smoothstep(2 - elevation / log_uniform(rng, 2, 15))
        _add_houses(rng, cover, heat, rise, crest * (crest > 0.5 * height))
        self._paint(rng, top, cover, heat)
        self.shore_rows = np.where(crest > 1, np.maximum(self.shore_rows, bottom - rise), self.shore_rows)

    def add_bluff(self, rng: np.random.Generator, land_heat: float) -> None:
        """A sunlit rock or fort that juts from the far shore. It has a ship's size, but melts into the land."""
        rows, columns = self._cover.shape
        height, reach = log_uniform(rng, 8, 45), rng.uniform(1, 6)
        width = height * rng.uniform(1.5, 6)
        inland = rng.choice([-1, 1]) * (np.arange(columns, dtype=np.float32) - rng.uniform(0, columns))
        extent = smoothstep(inland / rng.uniform(2, 10)) * smoothstep(
            (width - inland) / (width * rng.uniform(0.1, 0.7))
        )
        crest = height * extent**0.3 * (1 + 0.12 * Field(rng, 2.5, 32).patch((1, columns), 1.5, 1)[0])
        bottom = min(int(self._waterline_row + reach), rows)
        top = max(0, bottom - int(crest.max()) - 12)
        rise = reach * (1 - extent)
        elevation = np.arange(bottom - top, 0, -1, dtype=np.float32)[:, None] - rise
        cover = (
            smoothstep((crest - elevation) / rng.uniform(3, 10)) * smoothstep(elevation / rng.uniform(1, 4)) * extent
        )
        heat = land_heat + log_uniform(rng, 0.06, 0.4) + coast.ground(rng, cover.shape, 0.25)
        _add_houses(rng, cover, heat, rise, crest * (extent > 0.6))
        self._paint(rng, top, cover, heat)
        self.shore_rows = np.where(extent > 0.1, np.maximum(self.shore_rows, bottom - rise), self.shore_rows)

    def add_bridge(self, rng: np.random.Generator) -> None:
        """Pylons, piles or wind turbines' towers, often with a deck between them."""
        rows, columns = self._cover.shape
        bottom = min(int(self._waterline_row + log_uniform(rng, 1, 25)), rows)
        cover = np.zeros((bottom, columns), np.uint8)
        wide = log_uniform(rng, 2, 22)
        high = wide * rng.uniform(6, 16) + 25
        span = high * rng.uniform(0.6, 3.5)
        for x in np.arange(rng.uniform(0, min(span, columns)), columns, span):
            taper = rng.uniform(0.2, 0.5) * wide
            outline = [(x - wide / 2, bottom), (x + wide / 2, bottom), (x + taper, bottom - high)]
            cv2.fillPoly(cover, [np.array([*outline, (x - taper, bottom - high)], np.int32)], (255,), cv2.LINE_AA)
            self.shore_rows[max(0, int(x - wide / 2)) : int(x + wide / 2) + 1] = bottom
        if rng.random() < 0.7:
            deck = bottom - high * rng.uniform(0.4, 1) + rng.normal(0, 5, 2)
            cv2.line(cover, (0, int(deck[0])), (columns, int(deck[1])), (255,), int(1 + wide / 4), cv2.LINE_AA)
        self._paint(rng, 0, cover / np.float32(255), rng.uniform(0.2, 1.2) + coast.ground(rng, cover.shape, 0.3))

    def add_buoy(self, rng: np.random.Generator) -> None:
        """A pillar buoy, near enough to show its shape. A far one is a speck like any boat."""
        rows, columns = self._cover.shape
        x, high = rng.uniform(0, columns), log_uniform(rng, 14, 60)
        bottom = min(int(self.shore_rows[int(x)] + rng.uniform(0.3, 4) * high), rows)
        cover = np.zeros((min(bottom, int(high) + 2), columns), np.uint8)
        body, foot, head = rng.uniform([0.15, 0.06, 0.02], [0.25, 0.13, 0.07])
        half = np.array([(body, 0), (body, 0.14), (foot, 0.16), (head, 0.75), (0.07, 0.85), (0.01, 1)]) * high
        outline = np.vstack([half, half[::-1] * (-1, 1)]) @ [[1, 0], [rng.normal(0, 0.08), -1]] + (x, len(cover))
        cv2.fillPoly(cover, [outline.astype(np.int32)], (255,), cv2.LINE_AA)
        heat = rng.uniform(0.15, 0.8) + coast.ground(rng, cover.shape, 0.4)
        self._paint(rng, bottom - len(cover), cover / np.float32(255), heat)

    def _paint(self, rng: np.random.Generator, top: int, cover: np.ndarray, heat: np.ndarray) -> None:
        band = np.s_[top : top + len(cover)]
        self._heat[band] += cover * (heat - self._heat[band])
        self._cover[band] += cover * (1 - self._cover[band])
        water = self._heat[top + len(cover) :][: len(cover)]
        if water.size and rng.random() < 0.35:  # calm water mirrors it
            mirrored = cv2.blur((cover * heat)[::-1][: len(water)].astype(np.float32), (5, 9))
            ripple = 1 + 0.3 * Field(rng, 1).patch(water.shape, 4, 0.6)
            water += rng.uniform(0.08, 0.35) * mirrored * ripple * np.linspace(1, 0, len(water))[:, None]


def _add_houses(
    rng: np.random.Generator, cover: np.ndarray, heat: np.ndarray, rise: np.ndarray, crest: np.ndarray
) -> None:
    """On land that begins `rise` rows above the layer's last one, and is `crest` rows high."""
    for _ in range(rng.integers(7) if (built := np.flatnonzero(crest > 0)).size else 0):
        x, wide, high = rng.choice(built), int(log_uniform(rng, 2, 14)), int(log_uniform(rng, 2, 11))
        floor = int(len(cover) - rise[x] - crest[x] * rng.uniform(0.3, 0.9))
        house = np.s_[max(0, floor - high) : max(0, floor), max(0, x - wide // 2) : x + wide // 2 + 1]
        cover[house], heat[house] = 1, heat[house] + log_uniform(rng, 0.08, 0.7)
