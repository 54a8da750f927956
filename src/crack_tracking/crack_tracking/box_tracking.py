"""The paper's way: the shared tracker says by boxes what is one crack, and the atlas keeps its evidence and ID."""

import cv2
import numpy as np

from crack_tracking import geometry
from crack_tracking.atlas import Atlas
from crack_tracking.crack import Crack
from crack_tracking.detector import Sighting
from crack_tracking.evidence import Moment
from crack_tracking.keyframes import Glance
from crack_tracking.outlines import Outline, reach_px
from crack_tracking.paper import AreaRule
from crack_tracking.timeline import MAX_PAUSE_S
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.tracking import Origin, Tracker, TrackerSettings, Tracks

_CSRT_MAX_S = 1.0


class BoxTracking:
    def __init__(self, atlas: Atlas, rule: AreaRule, confirm_hits: int, max_age: int) -> None:
        settings = TrackerSettings(
            csrt="always",
            csrt_max_s=_CSRT_MAX_S,
            confirm_hits=confirm_hits,
            proof_s=0,
            # Frames alone end a track, and it is shown until then.
            max_age=max_age,
            memory_s=0,
            coast_s=MAX_PAUSE_S * max_age,
        )
        self._atlas, self._tracker = atlas, Tracker(settings, rule)
        self._cracks: dict[int, Crack] = {}  # by the tracker's ID

    def step(
        self, bgr: np.ndarray, glance: Glance, moment: Moment, sighting: Sighting | None
    ) -> tuple[Tracks, list[Crack]]:
        """The tracks under their cracks' IDs, and those cracks."""
        detections, candidates = (sighting.detections, sighting.candidates) if sighting else (Detections(), None)
        tracks = self._tracker.step(moment.stamp_s, detections, cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), candidates)
        known = self._cracks
        if sighting:
            detected = tracks.origins == Origin.DETECTED
            parts = zip(tracks.ids[detected].tolist(), outlines_by_box(sighting, tracks.boxes[detected]), strict=True)
            seen = {number: outline for number, outline in parts if outline}
            cracks = self._atlas.update([*seen.values()], bgr, glance, moment, [known.get(number) for number in seen])
            known |= dict(zip(seen, cracks, strict=True))
        numbers = tracks.ids.tolist()
        self._cracks = {n: crack for n in numbers if n in known and (crack := self._atlas.survivor(known[n]))}
        # Where two tracks are on one crack, the larger box stands for it.
        by_size = np.argsort(boxes.areas(tracks.boxes.xyxy))
        shown = {self._cracks[numbers[row]]: row for row in by_size if numbers[row] in self._cracks}
        rows, ids = np.array([*shown.values()], int), np.array([crack.id for crack in shown], np.int64)
        columns = tracks.origins[rows], tracks.velocity_px_s[rows], tracks.age_s[rows], tracks.undetected_s[rows]
        return Tracks(tracks.boxes[rows], ids, *columns, glance.fault), list(shown)


def outlines_by_box(sighting: Sighting, found: Detections) -> list[Outline | None]:
    """For each box, all that the mask has in it, as one outline with the box's score."""
    if not sighting.outlines:
        return [None] * len(found)
    whole, parts = Outline.join(sighting.outlines), []
    for (x1, y1, x2, y2), score in zip(boxes.grow(found.xyxy, reach_px(sighting.shape)), found.scores, strict=True):
        held = geometry.inside(whole.points - (x1, y1), (y2 - y1, x2 - x1))
        parts.append(Outline(whole.points[held], whole.radii[held], float(score)) if held.any() else None)
    return parts
