"""Follows one target by its looks with CSRT, and checks what CSRT claims."""

from typing import Any

import cv2
import numpy as np

from perception_core.errors import InputError

# CSRT works in a window in which every target is a square of _TARGET pixels. That makes its cost the same for all,
# and keeps from it the thin, tiny and cut-off boxes on which it throws.
_TARGET, _WINDOW = 24, 144
_MIDDLE = np.full(2, _WINDOW / 2)
_MIN_SIDE_PX, _MAX_STEP_PX = 14, 3
_MAX_WANDER = 20  # from the window's middle, in its pixels
_LOOKS = 36  # the side of the patch that is compared: the target and some of its surroundings
_SEARCH = 3
_MIN_LIKENESS, _WORTH_A_START = 0.6, 0.55
_MIN_CONTRAST = 0.35  # as a share of the contrast at the last detection


def require_csrt() -> None:
    if not hasattr(cv2, "TrackerCSRT"):
        raise InputError(
            "this OpenCV has no CSRT. Uninstall every opencv-* package, since they overwrite each other, "
            "then: pip install opencv-contrib-python-headless"
        )


class Follower:
    """Starts from the frame and box of a track's last detection. It costs nothing until it is first called."""

    def __init__(self, frame: np.ndarray, xyxy: np.ndarray) -> None:
        self._detected: tuple[np.ndarray, np.ndarray] | None = frame, xyxy

    def _learn(self, frame: np.ndarray, xyxy: np.ndarray) -> None:
        self._detected = None
        self._size = xyxy[2:] - xyxy[:2]
        self._scale = np.maximum(self._size, _MIN_SIDE_PX) / _TARGET
        self._at = _MIDDLE  # where CSRT believes the target to be in the window
        self._first = self._window(frame, (xyxy[:2] + xyxy[2:]) / 2)
        self._looks = _detail(self._first, _MIDDLE, _LOOKS)
        self._csrt: Any = None

    def __call__(self, frame: np.ndarray, expected_xy: np.ndarray) -> np.ndarray | None:
        """The target's box near `expected_xy`, or None if what is there doesn't look like it any more."""
        if self._detected:
            self._learn(*self._detected)
        self._at = _MIDDLE if self._csrt is None else self._at
        window, before = self._window(frame, expected_xy), self._at
        if self._csrt is None:
            # A start costs twenty times this look, and most lost targets are gone.
            around = _detail(window, _MIDDLE, 3 * _TARGET)
            if cv2.minMaxLoc(cv2.matchTemplate(around, self._looks, cv2.TM_CCOEFF_NORMED))[1] < _WORTH_A_START:
                return None
            self._csrt = _new_csrt(self._first)
        claimed, (x, y, width, height) = self._csrt.update(window)
        self._at = np.array([x + width / 2, y + height / 2])
        found = self._verify(window) if claimed else None
        if found is None or np.abs(self._at - _MIDDLE).max() > _MAX_WANDER:
            self._csrt = None  # It has learned the wrong thing, or nears the window's edge.
        if found is None:
            return None
        centre = expected_xy + (found - before) * self._scale
        return np.concatenate([centre - self._size / 2, centre + self._size / 2])

    def _verify(self, window: np.ndarray) -> np.ndarray | None:
        """CSRT reports success on any background, so its answer is compared with the target as last detected."""
        around = _detail(window, self._at, _LOOKS + 2 * _SEARCH)
        _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, self._looks, cv2.TM_CCOEFF_NORMED))
        contrast = around[y : y + _LOOKS, x : x + _LOOKS].std()
        if likeness < _MIN_LIKENESS or not contrast > _MIN_CONTRAST * self._looks.std() > 0:
            return None
        return self._at + (x - _SEARCH, y - _SEARCH)

    def _window(self, frame: np.ndarray, centre_xy: np.ndarray) -> np.ndarray:
        """The frame around `centre_xy`, which lands where CSRT left the target. Sampled twice over against aliasing."""
        step = self._scale / 2
        if step.max() > _MAX_STEP_PX:  # A hairline in a large box would fall between the samples.
            frame = cv2.blur(frame, (2 * (step // 2) + 1).astype(int).tolist())
        to_frame = np.column_stack([np.diag(step), centre_xy - self._at * self._scale + step / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(frame, to_frame, (2 * _WINDOW, 2 * _WINDOW), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(fine, (_WINDOW, _WINDOW), interpolation=cv2.INTER_AREA)


def _detail(window: np.ndarray, centre: np.ndarray, side: int) -> np.ndarray:
    """A patch less the level of each row, or the horizon behind a boat would match long after the boat has gone."""
    band = cv2.getRectSubPix(window, (3 * _TARGET, side), tuple(centre - 0.5), patchType=cv2.CV_32F)
    left = (3 * _TARGET - side) // 2
    return (band - np.median(band, axis=1, keepdims=True))[:, left : left + side]


def _new_csrt(window: np.ndarray) -> Any:
    opencv: Any = cv2  # The stubs lack the contrib modules.
    options = opencv.TrackerCSRT.Params()
    options.use_color_names = options.use_segmentation = False  # Both need colour.
    options.template_size, options.number_of_scales, options.admm_iterations = 96, 3, 2
    options.scale_step = 1.0  # The box keeps the size of the last detection.
    csrt = opencv.TrackerCSRT.create(options)
    csrt.init(window, ((_WINDOW - _TARGET) // 2, (_WINDOW - _TARGET) // 2, _TARGET, _TARGET))
    return csrt
