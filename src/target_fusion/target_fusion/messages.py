"""Messages as reports, and a picture as a message's fields. It serves rclpy and bags alike."""

from math import hypot, isfinite, nan
from typing import Any

import numpy as np

from perception_core.errors import FrameError
from perception_core.messages import seconds
from target_fusion.picture import Own, Picture, SensorState, Sighting, Station, Target
from target_fusion.reports import Attitude, Echoes, Fix, FrameSize, Lens, Transform

MAX_ECHOES = 2000  # in one scan
_FARTHEST_M, _NO_FIX = 500e3, -1
_FLAT = np.array([[0, 1], [1, 3]])  # x and y, in the upper triangle of a 3x3


def fix_of(message: Any) -> Fix:
    """Since Jazzy, a driver that sets no status sends -2."""
    place = message.latitude, message.longitude
    valid = message.status.status != _NO_FIX and any(place) and abs(place[0]) <= 90 and abs(place[1]) <= 180
    return Fix(f"fix {message.header.frame_id}", *(place if valid else (None, None)))


def _quaternion(rotation: Any) -> tuple[float, float, float, float] | None:
    numbers = rotation.w, rotation.x, rotation.y, rotation.z
    return numbers if abs(hypot(*numbers) - 1) < 0.1 else None


def attitude_of(message: Any) -> Attitude:
    if message.orientation_covariance[0] < 0 or not (quaternion := _quaternion(message.orientation)):
        raise FrameError("the IMU gives no orientation")
    return Attitude(quaternion)


def transforms_of(message: Any, static: bool) -> list[Transform]:
    found = []
    for each in message.transforms:
        move, turn = each.transform.translation, _quaternion(each.transform.rotation)
        if turn and isfinite(move.x + move.y + move.z) and each.header.frame_id != each.child_frame_id:
            stamp_s = None if static else seconds(each.header)
            found.append(Transform(each.header.frame_id, each.child_frame_id, stamp_s, (move.x, move.y, move.z, *turn)))
    return found


def echoes_of(message: Any) -> Echoes:
    tracks = message.tracks
    if len(tracks) > MAX_ECHOES:
        raise FrameError(f"a scan has {len(tracks)} tracks, above the limit of {MAX_ECHOES}")
    states = np.reshape(
        [(each.position.x, each.position.y, each.velocity.x, each.velocity.y) for each in tracks], (-1, 4)
    )
    covariances = np.zeros((len(tracks), 4, 4))
    for part, name in (np.s_[:2], "position_covariance"), (np.s_[2:], "velocity_covariance"):
        covariances[:, part, part] = np.reshape([getattr(each, name) for each in tracks], (-1, 6))[:, _FLAT]
    sound = (np.abs(states[:, :2]) < _FARTHEST_M).all(axis=1)
    keys: list = [bytes(tracks[index].uuid.uuid) for index in np.flatnonzero(sound)]
    tracked = len(set(keys)) == len(keys) and any(map(any, keys))
    states, covariances = (np.nan_to_num(each[sound], posinf=0, neginf=0) for each in (states, covariances))
    return Echoes(keys if tracked else None, states, covariances)


def lens_of(message: Any) -> Lens:
    """Of the frames as they are sent, which may be a binned part of the sensor."""
    names = ("k", "d") if hasattr(message, "k") else ("K", "D")  # ROS 1 has capitals.
    matrix, distortion = (np.array(getattr(message, name), float) for name in names)
    part, binning = message.roi, np.maximum([message.binning_x, message.binning_y], 1)
    size = (part.width or message.width) // int(binning[0]), (part.height or message.height) // int(binning[1])
    if not (np.isfinite(matrix).all() and matrix[0] > 0 and matrix[4] > 0):
        return Lens(size)
    matrix, fisheye = matrix.reshape(3, 3), message.distortion_model == "equidistant"
    matrix[:2, 2] -= part.x_offset, part.y_offset
    matrix[:2] /= binning[:, None]
    padded = np.append(np.nan_to_num(distortion), np.zeros(14))[: 4 if fisheye else 14]
    return Lens(size if all(size) else tuple((2 * matrix[:2, 2]).astype(int)), matrix, padded, fisheye)


def size_of(message: Any) -> FrameSize:
    return FrameSize(message.width, message.height)


_BLANKS: dict[str, Any] = {"mmsi": 0, "name": "", "fault": "", "covariance": [nan] * 16}


def _fields(record: Any) -> dict[str, Any]:
    return {name: _BLANKS.get(name, nan) if value is None else value for name, value in record._asdict().items()}


def fields_of(picture: Picture) -> dict[str, Any]:
    """Those of a TargetArray, without its header."""
    targets = [_fields(target) for target in picture.targets]
    for target in targets:
        target["covariance"] = np.array(target["covariance"], float)
    return _fields(picture.own) | {
        "sensors": [{"name": name, **_fields(state)} for name, state in picture.sensors.items()],
        "targets": targets,
        "sightings": [_fields(sighting) for sighting in picture.sightings],
        "stations": [_fields(station) for station in picture.stations],
    }


def _record(kind: Any, message: Any) -> Any:
    return kind(
        *(None if (value := getattr(message, name)) != value or value == "" else value for name in kind._fields)
    )


def _target(message: Any) -> Target:
    numbers = {name: getattr(message, name) for name in Target._fields[Target._fields.index("age_s") :]}
    covariance = [each if each == each else None for each in map(float, message.covariance)]
    return Target(
        message.id,
        message.mmsi if "ais" in message.sources else None,
        message.name or None,
        *(tuple(message.sources), tuple(message.alerts), message.degraded),
        None if covariance[0] is None else covariance,
        **{name: value for name, value in numbers.items() if value == value},
    )


def picture_of(message: Any) -> Picture:
    return Picture(
        seconds(message.header),
        {each.name: _record(SensorState, each) for each in message.sensors},
        _record(Own, message),
        [_target(each) for each in message.targets],
        [Sighting(each.camera, each.track_id, [*map(int, each.target_ids)]) for each in message.sightings],
        [_record(Station, each) for each in message.stations],
    )
