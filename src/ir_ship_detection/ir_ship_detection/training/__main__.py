"""Rebuilds a shipped model. `make model` calls this."""

from pathlib import Path
from typing import Annotated

import rich
import typer

from ir_ship_detection.training.recipe import Recipe
from ir_ship_detection.training.shipped import build_model
from perception_core.program import program


def main(
    recipe: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder with thermal/ and visible/.")],
    out: Annotated[Path, typer.Option(help="Takes the checkpoint and the model. The same one resumes.")],
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
) -> None:
    """Train a ship detector on the simulator and the public data."""
    model = build_model(Recipe.read(recipe, steps=steps), data, out)
    rich.print(model.folder, model.card.scores)


if __name__ == "__main__":
    with program("training"):
        typer.run(main)
