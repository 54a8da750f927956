"""Reports in, pictures out. The command line and the node both drive this."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from math import atan2, degrees, hypot, inf, nan
from typing import Any

import numpy as np
from pytransform3d.rotations import matrix_from_quaternion

from perception_core.tracking.tracks import Tracks
from target_fusion import radar, reports
from target_fusion.chart import KNOT_M_S, Chart, on_chart, polar
from target_fusion.listing import Listing, compass_deg, plain
from target_fusion.lookout import SILENT_AFTER_S, Lookout
from target_fusion.nmea import NmeaReader
from target_fusion.ownship import FIX_LASTS_S, HEADING_LASTS_S, OwnShip
from target_fusion.picture import FAULT, OK, STALE, Own, Picture
from target_fusion.plots import Plots
from target_fusion.poses import Poses, Unplaced
from target_fusion.registry import AIS, Registry
from target_fusion.sensors import SET_BACK_S, Clocks, Sensors
from target_fusion.settings import CAMERA, RADAR, FusionSettings
from target_fusion.situation import Situation
from target_fusion.stations import Stations
from target_fusion.world import World

CYCLE_S = 0.2
_RECENTRE_M = 2000.0  # Within this of the chart's middle, its north is true to 0.1° up to 80° of latitude.
_TIDY_EVERY_S, _FORGET_EVERY_S = 0.9, 60.0
_TTM_DELAYS_S = (-1.0, 10.0)  # within which a TTM's own time is believed


class Fusion:
    """Give it each value with `take`, call `step` about every `CYCLE_S`, and ask for a `picture` after any step."""

    def __init__(self, settings: FusionSettings | None = None, ids: Iterator[int] | None = None) -> None:
        self.settings = settings = settings or FusionSettings()
        self._ids, self._poses, self._own_mmsi = (
            ids or itertools.count(1),
            Poses(settings.base_frame),
            settings.own_mmsi,
        )
        cameras = {CAMERA: settings.camera, **settings.cameras}
        self.lookouts = {name: Lookout(name, mounting, settings) for name, mounting in cameras.items()}
        self.radars = {RADAR: settings.radar, **settings.radars}
        self.reader, self._utc = NmeaReader(), Clocks()
        self._restart()

    def _restart(self) -> None:
        settings = self.settings
        self._ship, self.registry = OwnShip(settings.variation_deg), Registry(settings.ais_memory_s)
        self.world = World(settings.ais_memory_s, settings.radar_memory_s)
        self._listing = Listing(settings, self.world, self.registry, self._ids)
        self._own = Situation(-inf, self._ship, self._poses)
        patience_s = {AIS: settings.ais_silence_s, **dict.fromkeys(self.radars, settings.radar_memory_s)}
        patience_s |= dict.fromkeys(self.lookouts, SILENT_AFTER_S) | {"gnss": FIX_LASTS_S, "heading": HEADING_LASTS_S}
        self._sensors = Sensors(patience_s, {*settings.cameras, *settings.radars})
        self._radar_targets: dict[str, dict[int, tuple[reports.RadarTarget, float]]] = defaultdict(dict)
        self._scans: list[tuple[float, str, str, reports.Echoes]] = []
        self._plots: dict[str, Plots] = defaultdict(Plots)
        self._stations = Stations()
        self._faults: dict[str, str] = {}
        self._tidied_s = self._forgot_s = -inf
        for lookout in self.lookouts.values():
            lookout.restart()

    @property
    def now_s(self) -> float:
        return self._own.now_s

    @property
    def utc_lead_s(self) -> float:
        """How far GNSS time is ahead of the stamps on its sentences."""
        return -self._utc.lag_s("gnss")

    def set_alert_limits(self, given: FusionSettings) -> None:
        limits = {"cpa_m": given.cpa_m, "tcpa_s": given.tcpa_s}
        self.settings = self._listing.settings = self.settings.model_copy(update=limits)

    def take(self, value: Any, stamp_s: float, sensor: str = "", frame_id: str = "") -> None:
        """`value` is a line of NMEA, a camera's `Tracks`, or one of `reports`. `sensor` names its camera or radar."""
        heard_s = self._sensors.heard_s
        match value:
            case str():
                for report, at_s in self.reader(value, stamp_s):
                    if type(report) is reports.Alive:  # It is heard now, however late its news.
                        heard_s[report.sensor] = stamp_s
                    else:
                        self.take(report, at_s)
            case reports.AisPosition() if value.mmsi != self._own_mmsi:
                self.registry.locate(value, stamp_s, lambda: self.utc_lead_s)
            case reports.RadarTarget():
                self._take_radar_target(value, stamp_s)
            case Tracks():
                self.lookouts[sensor or CAMERA].add(value, stamp_s, frame_id)
                heard_s[sensor or CAMERA] = stamp_s
            case reports.Lens():
                self.lookouts[sensor or CAMERA].camera.lenses.add(stamp_s, value)
            case reports.FrameSize():
                self.lookouts[sensor or CAMERA].camera.size = value
            case reports.Transform():
                self._poses.add(value)
            case reports.Echoes():
                self._scans.append((stamp_s - self.radars[sensor or RADAR].latency_s, sensor or RADAR, frame_id, value))
                heard_s[sensor or RADAR] = stamp_s
            case reports.AisParticulars():
                self.registry.describe(value, stamp_s)
                for name in "length_m", "beam_m":
                    if size_m := getattr(value, name):
                        self.world.rows[name][self.world.rows["mmsi"] == value.mmsi] = size_m
            case reports.AisStation():
                self._stations.add(value, stamp_s)
            case _:
                self._take_own(value, stamp_s, frame_id)

    def _take_own(self, value: Any, stamp_s: float, frame_id: str) -> None:
        ship, heard_s = self._ship, self._sensors.heard_s
        match value:
            case reports.Fix():
                ship.add_fix(value, stamp_s)
                heard_s["gnss"] = stamp_s
            case reports.Motion():
                ship.add_motion(value, stamp_s)
            case reports.Heading():
                ship.add_heading(value, stamp_s)
                heard_s["heading"] = stamp_s
            case reports.Attitude():
                try:
                    mounting = self._poses.from_tf(frame_id, stamp_s)
                except Unplaced:
                    return
                rotation = matrix_from_quaternion(value.quaternion)
                ship.add_attitude(rotation if mounting is None else rotation @ mounting[:3, :3].T, stamp_s)
                heard_s["heading"] = stamp_s
            case reports.Variation():
                ship.variation = value.angle
            case reports.GnssTime():
                self._utc.note("gnss", _within_a_day(stamp_s - value.second_of_day), stamp_s)
            case reports.OwnMmsi() if self.settings.own_mmsi is None and value.mmsi != self._own_mmsi:
                self._own_mmsi = value.mmsi
                self.world.rows["ais_s"][self.world.rows["mmsi"] == value.mmsi] = -inf

    def _take_radar_target(self, target: reports.RadarTarget, stamp_s: float) -> None:
        delay_s = (
            nan if target.second_of_day is None else _within_a_day(stamp_s + self.utc_lead_s - target.second_of_day)
        )
        stamp_s -= max(delay_s, 0) if _TTM_DELAYS_S[0] < delay_s < _TTM_DELAYS_S[1] else self.settings.radar.latency_s
        waiting = self._radar_targets[target.talker]
        other, other_s = waiting.get(target.number, (target, -inf))
        # Many radars send both sentences for each target, and TTM has the vector.
        if stamp_s > other_s + 1 or (
            stamp_s >= other_s and not (target.place and not other.place and self._own.position)
        ):
            waiting[target.number] = target, stamp_s

    def step(self, now_s: float) -> None:
        if now_s < self._own.now_s - SET_BACK_S:
            self._restart()
        now_s = max(now_s, self._own.now_s)
        self.world.advance(now_s)
        own = self._situate(now_s)
        if own.chart and (news := self.registry.news(own.chart, now_s)):
            self.world.take_tracks(news)
        self._take_sentences(own)
        self._take_scans(own)
        if now_s - self._tidied_s > _TIDY_EVERY_S:
            self.world.tidy()
            self._tidied_s = now_s
        if now_s - self._forgot_s > _FORGET_EVERY_S:
            self.registry.forget(now_s)
            self._forgot_s = now_s
        for lookout in self.lookouts.values():
            lookout.step(self.world, own)

    def _situate(self, now_s: float) -> Situation:
        """Put own ship on the chart, and keep the chart's middle near it."""
        before, position, rows = self._own, self._ship.position(now_s), self.world.rows
        places = (target.place for waiting in self._radar_targets.values() for target, _ in waiting.values())
        chart = before.chart
        if not chart and (middle := position or self.registry.first_place() or next(filter(None, places), None)):
            chart = Chart(middle[0], middle[1])
        own = Situation(now_s, self._ship, self._poses, chart, position)
        if bool(position) != bool(before.position) and len(rows):
            self.world.shift(before.xy, np.append(own.xy - before.xy_at(now_s), own.velocity - before.velocity))
        if chart and position and polar(own.xy)[1] > _RECENTRE_M:
            own = Situation(now_s, self._ship, self._poses, centred := Chart(position.lat, position.lon), position)
            charted = on_chart(rows["x"])
            rows["x"][charted] = centred.states(chart.places(rows["x"][charted]))
        self._own = own
        return own

    def _take_sentences(self, own: Situation) -> None:
        talkers, self._radar_targets = self._radar_targets, defaultdict(dict)
        for talker, waiting in talkers.items():
            sensor, heard = f"{RADAR} {talker}", [each for each in waiting.values() if not each[0].lost]
            for target, _ in waiting.values():
                if target.lost:
                    self.world.lose(sensor, target.number)
                    self._tidied_s = -inf
            measured, unplaced = radar.from_sentences(sensor, heard, self.settings.radar, own)
            self.world.take_tracks(measured)
            for number in unplaced:
                self.world.keep_alive(sensor, number, own.now_s)
            self._faults[RADAR] = next(iter(unplaced.values()), "")

    def _take_scans(self, own: Situation) -> None:
        scans, self._scans = sorted(self._scans, key=lambda scan: scan[0]), []
        for stamp_s, sensor, frame_id, scan in scans:
            if abs(own.now_s - stamp_s) > self.settings.radar_memory_s:  # Its state says that its clock is off.
                continue
            try:
                measured, self._faults[sensor] = (
                    radar.from_scan(sensor, scan, frame_id, stamp_s, self.radars[sensor], own),
                    "",
                )
            except Unplaced as error:
                self._faults[sensor] = str(error)
                for key in scan.keys or ():
                    self.world.keep_alive(sensor, key, stamp_s)
                continue
            if scan.keys is None:
                self._plots[sensor].take(measured, own.xy, self.world)
            else:
                self.world.take_tracks(measured, whole_scan=True)

    def picture(self) -> Picture:
        own, now_s = self._own, self._own.now_s
        faults = self._faults | {name: lookout.fault for name, lookout in self.lookouts.items()}
        faults |= {"gnss": self._ship.fix_fault(now_s), "heading": self._ship.heading_fault(now_s)}
        sensors = self._sensors.states(now_s, faults)
        sights = [sight for lookout in self.lookouts.values() for sight in lookout.sights.values()]
        degraded = not own.has_fix or sensors["heading"].state in (STALE, FAULT)
        targets, sightings = self._listing(sights, own, sensors[AIS].state == OK, degraded)
        return Picture(
            now_s, sensors, self._own_state(), targets, sightings, self._stations.around(own.position, now_s)
        )

    def _own_state(self) -> Own:
        position, bow = self._own.position, self._ship.bow(self._own.now_s)
        velocity = position.velocity if position and position.velocity else (nan, nan)
        motion = hypot(*velocity) / KNOT_M_S, compass_deg(atan2(*velocity)), compass_deg(bow.heading if bow else nan)
        return Own(*plain(position[:2] if position else (nan, nan), 7), *plain(motion, 2))

    def yaw_errors_deg(self) -> dict[str, float]:
        """What to set each camera's `yaw_error_deg` to, where that is known yet."""
        return {
            name: round(degrees(error) + lookout.camera.settings.yaw_error_deg, 2)
            for name, lookout in self.lookouts.items()
            if (error := lookout.yaw_error.estimate()) is not None
        }


def _within_a_day(seconds: float) -> float:
    return (seconds + 43200) % 86400 - 43200
