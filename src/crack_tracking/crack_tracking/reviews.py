"""The surveyor's verdicts and remarks. They go by a crack's place, so they outlast a rerun that numbers it anew."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field
from scipy.spatial import KDTree

from crack_tracking.findings import UNREVIEWED
from crack_tracking.outlines import reach_px
from crack_tracking.survey import Survey
from perception_core.errors import InputError
from perception_core.settings import Settings

VERSION = 1
_ON_THE_CRACK = 0.5  # of a review's line


class Review(Settings):
    model_config = ConfigDict(extra="ignore")

    status: Annotated[
        Literal["unreviewed", "confirmed", "rejected"], BeforeValidator(lambda text: str(text).strip().lower())
    ]
    remark: Annotated[str, BeforeValidator(lambda text: "" if text is None else text)] = ""
    recording: str
    source: str
    frame: int = Field(ge=0, lt=2**63)
    time_code: str | None = None
    line: list[tuple[float, float]] = Field(min_length=1)


class _File(Settings):
    model_config = ConfigDict(extra="ignore")

    cracks: list[Review]
    unmatched_reviews: list[Review] = []


def read_reviews(path: Path) -> list[Review]:
    """Those of a cracks.json."""
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    version = document.get("version") if isinstance(document, dict) else None
    if version != VERSION:
        raise InputError(f"{path} is no cracks.json of format version {VERSION}: its version is {version!r}")
    file = _File.parse(document, str(path))
    return [review for review in file.cracks + file.unmatched_reviews if review.status != UNREVIEWED or review.remark]


def apply(findings: list[dict[str, Any]], layers: list[list[Review]], survey: Survey) -> list[Review]:
    """Give the findings their reviews, a later layer's over an earlier one's. Returns those that found no place."""
    by_id, left = {finding["id"]: finding for finding in findings}, []
    for reviews in layers:
        taken = set()
        # Where two findings have become one, a confirmed part makes it a crack.
        for review in sorted(reviews, key=lambda review: review.status != "confirmed"):
            number = _id_at(review, survey)
            if number in by_id and number not in taken:
                by_id[number] |= {"status": review.status, "remark": review.remark}
                taken.add(number)
            elif review not in left:
                left.append(review)
    return left


def _id_at(review: Review, survey: Survey) -> int:
    apart = {}
    for crack, placed, shape in survey.points_at(review.recording, review.source, review.frame):
        if crack.evidence and np.array_equal(crack.evidence.line, review.line):
            return crack.id
        distances = KDTree(placed).query(review.line)[0]
        if np.mean(distances < 2 * reach_px(shape)) >= _ON_THE_CRACK:
            apart[crack.id] = np.median(distances)
    return min(apart, key=apart.__getitem__, default=0)
