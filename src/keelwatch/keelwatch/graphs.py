"""Each graph, described once as plain data for `keelwatch run`, `keelwatch replay` and the launch files.

`ros2 launch` imports this under the system's Python, so it needs the standard library only.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perception_core.errors import InputError
from perception_ros.member import LAUNCHED_VARIABLE, Member

PROFILES: dict[str, dict[str, Any]] = {"default": {}, "paper": {"csrt": "always"}}
ARGUMENTS = {
    "source": "A video, image folder, bag, RTSP address or V4L2 device. Without one, frames come from image_raw.",
    "cameras": "Several cameras, each in the namespace of its name: bow=SOURCE,stern. No source means image_raw.",
    "model": "A shipped model's name, or a model folder.",
    "device": "Where the network runs: cpu, cuda or tensorrt.",
    "profile": "The tracker's profile: `default`, or `paper` for CSRT on every frame.",
    "video": "A new video file that takes the overlay.",
    "nmea": "NMEA ports, with commas between them: udp://:PORT, tcp://HOST:PORT, /dev/ttyUSB0@BAUD or a log file.",
    "out": "The folder of a crack survey. One that exists is carried on. Empty makes survey-DATE-TIME.",
    "config": "A ROS parameter file. The other arguments win over it.",
    "nodes": "The nodes that run on this computer, with commas between them. Empty is all.",
    "namespace": "Goes before every node and topic.",
}
_NAME = r"[A-Za-z][A-Za-z0-9_]*"


@dataclass(frozen=True)
class GraphNode:
    package: str
    executable: str  # also the node's name
    node_class: str
    arguments: tuple[str, ...] = ()  # those of the graph that it takes
    watches: bool = True  # whether it needs the frames, and so is there once for each camera

    def parameters(self, given: Mapping[str, str]) -> dict[str, Any]:
        """Its parameters for the graph's arguments. An empty argument leaves the parameter file or the default."""
        mine = {name: given[name] for name in self.arguments if given.get(name)}
        return {**PROFILES[mine.pop("profile", "default")], **mine}


_LOOKOUT = (
    GraphNode("perception_ros", "camera", "perception_ros.camera:CameraNode", ("source", "model")),
    GraphNode("ir_ship_detection", "ship_detector", "ir_ship_detection.node:ShipDetectorNode", ("model", "device")),
    GraphNode("perception_ros", "tracker", "perception_ros.tracker:TrackerNode", ("profile",)),
)
_OVERLAY = GraphNode("perception_ros", "overlay", "perception_ros.overlay:OverlayNode", ("video",))
GRAPHS = {
    "ships": (*_LOOKOUT, _OVERLAY),
    "vessel": (
        *_LOOKOUT,
        GraphNode("target_fusion", "nmea", "target_fusion.nmea_node:NmeaNode", ("nmea",), watches=False),
        GraphNode("target_fusion", "fusion", "target_fusion.node:FusionNode", ("camera_names",), watches=False),
        GraphNode("target_fusion", "overlay", "target_fusion.overlay:TargetOverlayNode", ("video", "shows")),
    ),
    "cracks": (
        GraphNode("crack_tracking", "camera", "crack_tracking.node:CrackCameraNode", ("source", "model")),
        GraphNode("crack_tracking", "inspection", "crack_tracking.node:InspectionNode", ("model", "device", "out")),
        _OVERLAY,
    ),
}


def arguments_of(graph: str) -> dict[str, str]:
    taken = {name for node in GRAPHS[graph] for name in node.arguments} | {"cameras", "config", "nodes", "namespace"}
    return {name: text for name, text in ARGUMENTS.items() if name in taken}


def cameras_of(given: Mapping[str, str]) -> dict[str, str]:
    """Each camera's source, by its name. The camera in the graph's own namespace has an empty name."""
    # Only a comma before a name parts two cameras, so an address may hold others.
    entries = (
        re.split(rf"\s*,\s*(?={_NAME}\s*(?:=|,|$))", text) if (text := given.get("cameras", "").strip(" ,")) else []
    )
    named = {name.strip(): source.strip() for name, _, source in (entry.partition("=") for entry in entries)}
    if len(named) < len(entries) or not all(re.fullmatch(_NAME, name) for name in named):
        raise InputError("cameras takes different names of letters, digits and _, as in bow=/dev/video0,stern")
    return {"": given.get("source", "")} | named if given.get("source") or not named else named


def lay_out(graph: str, given: Mapping[str, str]) -> list[tuple[GraphNode, Member]]:
    """The nodes that the arguments ask for."""
    if foreign := [name for name in given if given[name] not in ("", "default") and name not in arguments_of(graph)]:
        raise InputError(f"the {graph} graph has no --{foreign[0]}. Its settings are in config/{graph}*.yaml")
    names = [node.executable for node in GRAPHS[graph]]
    chosen = given.get("nodes", "").replace(",", " ").split() or names
    if unknown := set(chosen) - set(names):
        raise InputError(f"the {graph} graph has no node {min(unknown)}. It has: {', '.join(names)}")
    base = f"/{given.get('namespace', '').strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)*", base):
        raise InputError(f"the namespace {base} takes letters, digits and _, and no digit first")
    cameras, placed = cameras_of(given), []
    for node in GRAPHS[graph]:
        for camera, source in (cameras.items() if node.watches else [("", "")]) if node.executable in chosen else ():
            values = {**given, "source": source, "shows": camera, "camera_names": ",".join(filter(None, cameras))}
            values |= {name: _of_camera(given[name], camera) for name in ("video", "out") if given.get(name)}
            remaps = {"targets": f"{base}/targets"} if camera and "shows" in node.arguments else {}
            namespace = f"{base}/{camera}" if camera else base
            placed.append((node, Member(node.node_class, node.parameters(values), namespace, remaps)))
    return placed


def refuse_existing_videos(placed: list[tuple[GraphNode, Member]]) -> None:
    """The overlay would go on in NAME-2, which is meant for one that has been respawned."""
    for _, member in placed if LAUNCHED_VARIABLE not in os.environ else ():
        if Path(video := member.parameters.get("video", "")).expanduser().is_file():
            raise InputError(f"{video} exists already, and is left as it is")


def _of_camera(path: str, camera: str) -> str:
    return str(Path(path).with_stem(f"{Path(path).stem}-{camera}")) if camera else path
