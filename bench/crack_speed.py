"""Frames a second from a video file to its report, beside the paper's configuration and a peer."""

import itertools
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from crack_clips import survey_clip
from crack_tracking import CrackDetector
from crack_tracking.inspection import InspectionSettings
from crack_tracking.training.recipe import Recipe
from keelwatch.config import read_settings
from keelwatch.surveying import inspect
from perception_core.sources import open_recording
from perception_training.export import export
from surfaces import write_clip

CONFIG = Path(__file__).parents[1] / "config"
PEER = Path(__file__).with_name("peer_cracks.py").absolute()


def rate(clip: Path, config: str = "cracks.yaml", **options: object) -> float:
    """With the loading of the model, the decoding and the report."""
    settings, start = read_settings(InspectionSettings, "inspection", CONFIG / config, **options), time.perf_counter()
    inspect([str(clip)], clip.with_suffix(""), settings, None, None, overwrite=True)
    return open_recording(clip).length / (time.perf_counter() - start)


def main(peer_python: Annotated[Path, typer.Option()]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clip = survey_clip(folder / "720p.mp4", (1280, 720), "libx264", 600)
        frames = [frame.pixels for frame in itertools.islice(open_recording(clip, colour=True).frames, 30)]
        # The paper's network is untrained here. It finds nothing, so CSRT adds nothing to its time.
        recipe = Recipe.read(CONFIG / "train-cracks-paper.yaml")
        card = recipe.card(("crack",), [])
        paper = export(recipe.network(card), card, folder / "paper").folder
        peer = subprocess.run([peer_python.absolute(), PEER, clip], cwd=folder, capture_output=True, check=True)
        rates = {
            "peer": float(peer.stdout.split()[-1]),
            "default": rate(clip),
            "default without bfloat16": rate(clip, bf16=False),
            "the paper's profile": rate(clip, "cracks-paper.yaml"),
            "the paper's profile and network": rate(
                write_clip(folder / "s.mp4", frames), "cracks-paper.yaml", model=str(paper)
            ),
            "4K HEVC": rate(survey_clip(folder / "4k.mp4", (3840, 2160), "libx265", 300)),
        }
    for name, value in rates.items():
        print(f"{name}: {value:.1f} frames a second, {30 * 60 / value:.0f} minutes for an hour at 30 Hz")
    detector = CrackDetector()
    for frame in frames[0][:416, :416], frames[0], np.tile(frames[0], (3, 3, 1)):
        times = np.diff([(detector(frame), time.perf_counter())[1] for _ in range(16)])
        print(f"CrackDetector at {frame.shape[1]}x{frame.shape[0]}: {1000 * np.median(times):.0f} ms")


if __name__ == "__main__":
    typer.run(main)
