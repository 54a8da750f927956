"""YOLO: a text file for each image, with a class number and a box in shares of the image on each line."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from perception_core.errors import InputError
from perception_core.settings import read_yaml
from perception_core.sources.images import SUFFIXES
from perception_training.labels.sets import Entry, Label, LabelSet, Reading, bounds, files_under, name_of, split_of

_NAME_FILES = ("classes.txt", "obj.names", "labels.txt")


def read(root: Path, description: Path | None, fallback_classes: Sequence[str], reading: Reading) -> None:
    """`description` is the data.yaml, if there is one. An image without a label file shows nothing."""
    if description:
        document = read_yaml(description)
        names = document["names"]
        reading.classes = [
            name_of(name) for name in (names if isinstance(names, list) else map(names.get, range(len(names))))
        ]
        images = {
            image: split
            for split in ("train", "val", "test")
            for place in np.ravel(document.get(split) or [])
            for image in _listed_images(description, str(document.get("path") or ""), str(place))
            if split == "train" or document[split] != document.get("train")
        }
    else:
        lists = [file for file in files_under(root, ".txt", ".names") if file.name in _NAME_FILES]
        reading.classes = _lines(lists[0]) if lists else list(fallback_classes)
        images = {image: split_of(image.parent, root) for image in files_under(root, *SUFFIXES)}

    files = {image: _label_file(image) for image in images}
    present = {file for file in files.values() if file.is_file()}
    if not present:
        raise InputError(f"{root} holds no labels for its images in LabelMe's, VOC's, COCO's or YOLO's format")
    if not any(str(document.get(split)).endswith(".txt") for split in ("train", "val") if description):
        orphans = {file for folder in {file.parent for file in present} for file in folder.glob("[!.]*.txt")} - present
        reading.faults += [f"{file}: its image is missing" for file in sorted(orphans) if _holds_labels(file)]
    if len(present) < len(files):
        reading.notes.append(f"{len(files) - len(present)} images have no label file, and count as showing nothing")
    for image, file in files.items():
        labels = _labels(file, reading) if file in present else ()
        reading.entries.append(Entry(image, file, labels, split=images[image], in_shares=True))


def _listed_images(description: Path, base: str, place: str) -> list[Path]:
    """The paths in a data.yaml are often those of another computer, so their ends are tried beside it too."""
    parts = Path(place.replace("\\", "/")).parts
    tries = [description.parent / base / place, *(description.parent.joinpath(*parts[n:]) for n in range(len(parts)))]
    if not (path := next((path for path in tries if path.exists()), None)):
        raise InputError(f"{description}: {place} is missing")
    return files_under(path, *SUFFIXES) if path.is_dir() else [path.parent / line for line in _lines(path)]


def _lines(file: Path) -> list[str]:
    return [line.strip() for line in file.read_text("utf-8-sig", "replace").splitlines() if line.strip()]


def _holds_labels(file: Path) -> bool:
    return any(line[0].isdigit() and len(line.split()) >= 5 for line in _lines(file))


def _label_file(image: Path) -> Path:
    beside = image.with_suffix(".txt")
    folder = next((folder for folder in beside.parents if folder.name == "images"), None)
    return folder.with_name("labels") / beside.relative_to(folder) if folder and not beside.is_file() else beside


def _labels(file: Path, reading: Reading) -> tuple[Label, ...]:
    labels = []
    for line in _lines(file):
        try:
            kind, *numbers = map(float, line.split())
            if len(numbers) > 5:  # an outline
                xyxy = bounds(np.reshape(numbers, (-1, 2)))
            else:
                x, y, width, height = numbers[:4]  # A score may follow.
                xyxy = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        except ValueError:
            reading.faults.append(f"{file}: expected 'class x y width height', and found {line[:80]!r}")
            continue
        if kind in range(len(reading.classes)):
            labels.append(Label(reading.classes[int(kind)], xyxy, polygons=(tuple(numbers),) * (len(numbers) > 5)))
        else:
            reading.faults.append(f"{file}: unknown class {kind:g}. From 0, they are: {', '.join(reading.classes)}")
    return tuple(labels)


def write(labels: LabelSet, folder: Path) -> None:
    (folder / "labels").mkdir()
    for entry in labels.entries:
        lines = []
        for label in entry.labels:
            low, high = np.reshape(label.xyxy, (2, 2)) / entry.size
            outline = (np.reshape(label.outline, (-1, 2)) / entry.size).ravel().tolist()
            numbers = " ".join(f"{value:.7f}" for value in outline or (*(low + high) / 2, *(high - low)))
            lines += [] if label.ignore else [f"{labels.classes.index(label.name)} {numbers}\n"]
        (folder / "labels" / f"{entry.image.stem}.txt").write_text("".join(lines), encoding="utf-8")


def describe(labels: LabelSet, out: Path) -> None:
    folders = {entry.split or "train": Path(entry.split, "images").as_posix() for entry in labels.entries}
    document = {"val": folders.get("train"), **folders, "names": dict(enumerate(labels.classes))}
    (out / "data.yaml").write_text(yaml.safe_dump(document, allow_unicode=True), encoding="utf-8")
