"""The Fast DDS profile that lets frames through, and discovery on this computer only."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml").resolve()
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
SHARED_MEMORY = Path("/dev/shm")
SEGMENT_BYTES = 32 << 20  # as in the profile


def use_profile() -> None:
    """Call before rclpy starts. A profile that the user chose is kept."""
    os.environ.setdefault(PROFILE_VARIABLE, str(PROFILE))


def free_dead_segments(folder: Path = SHARED_MEMORY) -> None:
    """A killed process leaves its segment behind, so a node that is respawned again and again would fill the memory.

    Fast DDS holds a lock beside each segment for as long as its owner lives.
    """
    for lock in folder.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
        segment = lock.with_name(lock.name.removesuffix("_el"))
        with suppress(OSError), lock.open("rb") as held:
            facts = segment.stat()
            if (
                facts.st_uid == os.getuid()
                and facts.st_size >= SEGMENT_BYTES
                and time.time() - lock.stat().st_mtime > 2
            ):
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment.unlink()
                lock.unlink()


def stay_on_localhost() -> None:
    """For the demo, tests and benchmarks: DDS has no authentication, and their boats are not real."""
    for peers in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI"):
        os.environ.pop(peers, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ[PROFILE_VARIABLE] = str(PROFILE)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
