"""The overlay node: tracks drawn on the frame, for a screen or a video file."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from std_msgs.msg import Header

from perception_core.drawing import draw_tracks
from perception_core.messages import seconds
from perception_core.regions import Regions, RegionSettings
from perception_core.settings import setting
from perception_core.tracking.tracks import Tracks
from perception_core.video_writer import VideoWriter, free_name
from perception_ros import topics
from perception_ros.node import PortNode
from perception_ros.pairing import Pairing
from perception_ros.parameters import NodeSettings


class OverlaySettings(NodeSettings, RegionSettings):
    video: str = setting("", "A .mp4, .mkv or .mov file that also takes the overlay. If it exists, NAME-2 does.")


class OverlayNode(PortNode[OverlaySettings]):
    default_name, settings_type = "overlay", OverlaySettings

    def connect(self) -> None:
        self._overlay = self.output(topics.OVERLAY)
        self._writer: VideoWriter | None = None
        self._blank = np.zeros((512, 640), np.uint8)
        Pairing(self, topics.TRACK_STATES, [topics.COLOUR_IMAGE], self._show)

    def build(self) -> None:
        self._regions = Regions(self.settings.ignore)
        if self.settings.video:
            self._writer = VideoWriter(free_name(Path(self.settings.video).expanduser()))
        self.monitor.fault = ""

    def release(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def idle(self) -> str:
        return "" if self._writer or self.monitor.fault or self._overlay.listeners else "nobody watches"

    def draw(self, image: np.ndarray, tracks: Tracks) -> np.ndarray:
        return draw_tracks(image, tracks, self._regions)

    def _show(self, header: Header, tracks: Tracks, image: np.ndarray | None) -> None:
        if image is None and not tracks.fault:
            self.monitor.count("dropped")
            return
        if image is not None and image.shape != self._blank.shape:
            self._blank = np.zeros_like(image)
        picture = self.draw(self._blank if image is None else image, tracks)
        self._overlay.publish(header, picture)
        if self._writer:
            try:
                self._writer.write(picture, seconds(header))
            except OSError as error:  # A full disk must not end the lookout.
                self.monitor.fault = f"the video has ended: {error.strerror}"
                self.get_logger().error(self.monitor.fault)
                with suppress(OSError):
                    self.release()
