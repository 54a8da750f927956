"""The Fast DDS profile that lets frames through, and discovery on this computer only."""

import os
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml").resolve()
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def use_profile() -> None:
    """Call before rclpy starts. A profile that the user chose is kept."""
    os.environ.setdefault(PROFILE_VARIABLE, str(PROFILE))


def stay_on_localhost() -> None:
    """For the demo, tests and benchmarks: DDS has no authentication, and their boats are not real."""
    for peers in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI"):
        os.environ.pop(peers, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ[PROFILE_VARIABLE] = str(PROFILE)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
