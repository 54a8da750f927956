"""Labelled images on disk, whatever their format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from perception_core import boxes
from perception_core.datasets import Labelled
from perception_core.decoding import decode_image
from perception_core.errors import FrameError, InputError
from perception_core.frames import to_colour, to_grey
from perception_core.model import Card
from perception_core.sources.images import SUFFIXES

_SPLITS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


@dataclass(frozen=True)
class Label:
    name: str
    xyxy: tuple[float, ...]
    ignore: bool = False  # a crowd or a difficult object, on which a box is neither right nor wrong
    note: str = ""
    polygons: tuple[tuple[float, ...], ...] = field(default=(), repr=False)  # its outline, each part as x, y, x, y...

    @property
    def outline(self) -> tuple[float, ...]:
        """The polygon, if one alone can stand for the label in a format that keeps no box beside it."""
        fits = len(self.polygons) == 1 and np.allclose(
            bounds(np.reshape(self.polygons[0], (-1, 2))), self.xyxy, 0, 1e-3
        )
        return self.polygons[0] if fits else ()


@dataclass(frozen=True)
class Entry:
    image: Path
    origin: Path  # the file that holds its labels
    labels: tuple[Label, ...] = ()
    size: tuple[int, int] = (0, 0)  # width and height, or zeros if the format doesn't say
    split: str = ""
    in_shares: bool = False  # the labels are in shares of the size, not yet in pixels

    def pixels(self, colour: bool = False) -> np.ndarray:
        try:
            return (to_colour if colour else to_grey)(decode_image(self.image.read_bytes()))
        except FrameError as error:
            raise InputError(f"{self.image}: {error}") from None


@dataclass
class Reading:
    """What a format's reader found. It gathers the faults, so that one run reports them all."""

    entries: list[Entry] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)  # empty if the format doesn't declare them
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LabelSet:
    """Checked entries: each image opens, and each label has a known class and lies in its image."""

    entries: tuple[Entry, ...]
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    colour: bool = False  # whether the images are read as BGR, or as grey

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Labelled:
        entry = self.entries[index]
        xyxy = np.array([label.xyxy for label in entry.labels], float).reshape(-1, 4)
        kinds = np.array([0 if label.ignore else self.classes.index(label.name) for label in entry.labels], int)
        image = Labelled(entry.pixels(self.colour), xyxy, kinds=kinds)
        return image.ignoring(np.array([label.ignore for label in entry.labels], bool))

    def __iter__(self) -> Iterator[Labelled]:
        return (self[index] for index in range(len(self)))

    def for_model(self, card: Card) -> "LabelSet":
        return replace(self, colour=card.enhancement.colour)

    def only(self, *splits: str) -> "LabelSet":
        return replace(self, entries=tuple(entry for entry in self.entries if entry.split in splits))

    def counts(self) -> dict[str, int]:
        names = [label.name for entry in self.entries for label in entry.labels if not label.ignore]
        return {name: names.count(name) for name in self.classes}

    def for_validation(self) -> "LabelSet":
        if not (chosen := self.only("val") or self.only("", "train")):
            raise InputError(f"{self.entries[0].origin} is of a test split, on which no threshold is chosen")
        return chosen

    def for_testing(self, split: str | None) -> "LabelSet":
        """The named split. Without a name, `test`, or else `val`, or else everything."""
        if split and not self.only(split):
            raise InputError(f"there is no {split} split")
        return self.only(split) if split else self.only("test") or self.only("val") or self


def split_of(path: Path, root: Path) -> str:
    """The split that a word in the path below `root` names, as in instances_val2017.json or images/train."""
    words = re.findall("[a-z]+", str(path.relative_to(root)).lower()) if path.is_relative_to(root) else []
    return next((_SPLITS[word] for word in reversed(words) if word in _SPLITS), "")


def files_under(root: Path, *suffixes: str) -> list[Path]:
    """Without hidden files, and so without the ._ twins that macOS puts in an archive."""
    files = (file for file in root.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
    return sorted(file for file in files if not any(part.startswith(".") for part in file.relative_to(root).parts))


def find_image(named: str, folders: list[Path], stem: str = "") -> Path:
    """The image that a label file names, perhaps with the path of another computer, or that has the file's `stem`."""
    path = PureWindowsPath(named)
    names = [path.as_posix(), path.name] if named else []
    if stem:
        names = [stem + spelling for suffix in SUFFIXES for spelling in (suffix, suffix.upper())] + names
        names.sort(key=lambda name: name != path.name or path.stem != stem)
    places = (folder / name for name in names for folder in folders)
    return next((place for place in places if place.is_file()), folders[0] / (path.as_posix() if named else stem))


def bounds(points: np.ndarray) -> tuple[float, ...]:
    return tuple(boxes.around(points).tolist())


def count_unlabelled(reading: Reading, root: Path) -> None:
    if left := set(map(Path.resolve, files_under(root, *SUFFIXES))) - {e.image.resolve() for e in reading.entries}:
        reading.notes.append(f"{len(left)} images, such as {min(left).name}, have no labels saved and are left out")


def name_of(value: object) -> str:
    """A class may be named by a number. A null is no name."""
    return "" if value is None else str(value)
