"""From a camera's counts to the network's 8 bits: a percentile stretch, then gamma, as one table."""

import math

import cv2
import numpy as np

from perception_core.errors import FrameError
from perception_core.frames import to_colour, to_grey
from perception_core.regions import Regions, RegionSettings
from perception_core.settings import Settings, setting

_SAMPLES = 4096
# How far the smoothed levels may trail the scene, in spans. A jump by a whole span is followed at once.
_MAX_LAG = 0.25
# The tone curve is tabulated over this many spans on each side of the scene's middle.
_REACH_SPANS = 32
_STEPS_PER_SPAN = 65536 // (2 * _REACH_SPANS)


class Enhancement(Settings):
    """How a model wants its frames. It lives in the model's card."""

    colour: bool = setting(False, "Keep the frame as it is, in BGR. The other settings then do nothing.")
    stretch: bool = setting(True, "Stretch 8-bit frames. Deeper ones always are, or they would be nearly black.")
    percentile: float = setting(1.0, "Share of the pixels left beyond the span at each end.", "%", ge=0, le=10)
    headroom: float = setting(0.15, "Share of the output kept for the pixels beyond each end.", gt=0, lt=0.5)
    min_span_counts: float = setting(24.0, "Least span of an integer frame. It caps the gain.", "counts", gt=0)
    min_span_noise: float = setting(16.0, "Least span, in deviations of the frame's noise.", ge=0)
    time_constant_s: float = setting(1.0, "How slowly the levels follow the scene.", "s", ge=0)
    gamma: float = setting(1.0, "Exponent of s = 255 (r / 255)^gamma.", gt=0, le=10)


class EnhancerSettings(RegionSettings):
    gamma: float | None = setting(None, "In place of the card's, which the model was trained on.", gt=0, le=10)

    def enhancer(self, of_card: Enhancement) -> "Enhancer":
        return Enhancer(of_card.model_copy(update={"gamma": self.gamma or of_card.gamma}), Regions(self.ignore))


