"""A voyage as a bag."""

import heapq
from collections.abc import Iterator
from math import degrees
from pathlib import Path
from typing import Any

import numpy as np
from pytransform3d.rotations import quaternion_from_matrix
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import Writer

from keelwatch import bag_types
from keelwatch.voyage import instruments
from keelwatch.voyage.film import Film
from keelwatch.voyage.traffic import FOCAL_PX, HEIGHT_M, SHAPE, START_S, Voyage
from perception_core.errors import InputError
from perception_core.progress import progress
from target_fusion.camera import OPTICAL
from target_fusion.chart import KNOT_M_S, polar
from target_fusion.listing import closest_approach
from target_fusion.messages import fields_of
from target_fusion.picture import Own, Picture, Target

TOPICS = {
    "/image_raw": "sensor_msgs/msg/Image",
    "/camera_info": "sensor_msgs/msg/CameraInfo",
    "/nmea": "nmea_msgs/msg/Sentence",
    "/imu": "sensor_msgs/msg/Imu",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/tf_static": "tf2_msgs/msg/TFMessage",
    "/truth/targets": "perception_msgs/msg/TargetArray",
    "/truth/boxes": "perception_msgs/msg/TrackArray",
}
_POSE_HZ, _OPTICAL_FRAME = 25, "camera_optical"
_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _NEVER,
    _NEVER,
    QosLiveliness.AUTOMATIC,
    _NEVER,
    False,
)
Message = tuple[float, str, dict[str, Any]]  # its time in the voyage, topic and fields


def write_voyage(voyage: Voyage, fps: float, out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists already, and is left as it is")
    types = bag_types.types()
    writer = Writer(out, version=8)
    writer.open()
    try:
        connections = {
            topic: writer.add_connection(
                topic, kind, typestore=types, offered_qos_profiles=[_LATCHED] * (topic == "/tf_static")
            )
            for topic, kind in TOPICS.items()
        }
        for time_s, topic, fields in heapq.merge(
            sensed(voyage), _filmed(voyage, fps), _true(voyage), key=lambda each: each[0]
        ):
            message = bag_types.build(TOPICS[topic], fields)
            writer.write(connections[topic], _stamp_ns(time_s), types.serialize_cdr(message, TOPICS[topic]))
    finally:
        writer.close()


def _stamp_ns(time_s: float) -> int:
    return round(START_S) * 10**9 + round(time_s * 1e9)


def header(time_s: float, frame_id: str = "base_link") -> dict[str, Any]:
    stamp = dict(zip(("sec", "nanosec"), divmod(_stamp_ns(time_s), 10**9), strict=True))
    return {"header": {"stamp": stamp, "frame_id": frame_id}}


def _quaternion(rotation: np.ndarray) -> dict[str, float]:
    return dict(zip("wxyz", quaternion_from_matrix(rotation).tolist(), strict=True))


def _transform(time_s: float, parent: str, child: str, rotation: np.ndarray, height_m: float = 0) -> dict[str, Any]:
    pose = {"translation": {"z": height_m}, "rotation": _quaternion(rotation)}
    return {"transforms": [header(time_s, parent) | {"child_frame_id": child, "transform": pose}]}


def sensed(voyage: Voyage) -> Iterator[Message]:
    """All but the video."""

    def poses() -> Iterator[Message]:
        yield 0, "/tf_static", _transform(0, "camera_head", _OPTICAL_FRAME, OPTICAL)
        for time_s in np.arange(0, voyage.seconds, 1 / _POSE_HZ).tolist():
            yield time_s, "/imu", header(time_s) | {"orientation": _quaternion(voyage.attitude(time_s))}
            yield time_s, "/tf", _transform(time_s, "base_link", "camera_head", voyage.head(time_s), HEIGHT_M)

    lines = ((time_s, "/nmea", header(time_s) | {"sentence": line}) for time_s, line in instruments.nmea(voyage))
    return heapq.merge(poses(), lines, key=lambda each: each[0])


def camera_info(time_s: float) -> dict[str, Any]:
    matrix = np.array([[FOCAL_PX, 0, SHAPE[1] / 2, 0], [0, FOCAL_PX, SHAPE[0] / 2, 0], [0, 0, 1, 0]])
    lens = {"k": matrix[:, :3].ravel(), "p": matrix.ravel(), "r": np.eye(3).ravel(), "d": np.zeros(5)}
    return (
        header(time_s, _OPTICAL_FRAME) | lens | {"height": SHAPE[0], "width": SHAPE[1], "distortion_model": "plumb_bob"}
    )


def _filmed(voyage: Voyage, fps: float) -> Iterator[Message]:
    film, form = Film(voyage), {"height": SHAPE[0], "width": SHAPE[1], "encoding": "mono16", "step": 2 * SHAPE[1]}
    for time_s in progress(np.arange(0, voyage.seconds, 1 / fps).tolist(), "simulating"):
        stamped = header(time_s, _OPTICAL_FRAME)
        yield time_s, "/camera_info", camera_info(time_s)
        yield time_s, "/image_raw", stamped | form | {"data": film.frame(time_s).astype("<u2").view(np.uint8).ravel()}
        boxes = [
            {
                "id": index + 1,
                "class_id": "ship",
                "score": 1.0,
                **dict(zip(("x1", "y1", "x2", "y2"), xyxy, strict=True)),
            }
            for index, xyxy in voyage.boxes(time_s).items()
        ]
        yield time_s, "/truth/boxes", stamped | {"usable": True, "tracks": boxes}


def truth(voyage: Voyage, time_s: float) -> Picture:
    """A vessel's ID is its index and one."""
    targets, own_xy, own_velocity = [], voyage.xy(time_s), voyage.velocity(time_s)
    for number, vessel in enumerate(voyage.vessels, 1):
        lat, lon, speed, course_deg = instruments.place_of(voyage, vessel.xy(time_s), vessel.velocity)
        bearing, range_m = polar(apart := vessel.xy(time_s) - own_xy)
        [cpa_m], [tcpa_s] = closest_approach(apart[None], (vessel.velocity - own_velocity)[None])
        target = Target(
            number, vessel.mmsi, vessel.name, ("ais",) * bool(vessel.mmsi), lat=lat, lon=lon, cog_deg=course_deg
        )
        relative = {"range_m": range_m, "bearing_deg": degrees(bearing) % 360, "cpa_m": cpa_m, "tcpa_s": tcpa_s}
        targets.append(
            target._replace(sog_kn=speed / KNOT_M_S, length_m=vessel.length_m, beam_m=vessel.beam_m, **relative)
        )
    lat, lon, speed, course_deg = instruments.place_of(voyage, own_xy, own_velocity)
    return Picture(START_S + time_s, {}, Own(lat, lon, speed / KNOT_M_S, course_deg, course_deg), targets)


def _true(voyage: Voyage) -> Iterator[Message]:
    for second in range(int(voyage.seconds) + 1):
        yield second, "/truth/targets", header(second) | fields_of(truth(voyage, second))
