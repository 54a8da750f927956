"""A Stone Soup tracker on the Autoferry scenarios' plots, with the same covariances and process noise as ours."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import KalmanUpdater

from autoferry import Scenario


def stone_soup_tracks(scenario: Scenario, plots_to_confirm: int, memory_s: float) -> Iterator[np.ndarray]:
    """It takes no scan out of order, so a late one counts at the time of the scan before."""
    predictor = KalmanPredictor(CombinedLinearGaussianTransitionModel([ConstantVelocity(0.3)] * 2))
    updater, deleter = KalmanUpdater(None), UpdateTimeDeleter(timedelta(seconds=memory_s))
    associator = GNNWith2DAssignment(DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=12**0.5))
    prior = GaussianState(np.zeros((4, 1)), np.diag([0.0, 25, 0, 25]))
    initiator = MultiMeasurementInitiator(prior, deleter, associator, updater, min_points=plots_to_confirm)
    tracker, stamp_s = MultiTargetTracker(initiator, deleter, None, associator, updater), 0.0
    for moment, scans in scenario.cycles():
        for scan in scans:
            when = datetime.fromtimestamp(stamp_s := max(stamp_s, scan.stamp_s), timezone.utc)
            plots = {
                Detection(xy + scan.own_xy, when, LinearGaussian(4, (0, 2), covariance))
                for xy, covariance in zip(scan.plots, scan.covariances(), strict=True)
            }
            tracker.update_tracker(when, plots)
        states = [(np.ravel(track.state_vector), moment - track.timestamp.timestamp()) for track in tracker.tracks]
        yield np.reshape([state[::2] + elapsed_s * state[1::2] for state, elapsed_s in states], (-1, 2))
