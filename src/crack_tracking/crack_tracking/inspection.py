"""One camera's frames in, tracks and findings out. The command line and the node both drive this."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crack_tracking.box_tracking import BoxTracking, outlines_by_box
from crack_tracking.crack import Crack
from crack_tracking.detector import CrackDetector, DetectorSettings, Sighting
from crack_tracking.evidence import Moment
from crack_tracking.keyframes import Glance, KeyFrames
from crack_tracking.paper import AreaRule
from crack_tracking.survey import Survey
from crack_tracking.timeline import MAX_PAUSE_S
from perception_core.boxes import Detections
from perception_core.settings import setting
from perception_core.tracking import Origin, Tracks

_HINDSIGHT_FRAMES = 90  # before a crack was first detected, in which it is placed all the same
_USUAL_PERIOD_S = 1 / 30
# What has no bearing on which cracks are found.
_FREE_SETTINGS = {"model", "backend", "device", "threads", "bf16", "mm_per_px"}


class InspectionSettings(DetectorSettings):
    mm_per_px: float | None = setting(None, "The size of a pixel on the surface, for sizes in millimetres.", "mm", gt=0)
    interval_s: float = setting(
        0.4,
        "Longest time between key frames at 720p, and more for larger frames. 0 examines every frame.",
        "s",
        ge=0,
        le=10,
    )
    travel: float = setting(0.12, "Share of the view that may pass between key frames.", gt=0, le=0.5)
    confirm_hits: int = setting(
        3,
        "Key frames over which a crack must score. More reject flicker, but miss quick passes.",
        "frames",
        ge=1,
        le=10,
    )
    min_iou: float = setting(0.3, "With `merge: boxes`, the overlap from which the larger box is kept.", gt=0, lt=1)
    max_iou: float = setting(0.8, "With `merge: boxes`, the overlap above which the intersection is kept.", gt=0, le=1)
    max_age: int = setting(3, "With `merge: boxes`, how long a track lasts without an update.", "frames", ge=1)


@dataclass(frozen=True)
class Step:
    tracks: Tracks
    sighting: Sighting | None  # of a key frame


class Inspection:
    def __init__(self, settings: InspectionSettings) -> None:
        self._settings = settings
        self.detector = CrackDetector(**settings.model_dump(include=set(DetectorSettings.model_fields)))

    def method(self) -> dict:
        """All that decides the findings. A survey is carried on only with the same."""
        chosen = self._settings.model_dump(mode="json", include=set(InspectionSettings.model_fields) - _FREE_SETTINGS)
        return chosen | {"model": self.detector.card.onnx_sha256, "threshold": self.detector.threshold}

    def open(self, survey: Survey, ids: Iterator[int] | None = None) -> None:
        settings, self._survey = self._settings, survey
        hits = 1 if settings.merge == "boxes" else settings.confirm_hits  # There the tracker has confirmed them.
        threshold = 1e-3 if settings.merge == "boxes" else self.detector.threshold
        self._atlas = survey.load_atlas(threshold, hits, ids)
        survey.notes["mm_per_px"] = settings.mm_per_px or survey.notes.get("mm_per_px")
        self._restart()

    def set_threshold(self, threshold: float | None) -> None:
        """For the frames to come. What has been found stays."""
        self.detector.threshold = threshold or self.detector.card.threshold
        if self._settings.merge != "boxes":
            self._atlas.threshold = self.detector.threshold

    def resume(self, bgr: np.ndarray, moment: Moment) -> None:
        """Take the last frame that an earlier run finished, to measure the next one's motion from."""
        self._glance_at(bgr, moment)

    def cut(self) -> None:
        """A recording has ended."""
        self._atlas.cut(self._last is not None and self._last.time_s is None)
        self._restart()

    def skip(self, moment: Moment, fault: str) -> Tracks:
        """For a frame that can't be read."""
        self._survey.add_frame(moment, fault, (0, 0), False)
        return Tracks(fault=fault)

    def step(self, bgr: np.ndarray, moment: Moment) -> Step:
        atlas, shape, stills = self._atlas, bgr.shape[:2], moment.time_s is None
        if self._last and (
            abs(moment.stamp_s - self._last.stamp_s) > MAX_PAUSE_S and not stills or shape != self._shape
        ):
            self.cut()
        glance = self._glance_at(bgr, moment)
        if stills and glance.motion is None:
            atlas.cut(stills)
            self._motions.clear()
        atlas.move(glance.motion)
        self._motions.append((moment.serial, glance.motion))
        self._survey.add_frame(moment, glance.fault, shape, glance.examine)

        sighting = self.detector.examine(bgr) if glance.examine else None
        tracked = None
        if self._by_boxes and not stills:
            tracked = self._by_boxes.step(bgr, glance, moment, sighting)
        elif sighting and self._by_boxes:
            atlas.update([*filter(None, outlines_by_box(sighting, sighting.detections))], bgr, glance, moment)
        elif sighting:
            atlas.update(sighting.outlines, bgr, glance, moment)
        for crack in atlas.arrived if sighting else ():
            self._look_back(crack)
        for crack in atlas.near:
            if crack.located:
                self._survey.place(moment.serial, crack.key, crack.pose)
        if not tracked:
            return Step(self._tracks(glance, moment), sighting)
        for xyxy, crack in zip(tracked[0].boxes.xyxy, tracked[1], strict=True):
            self._survey.place(moment.serial, crack.key, crack.pose, xyxy)
        return Step(tracked[0], sighting)

    def _restart(self) -> None:
        settings = self._settings
        self._key_frames = KeyFrames(settings.interval_s, settings.travel, self.detector.regions)
        self._motions: deque[tuple[int, np.ndarray | None]] = deque(maxlen=_HINDSIGHT_FRAMES)
        self._last: Moment | None = None
        self._by_boxes: BoxTracking | None = None
        if settings.merge == "boxes":
            rule = AreaRule(settings.min_iou, settings.max_iou)
            self._by_boxes = BoxTracking(self._atlas, rule, settings.confirm_hits, settings.max_age)

    def _glance_at(self, bgr: np.ndarray, moment: Moment) -> Glance:
        elapsed_s = moment.stamp_s - self._last.stamp_s if self._last else 0
        self._last, self._shape = moment, bgr.shape[:2]
        hurry = self._atlas.undecided()
        return self._key_frames(bgr, elapsed_s if elapsed_s > 0 else _USUAL_PERIOD_S, moment.time_s is None, hurry)

    def _look_back(self, crack: Crack) -> None:
        if (pose := crack.pose) is not None:
            motions = list(reversed(self._motions))
            for (_, motion), (serial, _) in zip(motions, motions[1:], strict=False):
                if motion is None:
                    break
                pose = np.linalg.inv(motion) @ pose
                self._survey.place(serial, crack.key, pose)

    def _tracks(self, glance: Glance, moment: Moment) -> Tracks:
        """The confirmed cracks in view. They are where registration puts them, and stand still on their surface."""
        shown = [
            (crack, box)
            for crack in self._atlas.near
            if crack.id and crack.located and (box := crack.box(self._shape)) is not None
        ]
        cracks, xyxy = [crack for crack, _ in shown], np.reshape([box for _, box in shown], (-1, 4))
        names = np.full(len(cracks), self.detector.card.classes[0], object)
        seen = np.array([crack.last.serial == moment.serial for crack in cracks], bool)
        return Tracks(
            Detections(xyxy, np.array([crack.confidence for crack in cracks]), names),
            np.array([crack.id for crack in cracks], np.int64),
            np.where(seen, Origin.DETECTED, Origin.PREDICTED).astype(np.uint8),
            np.zeros((len(cracks), 2)),
            np.array([moment.stamp_s - crack.first.stamp_s for crack in cracks]),
            np.array([moment.stamp_s - crack.last.stamp_s for crack in cracks]),
            glance.fault,
        )
