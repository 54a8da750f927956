"""Own ship's position, heading, roll and pitch at any recent time, from the best source that is alive."""

from collections import defaultdict
from math import asin, atan2, cos, degrees, hypot, pi, radians, sin
from typing import NamedTuple

import numpy as np

from target_fusion.chart import WGS84, wrapped
from target_fusion.reports import Fix, Heading, Motion
from target_fusion.series import Series

FIX_LASTS_S, HEADING_LASTS_S, _TILT_LASTS_S = 3.0, 1.6, 0.3
_RECKONED_S, _DRIFT_M_S = 60.0, 1.5
_VELOCITY_SPAN_S = 4.0
_HEADING_SOURCES = ("gyro", "compass", "imu")
_TURN_CHANGE = radians(2)  # per second squared, which extrapolation doesn't foresee
_MAX_RECEIVERS = 8


class Position(NamedTuple):
    lat: float
    lon: float
    velocity: tuple[float, float] | None
    drift_m: float  # above 0 while it is dead-reckoned


class Bow(NamedTuple):
    heading: float
    turn_rate: float
    sigma: float  # from the time since it was measured


class OwnShip:
    def __init__(self, variation_deg: float | None) -> None:
        self.variation = None if variation_deg is None else radians(variation_deg)
        self._fixes: dict[str, Series[tuple[float, float]]] = {}
        self._invalid_s: dict[str, float] = {}
        self._motions: dict[str, Series[tuple[float, float]]] = defaultdict(Series)
        self._headings: dict[str, Series[float]] = defaultdict(Series)
        self._tilts: Series[tuple[float, float]] = Series()
        self._invalid_headings: dict[str, str] = {}

    def add_fix(self, fix: Fix, stamp_s: float) -> None:
        if fix.lat is None or fix.lon is None:
            self._invalid_s[fix.source] = stamp_s
        elif fix.source in self._fixes or len(self._fixes) < _MAX_RECEIVERS:
            self._fixes.setdefault(fix.source, Series()).add(stamp_s, (fix.lat, fix.lon))

    def add_motion(self, motion: Motion, stamp_s: float) -> None:
        self._motions[motion.source].add(stamp_s, motion[1:])

    def add_heading(self, heading: Heading, stamp_s: float) -> None:
        correction = self.variation if heading.magnetic else 0.0
        if heading.angle is None:
            self._invalid_headings[heading.source] = f"the {heading.source} has flagged its heading as invalid"
        elif correction is None:
            self._invalid_headings[heading.source] = "the heading is magnetic: set variation_deg"
        else:
            self._invalid_headings.pop(heading.source, None)
            self._headings[heading.source].add(stamp_s, heading.angle + correction)

    def add_attitude(self, rotation: np.ndarray, stamp_s: float) -> None:
        """`rotation` takes the ship's frame to east, north and up."""
        self.add_heading(Heading("imu", atan2(rotation[0, 0], rotation[1, 0])), stamp_s)
        self._tilts.add(stamp_s, (atan2(rotation[2, 1], rotation[2, 2]), asin(min(1, max(-1, rotation[2, 0])))))

    def fix_fault(self, now_s: float) -> str:
        flagged = any(now_s - stamp_s < FIX_LASTS_S for stamp_s in self._invalid_s.values())
        return "the receiver has flagged its fix as invalid" if flagged and not self._live_fixes(now_s) else ""

    def heading_fault(self, now_s: float) -> str:
        return "" if self.bow(now_s) else next(iter(self._invalid_headings.values()), "")

    def _live_fixes(self, now_s: float) -> Series[tuple[float, float]] | None:
        """NMEA comes before NavSatFix, and own ship's AIS report last."""
        for source in sorted(self._fixes, key=lambda name: (name == "vdo", not name.startswith("nmea"))):
            fixes = self._fixes[source]
            if fixes.nearest_s(now_s) < FIX_LASTS_S and self._invalid_s.get(source, -np.inf) < fixes.stamps[-1]:
                return fixes
        return None

    def position(self, now_s: float) -> Position | None:
        """Without a fix it is dead-reckoned for a minute."""
        live = self._live_fixes(now_s)
        fixes = live or min(self._fixes.values(), key=lambda each: each.nearest_s(now_s), default=None)
        if not fixes or fixes.nearest_s(now_s) > _RECKONED_S:
            return None
        stamp_s, (lat, lon) = fixes.latest(now_s)
        if velocity := self._velocity(fixes, stamp_s):
            lon, lat, _ = WGS84.fwd(lon, lat, degrees(atan2(*velocity)), hypot(*velocity) * (now_s - stamp_s))
        return Position(lat, lon, velocity, 0.0 if live else _DRIFT_M_S * max(abs(now_s - stamp_s), 0.1))

    def _velocity(self, fixes: Series[tuple[float, float]], stamp_s: float) -> tuple[float, float] | None:
        for source in sorted(self._motions):
            if self._motions[source].nearest_s(stamp_s) < FIX_LASTS_S:
                return self._motions[source].latest(stamp_s + 0.5)[1]
        (then_s, before), (_, after) = fixes.latest(stamp_s - _VELOCITY_SPAN_S), fixes.latest(stamp_s)
        if stamp_s - then_s < 0.9:
            return None
        course, _, run_m = WGS84.inv(*before[::-1], *after[::-1])
        speed = run_m / (stamp_s - then_s)
        return speed * sin(radians(course)), speed * cos(radians(course))

    def bow(self, stamp_s: float) -> Bow | None:
        for source in _HEADING_SOURCES:
            headings = self._headings[source]
            if source not in self._invalid_headings and (off_s := headings.nearest_s(stamp_s)) < HEADING_LASTS_S:
                before, after, apart_s, share = headings.around(stamp_s, 0.25)
                if not 0 < apart_s < 2 * HEADING_LASTS_S:
                    return Bow(after if share > 0.5 else before, 0.0, _TURN_CHANGE * off_s)
                turn = wrapped(after - before)
                return Bow(before + share * turn, turn / apart_s, _TURN_CHANGE * off_s**2 / 2)
        return None

    def rotation(self, bow: Bow, stamp_s: float) -> tuple[np.ndarray, bool]:
        """From the ship's frame to east, north and up, and whether its roll and pitch are measured."""
        roll = pitch = 0.0
        if measured := self._tilts.nearest_s(stamp_s) < _TILT_LASTS_S:
            before, after, _, share = self._tilts.around(stamp_s, 0.05)
            roll, pitch = (a + share * (b - a) for a, b in zip(before, after, strict=True))
        return turned(bow.heading - pi / 2, pitch, roll), measured


def turned(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """The rotation of a frame with x ahead and z up: yaw clockwise, pitch up, and roll to starboard."""
    (cy, sy), (cp, sp), (cr, sr) = ((cos(angle), sin(angle)) for angle in (-yaw, -pitch, roll))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )
