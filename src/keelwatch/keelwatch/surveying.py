"""`inspect`: the recordings of one survey through the inspection, without ROS."""

import hashlib
import os
import sys
from collections import Counter
from pathlib import Path

from natsort import natsorted

from crack_tracking import report
from crack_tracking.evidence import Moment
from crack_tracking.inspection import Inspection, InspectionSettings
from crack_tracking.reviews import read_reviews
from crack_tracking.survey import Survey, survey_in
from perception_core.errors import FrameError, InputError
from perception_core.frames import to_colour
from perception_core.progress import progress
from perception_core.sources import ahead, images, is_bag, open_recording, recorded

_VIDEOS = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".mts", ".m2ts", ".ts", ".webm", ".mpg", ".mpeg", ".wmv")
# They would otherwise be passed over in silence. Named as recordings, they get an error.
_UNREADABLE = (".heic", ".heif", ".avif", ".dng")


def inspect(
    sources: list[str], out: Path, settings: InspectionSettings, topic: str | None, review: Path | None, overwrite: bool
) -> None:
    parts = _named([part for source in sources for part in _expand(recorded(source))])
    given = read_reviews(review) if review else []
    if given and not {each.recording for each in given} & parts.keys():
        raise InputError(f"{review} is of another survey: it reviews {given[0].recording}")
    report.earlier_reviews(out)
    if not overwrite:
        report.check_folder(out)
    inspection = Inspection(settings)
    with survey_in(out, inspection.method(), afresh=overwrite) as survey:
        _enlist(survey, parts, topic)
        inspection.open(survey)
        try:
            # The recording that was interrupted comes first, since the cracks in view are placed in its last frame.
            for name in sorted(parts, key=lambda name: -getattr(survey.last_of(name), "serial", -1)):
                if not survey.parts[name]["complete"]:
                    _examine(inspection, survey, name, parts[name], topic)
        except SystemExit:
            report.write_report(survey, given)
            print(f"What was found so far is in {out}. The same command carries on.", file=sys.stderr)
            raise
        document = report.write_report(survey, given)

    gaps = sum(len(recording["unjudged"]) for recording in document["recordings"])
    print(f"Findings: {len(document['cracks'])}. Stretches that could not be judged: {gaps}. See {out / report.PAGE}")
    if faults := [
        f"{name}: {fault}" for name, part in survey.parts.items() if (fault := part["fault"] or part["damage"])
    ]:
        raise InputError("\n  ".join(["not everything could be read, as the report says:", *faults]))


def _expand(path: Path) -> list[Path]:
    """A folder stands for its photographs, and for the videos, bags and folders in it."""
    if not path.is_dir() or is_bag(path):
        return [path]
    parts = []
    for folder, folders, names in os.walk(path):
        files = natsorted(Path(folder, name) for name in names if not name.startswith("."))
        folders[:] = natsorted(name for name in folders if not name.startswith("."))
        stems = {file.stem for file in files if file.suffix.lower() in images.SUFFIXES}
        if is_bag(Path(folder)) or stems:
            parts.append(Path(folder))
        for file in () if is_bag(Path(folder)) else files:
            if (
                file.suffix.lower() in _VIDEOS
                or is_bag(file)
                or (file.suffix.lower() in _UNREADABLE and file.stem not in stems)
            ):
                parts.append(file)
    if not parts:
        raise InputError(f"{path} holds no photographs, videos or bags")
    return parts


def _named(paths: list[Path]) -> dict[str, Path]:
    """Each by its own name, with as many of its folders as tell it from the others."""
    whole = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    depths = dict.fromkeys(whole, 1)
    while True:
        names = {path: "/".join(path.parts[-depth:]) for path, depth in depths.items()}
        counts = Counter(names.values())
        if len(counts) == len(names):
            return {_printable(name): path for path, name in names.items()}
        depths |= {path: depths[path] + 1 for path, name in names.items() if counts[name] > 1}


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _enlist(survey: Survey, parts: dict[str, Path], topic: str | None) -> None:
    """A survey may gain recordings. One that it has examined can't change or go, since its findings would stay."""
    prints = {name: _fingerprint(path, topic) for name, path in parts.items()}
    for name, part in list(survey.parts.items()):
        if not survey.last_of(name):
            del survey.parts[name]
        elif prints.get(name) != part["fingerprint"]:
            how = "has changed" if name in prints else "is not among the inputs"
            raise InputError(
                f"{survey.folder} holds a survey of {name}, which {how}. "
                "Name a new folder, or examine all afresh with --overwrite, which keeps the reviews"
            )
    for name, fingerprint in prints.items():
        survey.enlist(name, fingerprint)


def _fingerprint(path: Path, topic: str | None) -> str:
    """It holds for a copy, and doesn't read an hour of video."""
    files = (
        [path]
        if not path.is_dir()
        else sorted(filter(Path.is_file, path.iterdir()))
        if is_bag(path)
        else images.list_images(path)
    )
    digest = hashlib.sha256(str(topic or "").strip("/").encode() if is_bag(path) else b"")
    for file in files:
        with file.open("rb") as data:
            digest.update(data.read(1 << 16) + str(file.stat().st_size).encode())
    return digest.hexdigest()


def _examine(inspection: Inspection, survey: Survey, name: str, path: Path, topic: str | None) -> None:
    part, last = survey.parts[name], survey.last_of(name)
    start = (last.frame, last.stamp_s) if last else (0, 0.0)
    zero_s = last.stamp_s - last.time_s if last and last.time_s is not None else None
    part["fault"] = ""
    try:
        if path.suffix.lower() in _UNREADABLE:
            raise InputError("this format can't be read. Convert it to JPEG")
        recording = open_recording(path, topic=topic, colour=True, start=start)
        frames = progress(ahead(recording.frames), name, recording.length and recording.length - start[0])
        for number, frame in enumerate(frames, start[0]):
            zero_s = frame.stamp_s if zero_s is None else zero_s
            source, time_s = (_printable(frame.source), None) if recording.stills else (name, frame.stamp_s - zero_s)
            moment = Moment(survey.next_serial, name, source, number, frame.stamp_s, time_s)
            try:
                bgr = to_colour(frame.require_pixels())
            except FrameError as error:
                part["damage"] = part["damage"] or f"frame {number} ({source}) is unreadable: {error}"
                if not last or number > last.frame:
                    inspection.skip(moment, f"unreadable: {error}")
                continue
            (inspection.resume if last and number == last.frame else inspection.step)(bgr, moment)
            survey.save_if_due()
        part["complete"] = True
    except InputError as error:
        part["fault"] = _printable(str(error).replace(str(path), name))
    inspection.cut()
