"""PASCAL VOC: an XML file for each image. Its pixels count from 1, and a box includes both of its ends."""

import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

from perception_training.labels.sets import Entry, Label, LabelSet, Reading, find_image, split_of

_EDGES = {"xmin": 1, "ymin": 1, "xmax": 0, "ymax": 0}


def recognises(document: object) -> bool:
    return isinstance(document, ET.Element) and document.tag == "annotation"


def read(document: ET.Element, file: Path, root: Path, reading: Reading) -> None:
    labels = tuple(
        Label(
            _text(thing, "name"),
            tuple(float(_text(thing, f"bndbox/{edge}")) - first for edge, first in _EDGES.items()),
            thing.findtext("difficult", "").strip().lower() in ("1", "true"),
        )
        for thing in document.findall("object")
    )
    above = file.parent.parent
    folders = [file.parent, above / "JPEGImages", above / "images"]
    image = find_image(document.findtext("filename", "").strip(), folders, file.stem)
    width, height = (int(float(document.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
    split = _listed_splits(above / "ImageSets" / "Main").get(file.stem) or split_of(file.parent, root)
    reading.entries.append(Entry(image, file, labels, (width, height), split))


def _text(element: ET.Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(path)
    return text


@cache
def _listed_splits(folder: Path) -> dict[str, str]:
    lists = [file for split in ("train", "val", "test") if (file := folder / f"{split}.txt").is_file()]
    return {line.strip(): file.stem for file in lists for line in file.read_text("utf-8-sig").splitlines()}


def write(labels: LabelSet, folder: Path) -> None:
    (folder / "Annotations").mkdir()
    for entry in labels.entries:
        document = ET.Element("annotation")
        _add(document, {"filename": entry.image.name})
        _add(ET.SubElement(document, "size"), {"width": entry.size[0], "height": entry.size[1], "depth": 1})
        for label in entry.labels:
            thing = ET.SubElement(document, "object")
            _add(thing, {"name": label.name, "difficult": int(label.ignore)})
            edges = zip(_EDGES.items(), label.xyxy, strict=True)
            _add(ET.SubElement(thing, "bndbox"), {edge: f"{value + first:.7g}" for (edge, first), value in edges})
        ET.indent(document)
        ET.ElementTree(document).write(folder / "Annotations" / f"{entry.image.stem}.xml", "utf-8")


def _add(parent: ET.Element, fields: dict[str, object]) -> None:
    for tag, value in fields.items():
        ET.SubElement(parent, tag).text = str(value)
