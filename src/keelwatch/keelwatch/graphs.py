"""Each graph, described once as plain data for `keelwatch run` and the launch files.

`ros2 launch` imports this under the system's Python, so it needs the standard library only.
"""

from dataclasses import dataclass
from typing import Any

PROFILES: dict[str, dict[str, Any]] = {"default": {}, "paper": {"csrt": "always"}}
ARGUMENTS = {
    "source": "A video, image folder, bag, RTSP address or V4L2 device. Without one, frames come from image_raw.",
    "model": "A shipped model's name, or a model folder.",
    "profile": "The tracker's profile: `default`, or `paper` for CSRT on every frame.",
    "video": "A new video file that takes the overlay.",
    "out": "The folder of a crack survey. One that exists is carried on. Empty makes survey-DATE-TIME.",
    "config": "A ROS parameter file. The other arguments win over it.",
}


@dataclass(frozen=True)
class GraphNode:
    package: str
    executable: str  # also the node's name
    node_class: str
    arguments: tuple[str, ...] = ()  # those of the graph that it takes

    def parameters(self, given: dict[str, str]) -> dict[str, Any]:
        """Its parameters for the graph's arguments. An empty argument leaves the parameter file or the default."""
        mine = {name: given[name] for name in self.arguments if given.get(name)}
        return {**PROFILES[mine.pop("profile", "default")], **mine}


GRAPHS = {
    "ships": (
        GraphNode("perception_ros", "camera", "perception_ros.camera:CameraNode", ("source", "model")),
        GraphNode("ir_ship_detection", "ship_detector", "ir_ship_detection.node:ShipDetectorNode", ("model",)),
        GraphNode("perception_ros", "tracker", "perception_ros.tracker:TrackerNode", ("profile",)),
        GraphNode("perception_ros", "overlay", "perception_ros.overlay:OverlayNode", ("video",)),
    ),
    "cracks": (
        GraphNode("crack_tracking", "camera", "crack_tracking.node:CrackCameraNode", ("source", "model")),
        GraphNode("crack_tracking", "inspection", "crack_tracking.node:InspectionNode", ("model", "out")),
        GraphNode("perception_ros", "overlay", "perception_ros.overlay:OverlayNode", ("video",)),
    ),
}


def arguments_of(graph: str) -> dict[str, str]:
    taken = {name for node in GRAPHS[graph] for name in node.arguments} | {"config"}
    return {name: text for name, text in ARGUMENTS.items() if name in taken}
