"""The camera node: frames from a driver or a source, enhanced as the model's card says."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np
from std_msgs.msg import Header

from perception_core.addresses import redact
from perception_core.enhance import EnhancerSettings
from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame
from perception_core.messages import seconds
from perception_core.model import Model
from perception_core.pixel_formats import from_image
from perception_core.settings import setting
from perception_core.sources import is_live
from perception_ros import topics
from perception_ros.feed import Feed
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings


class CameraSettings(NodeSettings, EnhancerSettings):
    model: str = setting("ships", "The model whose card gives the enhancement. It must be the detector's.")
    source: str = setting("", "A video, image folder, bag, RTSP address or V4L2 device. Empty takes a driver's topic.")
    fps: float = setting(30.0, "The rate of an image folder.", "Hz", gt=0, le=1000)
    loop: bool = setting(False, "Repeat a recording. Otherwise the graph ends with it.")
    frame_id: str = setting("camera", "The frame in the headers of a source. A driver's headers are kept.")
    wait_for: int = setting(0, "Subscribers of `image` that a recording waits for. The launch file sets it.", ge=0)


class CameraNode(PortNode[CameraSettings]):
    default_name, settings_type = "camera", CameraSettings

    def connect(self) -> None:
        self._image, self._faults = self.output(topics.IMAGE), self.output(topics.FRAME_FAULTS)
        self._feed: Feed | None = None
        if self.settings.source:
            self._raw = self.output(topics.IMAGE_RAW)
            self._arrival = self.create_guard_condition(self._drain_feed)
            # Fast DDS can lose a trigger that comes just as a wait ends, and a recording would then wait for ever.
            self.on_tick += [self._drain_feed, self._watch_feed]
            return
        self._recent: deque[tuple[str, float]] = deque(maxlen=16)
        self._doubled = False
        driver = replace(topics.IMAGE_RAW, decode=lambda message: from_image(message, self._colour))
        raw = self.input(driver, partial(self._from_driver, "raw"), on_unreadable=self._faults.publish)
        if raw.name == self.resolve_topic_name(topics.IMAGE.name):
            raise InputError(f"{raw.name} is both the camera node's input and its output: give the graph a namespace")
        # As with image_transport, the compressed topic follows a remapped raw one, unless it is remapped itself.
        compressed = topics.IMAGE_COMPRESSED
        if self.resolve_topic_name(compressed.name) == self.resolve_topic_name(compressed.name, only_expand=True):
            compressed = replace(compressed, name=f"{raw.name}/compressed")
        self.input(
            compressed,
            partial(self._from_driver, "compressed"),
            wanted=lambda: not self._doubled or raw.silent_s > 1,
            on_unreadable=self._faults.publish,
        )

    def build(self) -> None:
        settings = self.settings
        enhancement = Model.open(settings.model).card.enhancement
        self._enhance, self._colour = settings.enhancer(enhancement), enhancement.colour
        if settings.source:
            self._playing = False
            self._feed = Feed(
                settings.source,
                settings.fps,
                settings.loop,
                self._colour,
                now_s=self.now_s,
                ready=lambda: self.active and self._playing,
                wake=self._arrival.trigger,
            )

    def release(self) -> None:
        if self._feed:
            self._feed.close()
        self._feed = None

    def _from_driver(self, form: str, header: Header, pixels: np.ndarray) -> None:
        """image_transport sends each frame in both forms. Once that shows, only the raw one is taken."""
        stamp_s = seconds(header)
        twin = ("compressed" if form == "raw" else "raw", stamp_s)
        if twin in self._recent:
            self._recent.remove(twin)
            self._doubled = True
        else:
            self._recent.append((form, stamp_s))
            self._publish(header, pixels)

    def _publish(self, header: Header, pixels: np.ndarray) -> None:
        self._image.publish(header, self._enhance(pixels, seconds(header)))

    def _drain_feed(self) -> None:
        if self._feed:
            frames, overflow = self._feed.take()
            self.monitor.count("dropped", overflow)
            for frame in self.monitor.newest(frames) if self.active else ():
                self._from_feed(frame)

    def _from_feed(self, frame: Frame) -> None:
        header = topics.header_at(frame.stamp_s, self.settings.frame_id)
        try:
            pixels = frame.require_pixels()
            with self.monitor.handling(header):
                self._raw.publish(header, pixels)
                self._publish(header, pixels)
        except FrameError as error:
            self.monitor.unreadable(frame.source, str(error))
            self._faults.publish(header, str(error))

    def _watch_feed(self) -> None:
        if not (feed := self._feed):
            return
        self._playing = self._playing or self._image.listeners >= self.settings.wait_for
        waiting = (
            "" if self._playing or is_live(self.settings.source) else "waiting for subscribers of image (see wait_for)"
        )
        self.monitor.fault = redact(str(feed.error or waiting))
        if feed.ended:
            self.finished, self.error = True, feed.error
        elif feed.error:
            self.monitor.warn("source", f"{self.monitor.fault}. Trying again.")
