"""The world's rows and the cameras' strangers as one list of targets, with their closest approaches and alerts."""

from collections import defaultdict
from collections.abc import Iterator
from math import pi
from typing import Any

import numpy as np

from target_fusion import strangers
from target_fusion.chart import KNOT_M_S, on_chart, polar, spread, towards, variance_towards
from target_fusion.picture import CPA, NO_AIS, STEADY_BEARING, Sighting, Target
from target_fusion.registry import AIS, Registry
from target_fusion.settings import FusionSettings
from target_fusion.sights import Sight
from target_fusion.situation import Situation
from target_fusion.world import AIS_LEADS_S, World

_NUMBERS = Target._fields[Target._fields.index("age_s") :]
_DECIMALS = {"lat": 7, "lon": 7, "sog_kn": 2, "bearing_deg": 2, "bearing_sigma_deg": 2, "bearing_rate_deg_s": 3}
_KNOWN_M_S, _CLOSING_M_S = 2.5, 0.25  # the deviation at which a velocity is given; the least that is an approach
_MISSED_S = 2.0  # for which a boat stays listed where a usable camera looks and doesn't see it
_STRANGE_S = 0.6  # for which a boat is seen before it is said to send no AIS


def closest_approach(position: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance and the time, of relative motion. The time is negative once it is past."""
    time_s = -(position * velocity).sum(axis=1) / np.maximum((velocity**2).sum(axis=1), 1e-4)
    return polar(position + time_s[:, None] * velocity)[1], time_s


def plain(values: Any, decimals: int) -> Any:
    """Rounded Python numbers, with None for NaN."""
    values = np.asarray(values, float)
    return np.where(np.isfinite(values), values.round(decimals) + 0.0, np.array(None)).tolist()


def compass_deg(angle: Any, decimals: int = 1) -> Any:
    return np.degrees(angle).round(decimals) % 360


class Listing:
    def __init__(self, settings: FusionSettings, world: World, registry: Registry, ids: Iterator[int]) -> None:
        self.settings, self._world, self._registry, self._ids = settings, world, registry, ids

    def __call__(
        self, sights: list[Sight], own: Situation, hears_ais: bool, degraded: bool
    ) -> tuple[list[Target], list[Sighting]]:
        by_row = self._number(sights)
        rows = self._world.rows
        groups = strangers.grouped(
            [each for each in sights if not each.options], own.now_s, set(rows["id"].tolist()), self._ids
        )
        groups = [group for group in groups if any(_listed(sight, own.now_s) for sight in group)]
        # Without own position, a ship's AIS can't be told from a boat that sends none.
        can_tell = hears_ais and own.has_fix
        targets = self._located(by_row, own, can_tell, degraded) + _unlocated(groups, own, can_tell, degraded)
        ids = dict(zip(rows["serial"].tolist(), rows["id"].tolist(), strict=True))
        sightings = [
            Sighting(sight.camera, sight.track_id, [ids[serial] for serial in sight.options] or [sight.id])
            for sight in sights
            if sight.live
        ]
        return sorted(targets, key=lambda target: target.id), sightings

    def _number(self, sights: list[Sight]) -> dict[int, list[Sight]]:
        """Give new targets their IDs, or that of the boat that a camera saw first. Returns each serial's sights."""
        rows, by_serial = self._world.rows, defaultdict(list)
        index = dict(zip(rows["serial"].tolist(), range(len(rows)), strict=True))
        ids, taken = rows["id"], set(rows["id"].tolist())
        for sight in sights:
            if sight.options and (sight.live or any(serial in index for serial in sight.options)):
                sight.options = tuple(serial for serial in sight.options if serial in index)
                sight.settled &= bool(sight.options)
            if len(sight.options) == 1 and sight.live:
                by_serial[sight.options[0]].append(sight)
                if not ids[index[sight.options[0]]] and sight.id not in taken:
                    ids[index[sight.options[0]]] = sight.id
                    taken.add(sight.id)
        for row in np.flatnonzero(rows["confirmed"] & (ids == 0)):
            ids[row] = next(self._ids)
        for serial, seen in by_serial.items():
            for sight in seen:
                sight.id = int(ids[index[serial]])  # It keeps that if the other sensors lose the target.
        return by_serial

    def _located(self, seen: dict[int, list[Sight]], own: Situation, can_tell: bool, degraded: bool) -> list[Target]:
        rows, settings = self._world.rows[self._world.rows["confirmed"]], self.settings
        covariance = rows["P"].copy()
        covariance[:, :2, :2] += rows["bias"] * (rows["echo_s"] > rows["ais_s"] + AIS_LEADS_S)[:, None, None]
        states = rows["x"].copy()
        unmeasured = covariance[:, 2, 2] + covariance[:, 3, 3] > 2 * _KNOWN_M_S**2
        states[unmeasured & ~(np.isfinite(rows["heading"]) & (polar(states[:, 2:])[1] > 2 * _KNOWN_M_S)), 2:] = np.nan
        numbers = _numbers(states, covariance, own)
        numbers["sog_kn"] = np.where(np.isnan(numbers["sog_kn"]), rows["reported_m_s"] / KNOT_M_S, numbers["sog_kn"])
        numbers["age_s"] = own.now_s - np.maximum(rows["ais_s"], rows["echo_s"])
        numbers |= {name: rows[name] for name in ("length_m", "beam_m")}
        closing = polar(states[:, 2:] - own.velocity)[1] > _CLOSING_M_S
        close = (
            closing
            & (numbers["cpa_m"] < settings.cpa_m)
            & (numbers["tcpa_s"] >= 0)
            & (numbers["tcpa_s"] <= settings.tcpa_s)
        )

        sources: dict[int, dict[str, None]] = defaultdict(dict)
        for sensor in sorted(self._world.heard, key=lambda name: (name != AIS, name)):
            source = sensor.partition(" ")[0]
            for serial in self._world.heard[sensor]:
                sources[serial][source] = None
        targets, leaving = [], set(rows["serial"][numbers["tcpa_s"] < 0].tolist())
        columns = (
            *(rows[name].tolist() for name in ("serial", "id", "mmsi")),
            close.tolist(),
            _table(numbers, covariance),
        )
        for serial, number, mmsi, is_close, values in zip(*columns, strict=True):
            sights = seen.get(serial, ())
            alerts = (NO_AIS,) * (mmsi < 0 and can_tell) + (CPA,) * is_close
            if sights:
                sources[serial] |= dict.fromkeys(sight.camera for sight in sights)
                alerts += (STEADY_BEARING,) * (serial not in leaving and any(each.closes_steadily for each in sights))
            mmsi, name = (None, None) if mmsi < 0 else self._registry.particulars(mmsi)[:2]
            targets.append(Target(number, mmsi, name, tuple(sources[serial]), alerts, degraded, *values))
        return targets


def _listed(sight: Sight, now_s: float) -> bool:
    return not sight.in_view or now_s - sight.seen_s < _MISSED_S or sight.live


def _unlocated(groups: list[list[Sight]], own: Situation, can_tell: bool, degraded: bool) -> list[Target]:
    """A range from the waterline is too rough for a velocity."""
    if not groups:
        return []
    now_s = own.now_s
    best = [
        max(group, key=lambda sight: (sight.live, sight.bearing == sight.bearing, sight.seen_s)) for group in groups
    ]
    bearing, sigma, rate, range_m, range_sigma_m, seen_s, *offset = np.array(
        [
            (
                strangers.bearing_at(s, now_s),
                strangers.sigma_at(s, now_s),
                s.rate,
                s.range_m,
                s.range_sigma_m,
                s.seen_s,
                *s.offset,
            )
            for s in best
        ]
    ).T
    range_m[now_s - seen_s > _MISSED_S] = np.nan
    states, covariance = np.full((len(best), 4), np.nan), np.full((len(best), 4, 4), np.nan)
    states[:, :2] = own.xy + np.transpose(offset) + towards(bearing, range_m)
    covariance[:, :2, :2] = spread(bearing, range_sigma_m, sigma * range_m)
    numbers = _numbers(states, covariance, own)
    numbers["bearing_deg"] = np.where(np.isnan(range_m), compass_deg(bearing, 2), numbers["bearing_deg"])
    numbers |= {"bearing_sigma_deg": np.degrees(sigma), "bearing_rate_deg_s": np.degrees(rate), "age_s": now_s - seen_s}
    targets = []
    for group, sight, values in zip(groups, best, _table(numbers, covariance), strict=True):
        placed, seen_for_s = sight.bearing == sight.bearing, now_s - min(each.first_s for each in group)
        alerts = (NO_AIS,) * (can_tell and placed and seen_for_s >= _STRANGE_S) + (
            STEADY_BEARING,
        ) * sight.closes_steadily
        cameras = tuple(sorted({each.camera for each in group if each.live or each is sight}))
        targets.append(Target(sight.id, None, None, cameras, alerts, degraded or not placed, *values))
    return targets


def _numbers(states: np.ndarray, covariance: np.ndarray, own: Situation) -> dict[str, np.ndarray]:
    charted, places = on_chart(states), np.full((len(states), 4), np.nan)
    if own.chart and charted.any():
        places[charted] = own.chart.places(states[charted])
    course, speed = polar(places[:, 2:])
    relative = np.where((charted == on_chart(own.xy))[:, None], states - np.append(own.xy, own.velocity), np.nan)
    if own.position and not own.moves_on_chart:
        relative[:, 2:] = np.nan
    bearing, range_m = polar(relative[:, :2])
    cpa_m, tcpa_s = closest_approach(relative[:, :2], relative[:, 2:])
    place, apart_m = covariance[:, :2, :2] + own.drift_m**2 * np.eye(2), np.maximum(range_m, 1)
    return {
        "lat": places[:, 0],
        "lon": places[:, 1],
        "sog_kn": speed / KNOT_M_S,
        "cog_deg": np.where(speed > 0.05, compass_deg(course), np.nan),
        "range_m": range_m,
        "range_sigma_m": np.sqrt(variance_towards(bearing, place)),
        "bearing_deg": compass_deg(bearing, 2),
        "bearing_sigma_deg": np.degrees(np.arctan(np.sqrt(variance_towards(bearing + pi / 2, place)) / apart_m)),
        "bearing_rate_deg_s": np.degrees((relative[:, 2:] * towards(bearing + pi / 2)).sum(axis=1) / apart_m),
        "cpa_m": cpa_m,
        "tcpa_s": tcpa_s,
    }


def _table(numbers: dict[str, np.ndarray], covariance: np.ndarray) -> Iterator[tuple]:
    """For each target, its fields from the covariance on."""
    missing = np.full(len(covariance), np.nan)
    matrices = [None if each[0] is None else each for each in plain(covariance.reshape(-1, 16), 3)]
    return zip(matrices, *(plain(numbers.get(name, missing), _DECIMALS.get(name, 1)) for name in _NUMBERS), strict=True)
