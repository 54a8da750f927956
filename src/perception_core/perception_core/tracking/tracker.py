"""The tracker's step: predict, associate, follow, end, start."""

import itertools
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from perception_core import boxes
from perception_core.boxes import MAX_BOXES, Detections
from perception_core.health import FLAT, Health
from perception_core.regions import Regions, RegionSettings
from perception_core.settings import setting
from perception_core.tracking import motion, proof
from perception_core.tracking.association import Rule, assign, common_shift
from perception_core.tracking.camera_motion import CameraMotion
from perception_core.tracking.csrt import Follower, require_csrt
from perception_core.tracking.tracks import Origin, Tracks

_MAX_COORDINATE_PX = 1e6
_USUAL_PERIOD_S = 1 / 30
_TENTATIVE_MISSES = 2
_MAX_STAMP_JITTER_S = 0.2

_TRACK = np.dtype(
    [
        *motion.FIELDS,
        ("id", np.int64),  # 0 until it is confirmed
        ("score", float),
        ("class", object),
        ("box", float, 4),  # this frame's, from wherever `origin` says
        ("origin", np.uint8),
        ("hits", int),
        ("proof_s", float),  # how long it has been detected, with sure boxes counting for more
        ("misses", int),  # frames in a row without a detection
        ("age_s", float),
        ("undetected_s", float),
        ("unseen_s", float),  # by the detector and by CSRT; it runs faster with the pace
        ("followed_step", int),
        ("follower", object),
    ]
)


class TrackerSettings(RegionSettings):
    confirm_hits: int = setting(
        3,
        "Least detections before a track is published. More reject clutter but warn later.",
        "frames",
        live=True,
        ge=1,
    )
    proof_s: float = setting(
        5.0,
        "How long a doubtful track must be seen while boxes flicker, as among whitecaps. 0 never waits.",
        "s",
        live=True,
        ge=0,
    )
    coast_s: float = setting(0.5, "How long an unseen track is published at its predicted place.", "s", live=True, ge=0)
    memory_s: float = setting(
        2.0, "How long an unseen track can get its ID back. Longer risks a wrong match.", "s", live=True, ge=0
    )
    max_age: int = setting(
        3, "However slow the frames come, an unseen track is remembered for this many.", "frames", live=True, ge=1
    )
    csrt: Literal["recovery", "always", "never"] = setting(
        "recovery",
        "CSRT follows confirmed tracks whose detections stay missing, or every track on every frame, or none.",
    )
    csrt_after_misses: int = setting(3, "Frames without a detection before recovery starts.", "frames", ge=1)
    csrt_per_frame: int = setting(
        1, "Tracks that recovery follows in one frame, in turns. It caps the cost.", "tracks", ge=1
    )
    csrt_max_s: float = setting(5.0, "How long CSRT may carry a track without a detection.", "s", live=True, ge=0)
    camera_motion: bool = setting(True, "Take the camera's roll, pitch and pan out before associating.")


