"""How a shipped model is made from nothing but ImageNet weights, the simulator and the public data."""

from collections.abc import Iterator
from pathlib import Path

from ir_ship_detection.simulator import random_scene
from ir_ship_detection.training.recipe import Recipe
from ir_ship_detection.training.samples import ShipSamples, fair_truth
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancement, Enhancer
from perception_core.model import Model
from perception_training.labels import read_labels
from perception_training.runs import run
from perception_training.scoring import add_score, calibrate_on

_VALIDATION_SCENES, _FIRST_VALIDATION_SEED = 600, 500_000
_TEST_SETS = ("thermal/mardct", "thermal/ships", "thermal/surf")
_SIMULATOR = {"set": "simulator", "source": "ir_ship_detection.simulator", "licence": "Apache-2.0"}
_PUBLIC_DATA = [
    {
        "set": "thermal/surf (train)",
        "source": "https://github.com/FJsRepo/InfML-HDD",
        "labels": "model-checked as free of ships",
        "licence": "MIT, (c) 2022 FuJian, (c) 2020 Lucas Tabelini Torres",
    },
    {
        "set": "visible/coral (train)",
        "source": "https://github.com/tunai/hybrid-boat-detection",
        "labels": "Marques et al., University of Victoria (WACV 2021)",
        "licence": "none stated; citation requested",
    },
    {
        "set": "visible/shore (train)",
        "source": "https://github.com/HSU-ANT/shore_livecams",
        "labels": "Ahlers, Bhattacharya, Nowak and Zoelzer (SITIS 2023)",
        "licence": "none stated; citation requested",
    },
    {
        "set": "visible/types (train)",
        "source": "https://github.com/gopichand7202/ship_dataset2",
        "labels": "Roboflow Universe projects personsthermaldrone/ship2-sxpwi, some1/typesofships, "
        "convert-g59qi/yolov5-1kjvs and valenspace/boatdetectionyolov8",
        "licence": "CC BY 4.0, as the uploaders state",
    },
]


def validation_scenes() -> Iterator[Labelled]:
    """Simulated frames that are never trained on. Their truth is the same for every model."""
    enhance = Enhancer(Enhancement())
    for index in range(_VALIDATION_SCENES):
        shot = random_scene(_FIRST_VALIDATION_SEED + index).shoot()
        truth = fair_truth(enhance(shot.pixels), shot.xyxy)
        yield Labelled(shot.pixels, truth.xyxy, truth.ignore_xyxy)


def build_model(recipe: Recipe, data: Path, out: Path) -> Model:
    """The test splits are measured only once the thresholds are fixed."""
    card = recipe.card(("ship",), [_SIMULATOR, *_PUBLIC_DATA])
    model = run(recipe, card, ShipSamples(card.enhancement, data, recipe.crop), out)
    model = calibrate_on(recipe, model, validation_scenes(), "simulator (validation)")
    for name in _TEST_SETS:
        model = add_score(recipe, model, read_labels(data / name / "test.json"), f"{name} (test)")
    return model
