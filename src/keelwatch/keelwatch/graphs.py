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
    "nmea": "NMEA ports, with commas between them: udp://:PORT, tcp://HOST:PORT, /dev/ttyUSB0@BAUD or a log file.",
    "out": "The folder of a crack survey. One that exists is carried on. Empty makes survey-DATE-TIME.",
    "config": "A ROS parameter file. The other arguments win over it.",
}


@dataclass(frozen=True)
class GraphNode:
    package: str
    executable: str  # also the node's name
    node_class: str
    arguments: tuple[str, ...] = ()  # those of the graph that it takes
    watches: bool = True  # whether it needs the frames

    def parameters(self, given: dict[str, str]) -> dict[str, Any]:
        """Its parameters for the graph's arguments. An empty argument leaves the parameter file or the default."""
        mine = {name: given[name] for name in self.arguments if given.get(name)}
        return {**PROFILES[mine.pop("profile", "default")], **mine}


_LOOKOUT = (
    GraphNode("perception_ros", "camera", "perception_ros.camera:CameraNode", ("source", "model")),
    GraphNode("ir_ship_detection", "ship_detector", "ir_ship_detection.node:ShipDetectorNode", ("model",)),
    GraphNode("perception_ros", "tracker", "perception_ros.tracker:TrackerNode", ("profile",)),
)
_OVERLAY = GraphNode("perception_ros", "overlay", "perception_ros.overlay:OverlayNode", ("video",))
GRAPHS = {
    "ships": (*_LOOKOUT, _OVERLAY),
    "vessel": (
        *_LOOKOUT,
        GraphNode("target_fusion", "nmea", "target_fusion.nmea_node:NmeaNode", ("nmea",), watches=False),
        GraphNode("target_fusion", "fusion", "target_fusion.node:FusionNode", watches=False),
        GraphNode("target_fusion", "overlay", "target_fusion.overlay:TargetOverlayNode", ("video",)),
    ),
    "cracks": (
        GraphNode("crack_tracking", "camera", "crack_tracking.node:CrackCameraNode", ("source", "model")),
        GraphNode("crack_tracking", "inspection", "crack_tracking.node:InspectionNode", ("model", "out")),
        _OVERLAY,
    ),
}


def arguments_of(graph: str) -> dict[str, str]:
    taken = {name for node in GRAPHS[graph] for name in node.arguments} | {"config"}
    return {name: text for name, text in ARGUMENTS.items() if name in taken}
