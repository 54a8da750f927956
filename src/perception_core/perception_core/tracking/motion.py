"""A constant-velocity Kalman filter for all tracks at once.

Both axes have the same noise, so a track's covariance is three numbers and no matrix is inverted.
"""

import numpy as np

from perception_core import boxes

FIELDS = [
    ("centre", float, 2),
    ("velocity", float, 2),
    ("size", float, 2),
    ("var_centre", float),
    ("covariance", float),
    ("var_velocity", float),
]

# Deviations have a part in pixels and a part in box lengths, since a near boat moves and jitters more.
_JITTER = (1.0, 0.05)  # of a measured centre
_SHAKE = (0.7, 0.01)  # for each frame: camera motion that was not taken out
_FIRST_SPEED = (200.0, 4.0)  # for each second
_MANOEUVRE = (25.0, 0.5)  # change of velocity over one second
_SIZE_GAIN = 0.25
_MAX_SMOOTHING = 0.15  # of a box's sides
_USUAL_SURPRISE = 2.0  # the mean of a chi-square on two axes
_PACE_GAIN, _MAX_PACE = 0.1, 15.0


def _variance(deviation: tuple[float, float], size: np.ndarray) -> np.ndarray:
    return deviation[0] ** 2 + (deviation[1] * size.max(axis=1)) ** 2


def xyxy(state: np.ndarray) -> np.ndarray:
    return boxes.from_centres(state["centre"], state["size"])


def smoothed(state: np.ndarray, seen_xyxy: np.ndarray) -> np.ndarray:
    """The filter's box, which jitters less than the detector's. It stays close to that, or it could trail a boat."""
    slack = _MAX_SMOOTHING * np.tile(boxes.sizes(seen_xyxy), 2)
    return xyxy(state).clip(seen_xyxy - slack, seen_xyxy + slack)


def spread_px(state: np.ndarray) -> np.ndarray:
    """How far the next measurement is expected to lie from the centre, as a deviation on each axis."""
    return np.sqrt(state["var_centre"] + _variance(_JITTER, state["size"]))


def start(state: np.ndarray, seen_xyxy: np.ndarray, pace: float) -> None:
    state["centre"], state["size"] = boxes.centres(seen_xyxy), boxes.sizes(seen_xyxy)
    state["var_centre"], state["var_velocity"] = (
        _variance(_JITTER, state["size"]),
        pace * _variance(_FIRST_SPEED, state["size"]),
    )


def predict(state: np.ndarray, dt: float, camera: np.ndarray, pace: float) -> None:
    """Move on by `dt` seconds, and by the 2x3 transform `camera` of the whole picture. For `pace`, see `next_pace`."""
    turn = camera[:, :2].T
    state["centre"] = (state["centre"] + dt * state["velocity"]) @ turn + camera[:, 2]
    state["velocity"] = state["velocity"] @ turn
    state["size"] *= np.hypot(*turn[0])
    noise = pace**3 * _variance(_MANOEUVRE, state["size"])
    state["var_centre"] += 2 * dt * state["covariance"] + dt**2 * state["var_velocity"] + noise * dt**3 / 3
    state["var_centre"] += pace * _variance(_SHAKE, state["size"])
    state["covariance"] += dt * state["var_velocity"] + noise * dt**2 / 2
    state["var_velocity"] += noise * dt


def next_pace(pace: float, surprises: np.ndarray) -> float:
    """How many times livelier than usual the boats move, as in a time-lapse or from a small boat that turns.

    It rises while detections lie farther from their predictions than the filter expects, and falls back otherwise.
    """
    excess = np.minimum(surprises, 4 * _USUAL_SURPRISE) / _USUAL_SURPRISE - 1
    return float(np.clip(pace * np.exp(_PACE_GAIN * excess.sum() / max(len(excess), 4)), 1, _MAX_PACE))


def correct(state: np.ndarray, rows: np.ndarray, seen_xyxy: np.ndarray) -> np.ndarray:
    """Returns each box's squared distance from its prediction, in expected deviations."""
    part = state[rows]
    total = spread_px(part) ** 2
    gain, velocity_gain = part["var_centre"] / total, part["covariance"] / total
    surprise = boxes.centres(seen_xyxy) - part["centre"]
    part["centre"] += gain[:, None] * surprise
    part["velocity"] += velocity_gain[:, None] * surprise
    part["size"] += _SIZE_GAIN * (boxes.sizes(seen_xyxy) - part["size"])
    part["var_velocity"] -= velocity_gain * part["covariance"]
    part["covariance"] *= 1 - gain
    part["var_centre"] *= 1 - gain
    state[rows] = part
    return (surprise**2).sum(axis=1) / total