class Tracker:
    """Tracks the boxes of one camera. `rule` pairs them with tracks, and `ids` yields positive IDs, each once."""

    def __init__(
        self, settings: TrackerSettings | None = None, rule: Rule | None = None, ids: Iterator[int] | None = None
    ) -> None:
        self.settings = settings or TrackerSettings()
        if self.settings.csrt != "never":
            require_csrt()
        self._rule, self._ids = rule or Rule(), ids or itertools.count(1)
        self.regions = Regions(self.settings.ignore)
        self._health, self._camera = Health(), CameraMotion(self.regions)
        self._tracks = np.zeros(0, _TRACK)
        self._flicker = proof.Flicker()
        self._stamp_s: float | None = None
        self._period_s = np.inf
        self._shape: tuple[int, ...] | None = None
        self._steps, self._blind_s, self._pace = 0, 0.0, 1.0
        self.ignored_boxes = 0  # malformed, or past MAX_BOXES in one frame

    def step(
        self,
        stamp_s: float,
        detections: Detections,
        frame: np.ndarray | None = None,
        candidates: Detections | None = None,
    ) -> Tracks:
        """Take one frame's detections, with the enhanced `frame` if there is one.

        `candidates` may add weak boxes, which keep a track alive and never start one.
        """
        settings = self.settings
        elapsed_s = self._advance(stamp_s, frame)
        fault = "" if frame is None else self._health(self.regions.blank(frame), elapsed_s)
        frame = None if fault == FLAT else frame
        detections, weak = map(self.regions.visible, self._sift(detections, candidates))

        self._predict(elapsed_s, frame, blind=fault == FLAT and not len(detections))
        tracks = self._tracks
        steady = self._steady()
        if settings.camera_motion:
            self._shift_onto(detections)
        if settings.csrt == "always":
            self._follow(np.arange(len(tracks)), frame)
        spare = self._associate(detections, steady, frame)
        recent = (tracks["unseen_s"] <= settings.coast_s) | (tracks["misses"] <= settings.max_age)
        weak_spare = self._associate(weak, steady & (tracks["misses"] > 0) & recent, frame)
        spare = self._associate(spare, ~steady, frame)
        if settings.csrt == "recovery":
            self._follow(self._due_for_recovery(), frame)
        self._accept_followed()
        self._end_lost()
        self._start(spare, frame)
        flicker = self._flicker(np.vstack([detections.xyxy, weak.xyxy]), np.vstack([spare.xyxy, weak_spare.xyxy]))
        self._confirm(elapsed_s, flicker, detections)
        return self.report(fault)

    def report(self, fault: str = "") -> Tracks:
        """The tracks as they stand. For a frame that could not be read, pass the reason."""
        tracks = self._tracks
        xyxy = tracks["box"] if self._shape is None else boxes.clip(tracks["box"], self._shape)
        shown = (
            (tracks["id"] > 0) & (tracks["unseen_s"] <= self.settings.coast_s) & (boxes.sizes(xyxy).min(axis=1) > 0.1)
        )
        tracks = tracks[shown]
        return Tracks(
            Detections(xyxy[shown], tracks["score"], tracks["class"]),
            tracks["id"],
            np.full(len(tracks), Origin.PREDICTED, np.uint8) if fault else tracks["origin"],
            tracks["velocity"],
            tracks["age_s"],
            tracks["undetected_s"],
            fault,
        )

    def _steady(self) -> np.ndarray:
        """The tracks with enough detections to be remembered through a gap, whether or not they are confirmed yet."""
        return self._tracks["hits"] >= self.settings.confirm_hits

    def _advance(self, stamp_s: float, frame: np.ndarray | None) -> float:
        """The time since the last step. Tracking starts afresh where the old tracks say nothing about this frame."""
        elapsed_s = 0.0 if self._stamp_s is None else stamp_s - self._stamp_s
        shape = self._shape if frame is None else frame.shape
        outage = elapsed_s > max(self.settings.memory_s, self.settings.max_age * self._period_s)
        if outage or elapsed_s < -_MAX_STAMP_JITTER_S or self._shape not in (None, shape):
            self._tracks = self._tracks[:0]
        self._stamp_s, self._shape, self._steps = stamp_s, shape, self._steps + 1
        if elapsed_s <= 0:
            return _USUAL_PERIOD_S
        self._period_s = elapsed_s
        return elapsed_s

    def _sift(self, detections: Detections, candidates: Detections | None) -> tuple[Detections, Detections]:
        """The usable detections, and the candidates that are weaker than all of them."""
        sound = _usable(detections)
        self.ignored_boxes += len(detections) - len(sound)
        if candidates is None or len(candidates) <= len(detections):
            return sound, sound[:0]
        return sound, _usable(candidates[candidates.scores < sound.scores.min(initial=np.inf)])

    def _predict(self, elapsed_s: float, frame: np.ndarray | None, blind: bool) -> None:
        tracks = self._tracks
        camera = self._camera(frame) if frame is not None and self.settings.camera_motion else np.eye(2, 3)
        motion.predict(tracks, elapsed_s, camera, self._pace)
        tracks["box"], tracks["origin"] = motion.xyxy(tracks), Origin.PREDICTED
        tracks["misses"] += 1
        tracks["age_s"] += elapsed_s
        tracks["undetected_s"] += elapsed_s
        # A closed shutter is no evidence that a boat has gone.
        self._blind_s = self._blind_s + elapsed_s if blind else 0.0
        if not 0 < self._blind_s <= self.settings.memory_s:
            tracks["unseen_s"] += elapsed_s * self._pace

    def _shift_onto(self, detections: Detections) -> None:
        tracks = self._tracks
        voters = tracks[(tracks["hits"] > 1) & (tracks["misses"] <= 2)]
        if min(len(voters), len(detections)) > 1:
            shift = common_shift(voters["box"], motion.spread_px(voters), detections.xyxy)
            tracks["centre"] += shift
            tracks["box"] += np.tile(shift, 2)

    def _associate(self, detections: Detections, eligible: np.ndarray, frame: np.ndarray | None) -> Detections:
        """Pair `detections` with the `eligible` tracks. Returns those left over."""
        tracks, rows = self._tracks, np.flatnonzero(eligible)
        if not len(rows) or not len(detections):
            return detections
        part = tracks[rows]
        detections = self._rule.gather(part["box"], detections)
        paired, columns = assign(self._rule.cost(part["box"], motion.spread_px(part), detections.xyxy))
        rows, matched = rows[paired], self._rule.combine(part["box"][paired], detections[columns])
        surprises = motion.correct(tracks, rows, matched.xyxy)
        # Glint would raise the pace, and a raised pace links more glint.
        self._pace = motion.next_pace(self._pace, surprises[tracks["id"][rows] > 0])
        self._note_detection(rows, matched, frame)
        return detections[np.delete(np.arange(len(detections)), columns)]

    def _note_detection(self, rows: np.ndarray, found: Detections, frame: np.ndarray | None) -> None:
        tracks = self._tracks
        tracks["box"][rows] = motion.smoothed(tracks[rows], found.xyxy) if self._rule.smooth else found.xyxy
        tracks["score"][rows], tracks["class"][rows] = found.scores, found.classes
        tracks["origin"][rows] = Origin.DETECTED
        tracks["hits"][rows] += 1
        tracks["misses"][rows] = tracks["undetected_s"][rows] = tracks["unseen_s"][rows] = 0
        if frame is not None and self.settings.csrt != "never":
            tracks["follower"][rows] = [Follower(frame, xyxy) for xyxy in found.xyxy]

    def _due_for_recovery(self) -> np.ndarray:
        """The lost tracks whose turn it is, those that waited longest first."""
        tracks = self._tracks
        lost = np.flatnonzero((tracks["id"] > 0) & (tracks["misses"] >= self.settings.csrt_after_misses))
        lost = lost[tracks["undetected_s"][lost] <= self.settings.csrt_max_s]
        return lost[np.argsort(tracks["followed_step"][lost], kind="stable")[: self.settings.csrt_per_frame]]

    def _follow(self, rows: np.ndarray, frame: np.ndarray | None) -> None:
        for row in rows:
            track: Any = self._tracks[row]
            track["followed_step"] = self._steps
            if (
                frame is not None
                and track["follower"]
                and (xyxy := track["follower"](frame, track["centre"])) is not None
            ):
                track["box"], track["origin"] = xyxy, Origin.FOLLOWED

    def _accept_followed(self) -> None:
        """CSRT's box stands in for a missing detection, unless it lies on a boat that another track has."""
        tracks = self._tracks
        rows = np.flatnonzero(tracks["origin"] == Origin.FOLLOWED)
        if not len(rows):
            return
        taken = (
            boxes.iou(tracks["box"][rows], tracks["box"][tracks["origin"] == Origin.DETECTED]).max(axis=1, initial=0)
            > 0.3
        )
        refused = taken | (tracks["undetected_s"][rows] > self.settings.csrt_max_s)
        rows, dropped = rows[~refused], rows[refused]
        tracks["box"][dropped], tracks["origin"][dropped] = motion.xyxy(tracks[dropped]), Origin.PREDICTED
        motion.correct(tracks, rows, tracks["box"][rows])
        tracks["unseen_s"][rows] = 0

    def _end_lost(self) -> None:
        tracks = self._tracks
        remembered = (tracks["unseen_s"] <= self.settings.memory_s) | (tracks["misses"] <= self.settings.max_age)
        self._tracks = tracks[np.where(self._steady(), remembered, tracks["misses"] <= _TENTATIVE_MISSES)]

    def _start(self, detections: Detections, frame: np.ndarray | None) -> None:
        if len(detections):
            known = len(self._tracks)
            tracks = np.zeros(known + len(detections), _TRACK)
            tracks[:known], self._tracks = self._tracks, tracks
            motion.start(tracks[known:], detections.xyxy, self._pace)
            self._note_detection(np.arange(known, len(tracks)), detections, frame)

    def _confirm(self, elapsed_s: float, flicker: float, detections: Detections) -> None:
        """Give an ID to each track that has proved itself. A weak box adds to the proof, but never completes it."""
        tracks = self._tracks
        rows = np.flatnonzero((tracks["id"] == 0) & (tracks["misses"] == 0))
        if len(rows):
            tracks["proof_s"][rows] += elapsed_s * self._pace * proof.weight(tracks["score"][rows])
            proved = self._steady() & (tracks["proof_s"] >= flicker * self.settings.proof_s)
            rows = rows[proved[rows] & (tracks["score"][rows] >= detections.scores.min(initial=np.inf))]
            tracks["id"][rows] = list(itertools.islice(self._ids, len(rows)))


def _usable(detections: Detections) -> Detections:
    sound = boxes.well_formed(detections.xyxy) & (np.abs(detections.xyxy) < _MAX_COORDINATE_PX).all(axis=1)
    detections = detections[sound & np.isfinite(detections.scores)]
    return detections if len(detections) <= MAX_BOXES else detections[np.argsort(-detections.scores)[:MAX_BOXES]]
