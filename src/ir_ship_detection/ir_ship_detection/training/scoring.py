"""Chooses a model's thresholds on simulated validation scenes, and measures it for its card."""

from pathlib import Path
from typing import Any

from ir_ship_detection.detector import ShipDetector
from ir_ship_detection.simulator import random_scene
from ir_ship_detection.training.samples import fair_truth
from perception_core.datasets import read_coco
from perception_core.enhance import Enhancer
from perception_core.metrics import Outcome, evaluate
from perception_core.model import Model

FOUND_IOU = 0.1
_FIRST_VALIDATION_SEED = 500_000
# Each threshold is the lowest that keeps the validation scenes to this many false boxes a frame.
_FALSE_PER_FRAME = {"threshold": 0.2, "weak_threshold": 1.0}
_TEST_SETS = ("thermal/mardct", "thermal/ships", "thermal/surf")


def calibrate(model: Model, data: Path | None, scenes: int) -> Model:
    """Rewrite the card with thresholds and scores. The test splits are measured only once those are fixed."""
    detector = ShipDetector(model.folder, threshold=0.05)
    shots = (random_scene(_FIRST_VALIDATION_SEED + index).shoot() for index in range(scenes))
    enhance = Enhancer(model.card.enhancement)
    validation = evaluate(
        ((detector(shot.pixels), fair_truth(enhance(shot.pixels), shot.xyxy)) for shot in shots), FOUND_IOU
    )
    thresholds = {name: validation.least_threshold(budget) for name, budget in _FALSE_PER_FRAME.items()}

    outcomes = {"simulator (validation)": validation}
    for name in _TEST_SETS if data else ():
        assert data
        images = read_coco(data / name / "test.json")
        outcomes[f"{name} (test)"] = evaluate(((detector(image.pixels), image) for image in images), FOUND_IOU)
    scores = {"found_at_iou": FOUND_IOU} | {name: _summary(o, thresholds["threshold"]) for name, o in outcomes.items()}
    model = Model(model.folder, model.card.model_copy(update={**thresholds, "scores": scores}))
    model.save_card()
    return model


def _summary(outcome: Outcome, threshold: float) -> dict[str, Any]:
    return {
        "frames": outcome.frames,
        "boats": outcome.objects,
        "found": round(outcome.recall(threshold), 3) if outcome.objects else None,
        "false_per_frame": round(outcome.false_per_frame(threshold), 3),
    }
