"""A replay's verdict as JUnit XML, and as a page with the differing frames side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from keelwatch.replay.checks import Check
from keelwatch.replay.comparison import FALSE, Difference
from keelwatch.replay.journal import TARGETS, TRACKS, Entry, kind_of
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.drawing import ALARM_BGR, draw_tracks, label
from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import InputError
from perception_core.files import replacing
from perception_core.regions import Regions
from perception_core.sources import open_recording
from perception_core.tracking import Tracks
from perception_training.page import Gallery, Table, write_page
from target_fusion.picture import Picture, Target
from target_fusion.plan import draw_plan

JUNIT, PAGE = "junit.xml", "report.html"
_PICTURES, _SIDE_PX = 24, 540


def write_report(folder: Path, bag: Path, checks: list[Check], videos: Mapping[str, str], colour: bool) -> None:
    """`videos` has the bag's image topic for each topic of tracks."""
    with replacing(folder / JUNIT, keep_partial=False) as file:
        _junit(bag, checks).write(file, encoding="utf-8", xml_declaration=True)
    failed = [check for check in checks if not check.passed]
    rows: list[list[object]] = [[str(check), "passed" if check.passed else "FAILED"] for check in checks]
    tables, galleries = [Table("Checks", ["check", "result"], rows)], []
    if differences := [each for check in failed for each in check.differences]:
        tables.append(
            Table("Differences", ["frames count from 0 on each topic"], [[str(each)] for each in differences])
        )
        galleries = [
            Gallery("Expected on the left, this replay on the right", [*_pictures(bag, failed, videos, colour)])
        ]
    with replacing(folder / PAGE, keep_partial=False) as file:
        write_page(file, f"Replay of {bag.name}: {'FAILED' if failed else 'passed'}", tables, galleries)


def write_error(folder: Path, bag: Path, cause: str) -> None:
    """So that the verdict of an earlier run doesn't stand for this one."""
    if (folder / JUNIT).exists():
        write_report(folder, bag, [Check("replay", "it runs to the end", False, measured=cause)], {}, False)


def _junit(bag: Path, checks: list[Check]) -> ElementTree.ElementTree:
    counts = {"tests": str(len(checks)), "failures": str(sum(not check.passed for check in checks)), "errors": "0"}
    suite = ElementTree.SubElement(
        root := ElementTree.Element("testsuites"), "testsuite", counts, name=f"replay {bag.name}"
    )
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=check.topic, name=check.name)
        if not check.passed:
            failure = ElementTree.SubElement(case, "failure", message=str(next(iter(check.differences), check)))
            failure.text = "\n".join(map(str, [check, *check.differences]))
    return ElementTree.ElementTree(root)


def _pictures(
    bag: Path, failed: list[Check], videos: Mapping[str, str], colour: bool
) -> Iterator[tuple[np.ndarray, str]]:
    """The checks take turns, so that one with many differences doesn't crowd out the rest."""
    turns = zip_longest(*([(check, each) for each in check.differences] for check in failed))
    chosen: dict[tuple, dict[int, list[Difference]]] = defaultdict(lambda: defaultdict(list))
    for check, each in [*filter(None, chain.from_iterable(turns))][:_PICTURES]:
        if kind_of(check.topic) in (TRACKS, TARGETS):
            chosen[check.topic, check.pairs][each.telling_frame].append(each)
    for (topic, pairs), by_frame in chosen.items():
        frames = _frames(bag, videos[topic], set(by_frame), colour) if topic in videos else {}
        for expected, got in pairs():
            for each in by_frame.get(got.frame, ()):
                sides = [
                    _side(
                        entry, frames.get(got.frame), title, each.id if (entry is got) == (each.kind == FALSE) else -1
                    )
                    for entry, title in ((expected, "expected"), (got, "this replay"))
                ]
                both = np.hstack([sides[0], np.full((len(sides[0]), 8, 3), 255, np.uint8), sides[1]])
                yield both, f"Frame {got.frame}, stamped {got.stamp:.3f}. {each}"


def _frames(bag: Path, topic: str, wanted: set[int], colour: bool) -> dict[int, np.ndarray]:
    found, enhance = {}, Enhancer(Enhancement(colour=colour))
    for index, frame in zip(
        range(max(wanted) + 1), open_recording(bag, topic=topic, colour=colour).frames, strict=False
    ):
        if index in wanted:
            with suppress(InputError):
                found[index] = enhance(frame.require_pixels())
    return found


def _side(entry: Entry, frame: np.ndarray | None, title: str, marked: int) -> np.ndarray:
    if kind_of(entry.topic) == TARGETS:
        picture = draw_plan(
            Picture(entry.stamp, targets=[_target(each.model_dump()) for each in entry.objects]), _SIDE_PX
        )
    else:
        frame = np.zeros((512, 640), np.uint8) if frame is None else frame
        scale = _SIDE_PX / frame.shape[1]
        frame = cv2.resize(frame, (_SIDE_PX, max(round(scale * len(frame)), 1)), interpolation=cv2.INTER_AREA)
        xyxy, ids = (
            scale * np.reshape([each.box for each in entry.objects], (-1, 4)),
            np.array([each.id for each in entry.objects]),
        )
        tracks = Tracks(Detections(xyxy), ids, np.zeros(len(ids), np.uint8), fault=" ".join(entry.faults))
        picture = draw_tracks(frame, tracks, Regions(()))
        for x1, y1, x2, y2 in boxes.grow(xyxy[ids == marked], 14).astype(int).tolist():
            cv2.rectangle(picture, (x1, y1), (x2, y2), ALARM_BGR, 2)
    label(picture, title, (6, len(picture) - 8), 1, (0, 0, 0), (255, 255, 255))
    return picture


def _target(fields: dict) -> Target:
    return Target(**{name: value for name, value in fields.items() if name in Target._fields})
