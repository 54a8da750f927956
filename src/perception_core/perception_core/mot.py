"""Another detector's boxes, in MOTChallenge's text format."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.errors import InputError

_LAYOUT = "frame,id,left,top,width,height,score"


class GivenBoxes:
    """A det.txt in the detector's place. Boxes below `threshold` are weak; without one, all count."""

    def __init__(self, path: Path, class_name: str, threshold: float | None) -> None:
        self._path, self._threshold = path, -np.inf if threshold is None else threshold
        self._frames = read_mot(path, class_name)

    def __getitem__(self, frame: int) -> tuple[Detections, Detections]:
        """A frame's detections, and the same with its weak boxes."""
        candidates = self._frames.get(frame, Detections())
        return candidates[~(candidates.scores < self._threshold)], candidates

    def check_length(self, frames: int) -> None:
        if (last := max(self._frames, default=-1) + 1) > frames:
            raise InputError(f"{self._path} has boxes up to frame {last}, but the input has only {frames} frames")


def read_mot(path: Path, class_name: str) -> dict[int, Detections]:
    """The boxes by frame, counted from 0 although the file counts from 1. No score, or -1, stands for 1."""
    return {
        frame: Detections(boxes.from_xywh(table[:, :4]), table[:, 4], np.full(len(table), class_name, object))
        for frame, table in read_tables(path).items()
    }


def read_tables(path: Path) -> dict[int, np.ndarray]:
    """For each frame, rows of left, top, width, height, score and ID."""
    rows: dict[int, list[tuple[float, ...]]] = defaultdict(list)
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            cells = _cells(line)
            if not any(cells) or cells[0].startswith("#") or (not rows and cells[0].lower().startswith("frame")):
                continue
            try:
                frame, identity, left, top, width, height = map(float, cells[:6])
                score = float(cells[6]) if cells[6:7] not in ([], [""]) else 1.0
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: expected {_LAYOUT}, and found {line.strip()[:80]!r}"
                ) from None
            if not frame.is_integer() or frame < 1:
                raise InputError(f"{path}, line {number}: frames are whole numbers that count from 1, not {cells[0]}")
            rows[int(frame) - 1].append((left, top, width, height, 1.0 if score == -1 else score, identity))
    return {frame: np.array(table) for frame, table in rows.items()}


def _cells(line: str) -> list[str]:
    """Split at commas, at spaces, or at the semicolons of a spreadsheet that writes decimal commas."""
    if ";" in line:
        line = line.replace(",", ".").replace(";", ",")
    return [cell.strip().strip('"') for cell in line.split("," if "," in line else None)]
