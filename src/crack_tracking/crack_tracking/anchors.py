"""Anchor ratios and scales that fit a set of boxes, found by differential evolution."""

import numpy as np
from scipy.optimize import differential_evolution

from crack_tracking.architecture import Architecture, anchor_sizes

_MAX_BOXES = 2000
_MAX_RATIO, _SCALES = 16.0, (0.2, 2.5)


def best_overlaps(sizes_px: np.ndarray, strides: tuple[int, ...], ratios: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Each box's IoU with the anchor that fits it best, were both centred on one point."""
    anchors = np.vstack([anchor_sizes(stride, ratios, scales) for stride in strides])
    shared = np.minimum(sizes_px[:, 0, None], anchors[:, 0]) * np.minimum(sizes_px[:, 1, None], anchors[:, 1])
    return (shared / (sizes_px.prod(axis=1)[:, None] + anchors.prod(axis=1) - shared)).max(axis=1)


def optimise(sizes_px: np.ndarray, architecture: Architecture, ratios: int, scales: int) -> Architecture:
    """Training turns the images, so the ratios come in pairs, r and 1/r, around 1 where their number is odd."""
    sizes_px, pairs = sizes_px[:: 1 + len(sizes_px) // _MAX_BOXES], ratios // 2

    def unfold(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.exp(np.sort([*-logs[:pairs], *[0] * (ratios % 2), *logs[:pairs]])), np.exp(np.sort(logs[pairs:]))

    def misfit(logs: np.ndarray) -> float:
        overlaps = best_overlaps(sizes_px, architecture.strides, *unfold(logs))
        return float(np.mean(-((1 - overlaps) ** 2) * np.log(overlaps)))  # As focal loss, it weighs the worst most.

    limits = [(0, np.log(_MAX_RATIO))] * pairs + [tuple(np.log(_SCALES))] * scales
    best = unfold(differential_evolution(misfit, limits, seed=0, maxiter=60, popsize=10, polish=False).x)
    found = {name: tuple(values.round(3).tolist()) for name, values in zip(("ratios", "scales"), best, strict=True)}
    return architecture.model_copy(update=found)
