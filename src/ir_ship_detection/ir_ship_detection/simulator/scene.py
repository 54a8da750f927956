"""A seascape with boats, filmed from a rolling and pitching deck."""

from dataclasses import dataclass

import cv2
import numpy as np

from ir_ship_detection.simulator import air, coast
from ir_ship_detection.simulator.boats import Boat, make_boat, random_boat
from ir_ship_detection.simulator.foreshore import Foreshore
from ir_ship_detection.simulator.sea import Sea
from ir_ship_detection.simulator.sensor import Sensor
from perception_core import boxes
from perception_core.texture import log_uniform


@dataclass(frozen=True)
class Shot:
    """One frame, with the boxes of the boats in view and their numbers."""

    pixels: np.ndarray
    xyxy: np.ndarray
    ids: np.ndarray


@dataclass(frozen=True)
class Conditions:
    """What a caller may want to control. The seed decides the rest."""

    shape: tuple[int, int] = (512, 640)
    waterline: float = 0.42  # share of the frame above it
    coast: bool = True
    points: int = 0  # pieces of land before the far shore
    bluffs: int = 0
    bridge: bool = False
    buoy: bool = False
    haze: bool = False
    roughness: float = 0.025
    sparkle: bool = False  # whitecaps and glint may occur
    noise: float = 0.008
    blur_px: float = 0.7
    gain_control: bool = False
    roll_deg: float = 2.0
    pitch_px: float = 10.0


class Scene:
    """The same seed, conditions and time always give the same frame."""

    def __init__(self, seed: int, conditions: Conditions) -> None:
        self._seed, self._conditions = seed, conditions
        self.rng = rng = np.random.default_rng(seed)
        self.boats: list[Boat] = []
        rows, columns = conditions.shape
        self.waterline_row = int(np.clip(conditions.waterline * rows, 2, rows - 2))
        self._phases = rng.uniform(0, 2 * np.pi, 3)
        self._periods_s = rng.uniform([5, 3, 9], [9, 6, 15])

        above = air.sky(rng, (self.waterline_row, columns), rng.normal(0.05, 0.22))
        if conditions.coast:
            coast.add_coast(rng, above)
        self._sea = Sea(rng, (rows - self.waterline_row, columns), 0.0, conditions.roughness, conditions.sparkle)
        self._above = above
        self.foreshore = Foreshore(conditions.shape, self.waterline_row)
        for _ in range(conditions.points):
            self.foreshore.add_land(rng, float(np.median(above[-8:])) if conditions.coast else rng.uniform(0.1, 0.7))
        for _ in range(conditions.bluffs if conditions.coast and conditions.waterline else 0):
            self.foreshore.add_bluff(rng, float(np.median(above[-8:])))
        if conditions.bridge and conditions.waterline:
            self.foreshore.add_bridge(rng)
        if conditions.buoy:
            self.foreshore.add_buoy(rng)
        self._sensor = Sensor(rng, conditions.shape, conditions.noise, conditions.blur_px, conditions.gain_control)

    def seascape(self, time_s: float) -> np.ndarray:
        """The level picture's heat, without boats."""
        heat = self.foreshore(np.vstack([self._above, self._sea(time_s)]))
        if self._conditions.haze:
            return air.add_haze(np.random.default_rng(self._seed), heat, self.waterline_row)
        return heat

    def pose(self, time_s: float) -> np.ndarray:
        """The 2x3 transform from the level picture to the frame."""
        conditions = self._conditions
        roll, pitch, yaw = np.sin(2 * np.pi * time_s / self._periods_s + self._phases)
        pose = cv2.getRotationMatrix2D(
            (conditions.shape[1] / 2, conditions.shape[0] / 2), roll * conditions.roll_deg, 1
        )
        pose[:, 2] += conditions.pitch_px * np.array([yaw, pitch])
        return pose

    def shoot(self, time_s: float = 0.0) -> Shot:
        pose, shape = self.pose(time_s), self._conditions.shape
        heat = cv2.warpAffine(self.seascape(time_s), pose, shape[::-1], borderMode=cv2.BORDER_REFLECT)
        whole = np.empty((len(self.boats), 4))
        for index in np.argsort([boat.keel_xy[1] for boat in self.boats]):  # near boats hide far ones
            whole[index] = self.boats[index].paint(heat, time_s, pose)
        xyxy = boxes.clip(boxes.grow(whole, self._sensor.blur_px), shape)
        in_view = np.flatnonzero(boxes.areas(xyxy) > 0.25 * boxes.areas(whole))
        return Shot(self.expose(heat, time_s), xyxy[in_view], in_view)

    def expose(self, heat: np.ndarray, time_s: float) -> np.ndarray:
        return self._sensor(heat, np.random.default_rng([self._seed, round(time_s * 1000)]))


def random_scene(seed: int, shape: tuple[int, int] = (512, 640), max_boats: int = 9) -> Scene:
    """Any weather, camera and traffic: what the detector is trained and validated on."""
    rng = np.random.default_rng([seed, 1])
    coastal = rng.random() < 0.68
    conditions = Conditions(
        shape=shape,
        waterline=rng.uniform(0.15, 0.75) if rng.random() < 0.96 else 0,
        coast=coastal,
        points=int(rng.choice([0, 1, 1, 2, 3]) if coastal else rng.random() < 0.15),
        bluffs=int(rng.integers(3)),
        bridge=rng.random() < 0.1,
        buoy=rng.random() < 0.08,
        haze=rng.random() < 0.3,
        roughness=log_uniform(rng, 0.003, 0.1),
        sparkle=rng.random() < 0.45,
        noise=log_uniform(rng, 0.0015, 0.025),
        blur_px=log_uniform(rng, 0.45, 1.7),
        gain_control=rng.random() < 0.6,
        roll_deg=log_uniform(rng, 0.3, 12),
        pitch_px=2,
    )
    scene = Scene(seed, conditions)
    heat = scene.seascape(0)
    shore_rows = scene.foreshore.shore_rows
    scene.boats = apart(
        [random_boat(rng, heat, shore_rows, conditions.noise) for _ in range(rng.integers(max_boats + 1))]
    )
    return scene


def apart(boats: list[Boat]) -> list[Boat]:
    """Leave out each boat that would mostly hide, or be hidden by, an earlier one."""
    size = boxes.sizes(np.array([boat.hull_xyxy for boat in boats]).reshape(-1, 4))
    xyxy = boxes.from_centres(np.array([boat.keel_xy for boat in boats]).reshape(-1, 2) - size * (0, 0.5), size)
    area = boxes.areas(xyxy)
    hidden = np.tril(boxes.intersections(xyxy, xyxy) > 0.25 * np.minimum(area[:, None], area), -1).any(axis=1)
    return [boat for boat, skip in zip(boats, hidden, strict=True) if not skip]


def passage(seed: int = 0, boats: int = 5, conditions: Conditions | None = None) -> Scene:
    """Boats under way off a coast, each in its own lane, the farthest the smallest."""
    conditions = conditions or Conditions()
    scene = Scene(seed, conditions)
    rng, (rows, columns) = scene.rng, conditions.shape
    for nearness, across in zip(
        np.linspace(0.05, 0.75, boats), rng.permutation(np.linspace(0.2, 0.8, boats)), strict=True
    ):
        keel = across * columns, scene.waterline_row + nearness * (rows - scene.waterline_row)
        speed = np.sign(0.51 - across) * rng.uniform(0.004, 0.016) * columns
        scene.boats.append(make_boat(rng, 8 + 90 * nearness**1.5, rng.uniform(0.3, 0.6), keel, (speed, 0)))
    return scene
