"""Whether each sensor is alive, and how far the inputs' clocks are apart."""

from collections import defaultdict, deque
from math import inf
from statistics import median

from target_fusion.picture import ABSENT, FAULT, OK, STALE, SensorState

SET_BACK_S = 5.0  # A clock that goes back by more, as that of a bag that loops, starts all afresh.
STEADY_PATIENCE_S = 1.6  # for what reports each second
_AHEAD_S, _CLOCK_LASTS_S = 2.0, 10.0


class Sensors:
    """`patience_s` has how long each may be silent. One that is `expected` is at fault even if it never spoke."""

    def __init__(self, patience_s: dict[str, float], expected: set[str]) -> None:
        self._patience_s, self._expected = patience_s, expected
        self.heard_s: dict[str, float] = {}

    def states(self, now_s: float, faults: dict[str, str]) -> dict[str, SensorState]:
        return {name: self._state(name, now_s, faults.get(name, "")) for name in self._patience_s}

    def _state(self, name: str, now_s: float, fault: str) -> SensorState:
        if name not in self.heard_s:
            return SensorState(FAULT, None, "never heard") if name in self._expected else SensorState(ABSENT)
        age_s = round(now_s - self.heard_s[name], 2)
        if age_s > self._patience_s[name]:
            return SensorState(STALE, age_s)
        if age_s < -_AHEAD_S:
            fault = f"its stamps are {-age_s:.0f} s ahead"
        return SensorState(FAULT, age_s, fault) if fault else SensorState(OK, max(age_s, 0.0))


class Pulse:
    """Own ship's instruments speak each second, so a feed that carries them is missed at once. AIS may pause."""

    def __init__(self) -> None:
        self._beats_s = deque([-inf] * 3, maxlen=3)

    def patience_s(self, line: str, now_s: float, otherwise_s: float) -> float:
        """How long the feed may be silent after this line."""
        if "VDM," not in line and now_s - self._beats_s[-1] > 0.6:
            self._beats_s.append(now_s)
        return STEADY_PATIENCE_S if now_s - self._beats_s[0] < 3.4 else otherwise_s


class Clocks:
    """An input's lag is the time from its stamps to their arrival: its delay, and the error of its clock."""

    def __init__(self) -> None:
        self._lags: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=9))
        self._heard_s: dict[str, float] = {}

    def note(self, name: str, lag_s: float, received_s: float) -> None:
        if (lags := self._lags[name]) and abs(lag_s - lags[-1]) > SET_BACK_S:
            lags.clear()
        lags.append(lag_s)
        self._heard_s[name] = received_s

    def lag_s(self, name: str) -> float:
        return median(self._lags[name]) if name in self._lags else 0.0

    def lags_s(self, now_s: float) -> dict[str, float]:
        return {name: self.lag_s(name) for name, at in self._heard_s.items() if abs(now_s - at) < _CLOCK_LASTS_S}
