"""The command line. Each command imports its work when it runs, so that --help is quick and needs no ROS."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from keelwatch import cli_dataset, cli_models
from keelwatch.cli_options import Backend, Config, Fps, Input, ModelName, Out, Overwrite, Profile, Threshold, TopicName
from keelwatch.graphs import ARGUMENTS, GRAPHS, PROFILES
from perception_core.errors import InputError

app = typer.Typer(
    help="Perception for ships: finds and tracks small boats in thermal video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(cli_models.app)
app.add_typer(cli_dataset.app, name="dataset")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    graph: Literal["ships"],
    source: Annotated[str, typer.Option(help=ARGUMENTS["source"])] = "",
    config: Config = None,
    model: ModelName = "",
    profile: Profile = "default",
    video: Annotated[str, typer.Option(help=ARGUMENTS["video"])] = "",
) -> None:
    """Run a graph over ROS 2, in one process. Takes --ros-args at the end.

    Example: keelwatch run ships --ros-args -r image_raw:=/boson/image_raw
    """
    if context.args[:1] not in ([], ["--ros-args"]):
        raise InputError(f"no such option: {context.args[0]}")
    try:
        from perception_ros.runner import run_nodes
    except ImportError as error:
        raise InputError(
            f"ROS 2 is not ready ({error}). Run `make setup`, or source ROS 2 and run `keelwatch setup-ros`."
        ) from None

    given = {"source": source, "model": model, "profile": profile, "video": video}
    ros_args = (["--ros-args", "--params-file", str(config), "--"] if config else []) + context.args
    run_nodes({node.node_class: node.parameters(given) for node in GRAPHS[graph]}, ros_args, whole_graph=True)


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
    """Find the ships in each image on its own.

    Example: keelwatch detect frames/ --out boxes.jsonl
    """
    from ir_ship_detection import ShipDetector
    from keelwatch import offline
    from keelwatch.config import detector_settings
    from perception_core.sources import open_recording

    offline.check_outputs([out], [source, config], overwrite)
    settings = detector_settings(config, model=model, threshold=threshold, backend=backend)
    offline.detect(open_recording(source, fps, topic), ShipDetector(**settings.model_dump()), out)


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
    from keelwatch import offline
    from keelwatch.config import detector_settings, tracker_settings
    from perception_core.enhance import Enhancer
    from perception_core.model import Model
    from perception_core.mot import GivenBoxes
    from perception_core.sources import open_recording
    from perception_core.tracking import Tracker

    offline.check_outputs([out, video], [source, detections, config], overwrite)
    settings = detector_settings(config, model=model, threshold=threshold, backend=backend)
    recording, card = open_recording(source, fps, topic), Model.open(settings.model).card
    tracker = Tracker(tracker_settings(config, **PROFILES[profile]))
    enhance = Enhancer(card.enhancement, tracker.regions)
    if detections:
        given = GivenBoxes(detections, card.classes[0], threshold)
        given.check_length(offline.track(recording, enhance, lambda index, _: given[index], tracker, out, video))
    else:
        detector = ShipDetector(**settings.model_dump())
        offline.track(recording, enhance, lambda _, frame: detector.with_candidates(frame), tracker, out, video)


@app.command("setup-ros")
def setup_ros() -> None:
    """Build the message packages that are missing into this Python environment.

    Example: keelwatch setup-ros
    """
    from keelwatch.setup_ros import build_missing

    built = build_missing()
    print(f"Built {', '.join(built)}." if built else "All message packages are there.")
