"""A replay's outputs as an MCAP bag with its message definitions."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from std_msgs.msg import Header

from keelwatch import bag_types
from keelwatch.replay.player import Player, type_name
from perception_ros.topics import IMAGE, Topic


@contextmanager
def recording(player: Player, out: Path) -> Iterator[None]:
    """All but `image`, which is as large as the input."""

    def write(connection: Any, topic: Topic, header: Header, value: Any) -> None:
        writer.write(connection, round(player.now_s * 1e9), serialize_message(topic.encode(header, value)))

    writer = Writer(out, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.open()
    try:
        for name, topic in player.outputs.items():
            if topic.name != IMAGE.name:
                connection = writer.add_connection(name, type_name(topic), typestore=bag_types.types())
                player.tap(name, partial(write, connection, topic))
        yield
    finally:
        writer.close()
