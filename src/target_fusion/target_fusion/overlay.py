"""The vessel graph's overlay: each box with its target's name and range, and if wanted, a plan beside it."""

import numpy as np
from std_msgs.msg import Header

from perception_core.drawing import draw_tracks
from perception_core.settings import setting
from perception_core.tracking.tracks import Tracks
from perception_ros.overlay import OverlayNode, OverlaySettings
from target_fusion import legend, topics
from target_fusion.picture import Picture
from target_fusion.plan import draw_plan, draw_warnings
from target_fusion.settings import CAMERA

_LASTS_S = 2.5


class TargetOverlaySettings(OverlaySettings):
    shows: str = setting(CAMERA, "In the vessel graph: its camera's name in the fusion.")
    plan: bool = setting(False, "In the vessel graph: draw the targets from above, beside the frame.")


class TargetOverlayNode(OverlayNode):
    settings_type = TargetOverlaySettings
    settings: TargetOverlaySettings

    def connect(self) -> None:
        super().connect()
        self._show_picture(Picture(0), -np.inf)
        self.input(topics.TARGETS, self._take, lead=False).patience_s = _LASTS_S

    def _take(self, _: Header, picture: Picture) -> None:
        self._show_picture(picture, self.bus.steady_s())

    def _show_picture(self, picture: Picture, heard_at: float) -> None:
        targets = {target.id: target for target in picture.targets}
        self._picture, self._heard_at, self._plan = picture, heard_at, np.empty(0)
        self._warnings = legend.warnings(picture) if picture.sensors else ["NO TARGETS: the fusion is silent"]
        self._labels = {
            track_id: legend.caption(targets[ids[0]])
            if len(ids) == 1
            else " or ".join(targets[each].label for each in ids[:3]) + "?"
            for camera, track_id, ids in picture.sightings
            if camera == self.settings.shows and ids and all(each in targets for each in ids)
        }

    def draw(self, image: np.ndarray, tracks: Tracks) -> np.ndarray:
        if self._picture.sensors and self.bus.steady_s() - self._heard_at > _LASTS_S:
            self._show_picture(Picture(0), -np.inf)
        drawn = draw_tracks(image, tracks, self._regions, self._labels)
        if self.settings.plan:
            self._plan = self._plan if len(self._plan) == len(drawn) else draw_plan(self._picture, len(drawn))
            drawn = np.hstack([drawn, self._plan])
        draw_warnings(drawn, self._warnings)
        return drawn
