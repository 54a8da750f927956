"""Reads and writes labels in the formats of LabelMe, PASCAL VOC, COCO and YOLO."""

import json
import os
import shutil
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from perception_core.errors import InputError
from perception_core.progress import progress
from perception_training.labels import coco, labelme, voc, yolo
from perception_training.labels.checks import check
from perception_training.labels.sets import LabelSet, Reading, count_unlabelled, files_under

__all__ = ["LabelSet", "read_labels", "require_empty", "write_labels"]

# Each format's module, and the folder that it keeps its images in.
_FORMATS: dict[str, tuple[Any, str]] = {
    "labelme": (labelme, ""),
    "voc": (voc, "JPEGImages"),
    "coco": (coco, "images"),
    "yolo": (yolo, "images"),
}


def read_labels(path: Path, classes: Sequence[str] = (), unnamed_class: str = "ship") -> LabelSet:
    """A label file, a data.yaml, or a folder and all below it. An unnamed class 0 in YOLO is `unnamed_class`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    path = path.absolute()
    root, reading, formats = path if path.is_dir() else path.parent, Reading(), set()
    for file in files_under(root, ".json", ".xml") if path.is_dir() else [path]:
        formats |= _read_file(file, root, reading)
    if len(formats) > 1:
        raise InputError(f"{path} mixes {' and '.join(sorted(formats))} labels. Name the folder or file of one")
    if path.is_dir() and formats & {"labelme", "voc"}:
        count_unlabelled(reading, root)
    if not formats and not reading.faults:
        files = sorted(root.glob("*.y*ml")) if path.is_dir() else [path]
        description = next((file for file in files if b"names" in file.read_bytes()), None)
        if path.is_file() and not (description and path.suffix in (".yaml", ".yml")):
            raise InputError(f"{path} is no LabelMe, VOC or COCO file, and no data.yaml")
        try:
            yolo.read(root, description, classes or [unnamed_class], reading)
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{description} needs `names` and `train`, as YOLO's data.yaml has them") from None
    if not (labels := check(reading, classes)):
        raise InputError(f"{path} holds no labelled image")
    return labels


def _read_file(file: Path, root: Path, reading: Reading) -> set[str]:
    """Returns the format that it was in, if any."""
    parse: Any = {".json": json.loads, ".xml": ET.fromstring}.get(file.suffix.lower(), lambda _: None)
    try:
        document = parse(file.read_bytes())
        for name in "labelme", "voc", "coco":
            if _FORMATS[name][0].recognises(document):
                _FORMATS[name][0].read(document, file, root, reading)
                return {name}
    except KeyError as error:
        reading.faults.append(f"{file}: {error} is missing")
    except (ValueError, TypeError, AttributeError, IndexError, ET.ParseError) as error:
        reading.faults.append(f"{file} is malformed: {error}")
    return set()


def require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Name a new or empty folder")


def write_labels(labels: LabelSet, form: str, out: Path) -> None:
    """Write a new set, with copies of the images and a folder for each split."""
    require_empty(out)
    module, image_folder = _FORMATS[form]
    if any(entry.split for entry in labels.entries):
        labels = replace(labels, entries=tuple(replace(e, split=e.split or "train") for e in labels.entries))
    stems = Counter((entry.split, entry.image.stem) for entry in labels.entries)
    common = os.path.commonpath([entry.image.resolve().parent for entry in labels.entries])
    copies = []
    for entry in progress(labels.entries, "copying"):
        name = entry.image.name
        if stems[entry.split, entry.image.stem] > 1:  # Label files are named by the stem alone.
            name = "_".join(entry.image.resolve().relative_to(common).parts).replace(".", "_") + entry.image.suffix
        copy = out / entry.split / image_folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copies.append(replace(entry, image=Path(shutil.copyfile(entry.image, copy))))
    labels = replace(labels, entries=tuple(copies))
    for split in {entry.split for entry in copies}:
        module.write(labels.only(split), out / split)
    if module is yolo:
        yolo.describe(labels, out)
