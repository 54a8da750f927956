"""The tracker's step: predict, associate, follow, end, start."""

import itertools
from collections.abc import Iterator

import numpy as np

from perception_core import boxes
from perception_core.boxes import MAX_BOXES, Detections
from perception_core.health import FLAT, Health
from perception_core.regions import Regions
from perception_core.tracking import motion, proof
from perception_core.tracking import table as t
from perception_core.tracking.association import VOTERS, Rule, assign, common_shift, may_have_swung
from perception_core.tracking.camera_motion import CameraMotion
from perception_core.tracking.csrt import Follower, require_csrt
from perception_core.tracking.settings import TrackerSettings
from perception_core.tracking.tracks import Origin, Tracks

_MAX_COORDINATE_PX = 1e6
_USUAL_PERIOD_S = 1 / 30
_TENTATIVE_MISSES = 2
_MAX_STAMP_JITTER_S = 0.2

_NONE = Detections()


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
        self._tracks = t.Table()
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
        elapsed_s = self._advance(stamp_s, frame)
        fault = "" if frame is None else self._health(self.regions.blank(frame), elapsed_s)
        frame = None if fault == FLAT else frame
        detections, weak = self._sift(detections, candidates)

        self._predict(elapsed_s, frame, blind=fault == FLAT and not len(detections))
        spare, weak_spare = self._explain(detections, weak, frame) if len(self._tracks) else (detections, weak)
        if len(spare):
            self._start(spare, frame)
        self._confirm(elapsed_s, self._flicker(_joined(detections, weak), _joined(spare, weak_spare)), detections)
        return self.report(fault)

    def report(self, fault: str = "") -> Tracks:
        """The tracks as they stand. For a frame that could not be read, pass the reason."""
        state = self._tracks.numbers
        shown = np.logical_and(state[t.ID], state[t.UNSEEN_S] <= self.settings.coast_s)
        xyxy = state[t.BOX].T if self._shape is None else boxes.clip(state[t.BOX].T, self._shape)
        large = xyxy[:, 2:] - xyxy[:, :2] > 0.1
        columns = (shown & large[:, 0] & large[:, 1]).nonzero()[0]
        state = state.take(columns, axis=1)
        return Tracks(
            Detections(xyxy.take(columns, axis=0), state[t.SCORE], self._tracks.objects[t.CLASS].take(columns)),
            state[t.ID].astype(np.int64),
            np.full(len(columns), Origin.PREDICTED, np.uint8) if fault else state[t.ORIGIN].astype(np.uint8),
            state[t.VELOCITY].T,
            state[t.AGE_S],
            state[t.UNDETECTED_S],
            fault,
        )

    def _steady(self) -> np.ndarray:
        """The tracks with enough detections to be remembered through a gap, whether or not they are confirmed yet."""
        return self._tracks.numbers[t.HITS] >= self.settings.confirm_hits

    def _advance(self, stamp_s: float, frame: np.ndarray | None) -> float:
        """The time since the last step. Tracking starts afresh where the old tracks say nothing about this frame."""
        elapsed_s = 0.0 if self._stamp_s is None else stamp_s - self._stamp_s
        shape = self._shape if frame is None else frame.shape
        outage = elapsed_s > max(self.settings.memory_s, self.settings.max_age * self._period_s)
        if outage or elapsed_s < -_MAX_STAMP_JITTER_S or self._shape not in (None, shape):
            self._tracks = t.Table()
        self._stamp_s, self._shape, self._steps = stamp_s, shape, self._steps + 1
        if elapsed_s <= 0:
            return _USUAL_PERIOD_S
        self._period_s = elapsed_s
        return elapsed_s

    def _sift(self, detections: Detections, candidates: Detections | None) -> tuple[Detections, Detections]:
        """The usable detections, and the candidates that are weaker than all of them."""
        sound, weak = _usable(detections), _NONE
        self.ignored_boxes += len(detections) - len(sound)
        if candidates is not None and len(candidates) > len(detections):
            weak = self.regions.visible(_usable(candidates[candidates.scores < sound.scores.min(initial=np.inf)]))
        return self.regions.visible(sound), weak

    def _predict(self, elapsed_s: float, frame: np.ndarray | None, blind: bool) -> None:
        camera = (
            self._camera(frame, len(self._tracks) > 0) if frame is not None and self.settings.camera_motion else None
        )
        # A closed shutter is no evidence that a boat has gone.
        self._blind_s = self._blind_s + elapsed_s if blind else 0.0
        unseen_s = 0 if 0 < self._blind_s <= self.settings.memory_s else elapsed_s * self._pace
        if len(self._tracks):
            motion.predict(state := self._tracks.numbers, elapsed_s, camera, self._pace)
            state[t.BOX], state[t.ORIGIN] = motion.corners(state), Origin.PREDICTED.value
            state[t.CLOCKS] += np.array([elapsed_s, 1, elapsed_s, unseen_s])[:, None]

    def _explain(
        self, detections: Detections, weak: Detections, frame: np.ndarray | None
    ) -> tuple[Detections, Detections]:
        """Give each track its box, or end it. Returns the detections and the weak boxes that no track took."""
        settings, state, steady = self.settings, self._tracks.numbers, self._steady()
        pairs = self._pair(detections, steady)
        if settings.camera_motion and self._shift_onto(*pairs):
            pairs = self._pair(detections, steady)
        if settings.csrt == "always":
            self._follow(np.arange(len(self._tracks)), frame)
            pairs = self._pair(detections, steady)
        spare = self._take(*pairs, frame)
        if len(pairs[1]) == len(self._tracks):
            return spare, weak
        recent = (state[t.UNSEEN_S] <= settings.coast_s) | (state[t.MISSES] <= settings.max_age)
        weak_spare = self._take(*self._pair(weak, steady & (state[t.MISSES] > 0) & recent), frame)
        spare = self._take(*self._pair(spare, ~steady), frame)
        if settings.csrt == "recovery" and frame is not None:
            self._follow(self._due_for_recovery(), frame)
        self._accept_followed()
        self._end_lost()
        return spare, weak_spare

    def _pair(self, detections: Detections, eligible: np.ndarray) -> tuple[Detections, np.ndarray, np.ndarray]:
        """The detections as the rule gathers them, and of each pair the track's column and the detection's row."""
        columns = eligible.nonzero()[0]
        if not len(columns) or not len(detections):
            return detections, columns[:0], columns[:0]
        part = self._tracks.numbers.take(columns, axis=1)
        detections = self._rule.gather(predicted := part[t.BOX].T, detections)
        paired, rows = assign(self._rule.cost(predicted, np.sqrt(motion.spread2(part)), detections.xyxy))
        return detections, columns.take(paired), rows

    def _shift_onto(self, detections: Detections, columns: np.ndarray, rows: np.ndarray) -> bool:
        """Take out a swing of the camera that the boats show and the picture didn't. Returns whether there was one."""
        state = self._tracks.numbers
        voters = ((state[t.HITS] > 1) & (state[t.MISSES] <= 2)).nonzero()[0][:VOTERS]
        if (most := min(len(voters), len(detections))) < 2:
            return False
        # As a rule the voters are the first of the paired tracks, and lie so near their boxes that no shift can win.
        first = voters.tolist() == columns[: len(voters)].tolist()
        part = state.take(voters, axis=1)
        spread_px = np.sqrt(motion.spread2(part))
        if first:
            centres = boxes.TO_SHAPE[t.CENTRE].dot(detections.xyxy.take(rows[: len(voters)], axis=0).T)
            if not may_have_swung(centres - part[t.CENTRE], spread_px, most):
                return False
        shift = common_shift(part[t.BOX].T, spread_px, detections.xyxy)
        state[t.CENTRE] += shift[:, None]
        state[t.BOX] = motion.corners(state)
        return bool(shift.any())

    def _take(
        self, detections: Detections, columns: np.ndarray, rows: np.ndarray, frame: np.ndarray | None
    ) -> Detections:
        """Update the paired tracks. Returns the detections that are left over."""
        if not len(rows):
            return detections
        where = self._where(columns)
        part = self._tracks.numbers[:, where]
        matched = self._rule.combine(part[t.BOX].T, detections.take(rows))
        surprises = motion.correct(part, matched.xyxy.T)
        # Glint would raise the pace, and a raised pace links more glint.
        self._pace = motion.next_pace(self._pace, surprises.compress(part[t.ID]))
        self._note_detection(part, where, matched, frame)
        if len(rows) == len(detections):
            return _NONE
        left = np.ones(len(detections), bool)
        left[rows] = False
        return detections[left]

    def _where(self, columns: np.ndarray) -> np.ndarray | slice:
        """All of the columns are a slice, which needs no copy."""
        return slice(None) if len(columns) == len(self._tracks) else columns

    def _note_detection(
        self, part: np.ndarray, where: np.ndarray | slice, found: Detections, frame: np.ndarray | None
    ) -> None:
        part[t.BOX] = motion.smoothed(part, found.xyxy.T) if self._rule.smooth else found.xyxy.T
        part[t.SCORE], part[t.SINCE_DETECTION] = found.scores, 0  # which is also Origin.DETECTED
        part[t.HITS] += 1
        self._tracks.numbers[:, where], self._tracks.objects[t.CLASS, where] = part, found.classes
        if frame is not None and self.settings.csrt != "never":
            self._tracks.objects[t.FOLLOWER, where] = [Follower(frame, xyxy) for xyxy in found.xyxy]

    def _due_for_recovery(self) -> np.ndarray:
        """The lost tracks whose turn it is, those that waited longest first."""
        state, settings = self._tracks.numbers, self.settings
        lost = (state[t.ID] > 0) & (state[t.MISSES] >= settings.csrt_after_misses)
        lost = (lost & (state[t.UNDETECTED_S] <= settings.csrt_max_s)).nonzero()[0]
        return lost[state[t.FOLLOWED_STEP, lost].argsort(kind="stable")[: settings.csrt_per_frame]]

    def _follow(self, columns: np.ndarray, frame: np.ndarray | None) -> None:
        for column in columns:
            track, follower = self._tracks.numbers[:, column], self._tracks.objects[t.FOLLOWER, column]
            track[t.FOLLOWED_STEP] = self._steps
            if frame is not None and follower and (xyxy := follower(frame, track[t.CENTRE])) is not None:
                track[t.BOX], track[t.ORIGIN] = xyxy, Origin.FOLLOWED

    def _accept_followed(self) -> None:
        """CSRT's box stands in for a missing detection, unless it lies on a boat that another track has."""
        state = self._tracks.numbers
        columns = (state[t.ORIGIN] == Origin.FOLLOWED.value).nonzero()[0]
        if not len(columns):
            return
        detected = state[t.BOX, state[t.ORIGIN] == Origin.DETECTED.value]
        taken = boxes.iou(state[t.BOX, columns].T, detected.T).max(axis=1, initial=0) > 0.3
        refused = taken | (state[t.UNDETECTED_S, columns] > self.settings.csrt_max_s)
        part, dropped = state[:, columns[~refused]], columns[refused]
        state[t.BOX, dropped], state[t.ORIGIN, dropped] = motion.corners(state[:, dropped]), Origin.PREDICTED
        motion.correct(part, part[t.BOX])
        part[t.UNSEEN_S] = 0
        state[:, columns[~refused]] = part

    def _end_lost(self) -> None:
        state = self._tracks.numbers
        remembered = (state[t.UNSEEN_S] <= self.settings.memory_s) | (state[t.MISSES] <= self.settings.max_age)
        self._tracks.keep(np.where(self._steady(), remembered, state[t.MISSES] <= _TENTATIVE_MISSES))

    def _start(self, detections: Detections, frame: np.ndarray | None) -> None:
        columns = self._tracks.extend(len(detections))
        motion.start(part := self._tracks.numbers[:, columns], detections.xyxy.T, self._pace)
        self._note_detection(part, columns, detections, frame)

    def _confirm(self, elapsed_s: float, flicker: float, detections: Detections) -> None:
        """Give an ID to each track that has proved itself. A weak box adds to the proof, but never completes it."""
        state = self._tracks.numbers
        columns = (state[t.ID] + state[t.MISSES] == 0).nonzero()[0]
        if len(columns):
            state[t.PROOF_S, columns] += elapsed_s * self._pace * proof.weight(state[t.SCORE, columns])
            proved = self._steady() & (state[t.PROOF_S] >= flicker * self.settings.proof_s)
            columns = columns[proved[columns] & (state[t.SCORE, columns] >= detections.scores.min(initial=np.inf))]
            state[t.ID, columns] = list(itertools.islice(self._ids, len(columns)))


def _joined(first: Detections, second: Detections) -> np.ndarray:
    return np.concatenate([first.xyxy, second.xyxy]) if len(second) else first.xyxy


def _usable(detections: Detections) -> Detections:
    xyxy = detections.xyxy
    tests = np.abs(xyxy) < _MAX_COORDINATE_PX, xyxy[:, 2:] > xyxy[:, :2], np.isfinite(detections.scores)
    if sum(map(np.count_nonzero, tests)) < 7 * len(detections):
        detections = detections[np.flatnonzero(np.column_stack(tests).all(axis=1))]
    return detections if len(detections) <= MAX_BOXES else detections[np.argsort(-detections.scores)[:MAX_BOXES]]
