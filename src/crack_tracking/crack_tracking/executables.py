"""The entry points of `ros2 run crack_tracking ...`."""

from functools import partial

from perception_ros.executables import run_alone

camera = partial(run_alone, "crack_tracking.node:CrackCameraNode")
inspection = partial(run_alone, "crack_tracking.node:InspectionNode")
