"""What sends AIS and is no vessel."""

from math import nan

from target_fusion.chart import WGS84
from target_fusion.listing import plain
from target_fusion.ownship import Position
from target_fusion.picture import DISTRESS, Station
from target_fusion.reports import AisStation

_LASTS_S, _MOST = 600.0, 1000


class Stations:
    def __init__(self) -> None:
        self._heard: dict[int, tuple[AisStation, float]] = {}

    def add(self, report: AisStation, stamp_s: float) -> None:
        """A beacon's text has no position, and leaves it the one that it had."""
        known, _ = self._heard.get(report.mmsi, (report, 0))
        if report.mmsi in self._heard or len(self._heard) < _MOST * (2 if report.kind == DISTRESS else 1):
            self._heard[report.mmsi] = known if report.lat is None else report, stamp_s

    def around(self, own: Position | None, now_s: float) -> list[Station]:
        self._heard = {mmsi: each for mmsi, each in self._heard.items() if now_s - each[1] < _LASTS_S}
        found = []
        for (kind, mmsi, name, lat, lon), stamp_s in self._heard.values():
            bearing, _, range_m = WGS84.inv(own.lon, own.lat, lon, lat) if own and lat is not None else [nan] * 3
            found.append(
                Station(kind, mmsi, name, round(now_s - stamp_s, 1), lat, lon, *plain([range_m, bearing % 360], 1))
            )
        return found
