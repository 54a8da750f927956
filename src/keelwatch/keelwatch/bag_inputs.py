"""What the fusion takes from a bag. Topics go by their types, and a camera that has only video is tracked here."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from keelwatch import bag_types
from keelwatch.config import enhancer_of, read_settings
from keelwatch.replay.routes import offered
from perception_core.errors import FrameError, InputError
from perception_core.messages import seconds, tracks_of, tracks_of_boxes
from perception_core.sources.bag import IMAGE_TYPES, Bag, pixels_of
from target_fusion import Fusion, FusionSettings, messages
from target_fusion.inbox import Inbox
from target_fusion.reports import FrameSize, Lens
from target_fusion.settings import CAMERA, RADAR, CameraSettings, RadarSettings

Decode = Callable[[Any], Any]


class BagInputs:
    def __init__(self, path: Path, settings: FusionSettings, named: list[str], config: Path | None, model: str) -> None:
        self._bag, self._config, self._model = Bag(path, bag_types.types), config, model
        self._named = {name.strip("/") for name in named}
        self._readers: dict[str, tuple[str, Decode]] = {}  # by topic: the sensor, and what makes a report
        self.unreadable: Counter[str] = Counter()
        try:
            self.fusion = Fusion(self._choose(settings))
        except InputError:
            self._bag.close()
            raise

    def _of_type(self, *kinds: str) -> list[str]:
        found = sorted(name for name, info in self._bag.topics.items() if info.msgtype in kinds and info.msgcount)
        return [name for name in found if name.strip("/") in self._named] or offered(self._bag, kinds)

    def _one(self, topics: list[str], usual: str) -> list[str]:
        topics = [name for name in topics if name.endswith(f"/{usual}")] or topics
        if len(topics) > 1:
            raise InputError(f"{self._bag.path}: name one of {', '.join(topics)} with --topic")
        return topics

    def _choose(self, settings: FusionSettings) -> FusionSettings:
        if missing := self._named - {name.strip("/") for name in self._bag.topics}:
            raise InputError(f"{self._bag.path} has no topic {min(missing)}. It has: {', '.join(self._bag.topics)}")
        self._read(self._of_type("nmea_msgs/msg/Sentence"), "", lambda message: message.sentence)
        radars = _named({name: name for name in self._of_type("radar_msgs/msg/RadarTracks")}, settings.radars, RADAR)
        for topic, name in radars.items():
            self._read([topic], name, messages.echoes_of)
        kinds = ("perception_msgs/msg/TrackArray",), ("vision_msgs/msg/Detection2DArray",), IMAGE_TYPES
        states, boxes, images = (self._of_type(*each) for each in kinds)
        boxes = [name for name in boxes if name.endswith("/tracks") or name.strip("/") in self._named]
        cameras = _named({_folder(name): name for name in images + boxes + states}, settings.cameras, CAMERA)
        for folder, name in cameras.items():
            self._choose_camera(name, folder, states, boxes, images, len(cameras) == 1)
        if not self._readers:
            there = ", ".join(self._bag.topics) or "no topics"
            raise InputError(f"{self._bag.path} has no NMEA, radar tracks, camera tracks or video. It has: {there}")
        self._read(self._of_type("sensor_msgs/msg/NavSatFix"), "", messages.fix_of)
        self._read(self._one(self._of_type("sensor_msgs/msg/Imu"), "imu"), "", messages.attitude_of)
        for topic in self._of_type("tf2_msgs/msg/TFMessage"):
            self._read([topic], "", partial(messages.transforms_of, static=topic.endswith("_static")))
        more = {
            "cameras": {name: CameraSettings() for name in cameras.values() if name != CAMERA} | settings.cameras,
            "radars": {name: RadarSettings() for name in radars.values() if name != RADAR} | settings.radars,
        }
        return FusionSettings.parse(dict(settings) | more, str(self._bag.path))

    def _choose_camera(
        self, name: str, folder: str, states: list[str], boxes: list[str], images: list[str], alone: bool
    ) -> None:
        infos = self._of_type("sensor_msgs/msg/CameraInfo")
        states, boxes, images, beside = (
            [each for each in kind if _folder(each) == folder] for kind in (states, boxes, images, infos)
        )
        self._read(self._one(beside or infos * alone, "camera_info"), name, messages.lens_of)
        raw = [each for each in images if not each.endswith("/compressed")] or images
        if states or boxes:
            self._read(
                self._one(states, "track_states") or self._one(boxes, "tracks"),
                name,
                tracks_of if states else tracks_of_boxes,
            )
            self._read([] if beside else raw[:1], name, _size_of)
        else:
            self._read(self._one(raw, "image_raw"), name, self._tracking(name))

    def _read(self, topics: list[str], sensor: str, decode: Decode) -> None:
        self._readers |= dict.fromkeys(topics, (sensor, decode))

    def _tracking(self, name: str) -> Decode:
        from ir_ship_detection import ShipDetector
        from ir_ship_detection.detector import DetectorSettings
        from perception_core.tracking import Tracker, TrackerSettings

        namespace = "" if name == CAMERA else name
        settings = read_settings(DetectorSettings, "ship_detector", self._config, namespace, model=self._model)
        detector = ShipDetector(**settings.model_dump())
        tracker = Tracker(read_settings(TrackerSettings, "tracker", self._config, namespace))
        enhance = enhancer_of(detector.card, self._config, tracker.settings.ignore, namespace)

        def track(message: Any) -> Any:
            stamp_s = seconds(message.header) or self._received_s
            try:
                enhanced = enhance(pixels_of(message), stamp_s)
            except FrameError as error:
                return tracker.report(f"unreadable: {error}")
            self.fusion.take(FrameSize(*enhanced.shape[::-1]), stamp_s, name)
            detections, candidates = detector.with_candidates(enhanced)
            return tracker.step(stamp_s, detections, enhanced, candidates)

        return track

    def events(self) -> Iterator[tuple[float, Callable[[], None]]]:
        inbox, timed = Inbox(self.fusion), False
        for topic, received_s, data in self._bag.serialised(self._readers):
            self._received_s = received_s
            (sensor, decode), message = self._readers[topic], self._bag.message(topic, data)
            try:
                value = decode(message)
            except FrameError as error:
                self.unreadable[f"{topic} were left out: {error}"] += 1
                continue
            header = getattr(message, "header", None)
            stamp_s = inbox.note(topic, header, value, self._received_s)
            give = partial(inbox.put, value, stamp_s, sensor, header.frame_id if header else "")
            # What is latched comes first, and says nothing of the time that the stamps keep.
            if timed := timed or not isinstance(value, list | Lens | FrameSize):
                yield inbox.now_s(self._received_s), give
            else:
                give()


def _size_of(message: Any) -> FrameSize:
    return messages.size_of(message) if hasattr(message, "width") else FrameSize(*pixels_of(message).shape[1::-1])


def _folder(topic: str) -> str:
    return str(PurePosixPath(topic.removesuffix("/compressed")).parent)


def _named(topics: dict[str, str], known: dict, default: str) -> dict[str, str]:
    """Each sensor goes by its namespace. The only one that the settings don't name is the default one."""
    names = {key: PurePosixPath(_folder(topic)).name or default for key, topic in topics.items()}
    if len(set(names.values())) < len(names):
        names = {key: key.strip("/").replace("/", "_") or default for key in names}
    unnamed = [key for key, name in names.items() if name not in known]
    return names | {unnamed[0]: default} if len(unnamed) == 1 else names
