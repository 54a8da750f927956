"""One camera track over time: its bearing, how that drifts, and how its box grows."""

from dataclasses import dataclass, field
from math import exp, inf, log, nan, radians, sqrt

from target_fusion.chart import wrapped

_BEARING_MEMORY_S, _SIZE_MEMORY_S = 6.0, 12.0
_BEARING_NOISE, _SIZE_NOISE = radians(0.1), 0.02  # the least, however smooth the samples
_LONGEST_APPROACH_S = 400.0
_STEADY_SHARE, _STEADY_RATE = 0.25, radians(0.05)  # of the range, by which it may miss; and what is no drift at all


class Trend:
    """The line through recent samples, with older ones fading."""

    def __init__(self, memory_s: float, noise: float) -> None:
        self._memory_s, self._noise = memory_s, noise
        self._stamp_s, self._weight = -inf, 0.0
        self._t = self._y = self._tt = self._ty = self._yy = 0.0  # the means, and the sums about them
        self.slope, self.sigma = 0.0, inf

    def add(self, stamp_s: float, value: float) -> None:
        # Samples within a second share their errors, so they weigh as one.
        elapsed_s, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        fade, weight = exp(-elapsed_s / self._memory_s), min(elapsed_s, 1.0)
        self._weight = fade * self._weight + weight
        dt, dy, share = stamp_s - self._t, value - self._y, weight / self._weight
        self._t, self._y, weight = self._t + share * dt, self._y + share * dy, weight * (1 - share)
        self._tt = fade * self._tt + weight * dt * dt
        self._ty = fade * self._ty + weight * dt * dy
        self._yy = fade * self._yy + weight * dy * dy
        if self._tt > 1e-3:
            self.slope = self._ty / self._tt
            scatter = max(self._yy - self.slope * self._ty, 0) / self._weight
            self.sigma = sqrt((scatter + self._noise**2) / self._tt)
        else:
            self.slope, self.sigma = 0.0, inf


@dataclass(eq=False)
class Sight:
    camera: str
    track_id: int
    first_s: float
    seen_s: float = -inf
    live: bool = True  # in the camera's latest frame
    in_view: bool = True  # of a usable camera, whether seen or not
    bearing: float = nan  # counting whole turns; NaN while the camera's pose is unknown
    sigma: float = nan
    size: float = nan
    range_m: float = nan
    range_sigma_m: float = nan
    offset: tuple[float, float] = (0.0, 0.0)
    drift: Trend = field(default_factory=lambda: Trend(_BEARING_MEMORY_S, _BEARING_NOISE))
    growth: Trend = field(default_factory=lambda: Trend(_SIZE_MEMORY_S, _SIZE_NOISE))
    options: tuple[int, ...] = ()  # the serials of the targets that it may be: none, one, or several while open
    settled: bool = False  # on its one option
    fitted_s: float = -inf  # when its options last fitted
    courted_s: float = inf  # since when a published target has fitted it, though it is published on its own
    id: int = 0  # under which it is published, on its own or as part of a target

    def see(self, stamp_s: float, bearing: float, size: float, whole: bool) -> None:
        """Only a `whole` box, measured and not cut, says how the boat moves."""
        if self.bearing != self.bearing:
            self.drift = Trend(_BEARING_MEMORY_S, _BEARING_NOISE)
            self.bearing = bearing
        self.bearing, self.size = self.bearing + wrapped(bearing - self.bearing), size
        if whole and stamp_s > self.seen_s:
            self.drift.add(stamp_s, self.bearing)
            self.growth.add(stamp_s, log(max(size, 1e-6)))

    @property
    def rate(self) -> float:
        """Of the bearing, once it is known."""
        return self.drift.slope if self.drift.sigma < radians(0.3) and self.bearing == self.bearing else nan

    @property
    def closes_steadily(self) -> bool:
        """The box's growth gives the time to contact, and the drift in that time gives the miss."""
        growth = self.growth.slope
        grows = growth > max(4 * self.growth.sigma, 1 / _LONGEST_APPROACH_S)
        return grows and max(abs(self.rate), self.drift.sigma) < max(_STEADY_SHARE * growth, _STEADY_RATE)
