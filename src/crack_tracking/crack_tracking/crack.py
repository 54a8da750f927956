"""All that is known of one crack.

It lies on a chart of its own: the pixels of the frame that first showed it. A tank is no plane, but a crack and its
surroundings nearly are.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from crack_tracking import geometry
from crack_tracking.evidence import Evidence, Moment
from crack_tracking.keyframes import Glance
from crack_tracking.landmarks import Landmarks
from crack_tracking.outlines import Outline, length_px, reach_px

_KEPT_SCORES, _MAX_GUESSED, _ANCHOR_FRAMES = 5, 8, 60
_LOOKS_PER_HIT = 3  # A point that is detected less often than this is dropped.
_SLACK = 3  # reaches within which a point is taken to be on its own crack, since lenses and parallax bend the chart
_MAX_DRIFT = 5  # reaches. A view that puts the crack farther off has matched a repeat of the structure.
_BETTER = 1.1  # the merit that a frame needs to replace the evidence
_MAX_VIEWS, _NEW_VIEW_TRAVEL, _NEW_VIEW_ZOOM = 40, 0.35, 1.6
_LEAST_MATCHED, _COINCIDING = 6, 0.55


@dataclass(eq=False)
class Crack:
    key: int
    first: Moment
    last: Moment
    origin: list[float]  # a point of its first outline
    pose: np.ndarray | None = field(default_factory=lambda: np.eye(3))  # from the chart to the present frame
    guessed: int = 0  # frames of unknown motion since it was last seen
    missed: int = 0  # key frames in a row that should have shown it
    clear: bool = False  # whether a usable frame has shown it
    anchored: int = 0  # the serial of the frame in which its pose was last checked against its views
    id: int = 0  # until it is confirmed
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 5)))  # x, y, radius, hits, looks
    recent: list[float] = field(default_factory=list)  # its scores in the last key frames, 0 where it was missed
    best: list[float] = field(default_factory=list)
    sightings: int = 0
    former_ids: list[int] = field(default_factory=list)
    length: float = 0.0  # on the chart
    evidence: Evidence | None = None
    views: list[tuple[Landmarks, np.ndarray]] = field(default_factory=list)  # each with the pose in it
    absorbed: dict[int, np.ndarray] = field(default_factory=dict)  # by key: the map from this chart to that crack's

    @property
    def confidence(self) -> float:
        return float(np.mean(self.best))

    @property
    def located(self) -> bool:
        return self.pose is not None and self.guessed <= _MAX_GUESSED

    def placed(self, pose: np.ndarray | None = None) -> np.ndarray:
        pose = self.pose if pose is None else pose
        assert pose is not None
        return geometry.project(pose, self.points[:, :2])

    def box(self, shape: tuple[int, ...], pose: np.ndarray | None = None) -> np.ndarray | None:
        """Around the part that a frame shows, if that is more than a speck."""
        pose = self.pose if pose is None else pose
        assert pose is not None
        placed = self.placed(pose)
        shown = geometry.inside(placed, shape)
        if not shown.any() or np.ptp(placed[shown], axis=0).max() < 3 * reach_px(shape):
            return None
        radii = self.points[shown, 2] * geometry.scale_at(pose, self.points[shown, :2][0])
        return Outline(placed[shown], radii, 0).box(shape)

    def settled_on(self, pose: np.ndarray, outline: Outline, shape: tuple[int, ...]) -> np.ndarray | None:
        """A doubtful `pose` moved onto the outline, if most of what it puts in view then lies on that."""
        tree, reach = KDTree(outline.points), reach_px(shape) + float(np.median(outline.radii)) / 2
        for radius in _MAX_DRIFT * reach, 3 * reach, 2 * reach, reach:
            pose = self._snapped(pose, tree, radius)
        placed = self.placed(pose)
        on = tree.query(placed[geometry.inside(placed, shape)])[0] < reach
        return pose if on.sum() >= _LEAST_MATCHED and on.mean() >= _COINCIDING else None

    def _snapped(self, pose: np.ndarray, tree: KDTree, radius_px: float) -> np.ndarray:
        placed = self.placed(pose)
        distances, nearest = tree.query(placed, distance_upper_bound=radius_px)
        if (near := np.isfinite(distances)).sum() < _LEAST_MATCHED:
            return pose
        return geometry.shift(np.median(tree.data[nearest[near]] - placed[near], axis=0)) @ pose

    def note(self, score: float) -> None:
        self.recent = [*self.recent[-2 * _KEPT_SCORES :], score]

    def see(self, outline: Outline, bgr: np.ndarray, glance: Glance, moment: Moment, weak: bool) -> None:
        """Take a key frame's outline. Each point is voted on, so that one frame's stray piece doesn't last."""
        assert self.pose is not None
        # All cracks fall due in the same frame, whose landmarks they share.
        due = moment.serial // _ANCHOR_FRAMES > max(self.anchored, self.first.serial) // _ANCHOR_FRAMES
        if due and self.id and not glance.fault:
            self._anchor(glance, bgr.shape[:2])
            self.anchored = moment.serial
        reach, tree = reach_px(bgr.shape), KDTree(outline.points)
        self.pose = self._snapped(self.pose, tree, reach)
        placed, back = self.placed(), np.linalg.inv(self.pose)
        distances, nearest = tree.query(placed)
        hit = distances < _SLACK * reach + outline.radii[nearest]
        self.points[:, 3] += hit
        self.points[:, 4] += hit | (geometry.inside(placed, bgr.shape, reach) & (not glance.fault))

        on_chart = geometry.project(back, outline.points)
        scale = geometry.scale_at(self.pose, on_chart[len(on_chart) // 2])
        kept = hit | (_LOOKS_PER_HIT * self.points[:, 3] > self.points[:, 4])
        if weak or (glance.fault and self.id):  # It only votes. A poor frame is poorly registered too.
            self.points = self.points[kept] if kept.any() else self.points
        else:
            # The outline takes the place and the votes of the points that it hit, or drift would double the line.
            apart, closest = KDTree(placed).query(outline.points)
            votes, known = np.ones((len(apart), 2)), apart < _SLACK * reach + outline.radii
            votes[known] = self.points[closest[known], 3:]
            drawn = np.column_stack([on_chart, outline.radii / scale, votes])
            self.points = np.vstack([self.points[kept & ~(hit & geometry.inside(placed, bgr.shape))], drawn])
        firm = self.points[2 * self.points[:, 3] > self.points[:, 4], :2]
        self.length = length_px(
            firm if len(firm) else self.points[:, :2], ((_SLACK + 1) * reach + 2 * outline.radii.max()) / scale
        )

        self.note(outline.score)
        self.clear |= not glance.fault
        self.best = sorted([*self.best, outline.score])[-_KEPT_SCORES:]
        self.last, self.guessed, self.missed, self.sightings = moment, 0, 0, self.sightings + 1
        merit = len(outline.points) ** 0.5 * (glance.sharpness - 1) ** 2 * (0.1 if glance.fault or weak else 1)
        if not self.evidence or merit > _BETTER * self.evidence.merit:
            self.evidence = Evidence.of(bgr, outline, moment, merit, scale)

    def _like_view(self, shape: tuple[int, ...]) -> tuple[Landmarks, np.ndarray] | None:
        """The first of its views that was taken from about here."""
        assert self.pose is not None
        size = np.array(shape[1::-1])
        middle = geometry.project(np.linalg.inv(self.pose), size[None] / 2)
        for landmarks, pose in self.views:
            zoom = geometry.scale_at(pose, middle[0]) / geometry.scale_at(self.pose, middle[0])
            near = np.abs(geometry.project(pose, middle) / size - 0.5).max() < _NEW_VIEW_TRAVEL
            if near and 1 / _NEW_VIEW_ZOOM < zoom < _NEW_VIEW_ZOOM:
                return landmarks, pose
        return None

    def _anchor(self, glance: Glance, shape: tuple[int, ...]) -> None:
        """Take the pose anew from a stored view. Chained from frame to frame, it drifts without bound.

        The points were drawn through the drifted pose, so they go back on the chart too, or no view would find them.
        """
        view = self._like_view(shape)
        if not view or (onto := view[0].onto(glance.landmarks, max(shape))) is None:
            return
        pose, placed = onto @ view[1], self.placed()
        drift_px = np.hypot(*np.median(self.placed(pose) - placed, axis=0))
        if geometry.is_sound(pose, shape) and drift_px < _MAX_DRIFT * reach_px(shape):
            assert self.pose is not None
            onto_chart = np.linalg.inv(pose) @ self.pose
            self.points[:, 2] *= geometry.scale_at(onto_chart, self.points[0, :2])
            self.points[:, :2], self.pose = geometry.project(onto_chart, self.points[:, :2]), pose

    def remember(self, glance: Glance, shape: tuple[int, ...]) -> bool:
        """Keep the landmarks of a view that is unlike those it has. Returns whether it did."""
        assert self.pose is not None
        if self.views and (glance.fault or self._like_view(shape)):
            return False
        if len(self.views) == _MAX_VIEWS:
            self.views = self.views[::2]
        self.views.append((glance.landmarks, self.pose))
        return True

    def absorb(self, other: "Crack", shape: tuple[int, ...]) -> None:
        """Both are in the present frame, which relates their charts."""
        assert self.pose is not None
        assert other.pose is not None
        onto = np.linalg.inv(other.pose) @ self.pose
        moved = other.points[KDTree(self.placed()).query(other.placed())[0] > reach_px(shape)]
        moved[:, :2] = geometry.project(np.linalg.inv(onto), moved[:, :2])
        scale = geometry.scale_at(onto, self.points[0, :2])
        moved[:, 2] /= scale
        self.points = np.vstack([self.points, moved])
        self.absorbed |= {key: pose @ onto for key, pose in {other.key: np.eye(3), **other.absorbed}.items()}
        if other.id or not self._like_view(shape):  # Or each return would add a copy.
            self.views = (self.views + [(landmarks, pose @ onto) for landmarks, pose in other.views])[:_MAX_VIEWS]
        self.best = sorted(self.best + other.best)[-_KEPT_SCORES:]
        self.former_ids += [other.id, *other.former_ids] if other.id else []
        self.sightings = max(self.sightings, other.sightings)
        if other.evidence and (not self.evidence or other.evidence.merit > self.evidence.merit):
            self.evidence = replace(other.evidence, scale=other.evidence.scale * scale)
