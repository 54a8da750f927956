"""One image topic of a ROS 1 or ROS 2 bag as frames, without ROS."""

from collections.abc import Iterator
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame
from perception_core.pixel_formats import from_compressed, from_image

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


def open_bag(path: Path, topic: str | None, colour: bool, start: int) -> tuple[Iterator[Frame], int]:
    """The frames of `topic`, which a bag with only one image topic doesn't need, and their declared number."""
    try:
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
    except Exception as error:  # rosbags lets the errors of each storage library through.
        raise InputError(f"{path} doesn't open as a bag: {error}") from None
    offered = sorted(name for name, info in reader.topics.items() if info.msgtype in (_RAW, _COMPRESSED))
    chosen = [name for name in offered if topic is None or name.strip("/") == topic.strip("/")]
    if len(chosen) != 1:
        reader.close()
        raise InputError(f"{path}: name one of its image topics with --topic. It has: {', '.join(offered) or 'none'}")
    declared = reader.topics[chosen[0]].msgcount
    return _read(reader, chosen[0], declared, path, colour, start), declared


def _read(reader: AnyReader, topic: str, declared: int, path: Path, colour: bool, start: int) -> Iterator[Frame]:
    count, cause = 0, ""
    try:
        for connection, received_ns, data in reader.messages(reader.topics[topic].connections):
            if (count := count + 1) <= start:
                continue
            message = reader.deserialize(data, connection.msgtype)
            stamp = message.header.stamp  # type: ignore[attr-defined]
            stamp_s = stamp.sec + stamp.nanosec / 1e9 or received_ns / 1e9
            try:
                pixels = from_image(message, colour) if connection.msgtype == _RAW else from_compressed(message)
                frame = Frame(pixels, stamp_s, path.name)
            except FrameError as error:
                frame = Frame(None, stamp_s, path.name, str(error))
            yield frame
    except Exception as error:
        cause = f" ({error})"
    finally:
        reader.close()
    if cause or count < declared or not count:
        raise InputError(f"{path} declares {declared} frames on {topic}, and {count} could be read{cause}")
