"""`dataset sample`: frames of a recording as a folder for LabelMe."""

from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from perception_core.progress import progress
from perception_core.sources import Recording
from perception_training.labels import labelme
from perception_training.labels.sets import Entry, Label
from perception_training.sampling import sample


def write_samples(recording: Recording, every_s: float, colour: bool, detector: Any, stem: str, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    dropped: Counter[str] = Counter()
    count = 0
    for taken in sample(progress(recording.frames, "sampling", recording.length), every_s, dropped, colour):
        pixels, count = taken.pixels, count + 1
        suffix = ".tiff" if pixels.dtype == np.float32 else ".png"
        image = out / f"{stem}_{taken.index:06d}{suffix}"
        image.write_bytes(cv2.imencode(suffix, pixels)[1].data)
        raw = pixels.dtype != np.uint8
        if detector or raw:
            entry = Entry(image, image, _labels(detector, pixels) if detector else (), pixels.shape[1::-1])
            labelme.write_entry(entry, draft=True, preview=taken.enhanced if raw else None)
    left_out = "".join(f" Dropped {number}: {reason}." for reason, number in dropped.items())
    print(f"One frame every {every_s:.2f} s: {count} in {out}.{left_out}")


def _labels(detector: Any, pixels: np.ndarray) -> tuple[Label, ...]:
    found = detector(pixels)
    rows = zip(found.classes, found.xyxy.tolist(), found.scores, strict=True)
    return tuple(Label(name, tuple(xyxy), note=f"model-labelled, score {score:.2f}") for name, xyxy, score in rows)
