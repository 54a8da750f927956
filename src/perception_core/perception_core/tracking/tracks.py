"""What the tracker reports for a frame."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from perception_core.boxes import Detections


class Origin(IntEnum):
    """Where a track's box came from. The values are those of perception_msgs/Track."""

    DETECTED = 0
    FOLLOWED = 1  # by CSRT
    PREDICTED = 2  # by the motion model alone


@dataclass(frozen=True)
class Tracks:
    """The confirmed tracks in view, one row each. With a `fault`, their absence says nothing about the sea."""

    boxes: Detections = field(default_factory=Detections)
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    origins: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    velocity_px_s: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    age_s: np.ndarray = field(default_factory=lambda: np.empty(0))
    undetected_s: np.ndarray = field(default_factory=lambda: np.empty(0))
    fault: str = ""

    def __len__(self) -> int:
        return len(self.ids)
