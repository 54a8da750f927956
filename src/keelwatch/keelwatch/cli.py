"""The command line. Each command imports its work when it runs, so that --help is quick and needs no ROS."""

from pathlib import Path
from typing import Annotated

import typer

from keelwatch import cli_dataset, cli_fusion, cli_graphs, cli_models
from keelwatch.cli_options import Backend, Config, Fps, Input, ModelName, Out, Overwrite, Profile, Threshold, TopicName
from keelwatch.graphs import PROFILES

app = typer.Typer(
    help="Perception for ships: boats in thermal video, one list with AIS and radar, and cracks in inspection video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(cli_graphs.app)
app.add_typer(cli_fusion.app)
app.add_typer(cli_models.app)
app.add_typer(cli_dataset.app, name="dataset")


@app.command()
def detect(
    source: Input,
    out: Out,
    config: Config = None,
    model: ModelName = "",
    threshold: Threshold = None,
    backend: Backend = None,
    topic: TopicName = None,
    fps: Fps = 30.0,
    overwrite: Overwrite = False,
) -> None:
    """Find the ships in each image on its own, or with --model cracks, the cracks.

    Example: keelwatch detect frames/ --out boxes.jsonl
    """
    from keelwatch import offline, tasks
    from keelwatch.config import addresses, enhancer_of, read_settings
    from perception_core.sources import open_recording

    offline.check_outputs([out], [source, config], overwrite)
    task = tasks.task_of(model) if model else "cracks" if addresses(config, "inspection") else "ships"
    kind, node = tasks.part(task, "detector:DetectorSettings"), tasks.TASKS[task].node
    settings = read_settings(kind, node, config, model=model, threshold=threshold, backend=backend)
    detector = tasks.detector_for(**settings.model_dump())
    recording = open_recording(source, fps, topic, detector.card.enhancement.colour)
    offline.detect(recording, enhancer_of(detector.card, config, settings.ignore), detector, out)


@app.command()
def track(
    source: Input,
    out: Out,
    video: Annotated[Path | None, typer.Option(dir_okay=False, help="An annotated video to write.")] = None,
    detections: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="MOTChallenge boxes in the detector's place. All count, unless --threshold is given.",
        ),
    ] = None,
    config: Config = None,
    model: ModelName = "",
    threshold: Threshold = None,
    backend: Backend = None,
    profile: Profile = "default",
    topic: TopicName = None,
    fps: Fps = 30.0,
    overwrite: Overwrite = False,
) -> None:
    """Track the ships through a recording.

    Example: keelwatch track night.mp4 --out tracks.jsonl --video tracks.mp4
    """
    from ir_ship_detection import ShipDetector
    from ir_ship_detection.detector import DetectorSettings
    from keelwatch import offline
    from keelwatch.config import enhancer_of, read_settings
    from perception_core.model import Model
    from perception_core.mot import GivenBoxes
    from perception_core.sources import open_recording
    from perception_core.tracking import Tracker, TrackerSettings

    offline.check_outputs([out, video], [source, detections, config], overwrite)
    settings = read_settings(
        DetectorSettings, "ship_detector", config, model=model, threshold=threshold, backend=backend
    )
    recording, card = open_recording(source, fps, topic), Model.open(settings.model, "ships").card
    tracker = Tracker(read_settings(TrackerSettings, "tracker", config, **PROFILES[profile]))
    enhance = enhancer_of(card, config, tracker.settings.ignore)
    if detections:
        given = GivenBoxes(detections, card.classes[0], threshold)
        given.check_length(offline.track(recording, enhance, lambda index, _: given[index], tracker, out, video))
    else:
        detector = ShipDetector(**settings.model_dump())
        offline.track(recording, enhance, lambda _, frame: detector.with_candidates(frame), tracker, out, video)


@app.command()
def inspect(
    sources: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Videos, bags, photographs or folders.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The survey's folder. The same command resumes.")],
    mm_per_px: Annotated[float | None, typer.Option(help="A pixel's size on the surface, for millimetres.")] = None,
    review: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A cracks.json saved from the report.")
    ] = None,
    config: Config = None,
    model: ModelName = "",
    threshold: Threshold = None,
    backend: Backend = None,
    topic: TopicName = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Examine all afresh. Reviews are kept.")] = False,
) -> None:
    """List each crack of a survey once: report.html, cracks.json, cracks.csv and frames.jsonl.

    Example: keelwatch inspect tank3_a.mp4 tank3_b.mp4 --out tank3 --mm-per-px 0.25
    """
    from crack_tracking.inspection import InspectionSettings
    from keelwatch import surveying
    from keelwatch.config import read_settings

    options: dict = {"model": model, "threshold": threshold, "backend": backend, "mm_per_px": mm_per_px}
    settings = read_settings(InspectionSettings, "inspection", config, **options)
    surveying.inspect(sources, out, settings, topic, review, overwrite)


@app.command("setup-ros")
def setup_ros() -> None:
    """Build the message packages that are missing into this Python environment.

    Example: keelwatch setup-ros
    """
    from keelwatch.setup_ros import build_missing

    built = build_missing()
    print(f"Built {', '.join(built)}." if built else "All message packages are there.")
