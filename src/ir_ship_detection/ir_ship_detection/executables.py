"""The entry point of `ros2 run ir_ship_detection ship_detector`."""

from functools import partial

from perception_ros.executables import run_alone

ship_detector = partial(run_alone, "ir_ship_detection.node:ShipDetectorNode")
