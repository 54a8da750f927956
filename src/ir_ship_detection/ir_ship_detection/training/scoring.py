"""Chooses a model's thresholds on validation frames, and measures it for its card."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ir_ship_detection.detector import ShipDetector
from ir_ship_detection.simulator import random_scene
from ir_ship_detection.training.samples import fair_truth
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancement, Enhancer
from perception_core.metrics import Outcome, evaluate
from perception_core.model import Model
from perception_core.progress import progress

FOUND_IOU = 0.1
_FIRST_VALIDATION_SEED = 500_000
# Each threshold is the lowest with the best F-score, in which recall weighs beta times precision.
# It has a floor, in hundredths, because a few easy frames have no false box at any threshold.
_BETAS_AND_FLOORS = {"threshold": (1.0, 35), "weak_threshold": (3.0, 20)}


def validation_scenes(count: int) -> Iterator[Labelled]:
    """Simulated frames that are never trained on. Their truth is the same for every model."""
    enhance = Enhancer(Enhancement())
    for index in range(count):
        shot = random_scene(_FIRST_VALIDATION_SEED + index).shoot()
        truth = fair_truth(enhance(shot.pixels), shot.xyxy)
        yield Labelled(shot.pixels, truth.xyxy, truth.ignore_xyxy)


def calibrate_on(model: Model, validation: Iterable[Labelled], name: str = "validation") -> Model:
    """Rewrite the card with the thresholds, and with the score that they give."""
    outcome = _outcome(model, validation, name)
    thresholds = {
        key: max((step / 100 for step in range(floor, 100)), key=partial(outcome.f_score, beta=beta))
        for key, (beta, floor) in _BETAS_AND_FLOORS.items()
    }
    scores = {"found_at_iou": FOUND_IOU, name: _summary(outcome, thresholds["threshold"])}
    return _rewrite(model, **thresholds, scores=scores)


def add_score(model: Model, images: Iterable[Labelled], name: str) -> Model:
    summary = _summary(_outcome(model, images, name), model.card.threshold)
    return _rewrite(model, scores=model.card.scores | {name: summary})


def _outcome(model: Model, images: Iterable[Labelled], name: str) -> Outcome:
    detector = ShipDetector(model.folder, threshold=0.05)
    return evaluate(((detector(image.pixels), image) for image in progress(images, name)), [FOUND_IOU])[0]


def _rewrite(model: Model, **changes: Any) -> Model:
    model = Model(model.folder, model.card.model_copy(update=changes))
    model.save_card()
    return model


def _summary(outcome: Outcome, threshold: float) -> dict[str, Any]:
    return {
        "frames": outcome.frames,
        "boats": len(outcome.objects),
        "found": round(outcome.recall(threshold), 3) if len(outcome.objects) else None,
        "false_per_frame": round(outcome.false_per_frame(threshold), 3),
    }
