"""ROS 1 and ROS 2 bags, read without ROS."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame
from perception_core.messages import seconds
from perception_core.pixel_formats import from_compressed, from_image

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


class Bag:
    """`types` serves a bag that carries no message definitions."""

    def __init__(self, path: Path, types: Typestore | None = None) -> None:
        self.path = path
        try:
            self._reader = AnyReader([path], default_typestore=types or get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
        except Exception as error:  # rosbags lets the errors of each storage library through.
            raise InputError(f"{path} doesn't open as a bag: {error}") from None
        self.topics = self._reader.topics

    def close(self) -> None:
        self._reader.close()

    def count(self, topics: Collection[str]) -> int:
        return sum(self.topics[name].msgcount for name in topics)

    def serialised(self, topics: Collection[str], what: str = "messages") -> Iterator[tuple[str, float, bytes]]:
        """Each one's topic, time of arrival and bytes. It closes the bag, and raises InputError if any is missing."""
        count, declared, cause = 0, self.count(topics), ""
        try:
            for connection, received_ns, data in self._reader.messages(
                [each for name in topics for each in self.topics[name].connections]
            ):
                count += 1
                yield connection.topic, received_ns / 1e9, data
        except Exception as error:
            cause = f" ({error})"
        finally:
            self.close()
        if cause or count < declared or not count:
            raise InputError(
                f"{self.path} declares {declared} {what} on {', '.join(topics)}, and {count} could be read{cause}"
            )

    def message(self, topic: str, data: bytes) -> Any:
        try:
            return self._reader.deserialize(data, str(self.topics[topic].msgtype))
        except Exception as error:
            raise InputError(f"{self.path}: a message on {topic} is damaged, or not of its type ({error})") from None


def pixels_of(message: Any, colour: bool = False) -> Any:
    return from_image(message, colour) if hasattr(message, "encoding") else from_compressed(message)


def open_bag(path: Path, topic: str | None, colour: bool, start: int) -> tuple[Iterator[Frame], int]:
    """The frames of `topic`, which a bag with only one image topic doesn't need, and their declared number."""
    bag = Bag(path)
    offered = sorted(name for name, info in bag.topics.items() if info.msgtype in IMAGE_TYPES)
    chosen = [name for name in offered if topic is None or name.strip("/") == topic.strip("/")]
    if len(chosen) != 1:
        bag.close()
        raise InputError(f"{path}: name one of its image topics with --topic. It has: {', '.join(offered) or 'none'}")
    return _frames(bag, chosen, colour, start), bag.count(chosen)


def _frames(bag: Bag, topics: list[str], colour: bool, start: int) -> Iterator[Frame]:
    for topic, received_s, data in islice(bag.serialised(topics, "frames"), start, None):
        message = bag.message(topic, data)
        stamp_s = seconds(message.header) or received_s
        try:
            frame = Frame(pixels_of(message, colour), stamp_s, bag.path.name)
        except FrameError as error:
            frame = Frame(None, stamp_s, bag.path.name, str(error))
        yield frame
