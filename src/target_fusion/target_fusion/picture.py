"""What the fusion publishes. What is unknown is None."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

VERSION = 1  # of the .jsonl
OK, STALE, ABSENT, FAULT = "ok", "stale", "absent", "fault"
NO_AIS, CPA, STEADY_BEARING, DISTRESS = "no_ais", "cpa", "steady_bearing", "distress"


class Target(NamedTuple):
    id: int
    mmsi: int | None = None
    name: str | None = None
    sources: tuple[str, ...] = ()
    alerts: tuple[str, ...] = ()
    degraded: bool = False  # own position or heading is missing or old
    covariance: list[float | None] | None = None  # 4x4, of east, north and their rates
    age_s: float | None = None
    lat: float | None = None
    lon: float | None = None
    sog_kn: float | None = None
    cog_deg: float | None = None
    range_m: float | None = None
    range_sigma_m: float | None = None
    bearing_deg: float | None = None
    bearing_sigma_deg: float | None = None
    bearing_rate_deg_s: float | None = None
    cpa_m: float | None = None
    tcpa_s: float | None = None
    length_m: float | None = None
    beam_m: float | None = None

    @property
    def label(self) -> str:
        """A live ID has 16 digits. Its last four count the targets."""
        return self.name or (f"#{self.id % 10_000}" if self.mmsi is None else f"{self.mmsi:09}")


class Sighting(NamedTuple):
    """A camera's track, and the target that it shows. With several, its identity is open."""

    camera: str
    track_id: int
    target_ids: list[int]


class Station(NamedTuple):
    """What sends AIS and is no vessel: a `distress` beacon, an `aid` to navigation, a `base` or an `aircraft`."""

    kind: str
    mmsi: int
    name: str | None
    age_s: float
    lat: float | None = None
    lon: float | None = None
    range_m: float | None = None
    bearing_deg: float | None = None


class SensorState(NamedTuple):
    state: str
    age_s: float | None = None
    fault: str | None = None


class Own(NamedTuple):
    lat: float | None = None
    lon: float | None = None
    sog_kn: float | None = None
    cog_deg: float | None = None
    heading_deg: float | None = None


@dataclass(frozen=True)
class Picture:
    stamp_s: float
    sensors: dict[str, SensorState] = field(default_factory=dict)
    own: Own = Own()
    targets: list[Target] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    stations: list[Station] = field(default_factory=list)

    @property
    def beacons(self) -> list[Station]:
        return [station for station in self.stations if station.kind == DISTRESS]

    def troubles(self) -> list[str]:
        """What keeps the list from being whole, in words."""
        troubles = [
            f"{name}: {each.fault or f'silent for {each.age_s:.0f} s'}"
            for name, each in self.sensors.items()
            if each.state in (STALE, FAULT)
        ]
        blind = all(each.state == ABSENT for name, each in self.sensors.items() if name not in ("gnss", "heading"))
        return troubles + ["no camera, AIS or radar has been heard"] * blind

    def line(self) -> str:
        alerts = [beacon._asdict() for beacon in self.beacons]
        alerts += [{"kind": kind, "id": target.id} for target in self.targets for kind in target.alerts]
        whole = {
            "version": VERSION,
            "stamp": round(self.stamp_s, 3),
            "sensors": {name: sensor._asdict() for name, sensor in self.sensors.items()},
            "own": self.own._asdict(),
            "targets": [target._asdict() for target in self.targets],
            "sightings": [sighting._asdict() for sighting in self.sightings],
            "stations": [station._asdict() for station in self.stations],
            "alerts": alerts,
        }
        return json.dumps(whole, check_circular=False, allow_nan=False) + "\n"
