"""VDM and VDO sentences as reports. pyais passes on the values that stand for "not available"."""

from math import cos, radians, sin
from typing import Any

from pyais.messages import AISSentence

from target_fusion.chart import KNOT_M_S
from target_fusion.picture import DISTRESS
from target_fusion.reports import AisParticulars, AisPosition, AisStation, Alive, Fix, Motion, OwnMmsi

_TIME_ANSWER, _CORRECTIONS, _LONG_RANGE = 11, 17, 27
_STATIONS = {4: "base", 9: "aircraft", 17: "base", 21: "aid"}
# By the types that have a position: the least characters of a whole payload.
_POSITION_LENGTHS = dict.fromkeys((1, 2, 3, 4, 9, 11, 18), 28) | {17: 14, 19: 52, 21: 46, _LONG_RANGE: 16}
_PARTICULARS, _SAFETY_TEXT = (5, 19, 24), 14
_BEACONS = (970, 972, 974)  # search and rescue, man overboard, EPIRB
_MAX_UNFINISHED = 256
_ALIVE = Alive("ais")


class AisReader:
    def __init__(self) -> None:
        self._unfinished: dict[tuple, list[AISSentence]] = {}

    def __call__(self, body: str, station: str) -> list[Any]:
        whole = self._whole(body, station)
        if whole is None or whole.ais_id not in (*_POSITION_LENGTHS, *_PARTICULARS, _SAFETY_TEXT):
            return [_ALIVE]
        if len(whole.payload) < _POSITION_LENGTHS.get(whole.ais_id, 7):
            raise ValueError("the payload is cut")
        message: Any = whole.decode()
        position = _position(message) if whole.ais_id in _POSITION_LENGTHS else None
        if body[4] == "O":
            return [_ALIVE, OwnMmsi(message.mmsi), *_own(position)]
        if kind := _STATIONS.get(whole.ais_id, DISTRESS if message.mmsi // 10**6 in _BEACONS else ""):
            place = position[1:3] if position else (None, None)
            return [_ALIVE, AisStation(kind, message.mmsi, _name(message, "full_name"), *place)]
        particulars = [_particulars(message)] if whole.ais_id in _PARTICULARS else []
        return [_ALIVE, *particulars, position] if position else [_ALIVE, *particulars]

    def _whole(self, body: str, station: str) -> AISSentence | None:
        part = AISSentence(f"!AI{body[2:]}*00".encode())
        if part.frag_cnt == 1:
            return part
        key = station, body[:5], part.channel, part.seq_id, part.frag_cnt
        parts = self._unfinished.pop(key, [])[: part.frag_num - 1] + [part]
        if len(parts) == part.frag_cnt:
            return AISSentence.assemble_from_iterable(parts)
        if len(parts) == part.frag_num:
            self._unfinished[key] = parts
        if len(self._unfinished) > _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        return None


def _position(message: Any) -> AisPosition | None:
    lat, lon = message.lat, message.lon
    if message.msg_type == _CORRECTIONS:  # pyais gives its place in minutes, and its 17 and 18 bits without a sign.
        lat, lon = (((value + half) % (2 * half) - half) / 60 for value, half in ((lat, 2**16 / 10), (lon, 2**17 / 10)))
    if abs(lat) > 90 or abs(lon) > 180:
        return None
    if message.msg_type in _STATIONS or message.msg_type == _TIME_ANSWER:
        return AisPosition(message.mmsi, lat, lon)
    course = radians(message.course) if message.course < 360 else None
    if message.msg_type == _LONG_RANGE:
        speed = message.speed * KNOT_M_S if message.speed < 63 else None
        return AisPosition(message.mmsi, lat, lon, speed, course, sigma_m=100.0)
    return AisPosition(
        message.mmsi,
        lat,
        lon,
        message.speed * KNOT_M_S if message.speed < 102.25 else None,
        course,
        radians(message.heading) if message.heading < 360 else None,
        message.second if message.second < 60 else None,
    )


def _name(message: Any, field: str) -> str | None:
    """It ends at the first @, whatever follows."""
    return (getattr(message, field, "") or "").partition("@")[0].strip() or None


def _own(position: AisPosition | None) -> list[Any]:
    if position is None:
        return []
    speed, course = position.speed_m_s, position.course
    motion = [] if speed is None or course is None else [Motion("vdo", speed * sin(course), speed * cos(course))]
    return [Fix("vdo", position.lat, position.lon), *motion]


def _particulars(message: Any) -> AisParticulars:
    bow, stern, port, starboard = (
        getattr(message, f"to_{side}", 0) or 0 for side in ("bow", "stern", "port", "starboard")
    )
    return AisParticulars(message.mmsi, _name(message, "shipname"), bow + stern or None, port + starboard or None)
