"""Constant-velocity filters, many at once. A state is position and velocity on the chart."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

UNKNOWN = 1e6  # the variance of a velocity that was not measured
_PAIRS = np.eye(2)
_DRIFT = np.kron([[0, 1], [0, 0]], _PAIRS)
_NOISE = np.stack(
    [np.kron(np.array(part), _PAIRS) for part in ([[1 / 3, 0], [0, 0]], [[0, 0.5], [0.5, 0]], [[0, 0], [0, 1]])]
)


@dataclass(frozen=True)
class Measurements:
    sensor: str
    keys: list[Hashable] | None  # the sensor's own identities, if it tracks
    stamps_s: np.ndarray
    states: np.ndarray
    covariances: np.ndarray
    facts: dict[str, np.ndarray] = field(default_factory=dict)  # more columns for the targets' rows


def motion(elapsed_s: np.ndarray, agility: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The transition and its noise, forwards or backwards in time. `agility` is in m²/s³."""
    powers = np.stack([elapsed_s**2, elapsed_s, np.ones_like(elapsed_s)], axis=-1) * np.abs(elapsed_s)[..., None]
    noise = (agility[:, None] * powers) @ _NOISE.reshape(3, 16)
    return np.eye(4) + elapsed_s[..., None, None] * _DRIFT, noise.reshape(-1, 4, 4)


def predicted(
    x: np.ndarray, P: np.ndarray, elapsed_s: np.ndarray, agility: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    F, Q = motion(elapsed_s, agility)
    return (F @ x[..., None])[..., 0], F @ P @ F.swapaxes(-1, -2) + Q


def distances(innovations: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Mahalanobis's, squared."""
    return (innovations * np.linalg.solve(covariances, innovations[..., None])[..., 0]).sum(axis=-1)


def corrected(
    x: np.ndarray, P: np.ndarray, z: np.ndarray, R: np.ndarray, lag_s: np.ndarray, agility: np.ndarray, surprise: float
) -> tuple[np.ndarray, np.ndarray]:
    """By measurements of `lag_s` ago, so a late one is taken like any other, with less weight.

    One that is farther off than `surprise` is taken for a manoeuvre, and followed at once.
    """
    H, Q = motion(-lag_s, agility)
    innovation, R = z - (H @ x[..., None])[..., 0], R + Q
    measured = innovation * (np.diagonal(R, axis1=1, axis2=2) < UNKNOWN / 2)
    sudden = distances(innovation, H @ P @ H.swapaxes(1, 2) + R) > surprise
    change = np.column_stack([np.hypot(*measured[:, :2].T), np.hypot(*measured[:, 2:].T)]) ** 2
    change[:, 1] += change[:, 0] / 10**2  # as if the miss had built up over ten seconds
    P = P + (sudden[:, None] * change.repeat(2, axis=1))[:, None] * np.eye(4)
    HP = H @ P
    gain = np.linalg.solve(HP @ H.swapaxes(1, 2) + R, HP).swapaxes(1, 2)
    P = P - gain @ HP
    return x + (gain @ innovation[..., None])[..., 0], (P + P.swapaxes(1, 2)) / 2
