"""Chooses a model's thresholds on validation frames, and measures it for its card."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from perception_core.datasets import Labelled
from perception_core.metrics import Outcome, evaluate
from perception_core.model import Model
from perception_core.progress import progress
from perception_training.evaluation import LEAST_SCORE
from perception_training.recipe import BaseRecipe

# Each threshold is the lowest with the best F-score, in which recall weighs beta times precision.
# It has a floor, in hundredths, because a few easy frames have no false box at any threshold.
_FLOOR, _WEAK_BETA, _WEAK_FLOOR = 35, 3.0, 20


def calibrate_on(recipe: BaseRecipe, model: Model, validation: Iterable[Labelled], name: str = "validation") -> Model:
    """Rewrite the card with the thresholds, and with the score that they give."""
    outcome = _outcome(recipe, model, validation, name)
    rules = {"threshold": (recipe.beta, _FLOOR), "weak_threshold": (_WEAK_BETA, _WEAK_FLOOR)}
    thresholds = {
        key: max((step / 100 for step in range(floor, 100)), key=partial(outcome.f_score, beta=beta))
        for key, (beta, floor) in rules.items()
    }
    scores = {"found_at_iou": recipe.found_iou, name: _summary(outcome, thresholds["threshold"])}
    return _rewrite(model, **thresholds, scores=scores)


def add_score(recipe: BaseRecipe, model: Model, images: Iterable[Labelled], name: str) -> Model:
    summary = _summary(_outcome(recipe, model, images, name), model.card.threshold)
    return _rewrite(model, scores=model.card.scores | {name: summary})


def _outcome(recipe: BaseRecipe, model: Model, images: Iterable[Labelled], name: str) -> Outcome:
    detect = recipe.detector(model.folder, LEAST_SCORE)
    return evaluate(((detect(image.pixels), image) for image in progress(images, name)), [recipe.found_iou])[0]


def _rewrite(model: Model, **changes: Any) -> Model:
    model = Model(model.folder, model.card.model_copy(update=changes))
    model.save_card()
    return model


def _summary(outcome: Outcome, threshold: float) -> dict[str, Any]:
    return {
        "frames": outcome.frames,
        "objects": len(outcome.objects),
        "found": round(outcome.recall(threshold), 3) if len(outcome.objects) else None,
        "false_per_frame": round(outcome.false_per_frame(threshold), 3),
    }
