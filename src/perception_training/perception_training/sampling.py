"""Takes frames worth labelling from a recording: far enough apart to differ, and sharp."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame, to_colour, to_grey
from perception_core.health import is_flat

# When a frame is due, a clearly sharper one from the next half second may take its place.
_WINDOW_S, _CLEARLY_SHARPER = 0.5, 1.25
# A sample is blurred if its edges have less than this share of the strength of those in the samples around it.
_MIN_SHARPNESS, _NEIGHBOURS = 0.6, 5


def interval_s(speed_kn: float, range_nmi: float, change_deg: float, bearing_deg: float) -> float:
    """The time in which a target at this range and relative bearing moves by `change_deg`."""
    if not (0 < speed_kn < math.inf and 0 < range_nmi < math.inf and 0 < change_deg < change_deg + bearing_deg < 180):
        raise InputError("speed, range and both angles must be above 0, and the angles together below 180 degrees")
    change, bearing = math.radians(change_deg), math.radians(bearing_deg)
    return 3600 * range_nmi * math.sin(change) / (speed_kn * math.sin(change + bearing))


@dataclass(frozen=True)
class Sample:
    index: int
    pixels: np.ndarray
    enhanced: np.ndarray
    sharpness: np.ndarray  # across and down, since a swing blurs only one of them


def sample(frames: Iterable[Frame], every_s: float, dropped: Counter[str], colour: bool = False) -> Iterator[Sample]:
    """Counts in `dropped` why a due frame was not taken. If the recording breaks off, all before it is still given."""
    around: deque[Sample | None] = deque([None] * _NEIGHBOURS, maxlen=2 * _NEIGHBOURS + 1)
    broken: list[InputError] = []
    for newest in chain(_due(frames, every_s, dropped, broken, colour), [None] * _NEIGHBOURS):
        around.append(newest)
        if len(around) == around.maxlen and (middle := around[_NEIGHBOURS]):
            usual = np.median([other.sharpness for other in around if other], axis=0)
            if (middle.sharpness >= _MIN_SHARPNESS * usual).all():
                yield middle
            else:
                dropped["blurred"] += 1
    if broken:
        raise broken[0]


def _due(
    frames: Iterable[Frame], every_s: float, dropped: Counter[str], broken: list[InputError], colour: bool
) -> Iterator[Sample]:
    enhance, window_s = Enhancer(Enhancement()), min(_WINDOW_S, every_s / 2)
    start_s, last_s, opened_s, slot, fault = 0.0, math.inf, 0.0, -1, ""
    best: Sample | None = None
    try:
        for index, frame in enumerate(frames):
            if frame.stamp_s < last_s:  # the first frame, or time that jumps back
                start_s, slot = frame.stamp_s, -1
            last_s = frame.stamp_s
            if (now := int((last_s - start_s + 1e-4) // every_s)) != slot:
                yield from _closed(best, fault, dropped)
                best, fault, slot, opened_s = None, "", now, last_s
            if last_s - opened_s > window_s:
                continue
            try:
                pixels = (to_colour if colour else to_grey)(frame.require_pixels())
                enhanced = enhance(pixels[..., 1] if colour else pixels)
            except FrameError as error:
                fault = f"unreadable ({error})"
                continue
            sharpness = _sharpness(enhanced)
            if is_flat(enhanced):
                fault = "flat"
            elif best is None or (sharpness / best.sharpness).prod() > _CLEARLY_SHARPER:
                best = Sample(index, pixels, enhanced, sharpness)
    except InputError as error:
        broken.append(error)
    yield from _closed(best, fault, dropped)


def _closed(best: Sample | None, fault: str, dropped: Counter[str]) -> Iterator[Sample]:
    if best:
        yield best
    elif fault:
        dropped[fault] += 1


def _sharpness(enhanced: np.ndarray) -> np.ndarray:
    """The strongest edges on each axis. The usual variance of the Laplacian would measure the sensor's noise."""
    smooth = cv2.GaussianBlur(enhanced, (0, 0), 1)
    return np.array([np.percentile(np.abs(slope), 99.9) + 1 for slope in cv2.spatialGradient(smooth)])
