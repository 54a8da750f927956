"""What a voyage's GNSS, gyro, radar and AIS receiver say, with their errors."""

from collections.abc import Iterator
from math import degrees, pi, radians
from time import gmtime, strftime

import numpy as np
from pyais import encode_dict

from keelwatch.voyage.traffic import START_S, Vessel, Voyage
from target_fusion.chart import KNOT_M_S, NAUTICAL_MILE_M, polar
from target_fusion.nmea import sentence

_OWN_MMSI, _SWEEP_S, _RATE_HZ = 244_100_000, 2.5, 10


def rmc(stamp_s: float, lat: float, lon: float, speed_m_s: float, course_deg: float) -> str:
    def minutes(angle: float, digits: int, sides: str) -> str:
        whole, rest = divmod(round(abs(angle) * 60, 5), 60)
        return f"{whole:0{digits}.0f}{rest:08.5f},{sides[int(angle < 0)]}"

    clock, date = strftime("%H%M%S", gmtime(stamp_s)), strftime("%d%m%y", gmtime(stamp_s))
    place = f"{minutes(lat, 2, 'NS')},{minutes(lon, 3, 'EW')}"
    return sentence(f"GPRMC,{clock}.00,A,{place},{speed_m_s / KNOT_M_S:.2f},{course_deg % 360:.1f},{date},,,A")


def ttm(number: int, range_m: float, bearing_deg: float, speed_m_s: float, course_deg: float) -> str:
    place = f"{range_m / NAUTICAL_MILE_M:.3f},{bearing_deg % 360:.1f},T"
    return sentence(f"RATTM,{number:02},{place},{speed_m_s / KNOT_M_S:.1f},{course_deg % 360:.1f},T,,,N,,T,,,A")


def ais(kind: int, mmsi: int, own: bool = False, **fields: object) -> list[str]:
    return encode_dict({"type": kind, "mmsi": mmsi, **fields}, "AI", "VDO" if own else "VDM")  # type: ignore[dict-item]


def ais_position(kind: int, mmsi: int, stamp_s: float, place: tuple[float, ...], own: bool = False) -> list[str]:
    lat, lon, speed_m_s, course_deg = place
    motion = {
        "speed": round(speed_m_s / KNOT_M_S, 1),
        "course": round(course_deg, 1) % 360,
        "heading": round(course_deg) % 360,
    }
    return ais(kind, mmsi, own, lat=lat, lon=lon, second=int(stamp_s) % 60, **motion)


def _particulars(vessel: Vessel, mmsi: int) -> list[str]:
    bow, port = round(vessel.length_m / 2), round(vessel.beam_m / 2)
    size = {"to_bow": bow, "to_stern": vessel.length_m - bow, "to_port": port, "to_starboard": vessel.beam_m - port}
    if vessel.report_s < 30:
        return ais(5, mmsi, False, shipname=vessel.name, **size)
    return ais(24, mmsi, partno=0, shipname=vessel.name) + ais(24, mmsi, False, partno=1, **size)


def place_of(voyage: Voyage, xy: np.ndarray, velocity: np.ndarray) -> tuple[float, float, float, float]:
    """Latitude, longitude, speed and course in degrees."""
    lat, lon, *true_velocity = voyage.chart.places(np.array([[*xy, *velocity]]))[0].tolist()
    course, speed = polar(np.array(true_velocity))
    return lat, lon, float(speed), degrees(course) % 360


def nmea(voyage: Voyage) -> Iterator[tuple[float, str]]:
    """In order of time. The receiver has been on for a while, so each ship is heard at the start."""
    rng = np.random.default_rng([voyage.seed, 6])
    ships = [(vessel, vessel.mmsi) for vessel in voyage.vessels if vessel.mmsi]
    radar_errors = {mmsi: rng.normal(size=4) for _, mmsi in ships}
    for tick in range(round(voyage.seconds * _RATE_HZ)):
        time_s = tick / _RATE_HZ
        stamp_s, own_xy = START_S + time_s, voyage.xy(time_s)
        lines = [sentence(f"HEHDT,{degrees(voyage.heading(time_s) + rng.normal(0, radians(0.03))) % 360:.2f},T")]
        if tick % _RATE_HZ == 0:
            place = place_of(voyage, own_xy + rng.normal(0, 1, 2), voyage.velocity(time_s) + rng.normal(0, 0.03, 2))
            lines += [rmc(stamp_s, *place), *ais_position(1, _OWN_MMSI, stamp_s, place, own=True)]
        for number, (vessel, mmsi) in enumerate(ships, 1):
            if tick % round(vessel.report_s * _RATE_HZ) == 0:
                place = place_of(
                    voyage, vessel.xy(time_s) + rng.normal(0, 3, 2), vessel.velocity + rng.normal(0, 0.04, 2)
                )
                lines += ais_position(1 if vessel.report_s < 30 else 18, mmsi, stamp_s, place)
            if tick % (360 * _RATE_HZ) == 10 * number:
                lines += _particulars(vessel, mmsi)
            if tick % round(_SWEEP_S * _RATE_HZ) == 5 * number:
                error = radar_errors[mmsi] = 0.8 * radar_errors[mmsi] + 0.6 * rng.normal(size=4)  # A radar smooths.
                (bearing, range_m), (course, speed) = (
                    polar(vessel.xy(time_s) - own_xy),
                    polar(vessel.velocity + 0.3 * error[2:]),
                )
                lines.append(
                    ttm(number, range_m + 15 * error[0], degrees(bearing) + 0.6 * error[1], speed, course * 180 / pi)
                )
        yield from ((time_s, line) for line in lines)
