"""Who sends AIS: each vessel's particulars, and which reports can be of one ship."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import cos, hypot, nan, radians, sin

import numpy as np

from target_fusion.chart import Chart
from target_fusion.kalman import UNKNOWN, Measurements
from target_fusion.reports import AisParticulars, AisPosition

AIS, MAX_MMSIS = "ais", 20_000
_METRES_PER_DEGREE = 111_195
_SHIPS_PER_MMSI = 8
_SPARE_M_S, _FASTEST_M_S, _SPARE_SIGMAS = 15.0, 50.0, 30  # beyond which a ship can't have come from its last position
_STILL_M_S, _NAMES_KEPT_S = 0.3, 3600.0


@dataclass
class _Ship:
    key: tuple[int, int]
    report: AisPosition
    stamp_s: float

    def miss_m(self, report: AisPosition, stamp_s: float) -> float:
        """How far a report lies from where dead reckoning puts this ship."""
        last = self.report
        run_m = (last.speed_m_s or 0) * (stamp_s - self.stamp_s) if last.course is not None else 0
        east = ((report.lon - last.lon + 180) % 360 - 180) * _METRES_PER_DEGREE * cos(radians(last.lat))
        north = (report.lat - last.lat) * _METRES_PER_DEGREE
        return hypot(east - run_m * sin(last.course or 0), north - run_m * cos(last.course or 0))

    def reach_m(self, report: AisPosition, stamp_s: float) -> float:
        speed = _FASTEST_M_S if self.report.speed_m_s is None else 2 * self.report.speed_m_s + _SPARE_M_S
        return _SPARE_SIGMAS * max(report.sigma_m, self.report.sigma_m) + speed * abs(stamp_s - self.stamp_s)


@dataclass
class _Entry:
    particulars: AisParticulars
    heard_s: float
    ships: list[_Ship] = field(default_factory=list)


class Registry:
    """A position that the ship can't have reached is held back. If another bears it out, two ships share the MMSI."""

    def __init__(self, memory_s: float) -> None:
        self._memory_s, self._count = memory_s, 0
        self._entries: dict[int, _Entry] = {}
        self._news: dict[tuple[int, int], _Ship] = {}
        self.jumps = self.refused = 0

    def particulars(self, mmsi: int) -> AisParticulars:
        return entry.particulars if (entry := self._entries.get(mmsi)) else AisParticulars(mmsi)

    def describe(self, new: AisParticulars, stamp_s: float) -> None:
        if entry := self._entry(new.mmsi, stamp_s):
            entry.particulars = entry.particulars._replace(**{k: v for k, v in new._asdict().items() if v})

    def locate(self, report: AisPosition, stamp_s: float, utc_lead_s: Callable[[], float]) -> None:
        if not (entry := self._entry(report.mmsi, stamp_s)):
            return
        ships = entry.ships = [ship for ship in entry.ships if stamp_s - ship.stamp_s < self._memory_s]
        ship = min(ships, key=lambda each: each.miss_m(report, stamp_s)) if len(ships) > 1 else ships and ships[0]
        miss_m = ship.miss_m(report, stamp_s) if ship else 0
        if ship and miss_m > 3 * report.sigma_m and report.second is not None:
            # A late report gives itself away by its second. Many transmitters get that wrong, so it must also fit.
            earlier_s = stamp_s - (stamp_s + utc_lead_s() - report.second) % 60
            if (less_m := ship.miss_m(report, earlier_s)) < miss_m / 3:
                stamp_s, miss_m = earlier_s, less_m
        if ship and miss_m < ship.reach_m(report, stamp_s):
            if stamp_s >= ship.stamp_s and (report != ship.report or stamp_s > ship.stamp_s + 1):
                ship.report, ship.stamp_s, self._news[ship.key] = report, stamp_s, ship
            return
        self._count += 1
        ship = _Ship((report.mmsi, self._count), report, stamp_s)
        if ships:
            self.jumps += 1
        else:
            self._news[ship.key] = ship
        ships[_SHIPS_PER_MMSI - 1 :] = [ship]

    def _entry(self, mmsi: int, stamp_s: float) -> _Entry | None:
        if entry := self._entries.get(mmsi):
            entry.heard_s = max(entry.heard_s, stamp_s)
        elif len(self._entries) < MAX_MMSIS:
            entry = self._entries[mmsi] = _Entry(AisParticulars(mmsi), stamp_s)
        else:
            self.refused += 1
        return entry

    def forget(self, now_s: float) -> None:
        oldest_s = now_s - max(_NAMES_KEPT_S, self._memory_s)
        self._entries = {mmsi: entry for mmsi, entry in self._entries.items() if entry.heard_s > oldest_s}

    def first_place(self) -> tuple[float, float] | None:
        return next((ship.report[1:3] for ship in self._news.values()), None)

    def news(self, chart: Chart, now_s: float) -> Measurements | None:
        """Each ship's latest report since the last call."""
        ships, self._news = [ship for ship in self._news.values() if now_s - ship.stamp_s < self._memory_s], {}
        if not ships:
            return None
        rows = [(*ship.report, ship.stamp_s, *self.particulars(ship.key[0])[2:]) for ship in ships]
        mmsi, lat, lon, speed, course, heading, _, sigma_m, stamp_s, length, beam = np.array(rows, float).T
        still = np.isnan(course) & (speed < _STILL_M_S)
        velocity = np.nan_to_num(speed * [np.sin(course), np.cos(course)])
        velocity_variance = np.where(
            still, _STILL_M_S**2, np.nan_to_num((0.01 * sigma_m) ** 2 + 0 * speed * course, nan=UNKNOWN)
        )
        variances = np.column_stack([sigma_m**2, sigma_m**2, velocity_variance, velocity_variance])
        # A vessel under way points nearly where it goes.
        heading = np.where(np.isnan(heading), np.where(speed > 1, course, nan), heading)
        return Measurements(
            AIS,
            [ship.key for ship in ships],
            stamp_s,
            chart.states(np.column_stack([lat, lon, *velocity])),
            variances[:, None] * np.eye(4),
            {"mmsi": mmsi, "length_m": length, "beam_m": beam, "heading": heading, "reported_m_s": speed},
        )
