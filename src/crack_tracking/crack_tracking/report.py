"""A survey's four files: the page, the findings as JSON and CSV, and every frame's boxes."""

import base64
import csv
import hashlib
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import jinja2
import numpy as np

from crack_tracking import reviews
from crack_tracking.crack import Crack
from crack_tracking.findings import finding
from crack_tracking.survey import SURVEY, Survey
from crack_tracking.timeline import Timeline
from perception_core import jsonl
from perception_core.boxes import Detections
from perception_core.errors import InputError
from perception_core.files import replacing
from perception_core.frames import Frame

PAGE, FINDINGS, TABLE, FRAMES = "report.html", "cracks.json", "cracks.csv", "frames.jsonl"
_CORNERS = ("x1", "y1", "x2", "y2")
_COLUMNS = (
    *("id", "status", "remark", "recording", "source", "frame", "stamp", "time_code", "confidence"),
    *("length_px", "width_px", "length_mm", "width_mm", "sightings", *_CORNERS),
)
_FORMULA_STARTS = "=+-@\t\r"


def earlier_reviews(folder: Path) -> list[reviews.Review]:
    return reviews.read_reviews(folder / FINDINGS) if (folder / FINDINGS).exists() else []


def check_folder(folder: Path) -> None:
    """Before any work: a report may take the place of its own survey's files only."""
    if not (folder / SURVEY).exists():
        for name in PAGE, FINDINGS, TABLE, FRAMES:
            if (folder / name).exists():
                raise InputError(f"{folder / name} exists already. Name another folder, or pass --overwrite")


def write_report(survey: Survey, given: list[reviews.Review] | None = None) -> dict[str, Any]:
    """Returns what cracks.json holds. It keeps that file's reviews, under those that are `given`."""
    survey.save()
    folder, cracks = survey.folder, survey.atlas.findings()
    findings = [finding(crack, survey.notes.get("mm_per_px")) for crack in cracks]
    unmatched = reviews.apply(findings, [earlier_reviews(folder), given or []], survey)
    timelines = _write_frames(survey)
    document = {
        "version": reviews.VERSION,
        "complete": all(timeline.complete for timeline in timelines),
        "mm_per_px": survey.notes.get("mm_per_px"),
        "method": survey.notes["method"],
        "recordings": [timeline.describe() for timeline in timelines],
        "cracks": findings,
        "unmatched_reviews": [review.model_dump() for review in unmatched],
    }
    with _replacing(folder / FINDINGS) as file:
        json.dump(document, file, indent=1)
    rows = [[(each | dict(zip(_CORNERS, each["box"], strict=True)))[name] for name in _COLUMNS] for each in findings]
    _write_table(survey, rows)

    templates = jinja2.Environment(loader=jinja2.PackageLoader("crack_tracking"), autoescape=True)
    templates.filters["jpeg"] = lambda data: f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    page = templates.get_template("report.html").stream(
        title=folder.resolve().name,
        survey=document,
        timelines=timelines,
        cracks=[(each, crack.evidence, _key(crack)) for each, crack in zip(findings, cracks, strict=True)],
        table={"columns": _COLUMNS, "rows": rows, "formulaStarts": _FORMULA_STARTS},
    )
    with _replacing(folder / PAGE) as file:
        file.writelines(page)
    survey.save()
    return document


def _write_frames(survey: Survey) -> list[Timeline]:
    timelines = {name: Timeline(name, part["complete"], part["fault"]) for name, part in survey.parts.items()}
    with _replacing(survey.folder / FRAMES) as file:
        for row in survey.rows():
            moment, cracks = row.moment, [crack for crack, _ in row.cracks]
            timelines[moment.part].add(row)
            xyxy, scores = np.reshape([box for _, box in row.cracks], (-1, 4)), [crack.confidence for crack in cracks]
            found = Detections(xyxy, np.array(scores), np.full(len(cracks), "crack", object))
            frame = Frame(None, moment.stamp_s, moment.source)
            file.write(jsonl.detections_line(moment.frame, frame, found, row.fault, [crack.id for crack in cracks]))
    return list(timelines.values())


def _write_table(survey: Survey, rows: list[list[Any]]) -> None:
    """A table that someone has changed is set aside, not written over."""
    path = survey.folder / TABLE
    if path.exists() and _digest(path.read_bytes()) != survey.notes.get("table"):
        names = (path.with_stem(f"{path.stem}-edited-{number}") for number in itertools.count(1))
        path.rename(next(name for name in names if not name.exists()))
    with _replacing(path, "utf-8-sig") as file:  # Without the mark, Excel misreads what is not ASCII.
        csv.writer(file).writerows([_COLUMNS, *([*map(_as_text, row)] for row in rows)])
    survey.notes["table"] = _digest(path.read_bytes())


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple(_FORMULA_STARTS)) else cell


def _key(crack: Crack) -> str:
    """What a browser files its review under. The same frames give the same key, in a rerun too."""
    return _digest(repr((crack.first.part, crack.first.frame, crack.origin)).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@contextmanager
def _replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """The old file stays whole until the new one is."""
    with (
        replacing(path, keep_partial=False) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        yield file
