"""A constant-velocity Kalman filter for all the columns of a table at once. `seen` has a column of corners for each.

Both axes have the same noise, so a track's covariance is three numbers and no matrix is inverted.
"""

from math import exp, hypot

import numpy as np

from perception_core.boxes import TO_CORNERS, TO_SHAPE
from perception_core.tracking import table as t

# Deviations have a part in pixels and a part in box lengths, since a near boat moves and jitters more.
_JITTER = (1.0, 0.05)  # of a measured centre
_SHAKE = (0.7, 0.01)  # for each frame: camera motion that was not taken out
_FIRST_SPEED = (200.0, 4.0)  # for each second
_MANOEUVRE = (25.0, 0.5)  # change of velocity over one second
_SIZE_GAIN = 0.25
_SLACK = 0.15 * TO_SHAPE[[2, 3, 2, 3]]  # of a box's sides
_LEAST, _MOST = np.eye(4) - _SLACK, np.eye(4) + _SLACK
_USUAL_SURPRISE = 2.0  # the mean of a chi-square on two axes
_PACE_GAIN, _MAX_PACE = 0.1, 15.0
_STILL = np.eye(t.ONE + 1)


def _variance(deviation: tuple[float, float], state: np.ndarray) -> np.ndarray:
    return deviation[0] ** 2 + deviation[1] ** 2 * state[t.LENGTH2]


def _measure(state: np.ndarray) -> None:
    np.square(np.maximum(state[t.WIDTH], state[t.HEIGHT]), out=state[t.LENGTH2])


def corners(state: np.ndarray) -> np.ndarray:
    return TO_CORNERS.dot(state[t.SHAPE])


def smoothed(state: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The filter's box, which jitters less than the detector's. It stays close to that, or it could trail a boat."""
    return np.minimum(np.maximum(corners(state), _LEAST.dot(seen)), _MOST.dot(seen))


def spread2(state: np.ndarray) -> np.ndarray:
    """How far the next measurement is expected to lie from the centre, as a variance on each axis."""
    return state[t.VAR_CENTRE] + _variance(_JITTER, state)


def start(state: np.ndarray, seen: np.ndarray, pace: float) -> None:
    state[t.SHAPE], state[t.ONE] = TO_SHAPE.dot(seen), 1
    _measure(state)
    state[t.VAR_CENTRE], state[t.VAR_SPEED] = _variance(_JITTER, state), pace * _variance(_FIRST_SPEED, state)


def predict(state: np.ndarray, dt: float, camera: np.ndarray | None, pace: float) -> None:
    """Move on by `dt` seconds, and by the 2x3 transform `camera` of the whole picture. For `pace`, see `next_pace`."""
    step, zoom = _STILL.copy(), 1.0
    step[t.X, t.SPEED_X] = step[t.Y, t.SPEED_Y] = step[t.COVARIANCE, t.VAR_SPEED] = dt
    step[t.VAR_CENTRE, t.COVARIANCE], step[t.VAR_CENTRE, t.VAR_SPEED] = 2 * dt, dt**2
    if camera is not None:
        turn, zoom = camera[:, :2], hypot(camera[0, 0], camera[1, 0])
        step[t.CENTRE, t.CENTRE], step[t.CENTRE, t.VELOCITY], step[t.CENTRE, t.ONE] = turn, dt * turn, camera[:, 2]
        step[t.VELOCITY, t.VELOCITY], step[t.LENGTH2, t.LENGTH2] = turn, zoom**2
        step[t.WIDTH, t.WIDTH] = step[t.HEIGHT, t.HEIGHT] = zoom
    for part, column, scale in (0, t.ONE, 1), (1, t.LENGTH2, zoom):
        noise, shake = pace**3 * (scale * _MANOEUVRE[part]) ** 2, pace * (scale * _SHAKE[part]) ** 2
        step[t.VAR_CENTRE, column] = noise * dt**3 / 3 + shake
        step[t.COVARIANCE, column], step[t.VAR_SPEED, column] = noise * dt**2 / 2, noise * dt
    state[t.FILTER] = step.dot(state[t.FILTER])


def next_pace(pace: float, surprises: np.ndarray) -> float:
    """How many times livelier than usual the boats move, as in a time-lapse or from a small boat that turns.

    It rises while detections lie farther from their predictions than the filter expects, and falls back otherwise.
    """
    excess = sum(surprises.tolist()) / _USUAL_SURPRISE - len(surprises)
    return min(max(pace * exp(_PACE_GAIN * excess / max(len(surprises), 4)), 1.0), _MAX_PACE)


def correct(state: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Returns each box's squared distance from its prediction in expected deviations, short of the extreme."""
    total, surprise = spread2(state), TO_SHAPE.dot(seen) - state[t.SHAPE]
    uncertain = state[t.VAR_CENTRE : t.COVARIANCE + 1]
    gains, moved = uncertain / total, surprise[t.CENTRE]
    gain, speed_gain = gains[0], gains[1]
    state[t.CENTRE] += gain * moved
    state[t.VELOCITY] += speed_gain * moved
    state[t.SIZE] += _SIZE_GAIN * surprise[t.SIZE]
    state[t.VAR_SPEED] -= speed_gain * state[t.COVARIANCE]
    uncertain -= gain * uncertain
    _measure(state)
    moved *= moved
    return np.minimum((moved[0] + moved[1]) / total, 4 * _USUAL_SURPRISE)
