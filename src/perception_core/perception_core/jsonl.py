"""The .jsonl file of boxes: one line for every frame."""

import json
from typing import Any

from perception_core.boxes import Detections
from perception_core.frames import Frame
from perception_core.tracking import Origin, Tracks

VERSION = 1


def detections_line(index: int, frame: Frame, found: Detections, fault: str, ids: list[int] | None = None) -> str:
    return _line(index, frame, fault, objects_of(found, ids))


def tracks_line(index: int, frame: Frame, tracks: Tracks) -> str:
    rows = zip(objects_of(tracks.boxes, tracks.ids.tolist()), tracks.origins, strict=True)
    return _line(index, frame, tracks.fault, [box | {"origin": Origin(origin).name.lower()} for box, origin in rows])


def objects_of(found: Detections, ids: list[int] | None) -> list[dict[str, Any]]:
    rows = zip(found.classes, found.scores.round(4).tolist(), found.xyxy.round(2).tolist(), strict=True)
    objects = [{"class": name, "score": score, "box": box} for name, score, box in rows]
    return [{"id": number, **each} for number, each in zip(ids, objects, strict=True)] if ids else objects


def _line(index: int, frame: Frame, fault: str, objects: list[dict[str, Any]]) -> str:
    head = {
        "version": VERSION,
        "frame": index,
        "stamp": round(frame.stamp_s, 6),
        "source": frame.source,
        "usable": not fault,
    }
    return json.dumps(head | ({"fault": fault} if fault else {}) | {"objects": objects}) + "\n"
