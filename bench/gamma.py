"""The paper's experiment: one network, trained alike with gamma 1, 2 and 4, and measured on the validation scenes."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ir_ship_detection import ShipDetector
from ir_ship_detection.scr import Histograms, scr
from ir_ship_detection.training.recipe import Recipe
from ir_ship_detection.training.samples import ShipSamples
from ir_ship_detection.training.shipped import validation_scenes
from perception_core.enhance import Enhancement, Enhancer
from perception_core.metrics import evaluate
from perception_training.runs import run

RECIPE = Path(__file__).parents[1] / "config/train-ships.yaml"


def main(data: Annotated[Path, typer.Option()], out: Annotated[Path, typer.Option()], steps: int = 1500) -> None:
    scenes, stretch = list(validation_scenes()), Enhancer(Enhancement())
    levels = Histograms.join([Histograms.of(replace(scene, pixels=stretch(scene.pixels))) for scene in scenes])
    contrast = scr(levels.targets, levels.rings, 1)
    faint = contrast < np.quantile(contrast, 1 / 3)
    for gamma in 1, 2, 4:
        recipe = Recipe.read(RECIPE, steps=steps, enhancement=Enhancement(gamma=gamma))
        card = recipe.card(("ship",), [])
        model = run(recipe, card, ShipSamples(card.enhancement, data, recipe.crop), out / f"gamma_{gamma}")
        detector = ShipDetector(model.folder, threshold=0.05)
        [outcome] = evaluate(((detector(scene.pixels), scene) for scene in scenes), [0.3])
        # All are compared at one false box a frame.
        found = outcome.objects["score"] > outcome.boxes["score"][~outcome.boxes["hit"]][len(scenes)]
        print(
            f"gamma {gamma}: SCR {levels.pooled_scr(gamma):.2f}, local SCR {levels.local_scr(gamma):.2f}, "
            f"AP {outcome.average_precision():.3f}, found {found.mean():.3f}, faint ones {found[faint].mean():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
