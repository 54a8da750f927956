"""Boxes in, persistent identities out."""

from perception_core.tracking.tracker import Tracker, TrackerSettings
from perception_core.tracking.tracks import Origin, Tracks

__all__ = ["Origin", "Tracker", "TrackerSettings", "Tracks"]
