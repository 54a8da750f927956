"""What the sensors say, whichever sentence or message carried it. What is unknown is None."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Fix(NamedTuple):
    """Own position. Without one, the receiver has flagged its fix as invalid."""

    source: str
    lat: float | None
    lon: float | None


class Motion(NamedTuple):
    """Own velocity over the ground."""

    source: str
    east_m_s: float
    north_m_s: float


class Heading(NamedTuple):
    source: str
    angle: float | None
    magnetic: bool = False


class Variation(NamedTuple):
    angle: float  # east positive


class Attitude(NamedTuple):
    quaternion: tuple[float, float, float, float]  # w, x, y, z: from the IMU's frame to east, north, up


class Transform(NamedTuple):
    parent: str
    child: str
    stamp_s: float | None  # None if it is static
    pose: tuple[float, ...]  # x, y, z and the quaternion w, x, y, z


class GnssTime(NamedTuple):
    second_of_day: float


class Alive(NamedTuple):
    """A sensor spoke, though not of a target."""

    sensor: str


class AisPosition(NamedTuple):
    mmsi: int
    lat: float
    lon: float
    speed_m_s: float | None = None
    course: float | None = None
    heading: float | None = None
    second: int | None = None  # of the UTC minute in which the position held
    sigma_m: float = 10.0


class AisParticulars(NamedTuple):
    mmsi: int
    name: str | None = None
    length_m: float | None = None
    beam_m: float | None = None


class OwnMmsi(NamedTuple):
    mmsi: int


class AisStation(NamedTuple):
    """No vessel."""

    kind: str
    mmsi: int
    name: str | None
    lat: float | None
    lon: float | None


class RadarTarget(NamedTuple):
    """Of TTM, which has a range and a bearing, or of TLL, which has a place. References are T, R or M."""

    talker: str
    number: int
    lost: bool
    second_of_day: float | None
    place: tuple[float, float] | None = None
    range_m: float = 0.0
    bearing: float = 0.0
    bearing_reference: str = "T"
    speed_m_s: float | None = None
    course: float | None = None
    course_reference: str = "T"


@dataclass(frozen=True)
class Echoes:
    """One scan of a radar or lidar, in its own frame: x ahead and y to port. Zeros stand for what it doesn't give."""

    keys: list[Hashable] | None  # of its tracks. Without them, these are plots, of which some are clutter.
    states: np.ndarray  # x, y and their rates
    covariances: np.ndarray  # 4x4 each


@dataclass(frozen=True)
class Lens:
    size_px: tuple[int, int]  # width, height
    matrix: np.ndarray | None = None  # None if the camera is not calibrated
    distortion: np.ndarray = field(default_factory=lambda: np.zeros(5))
    fisheye: bool = False


class FrameSize(NamedTuple):
    width_px: int
    height_px: int
