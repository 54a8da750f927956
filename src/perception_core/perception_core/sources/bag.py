"""ROS 1 and ROS 2 bags, read without ROS."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags import rosbag1
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame
from perception_core.messages import seconds
from perception_core.pixel_formats import from_compressed, from_image
from perception_core.sources.bag_files import open_readers, stored_connections

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


@dataclass
class Stored:
    msgtype: str
    definition: MessageDefinition
    msgcount: int = 0  # as the bag declares it


@cache
def _standard_types() -> Typestore:
    return get_typestore(Stores.ROS2_HUMBLE)


class Bag:
    """`types` serves a bag that carries no message definitions."""

    def __init__(self, path: Path, types: Callable[[], Typestore] = _standard_types) -> None:
        self.path, self._default_types = path, types
        self._readers, self._faults = open_readers(path)
        if not self._readers:
            raise InputError(f"{path} doesn't open as a bag: {'; '.join(self._faults) or 'it has no storage file'}")
        self.topics: dict[str, Stored] = {}
        for each in (connection for reader in self._readers for connection in reader.connections):
            self.topics.setdefault(each.topic, Stored(each.msgtype, each.msgdef)).msgcount += each.msgcount
        self.start_s = min(reader.start_time for reader in self._readers) / 1e9
        self._ros1 = isinstance(self._readers[0], rosbag1.Reader)
        self._types: dict[str, Typestore] = {}

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()

    def count(self, topics: Collection[str]) -> int:
        return sum(self.topics[name].msgcount for name in topics)

    def serialised(self, topics: Collection[str], what: str = "messages") -> Iterator[tuple[str, float, bytes]]:
        """Each one's topic, time of arrival and bytes. It closes the bag, and raises InputError if any is missing."""
        count, declared, faults = 0, self.count(topics), self._faults.copy()
        try:
            for reader in self._readers:
                wanted = [each for each in stored_connections(reader) if each.topic in topics]
                try:
                    for connection, received_ns, data in reader.messages(wanted) if wanted else ():
                        count += 1
                        yield connection.topic, received_ns / 1e9, data
                except Exception as error:
                    faults.append(str(error))
        finally:
            self.close()
        if faults or count < declared or not count:
            cause = f" ({'; '.join(faults)})" if faults else ""
            claim = f"declares {declared} {what}" if count < declared or not faults else f"has lost {what}"
            raise InputError(f"{self.path} {claim} on {', '.join(topics)}, and {count} could be read{cause}")

    def message(self, topic: str, data: bytes) -> Any:
        stored = self.topics[topic]
        try:
            types = self._types.get(topic) or self._types.setdefault(topic, self._types_of(stored))
            return (types.deserialize_ros1 if self._ros1 else types.deserialize_cdr)(data, stored.msgtype)
        except Exception as error:
            raise InputError(f"{self.path}: a message on {topic} is damaged, or not of its type ({error})") from None

    def _types_of(self, stored: Stored) -> Typestore:
        """Only the definitions of the topics that are read are parsed, so an odd one elsewhere does no harm."""
        if stored.definition.format != MessageDefinitionFormat.MSG or not stored.definition.data:
            return self._default_types()
        types = get_typestore(Stores.EMPTY)
        types.register(get_types_from_msg(stored.definition.data, stored.msgtype))
        return types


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
