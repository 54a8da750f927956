"""The commands for the list of targets."""

from pathlib import Path
from typing import Annotated

import typer

from keelwatch.cli_options import Config, ModelName, Overwrite

app = typer.Typer()


@app.command()
def fuse(
    log: Annotated[str, typer.Argument(metavar="LOG", help="An NMEA log, or a bag with NMEA, radar, tracks or video.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The .jsonl file to write, with one line a second.")],
    plot: Annotated[Path | None, typer.Option(dir_okay=False, help="A .png, .svg or .pdf of the encounter.")] = None,
    ttm: Annotated[Path | None, typer.Option(dir_okay=False, help="A log of TTM sentences to write.")] = None,
    config: Config = None,
    model: ModelName = "",
    topic: Annotated[
        list[str] | None, typer.Option(help="Of a bag's topics of this one's type, read only those named. Repeatable.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """List the targets of a recorded voyage, from its cameras, AIS and radar.

    Example: keelwatch fuse voyage --out targets.jsonl --plot encounter.png
    """
    from keelwatch import fusing, offline

    offline.check_outputs([out, plot, ttm], [log, config], overwrite)
    fusing.fuse(log, out, plot, ttm, config, model, topic or [])


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The bag to write, a new folder.")],
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="The length. Ten seconds take 66 MB.")] = 60,
    fps: Annotated[float, typer.Option(min=1, max=60, help="The camera's rate.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Another one gives another voyage.")] = 1,
) -> None:
    """Record a made-up voyage: thermal video, AIS, radar, own ship, and the truth.

    Example: keelwatch simulate --out voyage --seconds 30
    """
    from keelwatch.voyage import Voyage
    from keelwatch.voyage.bag import write_voyage

    write_voyage(Voyage(seed, seconds), fps, out)
    print(f"{seconds:g} s in {out}. Try: keelwatch fuse {out} --out targets.jsonl --plot encounter.png")
