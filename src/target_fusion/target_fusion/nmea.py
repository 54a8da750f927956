"""Lines of NMEA 0183 as reports."""

import re
from collections.abc import Iterator
from datetime import time
from functools import reduce
from math import cos, isfinite, radians, sin
from operator import xor
from typing import Any

from pyais.exceptions import AISBaseException
from pynmeagps import VALNONE, NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError

from target_fusion.ais import AisReader
from target_fusion.chart import KNOT_M_S, NAUTICAL_MILE_M
from target_fusion.reports import Alive, Fix, GnssTime, Heading, Motion, RadarTarget, Variation

MAX_LINE = 4096
# The names in our own TTM start so. Unlike a talker or a number, that survives a multiplexer and is no radar's.
OWN_NAME = "KW-"
_SENTENCE = re.compile(r"(?:\\([ -)+-\[\]-~]*)\*([0-9A-Fa-f]{2})\\)?[$!]([ \"#%-)+-~]{5,})\*([0-9A-Fa-f]{2})")
_UNITS_M = {"N": NAUTICAL_MILE_M, "K": 1000.0, "S": 1609.344}
_MAX_RANGE_M, _MAX_SPEED_M_S, _STILL_M_S = 500e3, 300.0, 0.3
_MALFORMED = (AISBaseException, NMEAMessageError, NMEAParseError, NMEATypeError, ValueError, IndexError, OverflowError)


def checksum(body: str) -> int:
    return reduce(xor, body.encode(), 0)


def sentence(body: str) -> str:
    return f"${body}*{checksum(body):02X}"


def sentences(line: str) -> list[tuple[dict[str, str], str]]:
    """The tags and the body of each sentence in a line whose checksum is right. A comment has none."""
    return [
        (_tags(tags, tags_sum) if tags else {}, body)
        for tags, tags_sum, body, body_sum in (
            _SENTENCE.findall(line) if len(line) <= MAX_LINE and line[:1] != "#" else ()
        )
        if checksum(body) == int(body_sum, 16)
    ]


def _tags(text: str, check: str) -> dict[str, str]:
    return dict(tag.partition(":")[::2] for tag in text.split(",")) if checksum(text) == int(check, 16) else {}


def unix_time(text: str) -> float | None:
    """Of seconds or milliseconds."""
    if not re.fullmatch(r"\d{9,13}(\.\d+)?", text):
        return None
    return float(text) / (1000 if float(text) > 1e11 else 1)


class NmeaReader:
    def __init__(self) -> None:
        self._ais = AisReader()
        self.sentences = self.skipped = 0

    def __call__(self, line: str, received_s: float) -> Iterator[tuple[Any, float]]:
        """Each report with its time: that of its tag block, if it has one."""
        found = sentences(line)
        self.sentences += len(found)
        self.skipped += not found and line.lstrip()[:1] not in ("", "#")
        for tags, body in found:
            try:
                reports = self._ais(body, tags.get("s", "")) if body[2:5] in ("VDM", "VDO") else _reports(body)
            except _MALFORMED:
                self.skipped += 1
                continue
            stamp_s = min(unix_time(tags["c"]) or received_s, received_s) if "c" in tags else received_s
            for report in reports:
                yield report, stamp_s


def _reports(body: str) -> list[Any]:
    kind = body[2:5]
    if body[0] == "P" or kind not in _READERS:
        return [Alive("radar")] if body.startswith("RA") else []
    # pynmeagps refuses talkers that it doesn't know.
    message = NMEAReader.parse(f"$GP{body[2:]}*00\r\n".encode(), validate=VALNONE)
    if message is None:
        raise ValueError(body)
    return [*_READERS[kind](_Fields(message, body[:2]))]


class _Fields:
    """Older talkers leave out the last fields."""

    def __init__(self, message: Any, talker: str) -> None:
        self._values, self.talker = vars(message), talker

    def __getitem__(self, name: str) -> Any:
        return self._values.get(name, "")

    def number(self, name: str, most: float) -> float | None:
        value = self[name]
        if value != "" and not (isfinite(value := float(value)) and abs(value) <= most):
            raise ValueError(name)
        return None if value == "" else value

    def angle(self, name: str, side: str = "") -> float | None:
        value = self.number(name, 360)
        return None if value is None else radians(-value if side and self[side] == "W" else value)

    def place(self, *names: str) -> tuple[float, float] | None:
        lat, lon = self.number(names[0], 90), self.number(names[2], 180)
        if lat is None or lon is None or self[names[1]] not in ("N", "S") or self[names[3]] not in ("E", "W"):
            return None
        return -abs(lat) if self[names[1]] == "S" else lat, -abs(lon) if self[names[3]] == "W" else lon

    def second_of_day(self) -> float | None:
        at = self["time"]
        return 3600 * at.hour + 60 * at.minute + at.second + at.microsecond / 1e6 if isinstance(at, time) else None


