"""The commands that run, replay and examine a graph. They need ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from keelwatch.cli_options import Config, ModelName, Profile
from keelwatch.graphs import ARGUMENTS, lay_out, refuse_existing_videos
from perception_core.errors import InputError

app = typer.Typer()
Graph = Literal["ships", "cracks", "vessel"]
Cameras = Annotated[str, typer.Option(help=ARGUMENTS["cameras"])]
Device = Annotated[str, typer.Option(help=ARGUMENTS["device"])]
Namespace = Annotated[str, typer.Option(help=ARGUMENTS["namespace"])]
_WITH_ROS_ARGS = {"allow_extra_args": True, "ignore_unknown_options": True}


@contextmanager
def _importing_ros() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(f"ROS 2 is not ready ({error}). Run `keelwatch doctor` for what to do.") from None


def _ros_args(context: typer.Context, config: Path | None, namespace: str) -> tuple[list[str], str]:
    """Also the namespace, which they may give."""
    if context.args[:1] not in ([], ["--ros-args"]):
        raise InputError(f"no such option: {context.args[0]}")
    named = (word.removeprefix("__ns:=") for word in context.args if word.startswith("__ns:="))
    files = ["--ros-args", "--params-file", str(config), "--"] if config else []
    return files + context.args, namespace or next(named, "")


@app.command(context_settings=_WITH_ROS_ARGS)
def run(
    context: typer.Context,
    graph: Graph,
    source: Annotated[str, typer.Option(help=ARGUMENTS["source"])] = "",
    cameras: Cameras = "",
    config: Config = None,
    model: ModelName = "",
    device: Device = "",
    profile: Profile = "default",
    video: Annotated[str, typer.Option(help=ARGUMENTS["video"])] = "",
    out: Annotated[str, typer.Option(help=ARGUMENTS["out"])] = "",
    nmea: Annotated[str, typer.Option(help=ARGUMENTS["nmea"])] = "",
    nodes: Annotated[str, typer.Option(help=ARGUMENTS["nodes"])] = "",
    namespace: Namespace = "",
) -> None:
    """Run a graph over ROS 2, in one process. Takes --ros-args at the end.

    Example: keelwatch run ships --ros-args -r image_raw:=/boson/image_raw
    """
    ros_args, namespace = _ros_args(context, config, namespace)
    given = {"source": source, "cameras": cameras, "model": model, "device": device, "profile": profile}
    placed = lay_out(graph, given | {"video": video, "out": out, "nmea": nmea, "nodes": nodes, "namespace": namespace})
    refuse_existing_videos(placed)
    with _importing_ros():
        from perception_ros.runner import run_nodes
    run_nodes([member for _, member in placed], ros_args, whole_graph=not nodes)


@app.command(context_settings=_WITH_ROS_ARGS)
def replay(
    context: typer.Context,
    bag: Annotated[str, typer.Argument(metavar="BAG", help="A ROS 2 bag's folder or file, or a ROS 1 bag.")],
    graph: Annotated[Graph | None, typer.Option(help="Unset takes the baseline's, or else ships.")] = None,
    update: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the result as this baseline.")] = None,
    expect: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Compare with this baseline.")
    ] = None,
    tolerance_s: Annotated[
        float, typer.Option(min=0, max=3600, help="How long a track may differ from the baseline's.")
    ] = 0.5,
    truth: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A MOTChallenge gt.txt, in place of truth/boxes.")
    ] = None,
    min_recall: Annotated[float | None, typer.Option(min=0, max=1, help="Least share of the truth to find.")] = None,
    max_false_tracks: Annotated[int | None, typer.Option(min=0, help="Most tracks that lie on no truth.")] = None,
    max_id_switches: Annotated[int | None, typer.Option(min=0, help="Most changes of a true object's ID.")] = None,
    report: Annotated[Path, typer.Option(file_okay=False, help="For junit.xml and report.html.")] = Path(
        "replay-report"
    ),
    record: Annotated[Path | None, typer.Option(help="A new bag that takes the outputs.")] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="A topic to take, as THEIRS or OURS:=THEIRS. Repeatable.")
    ] = None,
    cameras: Cameras = "",
    config: Config = None,
    model: ModelName = "",
    device: Device = "",
    profile: Profile = "default",
    namespace: Namespace = "",
) -> None:
    """Play a bag through the real nodes in lock step, and compare the result. Takes --ros-args at the end.

    Example: keelwatch replay harbour --expect harbour.jsonl --ros-args -p threshold:=0.6
    """
    ros_args, namespace = _ros_args(context, config, namespace)
    with _importing_ros():
        from keelwatch.replay.checks import Floors
        from keelwatch.replay.command import Replay
    given = {"cameras": cameras, "model": model, "device": device, "profile": profile, "namespace": namespace}
    floors = Floors(min_recall, max_false_tracks, max_id_switches)
    if not Replay(
        bag, graph, given, topic or [], ros_args, record, update, expect, tolerance_s, truth, floors, report
    )():
        raise typer.Exit(1)


@app.command()
def doctor(
    config: Config = None,
    model: ModelName = "",
    device: Device = "",
    namespace: Annotated[str, typer.Option(help="Examine only the running nodes in this namespace.")] = "",
    seconds: Annotated[float, typer.Option(min=0, max=60, help="How long to listen to a graph. 0 doesn't.")] = 3,
) -> None:
    """Check the install, the models, the back end and DDS, and find what is silent in a running graph.

    Example: keelwatch doctor --config my.yaml
    """
    from keelwatch.doctor import examine

    if not examine(config, model, device, namespace, seconds):
        raise typer.Exit(1)
