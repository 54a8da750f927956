"""Rebuilds the shipped model: `python -m ir_ship_detection.training --data DATA --out runs/ships`."""

from pathlib import Path
from typing import Annotated, Literal

import rich
import typer

from ir_ship_detection.architecture import SIZES
from ir_ship_detection.training.recipe import build_model
from perception_training.loop import Schedule


def main(
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder with thermal/ and visible/.")],
    out: Annotated[Path, typer.Option(help="Takes the checkpoint and the model folder. The same one resumes.")],
    size: Literal["slim", "paper"] = "slim",
    steps: Annotated[int, typer.Option(min=1)] = 30000,
) -> None:
    """Train a ship detector from ImageNet weights."""
    model = build_model(out, SIZES[size], Schedule(steps=steps), data)
    rich.print(model.folder, model.card.scores)


if __name__ == "__main__":
    typer.run(main)
