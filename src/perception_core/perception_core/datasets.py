"""An image with its truth."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Labelled:
    """A grey image, its objects, and the regions in which a box is neither right nor wrong."""

    pixels: np.ndarray
    xyxy: np.ndarray
    ignore_xyxy: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    kinds: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # each object's class number; 0 if not given

    def __post_init__(self) -> None:
        if not len(self.kinds):
            object.__setattr__(self, "kinds", np.zeros(len(self.xyxy), int))

    def ignoring(self, rows: np.ndarray) -> "Labelled":
        """The same, with the objects of the mask `rows` turned into regions to ignore."""
        return Labelled(
            self.pixels, self.xyxy[~rows], np.vstack([self.ignore_xyxy, self.xyxy[rows]]), self.kinds[~rows]
        )
