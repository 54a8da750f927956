"""The entry points of `ros2 run target_fusion ...`."""

from functools import partial

from perception_ros.executables import run_alone

fusion = partial(run_alone, "target_fusion.node:FusionNode")
nmea = partial(run_alone, "target_fusion.nmea_node:NmeaNode")
overlay = partial(run_alone, "target_fusion.overlay:TargetOverlayNode")
