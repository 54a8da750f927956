"""Tells a boat from a whitecap by time. One frame can't, but a whitecap is gone in seconds and never comes alone."""

from collections import deque

import numpy as np

from perception_core import boxes

_RECENT_FRAMES, _MEAN_FRAMES = 10, 150
_MARGIN_PX = 3
_MAX_COUNTED = 20  # boxes of a frame; it bounds the cost
# Boxes a frame that make the flicker full. One that lasts into a second frame is far more likely to last longer.
_FULL_NEW, _FULL_LASTING = 6.0, 0.15
# Whitecaps seldom score above this. A box that does counts for more, by a power of its odds.
_DOUBTFUL_SCORE, _POWER = 0.65, 5
_SURE_SCORE = 0.77  # A higher one counts no more, since a whitecap can reach it for a frame or two.


class Flicker:
    """How often a box turns up where no track is and no box has been. A look-alike ashore keeps its place."""

    def __init__(self) -> None:
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT_FRAMES)
        self._new = np.empty((0, 4))
        self._frames, self._level = 0, 0.0

    def __call__(self, seen_xyxy: np.ndarray, unmatched_xyxy: np.ndarray) -> float:
        """Take a frame's boxes. Returns 0 for a quiet picture, up to 1."""
        if self._recent:
            lasting = 0
            if len(self._new):
                lasting = int((boxes.iou(self._new, boxes.grow(seen_xyxy, _MARGIN_PX)) > 0.3).any(axis=1).sum())
            self._new = unmatched_xyxy[:_MAX_COUNTED]
            if len(self._new):
                self._new = boxes.grow(self._new, _MARGIN_PX)
                self._new = self._new[~boxes.intersections(self._new, np.vstack(self._recent)).any(axis=1)]
            self._frames = min(self._frames + 1, _MEAN_FRAMES)
            self._level += (len(self._new) / _FULL_NEW + lasting / _FULL_LASTING - self._level) / self._frames
        self._recent.append(seen_xyxy)
        return min(self._level, 1.0)


def weight(scores: np.ndarray) -> np.ndarray:
    """How many frames of proof each box is worth: at least one."""
    scores = scores.clip(_DOUBTFUL_SCORE, _SURE_SCORE)
    return (scores / (1 - scores) * (1 / _DOUBTFUL_SCORE - 1)) ** _POWER
