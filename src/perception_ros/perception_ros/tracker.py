"""The tracker node. It serves any detector that publishes vision_msgs."""

import numpy as np
from std_msgs.msg import Header

from perception_core.boxes import Detections
from perception_core.messages import seconds
from perception_core.tracking import Tracker, TrackerSettings
from perception_ros import topics
from perception_ros.node import PortNode
from perception_ros.pairing import Pairing
from perception_ros.parameters import NodeSettings
from perception_ros.silence import States


class TrackerNodeSettings(NodeSettings, TrackerSettings):
    pass


class TrackerNode(PortNode[TrackerNodeSettings]):
    default_name, settings_type = "tracker", TrackerNodeSettings

    def connect(self) -> None:
        self._tracks, self._states = self.output(topics.TRACKS), States(self)
        Pairing(self, topics.DETECTIONS, [topics.IMAGE, topics.CANDIDATES], self._step)
        self.input(topics.FRAME_FAULTS, self._unreadable, lead=False)

    def build(self) -> None:
        self._tracker = Tracker(self.settings, ids=self.bus.ids)
        self._newest_id = 0

    def tune(self) -> None:
        self._tracker.settings = self.settings

    def _step(
        self, header: Header, detections: Detections, image: np.ndarray | None, candidates: Detections | None
    ) -> None:
        ignored = self._tracker.ignored_boxes
        tracks = self._tracker.step(seconds(header), detections, image, candidates)
        self._tracks.publish(header, tracks)
        self._states.publish(header, tracks)

        self.monitor.fault = tracks.fault and f"the picture is {tracks.fault}"
        if tracks.fault:
            self.monitor.warn("picture", f"{self.monitor.fault}, so boats may be missed")
        if ignored := self._tracker.ignored_boxes - ignored:
            self.monitor.count("ignored_boxes", ignored)
            self.monitor.warn("boxes", f"ignored {ignored} boxes: not finite, without area, inverted, or too many")
        for row in np.flatnonzero(tracks.ids > self._newest_id):
            self.get_logger().info(
                f"track {tracks.ids[row]} confirmed at {tracks.boxes.xyxy[row].round().astype(int).tolist()}"
            )
        self._newest_id = tracks.ids.max(initial=self._newest_id)

    def _unreadable(self, header: Header, reason: str) -> None:
        self._states.publish(header, self._tracker.report(f"unreadable: {reason}"))
