"""LabelMe: a JSON file of shapes beside each image."""

import base64
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from perception_training.labels.sets import Entry, Label, LabelSet, Reading, bounds, find_image, name_of, split_of

# LabelMe writes its own version when it saves. Until then, a draft without shapes is no proof of an empty sea.
_DRAFT, _VERSION = "0.0.0", "5.0.1"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read(document: dict[str, Any], file: Path, root: Path, reading: Reading) -> None:
    if document.get("version") == _DRAFT and not document["shapes"]:
        return
    labels = []
    for shape in document["shapes"]:
        points, kind = np.array(shape["points"], float).reshape(-1, 2), shape.get("shape_type") or "polygon"
        if kind == "circle":
            points = points[0] + np.linalg.norm(points[1] - points[0]) * np.array([[-1], [1]])
        elif kind in ("point", "points", "line", "linestrip"):
            reading.faults.append(f"{file}: a {kind} has no box. Draw a rectangle or a polygon")
            continue
        polygons = (tuple(points.ravel().tolist()),) if kind == "polygon" else ()
        ignore = bool((shape.get("flags") or {}).get("ignore"))
        labels.append(Label(name_of(shape["label"]), bounds(points), ignore, polygons=polygons))
    image = find_image(document.get("imagePath") or "", [file.parent, file.parent.parent / "images"], file.stem)
    size = int(document.get("imageWidth") or 0), int(document.get("imageHeight") or 0)
    reading.entries.append(Entry(image, file, tuple(labels), size, split_of(file.parent, root)))


def write(labels: LabelSet, folder: Path) -> None:
    for entry in labels.entries:
        write_entry(entry)


def write_entry(entry: Entry, draft: bool = False, preview: np.ndarray | None = None) -> None:
    """LabelMe shows the `preview` in the image's place, which it needs for raw counts."""
    shapes = [
        {
            "label": label.name,
            "points": np.reshape(label.outline or label.xyxy, (-1, 2)).round(3).tolist(),
            "group_id": None,
            "description": label.note,
            "shape_type": "polygon" if label.outline else "rectangle",
            "flags": {"ignore": True} if label.ignore else {},
        }
        for label in entry.labels
    ]
    document: dict[str, Any] = {
        "version": _DRAFT if draft else _VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": entry.image.name,
        "imageData": None if preview is None else base64.b64encode(cv2.imencode(".png", preview)[1].data).decode(),
        "imageHeight": entry.size[1],
        "imageWidth": entry.size[0],
    }
    entry.image.with_suffix(".json").write_text(json.dumps(document, indent=1), encoding="utf-8")
