"""A ROS parameter file read without ROS, so that a recording gets the settings of the vessel."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from perception_core.enhance import Enhancer, EnhancerSettings
from perception_core.errors import InputError
from perception_core.model import Card
from perception_core.parameter_files import read_sections, refuse_misspelt
from perception_core.settings import Settings

S = TypeVar("S", bound=Settings)
# The parameters that mean something only to a running graph.
_LIVE_ONLY = {
    "autostart",
    "use_sim_time",
    "qos_overrides",
    "source",
    "fps",
    "loop",
    "frame_id",
    "wait_for",
    "video",
    "out",
    "nmea",
    "nmea_out",
    "rate_hz",
    "plan",
    "shows",
    "camera_names",
}
_NODES = {
    "camera": "perception_core.enhance:EnhancerSettings",
    "ship_detector": "ir_ship_detection.detector:DetectorSettings",
    "tracker": "perception_core.tracking:TrackerSettings",
    "inspection": "crack_tracking.inspection:InspectionSettings",
    "fusion": "target_fusion.settings:FusionSettings",
}


def read_settings(kind: type[S], node: str, config: Path | None, namespace: str = "", **options: Any) -> S:
    """What the file gives `node`, and over that the options that were given. `namespace` chooses among cameras."""
    values: dict[str, Any] = {}
    sections = read_sections(config) if config else []
    refuse_misspelt(sections, node)
    mine = [(name, section) for name, section in sections if name.rpartition("/")[2] in (node, "*", "**")]
    if namespace:
        mine = [(name, section) for name, section in mine if name.split("/")[-2].strip("*") in ("", namespace)]
    if len(cameras := {name.rpartition("/")[0] for name, _ in mine if "*" not in name.rpartition("/")[0]} - {""}) > 1:
        raise InputError(f"{config} has settings for several cameras ({', '.join(sorted(cameras))}). Keep one")
    for name, section in mine:
        nodes = _NODES if "*" in name[-1] else [node]
        others = (_LIVE_ONLY | {"model"} if node == "camera" else _LIVE_ONLY).union(
            *(resolve_name(_NODES[each]).model_fields for each in nodes)
        )
        values |= {
            key: value
            for key, value in section.items()
            if _group(key) in kind.model_fields or _group(key) not in others
        }
    kind.parse(values, f"{config}: {node}")
    return kind.parse(values | {key: value for key, value in options.items() if value not in (None, "")}, "options")


def enhancer_of(card: Card, config: Path | None, regions: Sequence[str], namespace: str = "") -> Enhancer:
    """The camera node's. Regions that the file gives the other nodes count for it too."""
    settings = read_settings(EnhancerSettings, "camera", config, namespace, ignore=regions or None)
    return settings.enhancer(card.enhancement)


def _group(name: Any) -> str:
    return str(name).partition(".")[0]


def addresses(config: Path | None, node: str) -> bool:
    return config is not None and any(name.endswith(f"/{node}") for name, _ in read_sections(config))
