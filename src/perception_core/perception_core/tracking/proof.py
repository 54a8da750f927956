"""Tells a boat from a whitecap by time. One frame can't, but a whitecap is gone in seconds and never comes alone."""

from collections import deque

import numpy as np

from perception_core import boxes

_RECENT_FRAMES, _MEAN_FRAMES = 10, 150
_MARGIN_PX = 3
_MAX_COUNTED = 20  # boxes of a frame; it bounds the cost
_FULL_FLICKER = 0.6  # boxes a frame
# Whitecaps seldom score above this. A box that does counts for more, by a power of its odds.
_DOUBTFUL_SCORE, _POWER = 0.65, 5


class Flicker:
    """How often a box turns up where no track is and no box has been. A look-alike ashore keeps its place."""

    def __init__(self) -> None:
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT_FRAMES)
        self._frames, self._rate = 0, 0.0

    def __call__(self, seen_xyxy: np.ndarray, unmatched_xyxy: np.ndarray) -> float:
        """Take a frame's boxes. Returns 0 for a quiet picture, up to 1."""
        if self._recent:
            new = 0
            if len(unmatched_xyxy):
                near = boxes.grow(unmatched_xyxy[:_MAX_COUNTED], _MARGIN_PX)
                new = int((~boxes.intersections(near, np.vstack(self._recent)).any(axis=1)).sum())
            self._frames = min(self._frames + 1, _MEAN_FRAMES)
            self._rate += (new - self._rate) / self._frames
        self._recent.append(seen_xyxy)
        return min(self._rate / _FULL_FLICKER, 1.0)


def weight(scores: np.ndarray) -> np.ndarray:
    """How many frames of proof each box is worth: at least one."""
    scores = scores.clip(_DOUBTFUL_SCORE, 0.99)
    return (scores / (1 - scores) * (1 / _DOUBTFUL_SCORE - 1)) ** _POWER
