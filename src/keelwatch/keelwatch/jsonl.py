"""The .jsonl file of boxes: one line for every frame."""

import json
from typing import Any

from perception_core.boxes import Detections
from perception_core.frames import Frame
from perception_core.tracking import Origin, Tracks

VERSION = 1


def detections_line(index: int, frame: Frame, found: Detections, fault: str) -> str:
    return _line(index, frame, fault, _objects(found))


def tracks_line(index: int, frame: Frame, tracks: Tracks) -> str:
    rows = zip(tracks.ids.tolist(), _objects(tracks.boxes), tracks.origins, strict=True)
    objects = [{"id": number, **box, "origin": Origin(origin).name.lower()} for number, box, origin in rows]
    return _line(index, frame, tracks.fault, objects)


def _objects(found: Detections) -> list[dict[str, Any]]:
    rows = zip(found.classes, found.scores.round(4).tolist(), found.xyxy.round(2).tolist(), strict=True)
    return [{"class": name, "score": score, "box": box} for name, score, box in rows]


def _line(index: int, frame: Frame, fault: str, objects: list[dict[str, Any]]) -> str:
    head = {
        "version": VERSION,
        "frame": index,
        "stamp": round(frame.stamp_s, 6),
        "source": frame.source,
        "usable": not fault,
    }
    return json.dumps(head | ({"fault": fault} if fault else {}) | {"objects": objects}) + "\n"
