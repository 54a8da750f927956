"""COCO: one JSON file for many images, with boxes as x, y, width and height."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from perception_training.labels.sets import Entry, Label, LabelSet, Reading, find_image, name_of, split_of


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "categories" in document


def read(coco: dict[str, Any], file: Path, root: Path, reading: Reading) -> None:
    names = {
        category["id"]: name_of(category["name"]) for category in sorted(coco["categories"], key=lambda c: c["id"])
    }
    reading.classes += [name for name in names.values() if name not in reading.classes]
    labels = defaultdict(list)
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    for label in coco["annotations"]:
        if label["image_id"] not in files:
            reading.faults.append(f"{file}: a box is on image {label['image_id']}, which the file doesn't list")
        elif label["category_id"] not in names:
            reading.faults.append(f"{file}: {files[label['image_id']]}: unknown class {label['category_id']}")
        else:
            x, y, width, height = map(float, label["bbox"])
            parts = label.get("segmentation")  # A run-length mask is a dictionary, and leaves only its box.
            box = Label(
                names[label["category_id"]],
                (x, y, x + width, y + height),
                bool(int(label.get("iscrowd") or 0)),
                polygons=tuple(tuple(map(float, part)) for part in parts or () if isinstance(part, list) and part),
            )
            labels[label["image_id"]].append(box)
    subset = file.stem.rpartition("_")[2]
    folders = [base / folder for base in (file.parent, file.parent.parent) for folder in ("", "images")]
    folders = [folder / below for folder in folders for below in (subset, "")]
    folders.insert(0, file.parent)
    for image in coco["images"]:
        size = int(image.get("width") or 0), int(image.get("height") or 0)
        path = find_image(image["file_name"], folders)
        reading.entries.append(Entry(path, file, tuple(labels[image["id"]]), size, split_of(file, root)))


def write(labels: LabelSet, folder: Path) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, entry in enumerate(labels.entries, 1):
        name = entry.image.relative_to(folder).as_posix()
        images.append({"id": number, "file_name": name, "width": entry.size[0], "height": entry.size[1]})
        for label in entry.labels:
            x1, y1, x2, y2 = label.xyxy
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": labels.classes.index(label.name) + 1,
                    "bbox": [round(value, 3) for value in (x1, y1, x2 - x1, y2 - y1)],
                    "area": round((x2 - x1) * (y2 - y1), 3),
                    "iscrowd": int(label.ignore),
                    **({"segmentation": label.polygons} if label.polygons else {}),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(labels.classes, 1)]
    coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(coco), encoding="utf-8")
