"""Labelled images in COCO's format."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from perception_core import boxes
from perception_core.decoding import decode_image
from perception_core.frames import to_grey


@dataclass(frozen=True)
class Labelled:
    """A grey image, its objects, and the regions in which a box is neither right nor wrong."""

    pixels: np.ndarray
    xyxy: np.ndarray
    ignore_xyxy: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))


def read_coco(path: Path) -> list[Labelled]:
    """Load a one-class set whose file names are relative to the JSON file. Crowds become regions to ignore."""
    coco = json.loads(path.read_bytes())
    xywh = defaultdict(list)
    for label in coco["annotations"]:
        xywh[label["image_id"], bool(label.get("iscrowd"))].append(label["bbox"])
    return [
        Labelled(
            to_grey(decode_image((path.parent / image["file_name"]).read_bytes())),
            *(boxes.from_xywh(np.array(xywh[image["id"], crowd], float).reshape(-1, 4)) for crowd in (False, True)),
        )
        for image in coco["images"]
    ]
