"""Fly-overs with known truth: the detector alone, the paper's profile and the default, as in the paper's table 6."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from crack_tracking.evidence import Moment
from crack_tracking.inspection import Inspection, InspectionSettings
from crack_tracking.survey import survey_in
from crack_tracking.truth import outlined
from flyover import Flyover, Score
from keelwatch.config import read_settings
from perception_core.sources import open_recording
from perception_training.labels import read_labels

PROFILES = {"default": "cracks.yaml", "paper": "cracks-paper.yaml"}
STEEL_FLIGHTS = 3  # over each of its two photographs


@cache
def inspection_for(profile: str) -> Inspection:
    config = Path(__file__).parents[1] / "config" / PROFILES[profile]
    return Inspection(read_settings(InspectionSettings, "inspection", config, threads=1))


def inspect(frames: Iterable[np.ndarray], profile: str = "default") -> tuple[list[list[dict]], list[list[dict]], int]:
    """Each frame's tracked objects, each key frame's detections, and the number of findings."""
    inspection, detected = inspection_for(profile), []
    with tempfile.TemporaryDirectory() as folder, survey_in(Path(folder), inspection.method()) as survey:
        inspection.open(survey)
        for index, frame in enumerate(frames):
            if sighting := inspection.step(frame, Moment(index, "", "", index, index / 30, index / 30)).sighting:
                found = sighting.detections
                detected.append(
                    [{"box": box, "score": score} for box, score in zip(found.xyxy, found.scores, strict=True)]
                )
        inspection.cut()
        tracked = [[{"id": c.id, "score": c.confidence, "box": box} for c, box in row.cracks] for row in survey.rows()]
        return tracked, detected, len(survey.atlas.findings())


def flyovers(data: Path, name: str, split: str = "test") -> list[Flyover]:
    images = [outlined(entry) for entry in read_labels(data / "cracks" / name / f"{split}.json").entries]
    if name != "steel":
        return [Flyover(image.pixels, image.mask, seed) for seed, image in enumerate(images)]
    return [
        Flyover(image.pixels, image.mask, seed, (1280, 720), 0.5) for image in images for seed in range(STEEL_FLIGHTS)
    ]


def fly(flyover: Flyover, profile: str) -> tuple:
    cv2.setNumThreads(1)
    frames, truths = zip(*flyover, strict=True)
    return truths, *inspect(frames, profile)


def describe(score: Score) -> str:
    text = "precision {:.3f}, recall {:.3f}".format(*score.precision_and_recall())
    if not score.cracks_per_id:
        return text
    ids, cracks = (dict(sorted(Counter(each).items())) for each in (score.ids_per_crack, score.cracks_per_id))
    return f"{text}; cracks by their number of IDs {ids}; IDs by their number of cracks {cracks}"


def main(data: Annotated[Path, typer.Option()], paper_every: int = 1) -> None:
    """The paper's profile, which also gives the detector's own figures, flies every `paper_every`th fly-over."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name in "steel", "concrete":
            flights, scores = flyovers(data, name), {key: Score() for key in ("all", "default", "paper", "detector")}
            for index, (truths, tracked, _, _) in enumerate(pool.map(partial(fly, profile="default"), flights)):
                for key in ["all"] + ["default"] * (index % paper_every == 0):
                    scores[key].add(tracked, truths)
            for truths, tracked, detected, _ in pool.map(partial(fly, profile="paper"), flights[::paper_every]):
                scores["paper"].add(tracked, truths)
                scores["detector"].add(detected, truths)
            for key, score in scores.items():
                print(f"{name}, {key}: {describe(score)}", flush=True)
        findings = [result[-1] for result in pool.map(partial(fly, profile="default"), flyovers(data, "clean"))]
        print(f"clean: {sum(findings)} findings, on {np.count_nonzero(findings)} of {len(findings)} fly-overs")
    for clip in json.loads((data / "cracks/video/clips.json").read_text()):
        frames = open_recording(data / "cracks/video" / clip["file_name"], colour=True).frames
        print(f"{clip['file_name']}: {inspect(frame.pixels for frame in frames)[-1]} of {clip['distinct_cracks']}")


if __name__ == "__main__":
    typer.run(main)
