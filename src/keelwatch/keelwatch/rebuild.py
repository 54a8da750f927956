"""Rebuilds a shipped model. `make model` calls this."""

from pathlib import Path
from typing import Annotated

import rich
import typer

from keelwatch import tasks
from perception_core.program import program


def main(
    recipe: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder with the public data.")],
    out: Annotated[Path, typer.Option(help="Takes the checkpoint and the model. The same one resumes.")],
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
) -> None:
    """Train a model on the simulator and the public data."""
    task = tasks.task_to_train(recipe, "") or "ships"
    settings = tasks.part(task, "training.recipe:Recipe").read(recipe, steps=steps)
    model = tasks.part(task, "training.shipped:build_model")(settings, data, out)
    rich.print(model.folder, model.card.scores)


if __name__ == "__main__":
    with program("training"):
        typer.run(main)
