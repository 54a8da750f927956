"""One crack, one finding: each key frame's outlines are laid on the cracks that are known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from crack_tracking import geometry
from crack_tracking.crack import Crack
from crack_tracking.evidence import Moment
from crack_tracking.keyframes import Glance
from crack_tracking.outlines import Outline, reach_px

_TOUCHING_POINTS = 2
_JOINT_SIGHTINGS = 2  # One frame's bridge doesn't make one crack of two that are confirmed.
# Shares of the way from the threshold to 1. Given enough looks, a look-alike reaches the threshold itself.
_CONFIRMING, _SURE = 0.2, 0.5
_MAX_MISSES, _TRIED_VIEWS = 3, 12


@dataclass
class Atlas:
    """A crack is confirmed once its mean score over `confirm_hits` key frames is well above `threshold`."""

    threshold: float
    confirm_hits: int
    ids: Iterator[int]
    cracks: dict[int, Crack] = field(default_factory=dict)  # by key, oldest first
    next_key: int = 0
    changed: set[int] = field(default_factory=set)  # keys, until the survey has stored them
    arrived: list[Crack] = field(default_factory=list)  # new in the last key frame, or recognised in it
    _joint: Counter[tuple[int, ...]] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.near = [crack for crack in self.cracks.values() if crack.pose is not None]  # in or around the view

    def findings(self) -> list[Crack]:
        return sorted((crack for crack in self.cracks.values() if crack.id), key=lambda crack: crack.id)

    def undecided(self) -> bool:
        """Whether a crack was just seen that more key frames could confirm."""
        return any(not crack.id and max(crack.recent[-2:]) >= self.threshold for crack in self.near)

    def move(self, motion: np.ndarray | None) -> None:
        """Where the motion is unknown, the view is taken to stand still until an outline says otherwise."""
        for crack in self.near:
            crack.pose = crack.pose if motion is None else motion @ crack.pose
            crack.guessed += motion is None

    def cut(self, stills: bool) -> None:
        """The next frame shows another place."""
        for crack in list(self.near):
            self._release(crack, stills)

    def update(
        self,
        outlines: list[Outline],
        bgr: np.ndarray,
        glance: Glance,
        moment: Moment,
        tracked: Sequence[Crack | None] = (),
    ) -> list[Crack]:
        """Take a key frame. Returns each placed outline's crack. `tracked` gives those that a tracker names."""
        shape, stills = bgr.shape[:2], moment.time_s is None
        self.arrived, self._shape, self._glance, self._stills = [], shape, glance, stills
        for crack in list(self.near):
            if crack.pose is not None and not geometry.is_sound(crack.pose, shape):
                self._release(crack, stills)
        touched = self._touched(outlines)
        for cracks, held in zip(touched, tracked, strict=False):
            cracks += [held] if held and held.pose is not None and held not in cracks else []
        # A weak outline keeps a crack alive. It starts none, joins none and extends none.
        for outline, cracks in zip(outlines, touched, strict=True):
            if outline.score >= self.threshold and cracks:
                self._join(cracks)
            elif outline.score >= self.threshold:
                cracks.append(self._begin(outline, moment))
        shares: dict[int, list[Outline]] = {}
        for outline, cracks in zip(outlines, touched, strict=True):
            for crack, share in _divide(outline, self._survivors(cracks)):
                shares.setdefault(crack.key, []).append(share)

        self._seen = {
            key: Outline.join([part for part in parts if part.score >= self.threshold] or parts)
            for key, parts in shares.items()
        }
        for key, outline in self._seen.items():
            self.cracks[key].see(outline, bgr, glance, moment, weak=outline.score < self.threshold)
        for crack in list(self.near):
            if crack.key not in self._seen:
                self._miss(crack)
        for key in list(self._seen):
            if key in self.cracks:
                self._judge(self.cracks[key])
        self.changed |= {crack.key for crack in self.near}
        return [self._survivors(cracks)[0] for cracks in touched if cracks]

    def _touched(self, outlines: list[Outline]) -> list[list[Crack]]:
        """For each outline, the cracks that it meets."""
        touched: list[list[Crack]] = [[] for _ in outlines]
        if not outlines:
            return touched
        every, owners = Outline.join(outlines), np.repeat(range(len(outlines)), [len(each.points) for each in outlines])
        for crack in sorted(self.near, key=lambda crack: crack.guessed):
            if crack.guessed:
                free = [outline for outline, cracks in zip(outlines, touched, strict=True) if not cracks] or outlines
                assert crack.pose is not None
                if (pose := crack.settled_on(crack.pose, Outline.join(free), self._shape)) is None:
                    continue
                crack.pose = pose
                self.arrived.append(crack)
            for index in np.flatnonzero(
                np.bincount(owners[_on(crack.placed(), every, self._shape)]) >= _TOUCHING_POINTS
            ):
                touched[index].append(crack)
        return touched

    def _begin(self, outline: Outline, moment: Moment) -> Crack:
        crack = self.cracks[self.next_key] = Crack(self.next_key, moment, moment, outline.points[0].round().tolist())
        self.next_key += 1
        self.near.append(crack)
        self.arrived.append(crack)
        return crack

    def _join(self, cracks: list[Crack]) -> None:
        first, *others = self._survivors(cracks)
        for other in others:
            self._joint[first.key, other.key] += 1
            if not other.id or self._stills or self._joint[first.key, other.key] >= _JOINT_SIGHTINGS:
                self._merge(first, other)

    def _merge(self, one: Crack, two: Crack) -> Crack:
        kept, gone = sorted((one, two), key=_seniority)
        kept.absorb(gone, self._shape)
        self._forget(gone)
        return kept

    def survivor(self, crack: Crack) -> Crack | None:
        """The crack, or the one that took it in."""
        return self.cracks.get(crack.key) or next((other for other in self.near if crack.key in other.absorbed), None)

    def _survivors(self, cracks: list[Crack]) -> list[Crack]:
        return sorted({survivor for crack in cracks if (survivor := self.survivor(crack))}, key=_seniority)

    def _miss(self, crack: Crack) -> None:
        placed, side = crack.placed(), max(self._shape)
        if geometry.inside(placed, self._shape, 2 * reach_px(self._shape)).mean() > (0 if crack.id else 0.5):
            crack.missed += not self._glance.fault
            if not (self._glance.fault or crack.guessed):
                crack.note(0)
            if (crack.guessed or not crack.id) and crack.missed >= _MAX_MISSES:
                self._release(crack, self._stills)
        elif not geometry.inside(placed, self._shape, -side if crack.id else 0).any():
            self._release(crack, self._stills)

    def _release(self, crack: Crack, stills: bool) -> None:
        """A crack that passed too quickly to be confirmed still counts if the detector was sure of it."""
        brief = len(crack.recent) < self.confirm_hits
        if stills:
            sure = (max(crack.recent) if brief else np.mean(crack.recent)) >= self.threshold
        else:
            sure = brief and crack.clear and np.mean(crack.recent) >= self._level(_SURE)
        if sure and not crack.id:
            crack.id = next(self.ids)
        if crack.id:
            crack.pose = None
            self.near = [other for other in self.near if other is not crack]
            self.changed.add(crack.key)
        else:
            self._forget(crack)

    def _level(self, share: float) -> float:
        return self.threshold + share * (1 - self.threshold) if self.confirm_hits > 1 else self.threshold

    def _forget(self, crack: Crack) -> None:
        del self.cracks[crack.key]
        self.near = [other for other in self.near if other is not crack]
        self._joint = Counter({pair: count for pair, count in self._joint.items() if crack.key not in pair})
        self.changed.add(crack.key)

    def _judge(self, crack: Crack) -> None:
        """Before a crack gets an ID, and whenever it is seen from a new place, it may prove to be an old one."""
        outline = self._seen[crack.key]
        proved = sum(crack.recent[-self.confirm_hits :]) >= self._level(_CONFIRMING) * self.confirm_hits
        new_view = (crack.id or outline.score >= self.threshold) and crack.remember(self._glance, self._shape)
        if new_view or (proved and not crack.id):
            crack = self._recognise(crack, outline)
        if proved and not crack.id:
            crack.id = next(self.ids)

    def _recognise(self, crack: Crack, outline: Outline) -> Crack:
        """Tanks repeat their structure, so both the surroundings and the crack itself must match."""
        everything = Outline.join(list(self._seen.values()))
        here, shape = self._glance.landmarks, self._shape
        views = [(old, *view) for old in self.findings() if old.key not in self._seen for view in old.views]
        for old, landmarks, pose in sorted(views, key=lambda view: -view[1].likeness(here))[:_TRIED_VIEWS]:
            if old.key in self._seen or (onto := landmarks.onto(here, max(shape))) is None:
                continue
            found = old.settled_on(onto @ pose, everything, shape) if geometry.is_sound(onto @ pose, shape) else None
            if found is not None and _on(old.placed(found), outline, shape).sum() >= _TOUCHING_POINTS:
                self.near += [old] if old.pose is None else []
                old.pose, old.guessed, old.last, self._seen[old.key] = found, 0, crack.last, outline
                old.missed = 0
                old.note(outline.score)
                self.arrived.append(old)
                crack = self._merge(old, crack)
        return crack


def _seniority(crack: Crack) -> tuple[bool, int, int]:
    return not crack.id, crack.id, crack.key


def _on(placed: np.ndarray, outline: Outline, shape: tuple[int, ...]) -> np.ndarray:
    """Which of an outline's points lie on a placed crack."""
    reach = reach_px(shape) + outline.radii
    return KDTree(placed).query(outline.points, distance_upper_bound=reach.max())[0] < reach


def _divide(outline: Outline, cracks: list[Crack]) -> Iterator[tuple[Crack, Outline]]:
    """Each point of an outline goes to the nearest of the cracks that it meets."""
    if len(cracks) <= 1:
        yield from ((crack, outline) for crack in cracks)
        return
    nearest = np.argmin([KDTree(crack.placed()).query(outline.points)[0] for crack in cracks], axis=0)
    for index in np.unique(nearest):
        yield cracks[index], Outline(outline.points[nearest == index], outline.radii[nearest == index], outline.score)
