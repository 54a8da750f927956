"""The tracker's state: a table with a column for each track.

With a few boats a step's time goes into NumPy's calls and not into arithmetic. So all numbers lie in one array, where
one call moves or selects them all. Its floats hold an ID below 2^53 exactly.
"""

from dataclasses import dataclass, field

import numpy as np

# The filter's rows. ONE lets a matrix add a constant, and LENGTH2 is the square of the box's longer side.
X, Y, WIDTH, HEIGHT, SPEED_X, SPEED_Y, VAR_CENTRE, COVARIANCE, VAR_SPEED, LENGTH2, ONE = range(11)
CENTRE, SIZE, SHAPE, VELOCITY, FILTER = np.s_[0:2, 2:4, 0:4, 4:6, 0:11]
BOX = np.s_[11:15]  # this frame's corners, from wherever ORIGIN says
# These grow from frame to frame, and a detection resets all but the age. UNSEEN_S is by the detector and by CSRT.
AGE_S, MISSES, UNDETECTED_S, UNSEEN_S, ORIGIN = range(15, 20)
CLOCKS, SINCE_DETECTION = np.s_[15:19, 16:20]
# ID is 0 until it is confirmed. PROOF_S is how long it has been detected, with sure boxes counting for more.
ID, SCORE, HITS, PROOF_S, FOLLOWED_STEP = range(20, 25)
CLASS, FOLLOWER = range(2)  # the rows of `objects`


@dataclass
class Table:
    numbers: np.ndarray = field(default_factory=lambda: np.zeros((FOLLOWED_STEP + 1, 0)))
    objects: np.ndarray = field(default_factory=lambda: np.empty((2, 0), object))

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def keep(self, mask: np.ndarray) -> None:
        self.numbers, self.objects = self.numbers.compress(mask, axis=1), self.objects.compress(mask, axis=1)

    def extend(self, count: int) -> np.ndarray:
        """Returns the new tracks' columns."""
        self.numbers = np.concatenate([self.numbers, np.zeros((len(self.numbers), count))], axis=1)
        self.objects = np.concatenate([self.objects, np.empty((2, count), object)], axis=1)
        return np.arange(len(self) - count, len(self))
