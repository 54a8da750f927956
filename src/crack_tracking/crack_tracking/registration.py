"""How the surface moved from one frame to the next."""

import cv2
import numpy as np

from crack_tracking import geometry
from perception_core.tracking.camera_motion import follow

_CORNERS, _WINDOW_PX = 100, 17
_RENEW_AT_PX, _RENEW_AT_SHARE = 30, 0.6
_PATIENCE = 6  # frames for which a reference outlasts failures, such as a jolt that smears the picture


def relief(grey: np.ndarray) -> np.ndarray:
    """The texture without the light on it, which moves with a drone's lamp and not with the surface."""
    light = cv2.blur(grey, (37, 37))
    return cv2.addWeighted(cv2.divide(grey, np.maximum(light, 12), scale=128), 2.0, light, 0, -128)


class Registration:
    """Follows corners from a reference frame for as long as it serves, so a hover gathers no drift."""

    def __init__(self) -> None:
        self._reference: np.ndarray = np.empty(0, np.uint8)
        self._pose: np.ndarray = np.eye(3)  # from the reference to the last frame
        self._motion: np.ndarray = np.eye(3)
        self._failures = self._patience = 0

    def __call__(self, texture: np.ndarray, watched: np.ndarray | None, patient: bool) -> np.ndarray | None:
        """The map from the last frame that had one to this frame, or None. `texture` is a small `relief`."""
        fitted = self._fit(texture) if texture.shape == self._reference.shape else None
        if fitted is None:
            if texture.shape != self._reference.shape or not patient or self._failures >= self._patience:
                self._renew(texture, watched)
            self._failures += 1
            return None
        pose, agreeing = fitted
        self._motion = motion = pose @ np.linalg.inv(self._pose)
        self._pose, self._failures, self._patience = pose, 0, _PATIENCE
        moved_px = np.abs(geometry.project(pose, self._corners) - self._corners).max()
        if moved_px > _RENEW_AT_PX or agreeing < _RENEW_AT_SHARE * len(self._corners):
            self._renew(texture, watched)
            self._patience = _PATIENCE
        return motion

    def _renew(self, texture: np.ndarray, watched: np.ndarray | None) -> None:
        corners = cv2.goodFeaturesToTrack(cv2.blur(texture, (3, 3)), _CORNERS, 0.005, 14, mask=watched, blockSize=7)
        self._corners = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._reference, self._pose, self._failures, self._patience = texture, np.eye(3), 0, 0

    def _fit(self, texture: np.ndarray) -> tuple[np.ndarray, int] | None:
        """From where the last motion would take the corners, or else from the shift of the picture as a whole."""
        if not len(self._corners):
            return None
        fitted = self._fit_from(texture, geometry.project(self._motion @ self._pose, self._corners) - self._corners)
        if fitted and fitted[1] >= _RENEW_AT_SHARE * len(self._corners):
            return fitted
        pair = (cv2.pyrDown(each).astype(np.float32) - 128 for each in (self._reference, texture))
        again = self._fit_from(texture, 2 * np.array([cv2.phaseCorrelate(next(pair), next(pair))[0]]))
        return max(filter(None, (fitted, again)), key=lambda each: each[1], default=None)

    def _fit_from(self, texture: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, int] | None:
        before, after = follow(self._reference, texture, self._corners[:, None], _WINDOW_PX, shifts[:, None])
        fitted = geometry.fit(before[:, 0], after[:, 0], max(texture.shape), 1.0)
        # Unrelated pictures also leave a few corners that seem to have stayed where they were.
        return fitted if fitted and fitted[1] >= 0.15 * len(self._corners) else None
