"""Finds what is wrong with a set of labels before anything is trained on it."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
from natsort import natsorted

from perception_core import boxes
from perception_core.decoding import decode_image
from perception_core.errors import FrameError, InputError
from perception_core.progress import progress
from perception_training.labels.sets import Entry, Label, LabelSet, Reading

_FAULTS_SHOWN = 30


def check(reading: Reading, classes: Sequence[str]) -> LabelSet:
    """Clip what overhangs, and raise one error with every fault. Given `classes` replace those of the files."""
    names = _spellings(reading, classes)
    entries, faults = [], reading.faults
    ordered = natsorted(reading.entries, key=lambda entry: str(entry.image))
    pool = ThreadPoolExecutor(4)
    try:
        for entry, size in zip(ordered, progress(pool.map(_size, ordered), "checking", len(ordered)), strict=True):
            where = str(entry.origin) + ("" if entry.origin.stem == entry.image.stem else f": {entry.image.name}")
            if isinstance(size, str):
                faults.append(f"{entry.origin}: the image {entry.image} {size}")
            elif all(entry.size) and entry.size != size:
                faults.append("{}: the labels are for {}x{}, and the image is {}x{}".format(where, *entry.size, *size))
            else:
                checked = [_checked(label, size, entry.in_shares, names) for label in entry.labels]
                faults += [f"{where}: {fault}" for fault in checked if isinstance(fault, str)]
                labels = tuple(dict.fromkeys(label for label in checked if isinstance(label, Label)))
                entries.append(replace(entry, labels=labels, size=size, in_shares=False))
    finally:
        pool.shutdown(cancel_futures=True)
    first: dict[object, Entry] = {}
    for entry in entries:
        if (earlier := first.setdefault(entry.image.resolve(), entry)) is not entry:
            faults.append(f"{entry.image} is labelled twice, in {earlier.origin} and {entry.origin}. Name one file")
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN} more"] if len(faults) > _FAULTS_SHOWN else []
        raise InputError("\n  ".join(["the labels need mending:", *faults[:_FAULTS_SHOWN], *more]))
    return LabelSet(tuple(entries), tuple(names.values()), tuple(reading.notes))


def _key(name: str) -> str:
    return name.strip().casefold()


def _spellings(reading: Reading, classes: Sequence[str]) -> dict[str, str]:
    """The classes by their keys. Where they were typed box by box, a rare near-copy of a name is no class."""
    if known := classes or reading.classes:
        return {_key(name): name.strip() for name in known if name.strip()}
    typed = Counter(label.name.strip() for entry in reading.entries for label in entry.labels)
    names = {_key(name): name for name, _ in reversed(typed.most_common())}
    counts = Counter(map(_key, typed.elements()))
    return {
        key: names[key]
        for key in sorted(counts)
        if key and not get_close_matches(key, [other for other in counts if counts[other] > 3 * counts[key]], 1, 0.75)
    }


def _size(entry: Entry) -> tuple[int, int] | str:
    try:
        rows, columns = decode_image(entry.image.read_bytes()).shape[:2]
    except FileNotFoundError:
        return "is missing"
    except (FrameError, OSError) as error:
        return f"is unreadable: {error}"
    return columns, rows


def _checked(label: Label, size: tuple[int, int], in_shares: bool, names: dict[str, str]) -> Label | str:
    if _key(label.name) not in names:
        return f"unknown class {label.name!r}. The classes are: {', '.join(names.values())}"
    xyxy = np.array([label.xyxy]) * (size * 2 if in_shares else 1)
    shown = ", ".join(f"{value:g}" for value in xyxy[0])
    if not boxes.well_formed(xyxy)[0]:
        return f"the box {shown} has no area"
    if not boxes.areas(clipped := boxes.clip(xyxy, size[::-1]))[0]:
        return f"the box {shown} lies wholly outside the image, which is {size[0]}x{size[1]}"
    if any(len(part) % 2 or not np.all(np.abs(part) < 1e6) for part in label.polygons):
        return f"the outline in the box {shown} is not pairs of numbers"
    polygons = tuple(tuple((np.resize(size if in_shares else 1, len(part)) * part).tolist()) for part in label.polygons)
    return replace(label, name=names[_key(label.name)], xyxy=tuple(clipped[0].tolist()), polygons=polygons)
