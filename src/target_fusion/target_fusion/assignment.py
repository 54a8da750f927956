"""Gated global assignment."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def assigned(gains: np.ndarray) -> np.ndarray:
    """Each row's column for the greatest sum, or -1. A pair whose gain is not above 0 is outside the gate."""
    chosen, open_ = np.full(len(gains), -1), gains > 0
    rows, columns = np.flatnonzero(open_.any(axis=1)), np.flatnonzero(open_.any(axis=0))
    first, second = linear_sum_assignment(gains[rows][:, columns].clip(0), maximize=True)
    chosen[rows[first]] = np.where(open_[rows[first], columns[second]], columns[second], -1)
    return chosen
