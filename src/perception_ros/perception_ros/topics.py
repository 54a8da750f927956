"""Each topic's name and type, and how its values become messages and back."""

import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from perception_msgs.msg import FrameFault, Track, TrackArray
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.errors import FrameError
from perception_core.frames import to_colour, to_grey
from perception_core.messages import TRACK_NUMBERS, detections_of, tracks_of, tracks_of_boxes
from perception_core.pixel_formats import encoding_of, from_compressed, from_image
from perception_core.tracking.tracks import Tracks

T = TypeVar("T")


@dataclass(frozen=True)
class Topic(Generic[T]):
    """Nodes exchange values of type T. `decode` raises FrameError for a message that makes no sense."""

    name: str
    message_type: Any
    encode: Callable[[Header, T], Any]
    decode: Callable[[Any], T]
    depth: int = 16  # of the queues
    latched: bool = False  # A late subscriber gets what was published before.


def header_at(stamp_s: float, frame_id: str = "") -> Header:
    sec, nanosec = divmod(max(round(stamp_s * 1e9), 0), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def _bytes(pixels: np.ndarray) -> array.array:
    """rclpy takes an array as it is, and checks anything else byte by byte."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    return data


def _image(header: Header, pixels: np.ndarray) -> Image:
    message = Image(header=header, height=pixels.shape[0], width=pixels.shape[1], encoding=encoding_of(pixels))
    message.step, message.data = pixels[0].nbytes, _bytes(pixels)
    return message


def _jpeg(header: Header, pixels: np.ndarray) -> CompressedImage:
    message = CompressedImage(header=header, format=f"{encoding_of(pixels)}; jpeg compressed {encoding_of(pixels)}")
    message.data = _bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1])
    return message


def _enhanced(message: Image) -> np.ndarray:
    grey = to_grey(from_image(message))
    if grey.dtype != np.uint8:
        raise FrameError(
            f"{message.encoding} is not an enhanced frame: connect the driver to the camera node's image_raw"
        )
    return grey


def _detection_array(header: Header, found: Detections, ids: list[str] | None = None) -> Detection2DArray:
    detections = []
    rows = np.column_stack([boxes.centres(found.xyxy), boxes.sizes(found.xyxy), found.scores]).tolist()
    for (x, y, width, height, score), name, number in zip(rows, found.classes, ids or [""] * len(rows), strict=True):
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = name, score
        detection = Detection2D(header=header, id=number, results=[result])
        box = detection.bbox
        box.center.position.x, box.center.position.y, box.size_x, box.size_y = x, y, width, height
        detections.append(detection)
    return Detection2DArray(header=header, detections=detections)


def _labelled_boxes(header: Header, tracks: Tracks) -> Detection2DArray:
    return _detection_array(header, tracks.boxes, [str(number) for number in tracks.ids])


def _track_array(header: Header, tracks: Tracks) -> TrackArray:
    table = np.column_stack(
        [tracks.boxes.xyxy, tracks.boxes.scores, tracks.velocity_px_s, tracks.age_s, tracks.undetected_s]
    )
    rows = zip(tracks.ids.tolist(), tracks.boxes.classes, tracks.origins.tolist(), table.tolist(), strict=True)
    states = [
        Track(id=number, class_id=name, origin=origin, **dict(zip(TRACK_NUMBERS, numbers, strict=True)))
        for number, name, origin, numbers in rows
    ]
    return TrackArray(header=header, usable=not tracks.fault, fault=tracks.fault, tracks=states)


IMAGE_RAW = Topic("image_raw", Image, _image, from_image)
IMAGE_COMPRESSED = Topic("image_raw/compressed", CompressedImage, _jpeg, from_compressed)
IMAGE = Topic("image", Image, _image, _enhanced)
COLOUR_IMAGE = Topic("image", Image, _image, lambda message: to_colour(from_image(message, colour=True)))
FRAME_FAULTS: Topic[str] = Topic(
    "frame_faults",
    FrameFault,
    lambda header, reason: FrameFault(header=header, reason=reason),
    lambda fault: fault.reason,
)
DETECTIONS: Topic[Detections] = Topic("detections", Detection2DArray, _detection_array, detections_of)
CANDIDATES: Topic[Detections] = Topic("candidates", Detection2DArray, _detection_array, detections_of)
TRACKS = Topic("tracks", Detection2DArray, _labelled_boxes, tracks_of_boxes)
TRACK_STATES = Topic("track_states", TrackArray, _track_array, tracks_of)
OVERLAY = Topic("overlay/compressed", CompressedImage, _jpeg, from_compressed)
