"""Who is where: own ship in a turn, with a panning camera, among three ships and a boat that only the camera sees."""

from dataclasses import dataclass
from math import pi, radians, sin, tan

import numpy as np

from target_fusion.camera import EARTH_M, OPTICAL
from target_fusion.chart import Chart, polar, towards
from target_fusion.ownship import turned

START_S = 1_700_000_000.0
SHAPE, HEIGHT_M = (512, 640), 12.0
FOCAL_PX = SHAPE[1] / 2 / tan(radians(40) / 2)
_STEP_S = 0.1


@dataclass(frozen=True)
class Vessel:
    name: str
    mmsi: int | None
    length_m: float
    beam_m: float
    height_m: float
    report_s: float  # between its AIS positions. Class B takes 30.
    start: np.ndarray
    velocity: np.ndarray

    def xy(self, time_s: float) -> np.ndarray:
        return self.start + time_s * self.velocity


class Voyage:
    """Times count from its start. The same seed gives the same voyage, however long."""

    def __init__(self, seed: int, seconds: float) -> None:
        self.seed, self.seconds, rng = seed, seconds, np.random.default_rng([seed, 5])
        self.chart = Chart(rng.uniform(-60, 60), rng.uniform(-180, 180))
        self._course, self._speed, self._turn = rng.uniform(0, 2 * pi), rng.uniform(4, 6), radians(rng.uniform(8, 16))
        self._turn *= rng.choice([-1, 1])
        self._phases = rng.uniform(0, 2 * pi, 3)
        self._times = np.arange(-2, seconds + 2, _STEP_S)
        self._path = np.cumsum([self.velocity(each) for each in self._times], axis=0) * _STEP_S
        self._path -= self.xy(0)

        def vessel(name: str, mmsi: int | None, size_m: tuple, report_s: float, *geometry: float) -> Vessel:
            bearing_deg, range_m, course_deg, speed = geometry * rng.uniform(0.85, 1.15, 4) ** (1, 1, 0.1, 1)
            start, course = towards(self._course + radians(bearing_deg), range_m), self._course + radians(course_deg)
            return Vessel(name, mmsi, size_m[0], size_m[1], size_m[2], report_s, start, towards(course, speed))

        self.vessels = [
            vessel("NORTHERN DAWN", 244_100_001, (140, 22, 28), 6, -6, 2400, 178, 6),  # head-on
            vessel("ISLAND FERRY", 244_100_002, (60, 13, 14), 10, 17, 1700, -90, 5),  # crossing
            vessel("SWIFT", 244_100_003, (22, 6, 6), 30, -40, 260, 5, 10),  # overtaking
        ]
        meeting_s, start = (
            rng.uniform(110, 140),
            towards(self._course + radians(rng.uniform(3, 9)), rng.uniform(700, 800)),
        )
        velocity = towards(self._course, self._speed) - start / meeting_s
        self.vessels.append(Vessel("a boat without AIS", None, 7, 3.5, 2.2, np.inf, start, velocity))

    def heading(self, time_s: float) -> float:
        """It swings to one side and to the other, once a minute."""
        return self._course + self._turn * sin(2 * pi * time_s / 60) ** 3

    def velocity(self, time_s: float) -> np.ndarray:
        return towards(self.heading(time_s), self._speed)

    def xy(self, time_s: float) -> np.ndarray:
        return np.array([np.interp(time_s, self._times, each) for each in self._path.T])

    def attitude(self, time_s: float) -> np.ndarray:
        roll, pitch = (
            radians(2) * sin(time_s * 0.9 + self._phases[0]),
            radians(0.6) * sin(time_s * 1.3 + self._phases[1]),
        )
        return turned(self.heading(time_s) - pi / 2, pitch, roll)

    def head(self, time_s: float) -> np.ndarray:
        """The camera's housing on the ship. It sweeps, and follows half of the turn back."""
        pan = radians(6) * sin(2 * pi * time_s / 23 + self._phases[2]) - (self.heading(time_s) - self._course) / 2
        return turned(pan, radians(-2), 0)

    def camera(self, time_s: float) -> np.ndarray:
        """From the optical frame to east, north and up."""
        return self.attitude(time_s) @ self.head(time_s) @ OPTICAL

    def outline(self, vessel: Vessel, time_s: float) -> np.ndarray | None:
        """In pixels: its waterline's left and right ends, and the top of its left end. None if it is out of view."""
        apart = vessel.xy(time_s) - self.xy(time_s)
        (bearing, range_m), course = polar(apart), polar(vessel.velocity)[0]
        shown_m = vessel.length_m * abs(sin(course - bearing)) + vessel.beam_m * abs(np.cos(course - bearing))
        side, keel = towards(bearing + pi / 2, shown_m / 2), -HEIGHT_M - range_m**2 / (2 * EARTH_M)
        corners = [[*(apart - side), keel], [*(apart + side), keel], [*(apart - side), keel + vessel.height_m]]
        rays = np.array(corners) @ self.camera(time_s)
        return None if (rays[:, 2] < np.abs(rays[:, 0])).any() else project(rays)

    def boxes(self, time_s: float) -> dict[int, np.ndarray]:
        """By the vessels' indices, for those of which a quarter is in view."""
        found = {}
        for index, vessel in enumerate(self.vessels):
            if (outline := self.outline(vessel, time_s)) is not None:
                corners = np.vstack([outline, outline[1] + outline[2] - outline[0]])
                whole = np.array([corners.min(axis=0), corners.max(axis=0)])
                shown = whole.clip(0, SHAPE[::-1])
                if np.ptp(shown, axis=0).prod() > 0.25 * np.ptp(whole, axis=0).prod():
                    found[index] = shown.ravel()
        return found


def project(rays: np.ndarray) -> np.ndarray:
    return FOCAL_PX * rays[:, :2] / rays[:, 2:] + np.divide(SHAPE[::-1], 2)
