"""`detect` and `track`: the graph's algorithms on a recording, without ROS."""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from perception_core import jsonl
from perception_core.boxes import Detections
from perception_core.drawing import draw_tracks
from perception_core.enhance import Enhancer
from perception_core.errors import FrameError, InputError
from perception_core.files import replacing
from perception_core.frames import Frame
from perception_core.progress import progress
from perception_core.sources import Recording, ahead
from perception_core.tracking import Tracker

# (frame number, enhanced frame) -> its detections, and the same with the weak boxes
Find = Callable[[int, np.ndarray], tuple[Detections, Detections]]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice: an output can't be an input or another output")
        if path.is_file() and not overwrite:
            raise InputError(f"{path} exists already. Choose another name, or pass --overwrite.")
        taken.add(path.resolve())


def detect(recording: Recording, enhance: Enhancer, detector: Any, out: Path) -> None:
    def describe(index: int, frame: Frame, enhanced: np.ndarray | None, fault: str) -> str:
        if enhanced is None:
            return jsonl.detections_line(index, frame, Detections(), fault)
        return jsonl.detections_line(index, frame, detector.with_candidates(enhanced)[0], detector.fault(enhanced))

    _write_lines(recording, lambda pixels, _: enhance(pixels), describe, out)


def track(recording: Recording, enhance: Enhancer, find: Find, tracker: Tracker, out: Path, video: Path | None) -> int:
    """Returns the number of frames."""
    with ExitStack() as cleanup:
        writer, blank = None, np.zeros((512, 640), np.uint8)
        if video:
            from perception_core.video_writer import VideoWriter

            writer = cleanup.enter_context(closing(VideoWriter(cleanup.enter_context(replacing(video)))))

        def describe(index: int, frame: Frame, enhanced: np.ndarray | None, fault: str) -> str:
            if enhanced is None:
                tracks = tracker.report(fault)
            else:
                detections, candidates = find(index, enhanced)
                tracks = tracker.step(frame.stamp_s, detections, enhanced, candidates)
            if writer:
                writer.write(
                    draw_tracks(blank if enhanced is None else enhanced, tracks, tracker.regions), frame.stamp_s
                )
            return jsonl.tracks_line(index, frame, tracks)

        frames = _write_lines(recording, enhance, describe, out)
    if tracker.ignored_boxes:
        print(
            f"ignored {tracker.ignored_boxes} boxes: not finite, without area, inverted, or too many", file=sys.stderr
        )
    return frames


def _write_lines(
    recording: Recording,
    enhance: Callable[[np.ndarray, float], np.ndarray],
    describe: Callable[[int, Frame, np.ndarray | None, str], str],
    out: Path,
) -> int:
    """One line for every frame. Unreadable frames get theirs too, and make it an error once all are written."""
    count, unreadable = 0, []
    with replacing(out) as file, file.open("w", encoding="utf-8") as lines:
        for frame in progress(ahead(recording.frames), f"frames for {out}", recording.length):
            try:
                enhanced, fault = enhance(frame.require_pixels(), frame.stamp_s), ""
            except FrameError as error:
                enhanced, fault = None, f"unreadable: {error}"
                unreadable.append(f"frame {count} ({frame.source}): {error}")
            lines.write(describe(count, frame, enhanced, fault))
            count += 1
    if unreadable:
        raise InputError(
            f"{len(unreadable)} of {count} frames are unreadable, and marked so in {out}. The first is {unreadable[0]}"
        )
    print(f"{count} frames in {out}", file=sys.stderr)
    return count
