"""The entry points of `ros2 run perception_ros ...`."""

import sys
from functools import partial

from perception_core.program import program
from perception_ros.member import Member


def run_alone(node: str) -> None:
    """Run the node class "module:Class" as a program. It is imported only once Ctrl-C is safe."""
    with program(node.partition(":")[2]):
        from perception_ros.runner import run_nodes

        run_nodes([Member(node)], sys.argv[1:], whole_graph=False)


camera = partial(run_alone, "perception_ros.camera:CameraNode")
tracker = partial(run_alone, "perception_ros.tracker:TrackerNode")
overlay = partial(run_alone, "perception_ros.overlay:OverlayNode")

if __name__ == "__main__":  # Without colcon: python -m perception_ros.executables module:Class --ros-args ...
    run_alone(sys.argv.pop(1))
