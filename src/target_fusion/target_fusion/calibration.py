"""A camera's yaw error, from the AIS ships that it sees."""

from math import exp, radians

import numpy as np

from target_fusion.identity import Comparison

_ERRORS = np.radians(np.arange(-15, 15.01, 0.05))
_MEMORY_S, _LEAST_S = 300.0, 8.0
_LEAST_SPREAD, _MOST_SPREAD = radians(0.3), radians(2.5)
_APART, _DOMINANT = radians(2), 1.5


class YawError:
    """Every box votes for its offset from every ship that looks like it. The right pairs agree, and the others don't.

    It needs no identities, so it also finds an error that is too large for any to be made.
    """

    def __init__(self) -> None:
        self._votes = np.zeros(len(_ERRORS))

    def add(self, comparison: Comparison, whole: np.ndarray, elapsed_s: float) -> None:
        usable = whole[:, None] & (comparison.rows["mmsi"] >= 0) & (comparison.spread < _MOST_SPREAD)
        usable &= (np.abs(comparison.aside) < _ERRORS[-1]) & (comparison.looks > -2)
        weights = np.exp(comparison.looks) * usable
        weights = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))[usable]
        best = np.argsort(-weights)[:32]
        aside, spread = (
            comparison.aside[usable][best, None],
            np.hypot(comparison.spread[usable][best, None], _LEAST_SPREAD),
        )
        votes = weights[best] @ np.exp(-(((_ERRORS - aside) / spread) ** 2) / 2)
        self._votes = exp(-elapsed_s / _MEMORY_S) * self._votes + elapsed_s * votes

    def estimate(self) -> float | None:
        """By how much the bearings are too far clockwise, once that is clear."""
        votes, best = self._votes, self._votes.argmax()
        peaks = np.flatnonzero((votes[1:-1] > votes[:-2]) & (votes[1:-1] >= votes[2:])) + 1
        second = votes[peaks[np.abs(_ERRORS[peaks] - _ERRORS[best]) > _APART]].max(initial=0)
        return float(_ERRORS[best]) if votes[best] > max(_LEAST_S, _DOMINANT * second) else None
