"""One camera in the fusion: its frames, what it has in sight, and which targets those are."""

from collections import deque
from math import inf, nan

import numpy as np

from perception_core import boxes
from perception_core.tracking.tracks import Tracks
from target_fusion.calibration import YawError
from target_fusion.camera import Camera, Look, waterline_ranges
from target_fusion.chart import wrapped
from target_fusion.identity import compare, identify
from target_fusion.poses import Unplaced
from target_fusion.settings import CameraSettings, FusionSettings
from target_fusion.sights import Sight
from target_fusion.situation import Situation
from target_fusion.world import World

FRAME_LASTS_S = 2.0
SILENT_AFTER_S = 1.5
_WAITS_S = (0.0, 0.15, 0.5, 1.2)  # A frame's pose may come after it, so older frames are tried too.
_GRACE_S = 2.0  # for which a box keeps a target that has stopped fitting
_COURTING_S = 2.0  # for which a known boat must fit a known target, since it may only be passing in front of it
_VOTE_EVERY_S = 0.9


class Lookout:
    def __init__(self, name: str, mounting: CameraSettings, settings: FusionSettings) -> None:
        self.name, self._memory_s = name, settings.camera_memory_s
        self.camera, self.yaw_error = Camera(mounting, settings.sway_deg), YawError()
        self.restart()

    def restart(self) -> None:
        self.sights: dict[int, Sight] = {}
        self.fault = ""
        self._frames: deque[tuple[float, str, Tracks]] = deque(maxlen=128)
        self._look: Look | None = None
        self._shown: list[Sight] = []  # in the rows of the look
        self._used_s = self._placed_s = self._voted_s = -inf

    def add(self, tracks: Tracks, header_s: float, frame_id: str) -> None:
        if self._frames and header_s < self._frames[-1][0] - FRAME_LASTS_S:  # Its clock was set back.
            self.restart()
        if not self._frames or header_s > self._frames[-1][0]:
            self._frames.append((header_s, frame_id, tracks))

    def step(self, world: World, own: Situation) -> None:
        if not self._frames:
            return
        latest_s, _, latest = self._frames[-1]
        silent = abs(own.now_s - latest_s) > FRAME_LASTS_S + abs(self.camera.settings.latency_s)
        if silent or latest.fault:
            self.fault, self._look = "" if silent else f"the picture is {latest.fault}", None
            for sight in self.sights.values():
                sight.live = sight.in_view = False
        elif latest_s > self._used_s:
            self._take_frame(own)
        if self._look and self._shown:
            self._identify(self._look, world, own)
        oldest_s = own.now_s - self._memory_s
        self.sights = {number: sight for number, sight in self.sights.items() if sight.seen_s > oldest_s}

    def _take_frame(self, own: Situation) -> None:
        """Only one frame in a cycle is used: the newest that can be placed."""
        latest_s = self._used_s = self._frames[-1][0]
        for wait_s in _WAITS_S:
            frames = (frame for frame in reversed(self._frames) if frame[0] <= latest_s - wait_s)
            header_s, frame_id, tracks = next(frames, self._frames[0])
            if header_s <= self._placed_s:
                if self._look and latest_s - self._placed_s < FRAME_LASTS_S:
                    self.fault = ""
                    return
                break
            try:
                self._look = self.camera.look(tracks := _sound(tracks), frame_id, header_s, own)
            except Unplaced as error:
                self.fault = str(error)
            else:
                self.fault, self._placed_s = "", header_s
                self._note(tracks, header_s)
                return
        self._look = None
        self._note(_sound(self._frames[-1][2]), latest_s)

    def _note(self, tracks: Tracks, header_s: float) -> None:
        look, numbers, stamp_s = self._look, tracks.ids.tolist(), header_s - self.camera.settings.latency_s
        for sight in self.sights.values():
            sight.live = False
            sight.in_view = look is None or abs(wrapped(sight.bearing - look.axis)) < look.half_view - 2 * sight.size
        for number in set(numbers) - self.sights.keys():
            self.sights[number] = Sight(self.name, number, stamp_s)
        self._shown = [self.sights[number] for number in numbers]
        if look:
            columns = (
                look.bearing,
                look.size,
                look.measured & ~look.cut,
                *waterline_ranges(look, self.camera.settings.height_m),
            )
            offset = tuple(look.offset.tolist())
            for sight, *row, range_m, sigma_m in zip(self._shown, *(each.tolist() for each in columns), strict=True):
                sight.see(stamp_s, *row)
                sight.range_m, sight.range_sigma_m, sight.sigma, sight.offset = range_m, sigma_m, look.sigma, offset
        for sight in self._shown:
            sight.live, sight.in_view, sight.seen_s = True, True, stamp_s
            if not look:
                sight.bearing = sight.range_m = sight.range_sigma_m = sight.sigma = nan

    def _identify(self, look: Look, world: World, own: Situation) -> None:
        comparison = compare(look, self._shown, world.rows, self.camera.settings.height_m, own)
        if own.has_fix and (elapsed_s := look.stamp_s - self._voted_s) > _VOTE_EVERY_S:
            self.yaw_error.add(comparison, look.measured & ~look.cut, min(elapsed_s, 2.0))
            self._voted_s = look.stamp_s
        verdicts, now_s = identify(comparison, self._shown), own.now_s
        taken = {options[0] for options, _ in verdicts if len(options) == 1}
        unpublished = set(comparison.rows["serial"][comparison.rows["id"] == 0].tolist())
        for sight, (options, clear) in zip(self._shown, verdicts, strict=True):
            sight.courted_s = min(sight.courted_s, now_s) if options else inf
            alone = sight.id and not sight.options
            if options and alone and not unpublished.issuperset(options) and now_s - sight.courted_s < _COURTING_S:
                continue
            if options:
                sight.settled = clear or (sight.settled and options == sight.options)
                sight.options, sight.fitted_s = options, now_s
            elif now_s - sight.fitted_s > _GRACE_S or taken.issuperset(sight.options):
                sight.options, sight.settled = (), False


def _sound(tracks: Tracks) -> Tracks:
    """Someone else's tracker may give boxes that are none."""
    sound = np.isfinite(tracks.boxes.xyxy).all(axis=1)
    sound[sound] = (boxes.sizes(tracks.boxes.xyxy[sound]) > 0).all(axis=1)
    return tracks if sound.all() else Tracks(tracks.boxes[sound], tracks.ids[sound], tracks.origins[sound])
