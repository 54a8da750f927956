"""Boxes in, persistent identities out."""

from perception_core.tracking.settings import TrackerSettings
from perception_core.tracking.tracker import Tracker
from perception_core.tracking.tracks import Origin, Tracks

__all__ = ["Origin", "Tracker", "TrackerSettings", "Tracks"]
