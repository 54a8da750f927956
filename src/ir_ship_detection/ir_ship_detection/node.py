"""The ship detector's node."""

import numpy as np
from std_msgs.msg import Header

from ir_ship_detection.detector import DetectorSettings, ShipDetector
from perception_ros import topics
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings


class ShipDetectorNodeSettings(NodeSettings, DetectorSettings):
    pass


class ShipDetectorNode(PortNode[ShipDetectorNodeSettings]):
    default_name, settings_type = "ship_detector", ShipDetectorNodeSettings

    def connect(self) -> None:
        self._detections, self._candidates = self.output(topics.DETECTIONS), self.output(topics.CANDIDATES)
        self.input(topics.IMAGE, self._detect)

    def build(self) -> None:
        self._detector = ShipDetector(**self.settings.model_dump(include=set(DetectorSettings.model_fields)))

    def tune(self) -> None:
        self._detector.threshold = self.settings.threshold or self._detector.card.threshold

    def _detect(self, header: Header, image: np.ndarray) -> None:
        detections, candidates = self._detector.with_candidates(image)
        self._candidates.publish(header, candidates)
        self._detections.publish(header, detections)
