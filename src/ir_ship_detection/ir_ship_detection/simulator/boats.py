"""A boat under way, painted into a picture with its wake and reflection."""

from dataclasses import dataclass

import cv2
import numpy as np

from ir_ship_detection.simulator.hulls import draw_hull
from perception_core.texture import Field, log_uniform

_WIDTHS_PX, _WIDTH_SHARES = ((3, 30), (14, 70), (50, 330)), (0.55, 0.3, 0.15)


@dataclass(frozen=True)
class Boat:
    sprite: np.ndarray  # coverage, and heat above the water around it
    hull_xyxy: np.ndarray  # the vessel inside the sprite, without wake and reflection
    keel_xy: tuple[float, float]  # the middle of its waterline at time 0, in the level picture
    velocity_px_s: tuple[float, float] = (0.0, 0.0)

    def paint(self, heat: np.ndarray, time_s: float, to_frame: np.ndarray) -> np.ndarray:
        """Paint the boat as a camera with the 2x3 pose `to_frame` sees it. Returns its box, unclipped."""
        x1, y1, x2, y2 = self.hull_xyxy
        origin = np.array(self.keel_xy) + np.array(self.velocity_px_s) * time_s - ((x1 + x2) / 2, y2)
        turn, shift = to_frame[:, :2], to_frame[:, :2] @ origin + to_frame[:, 2]

        rows, columns = self.sprite.shape[:2]
        outline = np.array([[0, 0], [columns, 0], [0, rows], [columns, rows]]) @ turn.T + shift
        left, top = np.maximum(np.floor(outline.min(axis=0)), 0).astype(int)
        right, bottom = np.maximum(np.ceil(outline.max(axis=0)), 0).astype(int)
        window = heat[top:bottom, left:right]
        if window.size:
            seen = cv2.warpAffine(self.sprite, np.column_stack([turn, shift - (left, top)]), window.shape[::-1])
            window += seen[..., 0] * (window.mean() - window) + seen[..., 1]
        corners = np.array([[x1, y1], [x2, y1], [x1, y2], [x2, y2]]) @ turn.T + shift
        return np.concatenate([corners.min(axis=0), corners.max(axis=0)])


def make_boat(
    rng: np.random.Generator,
    width_px: float,
    contrast: float,
    keel_xy: tuple[float, float],
    velocity_px_s: tuple[float, float] = (0.0, 0.0),
) -> Boat:
    """A random vessel that stands out by `contrast` through ordinary optics; a negative one is cold."""
    hull = draw_hull(rng, width_px)
    rows, columns = hull.shape[:2]
    side, under = columns + 3, rows // 2 + 3
    sprite = np.pad(hull, ((3, under), (side, side), (0, 0)))
    blurred = np.abs(cv2.GaussianBlur(sprite[..., 1], (0, 0), 1.0))
    sprite[..., 1] *= contrast / max(float(np.percentile(blurred[sprite[..., 0] > 0.1], 80)), 0.05)

    water = sprite[3 + rows :, :, 1]
    ripple = 1 + 0.6 * Field(rng, 1).patch(water.shape, 3, 0.6)
    if rng.random() < 0.4:
        mirrored = cv2.resize(sprite[2 + rows : 2 : -1, :, 1], water.shape[::-1], interpolation=cv2.INTER_AREA)
        water += rng.uniform(0.05, 0.3) * mirrored * ripple * np.linspace(1, 0, under)[:, None]
    if rng.random() < 0.3:
        thickness = max(1, rows // 8)
        wake = np.interp(np.arange(water.shape[1]), [0, side, side + columns], [0, 1, 0])[:: rng.choice([-1, 1])]
        sprite[2 + rows : 2 + rows + thickness, :, 1] += contrast * rng.uniform(-0.15, 0.3) * wake * ripple[:thickness]

    # A mast thinner than a third of a pixel is lost in the optics, and so is no part of the box.
    top = int(np.argmax(hull[..., 0].max(axis=1) > 0.33))
    return Boat(sprite, np.array([side, 3.0 + top, side + columns, 3 + rows]), keel_xy, velocity_px_s)


def random_boat(rng: np.random.Generator, heat: np.ndarray, shore_rows: np.ndarray, noise: float) -> Boat:
    """A boat on the water that begins at each column's `shore_rows`, from barely visible there to glaring."""
    rows, columns = heat.shape
    width = log_uniform(rng, *_WIDTHS_PX[rng.choice(3, p=_WIDTH_SHARES)])
    x = rng.uniform(0, columns)
    shore = min(int(shore_rows[max(0, int(x - width / 2)) : int(x + width / 2) + 1].max()), rows - 1)
    depth = rows - shore
    y = shore + (min(log_uniform(rng, 0.7, 40), depth) if rng.random() < 0.55 else rng.uniform(0, depth))

    near = heat[:, max(0, int(x - 12 - width)) : int(x + 12 + width)]
    row = min(int(y), rows - 1)
    water = near[max(shore, row - 8) : row + 8]
    faintest = max(0.045, np.hypot(_clutter(water), noise) * (2.5 + 14 / width))
    sign = 1 if rng.random() < 0.8 else -1
    if y - 0.25 * width < shore:  # seen against sky or land
        behind = near[max(0, int(y - 0.3 * width) - 2) : shore + 1]
        # A hull as warm as the land behind it would be just a piece of the shoreline.
        step = max(0.0, sign * float(behind.mean() - water.mean()))
        faintest = max(faintest, 2 * _clutter(behind) + min(0.5 * step, 6 * _clutter(behind)))
    return make_boat(rng, width, sign * faintest * max(2.0, 1.0 / faintest) ** (rng.random() ** 1.4), (x, y))


def _clutter(heat: np.ndarray) -> float:
    return float((heat - np.median(heat, axis=1, keepdims=True)).std())
