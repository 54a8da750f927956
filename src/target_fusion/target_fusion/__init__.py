"""One list of targets from cameras, AIS and radar.

Inside this package, angles are radians, bearings run clockwise from true north, and vectors are (east, north).
"""

from target_fusion.fusion import Fusion
from target_fusion.settings import FusionSettings

__all__ = ["Fusion", "FusionSettings"]