def _fix(fields: _Fields, valid: bool) -> Iterator[Any]:
    place = fields.place("lat", "NS", "lon", "EW") if valid else None
    yield Fix(f"nmea {fields.talker}", *(place or (None, None)))
    if place and (second := fields.second_of_day()) is not None:
        yield GnssTime(second)


def _motion(speed: float | None, unit_m_s: float, course: float | None) -> Iterator[Motion]:
    """Receivers leave out the course of a ship that lies still."""
    if speed is not None and course is not None:
        yield Motion("nmea", speed * unit_m_s * sin(course), speed * unit_m_s * cos(course))
    elif speed is not None and speed * unit_m_s < _STILL_M_S:
        yield Motion("nmea", 0.0, 0.0)


def _measured(fields: _Fields) -> bool:
    """Rather than invalid, dead-reckoned or typed in."""
    return fields["posMode"] not in ("N", "E", "M")


def _rmc(fields: _Fields) -> Iterator[Any]:
    yield from _fix(fields, valid := fields["status"] == "A" and _measured(fields))
    if valid:
        yield from _motion(fields.number("spd", 600), KNOT_M_S, fields.angle("cog"))
        if (variation := fields.angle("mv", "mvEW")) is not None:
            yield Variation(variation)


def _vtg(fields: _Fields) -> Iterator[Any]:
    unit = ("sogn", KNOT_M_S) if fields["sogn"] != "" else ("sogk", 1 / 3.6)
    if _measured(fields):
        yield from _motion(fields.number(unit[0], 600), unit[1], fields.angle("cogt"))


def _hdg(fields: _Fields) -> Iterator[Any]:
    if (variation := fields.angle("variation", "variationEW")) is not None:
        yield Variation(variation)
    compass = fields.angle("headingM")
    yield Heading(
        "compass", None if compass is None else compass + (fields.angle("deviation", "deviationEW") or 0), True
    )


def _radar(fields: _Fields, status: str, whole: bool, **measured: Any) -> Iterator[Any]:
    if str(fields["targetname"]).startswith(OWN_NAME):
        return
    yield Alive("radar")
    if whole or status == "L":
        yield RadarTarget(fields.talker, int(fields["targetnum"]), status == "L", fields.second_of_day(), **measured)


def _ttm(fields: _Fields) -> Iterator[Any]:
    status, unit_m = fields["targetstatus"], _UNITS_M.get(fields["speedu"] or "N")
    references = fields["targetbearingu"] or "T", fields["targetcourseu"] or "T"
    if unit_m is None or not set(references) <= set("TRM"):
        raise ValueError("units")
    distance, bearing = fields.number("targetdist", _MAX_RANGE_M / unit_m), fields.angle("targetbearing")
    # While a target is being acquired, its vector has not settled.
    speed = None if status == "Q" else fields.number("targetspeed", _MAX_SPEED_M_S * 3600 / unit_m)
    return _radar(
        fields,
        status,
        (distance or 0) > 0 and bearing is not None,
        range_m=(distance or 0) * unit_m,
        bearing=bearing or 0.0,
        bearing_reference=references[0],
        speed_m_s=speed and speed * unit_m / 3600,
        course=fields.angle("targetcourse"),
        course_reference=references[1],
    )


def _tll(fields: _Fields) -> Iterator[Any]:
    place = fields.place("targetlat", "targetlatNS", "targetlon", "targetlonEW")
    return _radar(fields, fields["status"], place is not None, place=place)


_READERS: dict[str, Any] = {
    "RMC": _rmc,
    "GGA": lambda fields: _fix(fields, fields["quality"] not in ("", 0, 6, 7)),
    "GLL": lambda fields: _fix(fields, fields["status"] == "A" and _measured(fields)),
    "VTG": _vtg,
    "HDT": lambda fields: [Heading("gyro", fields.angle("headingT"))],
    "THS": lambda fields: [Heading("gyro", fields.angle("headt") if fields["mi"] in ("A", "S") else None)],
    "HDG": _hdg,
    "HDM": _hdg,
    "TTM": _ttm,
    "TLL": _tll,
}
