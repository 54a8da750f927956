"""The Autoferry scenarios, and GOSPA."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from target_fusion import Fusion, FusionSettings
from target_fusion.chart import Chart, polar, spread
from target_fusion.fusion import CYCLE_S
from target_fusion.reports import Echoes, Fix, Heading

PLACES = {"open water": (2, 3, 4, 5), "channel": (13, 16, 17)}
PIREN = Chart(63.4389029083, 10.39908278)
CUTOFF_M = 20.0
# By sensorID: the name, and the deviations of range and bearing, from the residuals in the data's README.
SENSORS = {1: ("lidar", 3.0, np.radians(2)), 2: ("radar", 5.0, np.radians(3))}


@dataclass(frozen=True)
class Scan:
    stamp_s: float
    sensor: int
    own_xy: np.ndarray
    plots: np.ndarray  # east and north, from own ship

    def covariances(self) -> np.ndarray:
        (bearing, range_m), (_, along_m, across) = polar(self.plots), SENSORS[self.sensor]
        return spread(bearing, along_m, np.hypot(along_m, across * range_m))


class Scenario:
    """Scans keep the files' order, which is not that of time. The cameras' bearings have no tracks, and stay out."""

    def __init__(self, data: Path, number: int) -> None:
        scans, truths = (
            json.loads(gzip.decompress((data / f"fusion/autoferry/scenario{number}_{part}.json.gz").read_bytes()))
            for part in ("detections", "groundTruth")
        )
        self.scans = [
            Scan(
                s["time"],
                s["sensorID"],
                np.array(s["ownshipPosition"][::-1]),
                np.reshape(s["measurement"], (2, -1)).T[:, ::-1],
            )
            for s in scans
            if s["sensorID"] in SENSORS
        ]
        self._truths = [np.array(sorted((t[k]["time"], *t[k]["position"][1::-1]) for t in truths)) for k in (0, 1)]
        self.moments = np.arange(min(s["time"] for s in scans), max(s["time"] for s in scans), CYCLE_S)

    def truth(self, stamp_s: float) -> np.ndarray:
        return np.array([[np.interp(stamp_s, path[:, 0], path[:, axis]) for axis in (1, 2)] for path in self._truths])

    def cycles(self) -> Iterator[tuple[float, list[Scan]]]:
        """Each moment, with the scans that have arrived since the last."""
        arrived = np.searchsorted(np.maximum.accumulate([scan.stamp_s for scan in self.scans]), self.moments, "right")
        for moment, first, last in zip(self.moments.tolist(), [0, *arrived], arrived, strict=False):
            yield moment, self.scans[first:last]


def keelwatch_tracks(scenario: Scenario) -> Iterator[np.ndarray]:
    """The set has no heading, so the ship is taken to point north."""
    fusion = Fusion(FusionSettings.parse({"radars.lidar.latency_s": 0}, "lidar"))
    for moment, scans in scenario.cycles():
        for scan in scans:
            take = partial(fusion.take, stamp_s=scan.stamp_s, sensor=SENSORS[scan.sensor][0], frame_id="base_link")
            take(Fix("fix", *PIREN.places(np.array([[*scan.own_xy, 0, 0]]))[0, :2]))
            take(Heading("gyro", 0.0))
            to_ship, covariances = np.array([[0, 1], [-1, 0]]), np.zeros((len(scan.plots), 4, 4))
            covariances[:, :2, :2] = to_ship @ scan.covariances() @ to_ship.T
            take(Echoes(None, np.pad(scan.plots @ to_ship.T, ((0, 0), (0, 2))), covariances))
        fusion.step(moment)
        places = [(each.lat, each.lon, 0, 0) for each in fusion.picture().targets if each.lat is not None]
        yield PIREN.states(np.reshape(places, (-1, 4)))[:, :2]


def gospa(tracks: np.ndarray, truths: np.ndarray) -> tuple[float, int, int]:
    """With p and alpha 2. Also the numbers of true boats that have a track, and of false tracks."""
    apart = np.linalg.norm(tracks[:, None] - truths, axis=2).clip(max=CUTOFF_M)
    paired = apart[linear_sum_assignment(apart**2)]
    found = paired[paired < CUTOFF_M]
    squared = (found**2).sum() + CUTOFF_M**2 / 2 * (len(tracks) + len(truths) - 2 * len(found))
    return squared**0.5, len(found), len(tracks) - len(found)


def score(scenarios: list[Scenario], tracker=keelwatch_tracks) -> dict[str, float]:
    rows = [
        gospa(tracks, scenario.truth(moment))
        for scenario in scenarios
        for moment, tracks in zip(scenario.moments, tracker(scenario), strict=True)
    ]
    distance, found, false = np.transpose(rows)
    return {
        "rms": np.mean(distance**2) ** 0.5,
        "mean": distance.mean(),
        "coverage": found.mean() / 2,
        "false": false.mean(),
    }
