"""What a user tells the tracker."""

from typing import Literal

from perception_core.regions import RegionSettings
from perception_core.settings import setting


class TrackerSettings(RegionSettings):
    confirm_hits: int = setting(
        3,
        "Least detections before a track is published. More reject clutter but warn later.",
        "frames",
        live=True,
        ge=1,
    )
    proof_s: float = setting(
        5.0,
        "How long a doubtful track must be seen while boxes flicker, as among whitecaps. 0 never waits.",
        "s",
        live=True,
        ge=0,
    )
    coast_s: float = setting(0.5, "How long an unseen track is published at its predicted place.", "s", live=True, ge=0)
    memory_s: float = setting(
        2.0, "How long an unseen track can get its ID back. Longer risks a wrong match.", "s", live=True, ge=0
    )
    max_age: int = setting(
        3, "However slow the frames come, an unseen track is remembered for this many.", "frames", live=True, ge=1
    )
    csrt: Literal["recovery", "always", "never"] = setting(
        "recovery",
        "CSRT follows confirmed tracks whose detections stay missing, or every track on every frame, or none.",
    )
    csrt_after_misses: int = setting(3, "Frames without a detection before recovery starts.", "frames", ge=1)
    csrt_per_frame: int = setting(
        1, "Tracks that recovery follows in one frame, in turns. It caps the cost.", "tracks", ge=1
    )
    csrt_max_s: float = setting(5.0, "How long CSRT may carry a track without a detection.", "s", live=True, ge=0)
    camera_motion: bool = setting(True, "Take the camera's roll, pitch and pan out before associating.")
