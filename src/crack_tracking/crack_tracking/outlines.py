"""A crack mask as connected outlines, with their centre lines, lengths and widths."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from perception_core import boxes

_NEIGHBOURS = 12
_PROBES, _PROBE_STEP_PX = 200, 0.25


@dataclass(frozen=True)
class Outline:
    points: np.ndarray  # along the middle, in the frame's pixels
    radii: np.ndarray  # the outline's half width at each
    score: float

    @classmethod
    def join(cls, parts: list["Outline"]) -> "Outline":
        points, radii = np.vstack([part.points for part in parts]), np.concatenate([part.radii for part in parts])
        return cls(points, radii, max(part.score for part in parts))

    def box(self, shape: tuple[int, ...]) -> np.ndarray:
        reach = self.radii[:, None] + 1
        return boxes.clip(boxes.around(np.vstack([self.points - reach, self.points + reach])), shape)


def reach_px(shape: tuple[int, ...]) -> float:
    """How near two sightings must lie to be the same piece of crack."""
    return max(5.0, 0.007 * max(shape))


def components(mask: np.ndarray, least_side: int) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """For each connected part, its window in the mask and its pixels there."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    for label, (x, y, width, height, _) in enumerate(stats[1:], 1):
        if max(width, height) >= least_side:
            window = np.s_[y : y + height, x : x + width]
            yield window, labels[window] == label


def centre_line(part: np.ndarray, spacing_px: float) -> tuple[np.ndarray, np.ndarray]:
    """Points along the middle of one connected part, and its half width at each."""
    margin = 4  # Thinning leaves what touches the edge as it is.
    padded = np.pad(part, margin).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)
    # Thinning makes a pass over the whole window for each pixel of depth, so a wide crack is shrunk first.
    step = max(1, min(margin, int(depth.max() / 2.5)))
    coarse = cv2.dilate(padded, np.ones((step, step), np.uint8))[::step, ::step] * np.uint8(255)
    opencv: Any = cv2  # The stubs lack the contrib modules.
    thin = opencv.ximgproc.thinning(coarse, thinningType=opencv.ximgproc.THINNING_GUOHALL)
    xy = step * cv2.findNonZero(thin if thin.any() else coarse).reshape(-1, 2).astype(int)
    _, cell = np.unique((xy // spacing_px) @ (1, 1e5), return_inverse=True)
    sums = [np.bincount(cell, values) for values in (xy[:, 0], xy[:, 1], depth[xy[:, 1], xy[:, 0]])]
    means = np.column_stack(sums) / np.bincount(cell)[:, None]
    return means[:, :2] + 0.5 - margin, means[:, 2]


def length_px(points: np.ndarray, gap_px: float) -> float:
    """Of the shortest tree through the points, so branches count. Wider gaps than `gap_px` don't."""
    distances, others = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=gap_px)
    rows, columns = np.nonzero(np.isfinite(distances))
    graph = csr_matrix((distances[rows, columns], (rows, others[rows, columns])), (len(points),) * 2)
    return float(minimum_spanning_tree(graph).sum())


def directions(points: np.ndarray, at: np.ndarray, count: int = 5) -> np.ndarray:
    """Unit vectors along the line of `points`, near each of `at`."""
    near = points[KDTree(points).query(at, [*range(1, min(count, len(points)) + 1)])[1]]
    near = near - near.mean(axis=1, keepdims=True)
    return np.linalg.eigh(near.transpose(0, 2, 1) @ near)[1][:, :, 1]


def width_px(bgr: np.ndarray, outline: Outline) -> float:
    """The median width of the dark line at half its depth. The mask is too coarse to give a hairline's width."""
    at = outline.points[:: 1 + len(outline.points) // _PROBES]
    across = directions(outline.points, at)[:, ::-1] * (-1, 1)
    half = 1.5 * float(np.median(outline.radii)) + 4
    offsets = np.arange(-half, half, _PROBE_STEP_PX)
    probes = (at[:, None] + offsets[:, None] * across[:, None] - 0.5).astype(np.float32)
    profiles = cv2.remap(bgr, probes[..., 0], probes[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey, quarter = profiles.mean(axis=2), len(offsets) // 4
    rim = np.minimum(np.median(grey[:, :quarter], axis=1), np.median(grey[:, -quarter:], axis=1))
    deepest = quarter + grey[:, quarter:-quarter].argmin(axis=1)
    rows = np.arange(len(grey))
    light = grey > ((rim + grey[rows, deepest]) / 2)[:, None]
    runs = np.cumsum(light, axis=1)
    return float(np.median(((runs == runs[rows, deepest][:, None]) & ~light).sum(axis=1))) * _PROBE_STEP_PX
