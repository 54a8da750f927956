"""Training on a user's labelled frames."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ir_ship_detection.simulator.texture import log_uniform
from ir_ship_detection.training.recipe import Recipe
from ir_ship_detection.training.runs import run
from ir_ship_detection.training.samples import ShipSamples
from ir_ship_detection.training.scoring import calibrate_on
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancer
from perception_core.errors import InputError
from perception_core.model import Card, Model
from perception_training.augment import crop, degrade
from perception_training.labels import LabelSet

_HELD_OUT = 0.15
# Simulated scenes keep the network from forgetting the boats and seas that a few labelled frames lack.
_SIMULATED_SHARE = 0.3
_ANY_VESSEL = ("ship", "ships", "boat", "boats", "vessel", "vessels")
_CACHED_PIXELS = 300_000_000


def hold_out(labels: LabelSet, validation: LabelSet | None) -> tuple[LabelSet, LabelSet]:
    """What to train on, and what to choose the thresholds on. A `test` split is in neither."""
    training = labels.only("", "train")
    validation = validation or labels.only("val")
    if not validation:
        # Neighbouring frames are near copies, so a random pick would flatter the model.
        cut = len(training) - max(1, round(_HELD_OUT * len(training)))
        training, validation = (
            replace(training, entries=part) for part in (training.entries[:cut], training.entries[cut:])
        )
    classes = tuple(name for name, count in training.counts().items() if count)
    if not classes:
        raise InputError("no labelled box is left to train on, once the val and test images are set aside")
    if unseen := [name for name, count in validation.counts().items() if count and name not in classes]:
        raise InputError(f"only the validation images show {', '.join(unseen)}. Label some for training, or pass --val")
    return replace(training, classes=classes), replace(validation, classes=classes)


def train_on(training: LabelSet, validation: LabelSet, recipe: Recipe, out: Path) -> Model:
    card = recipe.card(training.classes, [{"set": "own data", "frames": str(len(training))}])
    digest = hashlib.sha256(repr([(entry.image.name, entry.labels) for entry in training.entries]).encode()).hexdigest()
    return calibrate_on(run(recipe, card, _Samples(training, card, recipe.crop), out, digest), validation)


class _Samples:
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
