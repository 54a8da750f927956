"""One mask from the chances of all scales."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from crack_tracking.outlines import components

_ON_CRACK, _LIKELY = 70, 150  # of 255. A piece is kept whole if any of it is likely.
_HALO_CELLS, _EXPLAINED = 3, 0.9
_MAX_GAP = 0.06  # of the picture's longer side
_LEAST_COSINE = 0.8
_LEAST_PART_PX = 6


def fused(chances: list[np.ndarray], coarsest_cell: float) -> np.ndarray:
    """Each crack as the finest of the scales draws it that sees nearly all of it. `chances` go from fine to coarse.

    A coarse scale draws a hairline many times too wide, and so runs it into its neighbour.
    """
    mask = np.zeros(chances[0].shape, np.uint8)
    best = np.maximum.reduce(chances)
    for window, part in components((best > _ON_CRACK).view(np.uint8), 2):
        if best[window][part].max() < _LIKELY:
            continue
        finer = np.zeros_like(part)
        for chance in chances:
            finer |= part & (chance[window] > _ON_CRACK)
            apart = cv2.distanceTransform((~finer).view(np.uint8), cv2.DIST_L2, 3)
            if np.mean(apart[part] <= _HALO_CELLS * coarsest_cell) >= _EXPLAINED:
                break
        mask[window] |= finer
    return bridged(mask)


def bridged(mask: np.ndarray) -> np.ndarray:
    """Closes the gaps where a crack fades for a moment: along it, and never sideways to a neighbour."""
    parts = [
        np.argwhere(part)[:, ::-1] + (columns.start, rows.start)
        for (rows, columns), part in components(mask, _LEAST_PART_PX)
    ]
    if len(parts) < 2:
        return mask
    points, owners = np.vstack(parts), np.repeat(np.arange(len(parts)), [*map(len, parts)])
    tree, mask, most = KDTree(points, balanced_tree=False), mask.copy(), _MAX_GAP * max(mask.shape)
    for owner, part in enumerate(parts):
        end = part.mean(axis=0)
        for _ in range(2):
            end = part[(distances := np.hypot(*(part - end).T)).argmax()]
            gap = min(most, distances.max())  # A speck reaches no farther than its own size.
            near = np.array(tree.query_ball_point(end, gap), int)
            near = near[owners[near] != owner]
            offsets, heading = points[near] - end, end - part[np.hypot(*(part - end).T) <= max(gap, 4)].mean(axis=0)
            apart, along = np.hypot(*offsets.T), offsets @ heading / max(np.hypot(*heading), 1)
            alongside = np.isin(owners[near], owners[near][along < -gap / 4])
            if (ahead := (along > _LEAST_COSINE * apart) & ~alongside).any():
                cv2.line(mask, end.tolist(), (end + offsets[ahead][apart[ahead].argmin()]).tolist(), (1,), 2)
    return mask
