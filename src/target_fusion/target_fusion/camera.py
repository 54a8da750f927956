"""One camera's boxes as true bearings and angles below the horizon."""

from dataclasses import dataclass
from math import hypot, radians, tan

import cv2
import numpy as np

from perception_core.tracking.tracks import Origin, Tracks
from target_fusion.chart import polar, wrapped
from target_fusion.poses import Unplaced
from target_fusion.reports import FrameSize, Lens
from target_fusion.series import Series
from target_fusion.settings import CameraSettings
from target_fusion.situation import Situation

EARTH_M = 7.4e6  # its radius, as refraction makes it seem
OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0.0]])  # from the optical frame to the housing's
_EDGE_MIDDLES = (
    np.array(
        [[2, 0, 0, 0], [0, 1, 0, 1], [0, 0, 2, 0], [0, 1, 0, 1], [1, 0, 1, 0], [0, 2, 0, 0], [1, 0, 1, 0], [0, 0, 0, 2]]
    )
    / 2
)
_EDGE_PX, _EDGE_SHARE = 2, 0.1  # A smoothed box stops this short of the edge that cuts it.
_TIMING_S = 0.1  # by which the stamps of a frame and its pose may differ
_HEIGHT_SIGMA_M, _MAX_RANGE_ERROR = 0.5, 0.25


@dataclass(frozen=True)
class Look:
    """The boxes of one frame, one row each."""

    stamp_s: float
    offset: np.ndarray  # of the camera from the antenna
    axis: float  # the bearing of the frame's middle
    half_view: float
    pixel: float  # the angle that one spans
    slew: float  # how fast the axis turns
    sigma: float  # of all bearings alike
    bearing: np.ndarray
    width: np.ndarray
    size: np.ndarray  # the diagonal, which roll leaves nearly as it is
    dip: np.ndarray  # of the waterline below the level
    dip_sigma: np.ndarray
    cut: np.ndarray  # by the frame's edge
    measured: np.ndarray  # rather than predicted


def dip_at(range_m: np.ndarray, height_m: float) -> np.ndarray:
    """Beyond the horizon, a hull ends at the horizon."""
    range_m = np.minimum(range_m, (2 * EARTH_M * height_m) ** 0.5)
    return np.arctan2(height_m, range_m) + range_m / (2 * EARTH_M)


def waterline_ranges(look: Look, height_m: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Each box's range and its deviation. NaN where that would be over a quarter of the range."""
    if height_m is None:
        return np.nan * look.dip, np.nan * look.dip
    slope = np.tan(look.dip.clip(0, 1.5))
    steep = np.sqrt(np.maximum(slope**2 - 2 * height_m / EARTH_M, 1e-12))
    error = np.hypot(look.dip_sigma * (1 + slope**2) / steep, _HEIGHT_SIGMA_M / height_m)
    range_m = np.where(error <= _MAX_RANGE_ERROR, 2 * height_m / (slope + steep), np.nan)
    return range_m, range_m * error / (1 - error.clip(0, _MAX_RANGE_ERROR))  # An error upwards costs the more.


class Camera:
    def __init__(self, settings: CameraSettings, sway_deg: float) -> None:
        self.settings, self._sway = settings, radians(sway_deg)
        self.lenses: Series[Lens] = Series()
        self.size: FrameSize | None = None
        self._last: Look | None = None

    def look(self, tracks: Tracks, frame_id: str, header_s: float, own: Situation) -> Look:
        """Raises Unplaced."""
        settings, stamp_s = self.settings, header_s - self.settings.latency_s
        pose, lens, bow = own.poses.of(settings, frame_id, stamp_s), self._lens(header_s), own.bow(stamp_s)
        assert lens.matrix is not None
        ship, tilt_measured = own.ship.rotation(bow, stamp_s)
        # Drivers name either the optical frame or the housing's. No lookout's optical axis points at the sky.
        housing = settings.yaw_deg is not None or pose[2, 2] > 0.7
        rotation = ship @ pose[:3, :3] @ (OPTICAL if housing else np.eye(3))

        xyxy = tracks.boxes.xyxy
        rays = (_rays((xyxy @ _EDGE_MIDDLES.T).reshape(-1, 2), lens) @ rotation.T).reshape(-1, 4, 3)
        error = radians(settings.yaw_error_deg)
        azimuth, level = polar(rays)
        aside, elevation = wrapped(azimuth - azimuth[:, :1]), np.arctan2(rays[..., 2], level)
        width, height = np.ptp(aside, axis=1), np.ptp(elevation, axis=1)
        edge_px = _EDGE_PX + _EDGE_SHARE * (xyxy[:, 2:] - xyxy[:, :2])
        touching = np.hstack([xyxy[:, :2] < edge_px, xyxy[:, 2:] > lens.size_px - edge_px])

        axis, last = float(polar(rotation[:, 2])[0]) - error, self._last
        elapsed_s = stamp_s - last.stamp_s if last else 0
        slew = abs(wrapped(axis - last.axis)) / elapsed_s if last and 0 < elapsed_s < 2 else abs(bow.turn_rate)
        tilt, pixel = hypot(radians(settings.tilt_sigma_deg), 0 if tilt_measured else self._sway), 1 / lens.matrix[0, 0]
        # Of a wide box that is rolled, the lower edge lies below the waterline.
        dip_sigma = np.sqrt(tilt**2 + pixel**2 + (0.15 * height) ** 2 + (width * rotation[2, 0] / 2) ** 2)
        self._last = Look(
            stamp_s,
            (ship @ pose[:3, 3])[:2],
            axis,
            float(np.arctan(pixel * lens.size_px[0] / 2)),
            pixel,
            slew,
            hypot(radians(settings.bearing_sigma_deg), bow.sigma, _TIMING_S * slew),
            azimuth[:, 0] + aside.min(axis=1) + width / 2 - error,
            width,
            np.hypot(width, height),
            -elevation.min(axis=1),
            np.where(touching[:, 3], np.pi, dip_sigma),
            touching.sum(axis=1) > 0,
            tracks.origins != Origin.PREDICTED,
        )
        return self._last

    def _lens(self, header_s: float) -> Lens:
        """A zoom lens's CameraInfo changes from frame to frame."""
        settings, told = self.settings, self.lenses.latest(header_s + 1e-3)[1] if self.lenses.stamps else None
        if told and told.matrix is not None:
            return told
        size = (settings.width_px, settings.height_px) if settings.width_px else self.size or (told and told.size_px)
        if settings.fov_deg is None:
            raise Unplaced("its field of view is unknown: set its fov_deg, or publish a calibrated camera_info")
        if not size or not size[0] or not size[1]:
            raise Unplaced("its frames' size is unknown: set its width_px and height_px")
        focal = size[0] / 2 / tan(radians(settings.fov_deg) / 2)
        return Lens((size[0], size[1]), np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]))


def _rays(pixels: np.ndarray, lens: Lens) -> np.ndarray:
    assert lens.matrix is not None
    if len(pixels) and (lens.fisheye or lens.distortion.any()):
        undistort = cv2.fisheye.undistortPoints if lens.fisheye else cv2.undistortPoints
        flat = undistort(pixels[:, None], lens.matrix, lens.distortion)[:, 0]
    else:
        flat = (pixels - lens.matrix[:2, 2]) / lens.matrix.diagonal()[:2]
    return np.column_stack([flat, np.ones(len(flat))])
