"""Training views of a user's labelled frames."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ir_ship_detection.training.samples import ShipSamples
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancer
from perception_core.model import Card
from perception_core.texture import log_uniform
from perception_training.augment import crop, degrade
from perception_training.labels import LabelSet

# Simulated scenes keep the network from forgetting the boats and seas that a few labelled frames lack.
_SIMULATED_SHARE = 0.3
_ANY_VESSEL = ("ship", "ships", "boat", "boats", "vessel", "vessels")
_CACHED_PIXELS = 300_000_000


class OwnSamples:
    def __init__(self, labels: LabelSet, card: Card, shape: tuple[int, int]) -> None:
        self._labels, self._enhancement, self._shape = labels, card.enhancement, shape
        # The simulator's boats have no class but "any vessel".
        self._simulated_share = _SIMULATED_SHARE if "/".join(card.classes).lower() in _ANY_VESSEL else 0

    def __call__(self, rng: np.random.Generator) -> Iterator[Labelled]:
        enhance, simulated = Enhancer(self._enhancement), ShipSamples(self._enhancement, None, self._shape)(rng)

        @lru_cache(_CACHED_PIXELS // max(entry.size[0] * entry.size[1] for entry in self._labels.entries))
        def enhanced(index: int) -> Labelled:
            image = self._labels[index]
            return replace(image, pixels=enhance(image.pixels))

        while True:
            if rng.random() < self._simulated_share:
                yield next(simulated)
            else:
                view = crop(
                    rng, enhanced(int(rng.integers(len(self._labels)))), self._shape, log_uniform(rng, 0.75, 1.35)
                )
                yield replace(view, pixels=degrade(rng, view.pixels, 2.5))
