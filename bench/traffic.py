"""Heavy traffic around a ship under way: NMEA for any number of vessels, and cameras that see the nearest."""

from collections.abc import Iterator
from math import degrees, pi

import numpy as np

from fvessel import as_tracks
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from perception_core.tracking.tracks import Tracks
from target_fusion.chart import Chart, polar, towards, wrapped
from target_fusion.nmea import sentence

OWN_VELOCITY, FOCAL_PX = np.array([0.0, 4.0]), 320.0
CAMERAS = {
    name: {"yaw_deg": 90.0 * index, "fov_deg": 90.0, "width_px": 640, "height_px": 512}
    for index, name in enumerate(("camera", "starboard", "stern", "port"))
}
SETTINGS = {"camera": CAMERAS["camera"], "cameras": {name: CAMERAS[name] for name in list(CAMERAS)[1:]}}


class Traffic:
    """Each vessel sails in a wide circle that goes along with own ship, and after `stay_s` another takes its place."""

    def __init__(self, ships: int, echoes: int, report_s: int, stay_s: float = np.inf) -> None:
        rng, self._chart = np.random.default_rng(ships), Chart(52, 3)
        self._middles = towards(rng.uniform(0, 2 * pi, ships), np.sort(rng.uniform(1200, 20_000, ships)))
        self._phases, self._echoes, self._report_s, self._stay_s = rng.random(ships), echoes, report_s, stay_s

    def _relative(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        angle = 2 * pi * self._phases + time_s / 300
        return self._middles + towards(angle, 600), towards(angle + pi / 2, 2)

    def lines(self, second: int) -> Iterator[str]:
        (apart, motion), own = self._relative(second), np.append(second * OWN_VELOCITY, OWN_VELOCITY)
        places = self._chart.places(np.vstack([own, np.hstack([apart, motion]) + own]))
        course, speed = polar(places[:, 2:])
        own_place, *others = np.column_stack([places[:, :2], speed, np.degrees(course) % 360]).tolist()
        yield instruments.rmc(START_S + second, *own_place)
        yield from [sentence("HEHDT,0.0,T")] * 10
        for index in range(second % self._report_s, len(others), self._report_s):
            mmsi = 200_000_000 + index + 1000 * int(second / self._stay_s + self._phases[index])
            yield from instruments.ais_position(1, mmsi, START_S + second, others[index])
        for index, (bearing, range_m) in enumerate(np.transpose(polar(apart[: self._echoes]))):
            yield instruments.ttm(index, range_m, degrees(bearing), *others[index][2:])

    def frames(self, time_s: float, in_sight: int) -> Iterator[tuple[str, Tracks]]:
        bearing, range_m = polar(self._relative(time_s)[0][:in_sight])
        for name, camera in CAMERAS.items():
            aside = wrapped(bearing - np.radians(camera["yaw_deg"]))
            seen = np.flatnonzero(np.abs(aside) < pi / 4)
            x, half = 320 + FOCAL_PX * np.tan(aside[seen]), FOCAL_PX * 25 / range_m[seen]
            yield name, as_tracks(seen, np.column_stack([x - half, 256 - half / 2, x + half, 257 + 0 * x]))
