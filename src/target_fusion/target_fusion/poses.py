"""Where each sensor is on the ship, and where it points: from TF or from its settings."""

from math import radians
from typing import Any

import numpy as np
from pytransform3d.transform_manager import TemporalTransformManager, TimeVaryingTransform
from pytransform3d.transformations import transform_from_pq

from target_fusion.ownship import turned
from target_fusion.reports import Transform
from target_fusion.series import Series
from target_fusion.settings import Mounting

_AHEAD_S, _MAX_GAP_S = 0.06, 1.5  # A head that pans is not followed farther past its last report, or across more.
_MAX_FRAMES = 500


class Unplaced(Exception):
    """A sensor's measurement can't be turned into a true bearing. The text says why."""


class _Joint(TimeVaryingTransform):
    def __init__(self, parent: str, child: str) -> None:
        self.parent, self._child, self._static = parent, child, np.empty(0)
        self._poses: Series[tuple[float, ...]] = Series()

    def add(self, transform: Transform) -> None:
        if transform.stamp_s is None:
            self._static = transform_from_pq(transform.pose)
        else:
            self._static = np.empty(0)
            self._poses.add(transform.stamp_s, transform.pose)

    def as_matrix(self, query_time: Any) -> np.ndarray:
        if self._static.size:
            return self._static
        before, after, apart_s, share = self._poses.around(query_time)
        stamps = self._poses.stamps
        between = stamps[0] <= query_time <= stamps[-1] and apart_s < _MAX_GAP_S
        if not between and self._poses.nearest_s(query_time) > _AHEAD_S:
            raise Unplaced(f"TF has no pose of {self._child} at the frame's stamp")
        a, b = np.array(before), np.array(after)
        b[3:] *= 1 if a[3:] @ b[3:] >= 0 else -1
        return transform_from_pq(a + min(share, 2) * (b - a))  # It normalises the quaternion.

    def check_transforms(self) -> "_Joint":
        return self


class Poses:
    def __init__(self, base_frame: str) -> None:
        self._base, self._tree = base_frame.lstrip("/"), TemporalTransformManager(check=False)
        self._joints: dict[str, _Joint] = {}

    def add(self, transform: Transform) -> None:
        parent, child = transform.parent.lstrip("/"), transform.child.lstrip("/")
        joint = self._joints.get(child)
        if not joint or joint.parent != parent:
            if joint:
                self._tree.remove_transform(child, joint.parent)
            elif len(self._joints) >= _MAX_FRAMES:
                return
            joint = self._joints[child] = _Joint(parent, child)
            self._tree.add_transform(child, parent, joint)
        joint.add(transform)

    def from_tf(self, frame_id: str, stamp_s: float) -> np.ndarray | None:
        """The 4x4 pose in the ship's frame, or None if TF doesn't connect the two."""
        if (frame_id := frame_id.lstrip("/")) == self._base:
            return np.eye(4)
        if frame_id not in self._tree.nodes or self._base not in self._tree.nodes:
            return None
        try:
            return self._tree.get_transform_at_time(frame_id, self._base, stamp_s)
        except KeyError:
            return None

    def of(self, mounting: Mounting, frame_id: str, stamp_s: float) -> np.ndarray:
        if mounting.yaw_deg is not None:
            angles = (radians(getattr(mounting, f"{name}_deg", 0)) for name in ("yaw", "pitch", "roll"))
            pose = np.eye(4)
            pose[:3, :3], pose[:2, 3] = turned(*angles), (mounting.forward_m, -mounting.starboard_m)
            return pose
        if (found := self.from_tf(frame_id, stamp_s)) is None:
            raise Unplaced(f"its pose is unknown: set its yaw_deg, or publish TF from {self._base} to {frame_id!r}")
        return found
