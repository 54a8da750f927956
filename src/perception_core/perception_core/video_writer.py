"""Writes annotated frames as H.264."""

import itertools
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from perception_core.errors import InputError

_TICK_S = Fraction(1, 90_000)
_SUFFIXES = (".mp4", ".mkv", ".mov")


def free_name(path: Path) -> Path:
    """`path`, or if that exists, the first free one of NAME-2, NAME-3 and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.is_file())


class VideoWriter:
    """Frames play at their stamps, and take the size of the first. Close it to finish the file."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{path}: a video's name ends in {', '.join(_SUFFIXES)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        # In fragments, an MP4 plays up to its last second or so even after a power cut.
        self._container = av.open(str(path.absolute()), "w", options={"movflags": "frag_keyframe+empty_moov"})
        self._stream: Any = None
        self._stamp_s, self._ticks = 0.0, 0

    def write(self, bgr: np.ndarray, stamp_s: float) -> None:
        if self._stream is None:
            self._stream = self._container.add_stream("libx264", 30, {"preset": "ultrafast", "crf": "21", "g": "30"})
            codec = self._stream.codec_context
            codec.height, codec.width = (side + side % 2 for side in bgr.shape[:2])
            codec.time_base = _TICK_S
        else:
            elapsed_s = stamp_s - self._stamp_s
            self._ticks += round((elapsed_s if 1e-3 < elapsed_s < 60 else 1 / 30) / _TICK_S)
        self._stamp_s = stamp_s
        picture = av.VideoFrame.from_ndarray(bgr, format="bgr24")
        picture.pts, picture.time_base = self._ticks, _TICK_S
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()
