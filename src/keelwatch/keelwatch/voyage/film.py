"""A voyage through its thermal camera."""

import cv2
import numpy as np

from ir_ship_detection.simulator import Conditions, Scene
from ir_ship_detection.simulator.boats import Boat, make_boat
from keelwatch.voyage.traffic import FOCAL_PX, HEIGHT_M, SHAPE, Voyage, project
from target_fusion.camera import dip_at
from target_fusion.chart import polar, towards

_SPRITE_PX = 120


class Film:
    def __init__(self, voyage: Voyage) -> None:
        self._voyage, self._scene = voyage, Scene(voyage.seed, Conditions(SHAPE, coast=False))
        rng = self._scene.rng
        self._boats = [make_boat(rng, _SPRITE_PX, rng.uniform(0.45, 0.7), (0, 0)) for _ in voyage.vessels]
        for boat in self._boats:  # From afar, warm and cold parts would cancel each other.
            np.abs(boat.sprite, out=boat.sprite)

    def frame(self, time_s: float) -> np.ndarray:
        voyage, heat = self._voyage, self._sea(time_s)
        ranges_m = [polar(vessel.xy(time_s) - voyage.xy(time_s))[1] for vessel in voyage.vessels]
        for index in np.argsort(ranges_m)[::-1]:
            if (outline := voyage.outline(voyage.vessels[index], time_s)) is not None:
                _paint(heat, self._boats[index], outline)
        return self._scene.expose(heat, time_s)

    def _sea(self, time_s: float) -> np.ndarray:
        """The level seascape, mirrored on and on around the horizon."""
        camera, row = self._voyage.camera(time_s), self._scene.waterline_row
        axis, dip = polar(camera[:2, 2])[0], dip_at(np.array(np.inf), HEIGHT_M)
        turns = np.array([[-0.2, 0], [0.2, 0], [0, 0.2]])
        rays = np.column_stack([towards(axis + turns[:, 0]), -np.tan(dip + turns[:, 1])])
        level = FOCAL_PX * turns + ((FOCAL_PX * (axis % (2 * np.pi))) % (2 * SHAPE[1]), row)
        onto = cv2.getAffineTransform(level.astype(np.float32), project(rays @ camera).astype(np.float32))
        return cv2.warpAffine(self._scene.seascape(time_s), onto, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)


def _paint(heat: np.ndarray, boat: Boat, outline: np.ndarray) -> None:
    """The sprite is first shrunk to about its size, or a far boat would flicker."""
    edges = np.column_stack([outline[1] - outline[0], outline[0] - outline[2]])
    hull_px, whole = boat.hull_xyxy[2:] - boat.hull_xyxy[:2], np.array(boat.sprite.shape[1::-1])
    size = np.ceil(whole * np.minimum(np.hypot(*edges) / hull_px, 1)).astype(int)
    small = Boat(
        cv2.resize(boat.sprite, size, interpolation=cv2.INTER_AREA), boat.hull_xyxy * np.tile(size / whole, 2), (0, 0)
    )
    small.paint(heat, 0, np.column_stack([edges / (hull_px * size / whole), outline[:2].mean(axis=0)]))