def noise_sigma(grey: np.ndarray) -> float:
    """Pixel noise, from neighbours along a few rows. Edges and boats are trimmed off as outliers."""
    rows = grey[:: max(1, grey.size // (_SAMPLES // 2))].astype(np.float32)
    steps = np.sort(np.abs(np.diff(rows, axis=1)), axis=None)
    # For Gaussian noise the smallest nine tenths of the steps average 0.93 deviations.
    return float(steps[: steps.size * 9 // 10].mean()) / 0.93 if steps.size > 1 else 0.0


class Enhancer:
    """Enhances the frames of one camera. What lies in `regions` has no say in the levels."""

    def __init__(self, settings: Enhancement, regions: Regions | None = None) -> None:
        self._settings, self._regions = settings, regions
        self._curve = _tone_curve(settings)
        self._table = np.zeros(65536, np.uint8)
        self._levels = np.zeros(2)
        self._sample = np.empty(0)
        self._stamp_s: float | None = None

    def __call__(self, pixels: np.ndarray, stamp_s: float | None = None) -> np.ndarray:
        """The frame as uint8. With stamps the levels are steady over time; without, each frame stands alone."""
        if self._settings.colour:
            return to_colour(pixels)
        grey = to_grey(pixels)
        if grey.dtype == np.float32:
            grey = _without_holes(grey)
        elif grey.dtype == np.uint8 and not self._settings.stretch:
            return cv2.LUT(grey, _gamma(np.arange(256) / 255, self._settings))
        low, high = self._follow(grey, stamp_s)
        return self._look_up(grey, (low + high) / 2, high - low)

    def _look_up(self, grey: np.ndarray, middle: float, span: float) -> np.ndarray:
        def tone(values: np.ndarray) -> np.ndarray:
            steps = (values - np.float32(middle)) * np.float32(_STEPS_PER_SPAN / span) + np.float32(32768.5)
            return self._curve.take(steps.clip(0, 65535).astype(np.intp))

        if grey.dtype == np.float32:
            return tone(grey)
        if grey.dtype == np.uint8:
            return cv2.LUT(grey, tone(np.arange(256, dtype=np.float32)))
        first, last = int(grey.min()), int(grey.max())
        self._table[first : last + 1] = tone(np.arange(first, last + 1, dtype=np.float32))
        if cv2.getVersionMajor() >= 5:  # four times as fast, but OpenCV 4 looks up 8 bits only
            return cv2.LUT(grey, self._table)
        return self._table.take(grey)

    def _follow(self, grey: np.ndarray, stamp_s: float | None) -> np.ndarray:
        step = max(1, math.isqrt(grey.size // _SAMPLES))
        sample = grey[::step, ::step].copy()
        if self._regions and (watched := self._regions.watched(grey.shape)[::step, ::step] > 0).any():
            sample = sample[watched]
        if stamp_s is None or self._stamp_s is None or sample.shape != self._sample.shape:
            self._levels = self._measure(grey, sample)
        elif not np.array_equal(sample, self._sample):  # A frozen picture stays frozen, so later stages can tell.
            levels = self._measure(grey, sample)
            elapsed_s = stamp_s - self._stamp_s if stamp_s > self._stamp_s else 1 / 30
            kept = math.exp(-elapsed_s / max(self._settings.time_constant_s, 1e-9))
            lag, span = self._levels - levels, levels[1] - levels[0]
            limit = _MAX_LAG * span if np.abs(lag).max() < span else 0
            self._levels = levels + np.clip(kept * lag, -limit, limit)
        self._sample, self._stamp_s = sample, stamp_s
        return self._levels

    def _measure(self, grey: np.ndarray, sample: np.ndarray) -> np.ndarray:
        settings = self._settings
        ordered = np.sort(sample.astype(np.float32), axis=None)
        # The sun or a funnel can fill more than the percentile, and must not flatten the rest.
        p10, p90 = _ends(ordered, 0.1)
        ordered = ordered[np.abs(ordered - (p10 + p90) / 2) <= 2.5 * (p90 - p10)]
        low, high = _ends(ordered, settings.percentile / 100)
        low, high = max(low, 2 * p10 - p90), min(high, 2 * p90 - p10)
        floor = 1e-4 * max(abs(low), abs(high), 1e-6) if grey.dtype == np.float32 else settings.min_span_counts
        span = max(high - low, floor, settings.min_span_noise * noise_sigma(grey))
        return np.array([low + high - span, low + high + span]) / 2


def _ends(ordered: np.ndarray, share: float) -> tuple[float, float]:
    skipped = round(share * (ordered.size - 1))
    return float(ordered[skipped]), float(ordered[-1 - skipped])


def _tone_curve(settings: Enhancement) -> np.ndarray:
    """Output levels for inputs measured in spans from the middle.

    Inside the span the stretch is a straight line. Outside it bends into the headroom and never reaches
    the end, because boats are the rare hot pixels that a plain stretch would clip.
    """
    spans = (np.arange(65536) - 32768) / _STEPS_PER_SPAN
    room, slope, inside = settings.headroom, 1 - 2 * settings.headroom, spans.clip(-0.5, 0.5)
    beyond = slope * (spans - inside)
    return _gamma(0.5 + slope * inside + room * beyond / (room + np.abs(beyond)), settings)


def _gamma(level: np.ndarray, settings: Enhancement) -> np.ndarray:
    return np.rint(255 * level**settings.gamma).astype(np.uint8)


def _without_holes(grey: np.ndarray) -> np.ndarray:
    """Radiometric drivers write NaN for pixels without a reading. They take the scene's median."""
    known = np.isfinite(grey)
    if known.all():
        return grey
    if not known.any():
        raise FrameError("no pixel of the frame is a finite number")
    return np.where(known, grey, np.median(grey[known])).astype(np.float32)
