"""`keelwatch train`, `eval` and `export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keelwatch import tasks
from keelwatch.cli_dataset import read_data
from keelwatch.cli_options import Classes, Data, ModelName, Overwrite, Threshold
from perception_core.errors import InputError

if TYPE_CHECKING:
    from perception_training.evaluation import Evaluation
    from perception_training.labels import LabelSet

app = typer.Typer()


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}. Install the `train` extra. In a checkout: .venv/bin/pip install -e '.[train]'"
        ) from None


def _evaluate(labels: "LabelSet", model: str | Path, threshold: float | None, iou: float, one: bool) -> "Evaluation":
    from perception_training.evaluation import LEAST_SCORE, Evaluation

    tasks.part(tasks.task_of(model), "detector:DetectorSettings").parse({"threshold": threshold}, "options")
    detector = tasks.detector_for(model, threshold=min(LEAST_SCORE, threshold or 1))
    return Evaluation(labels, detector, detector.card, threshold or detector.card.threshold, iou, one)


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="The model folder to make. The same command resumes.")],
    val: Annotated[Path | None, typer.Option(help="Labelled frames to choose the thresholds on.")] = None,
    model: Annotated[
        str, typer.Option(help="The model to start from, such as `ships` or `cracks`; or `imagenet`.")
    ] = "",
    classes: Classes = "",
    steps: Annotated[int | None, typer.Option(min=1, help="Number of batches, in place of the recipe's.")] = None,
    recipe: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A file of settings.")] = None,
) -> None:
    """Fine-tune a ship or crack detector on your own labelled frames.

    Example: keelwatch train frames --out my_model
    """
    task = tasks.task_to_train(recipe, model)
    labels = read_data(data, classes, task)
    task = task or ("cracks" if [name.lower() for name in labels.classes] in (["crack"], ["cracks"]) else "ships")
    validation = read_data(val, classes, task).for_validation() if val else None
    with _train_extra():
        from perception_training.recipe import IMAGENET
        from perception_training.runs import hold_out, train_on

        settings = tasks.part(task, "training.recipe:Recipe").read(recipe, base=model, steps=steps)
    from perception_training.page import Table

    training, validation = hold_out(labels, validation)
    counts = ", ".join(f"{count} {name}" for name, count in training.counts().items())
    print(f"Training on {len(training)} frames with {counts}. {len(validation)} more are for validation.", flush=True)
    train_on(training, validation, settings, out)

    keys = ["recall", "false_per_frame", "ap", "coco_ap"]
    models = [str(out)] if settings.base == IMAGENET else [settings.base, str(out)]
    rows = [[name, *map(_evaluate(validation, name, None, 0.3, True).figures().get, keys)] for name in models]
    Table("Validation frames, IoU 0.3", ["model", "recall", "false a frame", "AP", "COCO AP"], rows).print()
    print(f"Use it with --model {out}")


@app.command("eval")
def evaluate(
    data: Data,
    model: ModelName = "ships",
    out: Annotated[Path | None, typer.Option(file_okay=False, help="Takes report.html and metrics.json.")] = None,
    iou: Annotated[float, typer.Option(min=0.01, max=1, help="The overlap at which a box finds an object.")] = 0.5,
    threshold: Threshold = None,
    split: Annotated[Literal["train", "val", "test"] | None, typer.Option(help="Else test, val, or all.")] = None,
    one_class: Annotated[bool, typer.Option("--one-class", help="Judge the boxes, and not their classes.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Measure a model on labelled frames.

    Example: keelwatch eval frames --model my_model --out report
    """
    from keelwatch.offline import check_outputs

    check_outputs([out / "report.html", out / "metrics.json"] if out else [], [data], overwrite)
    labels = read_data(data, task=tasks.task_of(model)).for_testing(split)
    evaluation = _evaluate(labels, model, threshold, iou, one_class)
    for table in evaluation.tables():
        table.print()
    if out:
        evaluation.write(out, f"{Path(model).name} on {data.resolve().name}")
    print(f"Curves and the worst misses: {out / 'report.html' if out else 'pass --out'}")


@app.command()
def export(
    model: Annotated[str, typer.Argument(help="The folder of a training, finished or not, or a model.")],
    out: Annotated[Path, typer.Option(help="The new model folder, which has no checkpoint.")],
    val: Annotated[Path | None, typer.Option(help="Labelled frames to choose the thresholds on.")] = None,
) -> None:
    """Write a model folder to take aboard.

    Example: keelwatch export my_model --out aboard
    """
    with _train_extra():
        from perception_training.runs import card_of, export_run, latest
        from perception_training.scoring import calibrate_on

    card = card_of(source := latest(model))
    validation = read_data(val, task=card.task).for_validation().for_model(card) if val else None
    recipe = tasks.part(card.task, "training.recipe:Recipe")()
    exported = export_run(recipe, source, out)
    card = (calibrate_on(recipe, exported, validation) if validation else exported).card
    print(f"{out}: {', '.join(card.classes)}, threshold {card.threshold:g}")
