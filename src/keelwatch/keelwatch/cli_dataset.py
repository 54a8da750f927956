"""`keelwatch dataset`: from a recording to labelled frames."""

import glob
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keelwatch.cli_options import Classes, Data, Fps, Input, ModelName, Overwrite, TopicName
from keelwatch.tasks import TASKS, detector_for
from perception_core.errors import InputError

if TYPE_CHECKING:
    from perception_training.labels import LabelSet

app = typer.Typer(help="Sample, convert and describe labelled images.", no_args_is_help=True)


def read_data(path: Path, classes: str = "", task: str = "") -> "LabelSet":
    from perception_training.labels import read_labels

    names = [name.strip() for name in classes.split(",") if name.strip()]
    labels = read_labels(path, names, TASKS[task or "ships"].unnamed_class)
    for note in labels.notes:
        print(f"{path}: {note}", file=sys.stderr)
    return labels


@app.command()
def sample(
    source: Input,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the frames. Recordings may share one.")],
    speed: Annotated[float, typer.Option(help="V: the vessel's speed, in knots.")] = 13,
    distance: Annotated[float, typer.Option(help="D: the targets' range, in nautical miles.")] = 1,
    delta: Annotated[float, typer.Option(help="How far a target must move between frames, in degrees.")] = 2,
    angle: Annotated[float, typer.Option(help="A: the targets' bearing from the bow, in degrees.")] = 90,
    interval: Annotated[float | None, typer.Option(min=0.001, help="Seconds, in place of those four.")] = None,
    prelabel: Annotated[bool, typer.Option("--prelabel", help="Add the model's boxes, for LabelMe.")] = False,
    model: ModelName = "ships",
    topic: TopicName = None,
    fps: Fps = 30.0,
) -> None:
    """Take a sharp frame every t = D sin(delta) / (V sin(delta + A)).

    Example: keelwatch dataset sample night.mp4 --out frames --speed 8 --prelabel
    """
    from keelwatch.dataset_sample import write_samples
    from perception_core.model import Model
    from perception_core.sources import open_recording
    from perception_training.sampling import interval_s

    every_s, stem = interval or interval_s(speed, distance, delta, angle), Path(source).resolve().stem
    if taken := next(out.glob(glob.escape(stem) + "_" + "[0-9]" * 6 + "*"), None):
        raise InputError(f"{taken} exists already, and its labels could be lost. Name another folder")
    colour, detector = Model.open(model).card.enhancement.colour, detector_for(model) if prelabel else None
    write_samples(open_recording(source, fps, topic, colour), every_s, colour, detector, stem, out)


@app.command()
def convert(
    data: Data,
    to: Annotated[Literal["labelme", "voc", "coco", "yolo"], typer.Option(case_sensitive=False)],
    out: Annotated[Path, typer.Option(help="A new folder, which also takes copies of the images.")],
    classes: Classes = "",
) -> None:
    """Write a labelled set in another format.

    Example: keelwatch dataset convert frames --to coco --out frames_coco
    """
    from perception_training.labels import require_empty, write_labels

    require_empty(out)
    labels = read_data(data, classes)
    write_labels(labels, to, out)
    print(f"{len(labels)} images and {sum(labels.counts().values())} boxes in {out}")
    if to == "yolo" and (ignored := sum(label.ignore for entry in labels.entries for label in entry.labels)):
        print(f"YOLO has no regions to ignore, so {ignored} were left out", file=sys.stderr)


@app.command()
def anchors(
    data: Data,
    model: ModelName = "cracks",
    recipe: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="In the model's place.")] = None,
    ratios: Annotated[int | None, typer.Option(min=1, max=9, help="How many; else as many as now.")] = None,
    scales: Annotated[int | None, typer.Option(min=1, max=9, help="How many; else as many as now.")] = None,
) -> None:
    """Find the anchors that fit a set's cracks, and print them as a recipe.

    Example: keelwatch dataset anchors frames > recipe.yaml
    """
    from keelwatch.dataset_anchors import print_recipe

    print_recipe(read_data(data, task="cracks"), model, recipe, ratios, scales)


@app.command()
def stats(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder that takes stats.html.")],
    overwrite: Overwrite = False,
) -> None:
    """Plot box sizes and grey levels, and tabulate the signal-to-clutter ratio for each gamma.

    Example: keelwatch dataset stats frames --out stats
    """
    from keelwatch.dataset_stats import describe
    from keelwatch.offline import check_outputs

    check_outputs([out / "stats.html"], [], overwrite)
    for table in describe(read_data(data), data.resolve().name, out):
        table.print()
    print(f"Plots: {out / 'stats.html'}")
