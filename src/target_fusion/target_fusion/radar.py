"""What a radar or lidar reports, as measurements on the chart."""

from math import cos, radians, sin

import numpy as np

from target_fusion.chart import on_chart, polar, spread, towards
from target_fusion.kalman import UNKNOWN, Measurements
from target_fusion.poses import Unplaced
from target_fusion.reports import Echoes, RadarTarget
from target_fusion.settings import RadarSettings
from target_fusion.situation import Situation

_RANGE_SHARE = 0.005  # of the range, on top of the radar's own error
_VECTOR_SIGMA, _VECTOR_SHARE = 0.4, 0.05  # m/s, and of the speed
_LEAST_SIGMA = np.array([1.0, 1.0, 0.2, 0.2])


def from_sentences(
    sensor: str, heard: list[tuple[RadarTarget, float]], settings: RadarSettings, own: Situation
) -> tuple[Measurements, dict[int, str]]:
    """Also gives the numbers of the targets that can't be placed, each with the reason."""
    rows: list[tuple] = []
    places, unplaced = {}, {}
    for target, stamp_s in heard:
        try:
            bearing = target.bearing + _north(target.bearing_reference, stamp_s, own)
        except Unplaced as error:
            unplaced[target.number] = str(error)
            continue
        if target.place:
            places[len(rows)] = *target.place, 0, 0
        rows.append((target.number, stamp_s, bearing, target.range_m, *_velocity(target, own)))
    numbers, stamps_s, bearing, range_m, *velocity = np.reshape(rows, (-1, 6)).T
    origin = own.xy_at(stamps_s)
    if (settings.forward_m or settings.starboard_m) and (bow := own.ship.bow(own.now_s)):
        origin = (
            origin + towards(bow.heading, settings.forward_m) + towards(bow.heading + np.pi / 2, settings.starboard_m)
        )
    states = np.column_stack([origin + towards(bearing, range_m), *velocity])
    if places and own.chart:
        states[list(places), :2] = own.chart.states(np.array(list(places.values())))[:, :2]
    covariances = _usual(states, own, settings)
    return _measurements(sensor, numbers.astype(int).tolist(), stamps_s, states, covariances, own), unplaced


def _north(reference: str, stamp_s: float, own: Situation) -> float:
    """What makes a bearing true."""
    if reference == "R":
        return own.bow(stamp_s).heading
    if reference == "M" and own.ship.variation is None:
        raise Unplaced("its bearings are magnetic: set variation_deg")
    return (own.ship.variation or 0.0) if reference == "M" else 0.0


def _velocity(target: RadarTarget, own: Situation) -> tuple[float, float]:
    """Over the ground, or NaN. Radars disagree on what a relative course counts from, so that is left out."""
    variation = own.ship.variation if target.course_reference == "M" else 0.0
    if target.speed_m_s is None or target.course_reference == "R" or variation is None or not own.moves_on_chart:
        return np.nan, np.nan
    if target.course is None:
        return (0.0, 0.0) if target.speed_m_s == 0 else (np.nan, np.nan)
    return target.speed_m_s * sin(target.course + variation), target.speed_m_s * cos(target.course + variation)


def from_scan(
    sensor: str, scan: Echoes, frame_id: str, stamp_s: float, settings: RadarSettings, own: Situation
) -> Measurements:
    bow, pose = own.bow(stamp_s), own.poses.of(settings, frame_id, stamp_s)
    # A radar's fan is tall, so roll and pitch hardly move its bearings.
    axes = np.column_stack([towards(bow.heading), towards(bow.heading - np.pi / 2)])
    turn, stamps_s = np.kron(np.eye(2), axes @ pose[:2, :2]), np.full(len(scan.states), stamp_s)
    states, given = scan.states @ turn.T, turn @ scan.covariances @ turn.T
    sweep = (bow.turn_rate * polar(states[:, :2])[1]) ** 2  # Drivers differ on whether own turn is in the velocity.
    states[:, :2] += own.xy_at(stamps_s) + axes @ pose[:2, 3]
    states[:, 2:] += own.velocity
    states[~scan.states[:, 2:].any(axis=1) & ~given[:, 2:, 2:].any(axis=(1, 2)), 2:] = np.nan
    covariances = _usual(states, own, settings)
    for part in np.s_[:2], np.s_[2:]:
        sound = np.linalg.eigvalsh(given[:, part, part])[:, 0] > 0
        covariances[sound, part, part] = given[sound, part, part] + np.diag(_LEAST_SIGMA[part] ** 2)
    covariances[:, 2:, 2:] += sweep[:, None, None] * np.eye(2)
    return _measurements(sensor, scan.keys, stamps_s, states, covariances, own)


def _usual(states: np.ndarray, own: Situation, settings: RadarSettings) -> np.ndarray:
    bearing, range_m = polar(states[:, :2] - own.xy)
    range_m = np.where(on_chart(states) == on_chart(own.xy), range_m, 3000)  # TLL without own position
    along_m = settings.range_sigma_m + _RANGE_SHARE * range_m
    covariances = np.zeros((len(states), 4, 4))
    covariances[:, :2, :2] = spread(
        bearing, along_m, np.hypot(settings.range_sigma_m / 2, radians(settings.bearing_sigma_deg) * range_m)
    )
    covariances[:, 2, 2] = covariances[:, 3, 3] = (_VECTOR_SIGMA + _VECTOR_SHARE * polar(states[:, 2:])[1]) ** 2
    return covariances


def _measurements(
    sensor: str, keys: list | None, stamps_s: np.ndarray, states: np.ndarray, covariances: np.ndarray, own: Situation
) -> Measurements:
    unknown = np.isnan(states[:, 2])
    states[unknown, 2:], covariances[unknown, 2:, 2:] = 0, UNKNOWN * np.eye(2)
    covariances[:, :2, :2] += own.drift_m**2 * np.eye(2)
    return Measurements(sensor, keys, stamps_s, states, covariances)
