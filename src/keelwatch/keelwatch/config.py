"""A ROS parameter file read without ROS, so that a recording gets the settings of the vessel."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from ir_ship_detection.detector import DetectorSettings
from perception_core.errors import InputError
from perception_core.settings import Settings, read_yaml
from perception_core.tracking import TrackerSettings

S = TypeVar("S", bound=Settings)
# The parameters that mean something only to a running graph.
_LIVE_ONLY = {"autostart", "use_sim_time", "qos_overrides", "source", "fps", "loop", "frame_id", "wait_for", "video"}


def detector_settings(config: Path | None, **options: Any) -> DetectorSettings:
    return _settings(DetectorSettings, "ship_detector", config, options)


def tracker_settings(config: Path | None, **options: Any) -> TrackerSettings:
    return _settings(TrackerSettings, "tracker", config, options)


def _settings(kind: type[S], node: str, config: Path | None, options: dict[str, Any]) -> S:
    """What the file gives `node`, and over that the options that were given."""
    values: dict[str, Any] = {}
    sections = list(_sections(config, read_yaml(config), "")) if config else []
    mine = [(name, section) for name, section in sections if name.rpartition("/")[2] in (node, "*", "**")]
    if len(cameras := {name.rpartition("/")[0] for name, _ in mine if "*" not in name.rpartition("/")[0]} - {""}) > 1:
        raise InputError(f"{config} has settings for several cameras ({', '.join(sorted(cameras))}). Keep one")
    for name, section in mine:
        others = _LIVE_ONLY | (
            {*DetectorSettings.model_fields, *TrackerSettings.model_fields} if "*" in name[-1] else set()
        )
        values |= {key: value for key, value in section.items() if key in kind.model_fields or key not in others}
    kind.parse(values, f"{config}: {node}")
    return kind.parse(values | {key: value for key, value in options.items() if value not in (None, "")}, "options")


def _sections(config: Path, tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's full name with its parameters. A namespace may be a level of its own."""
    if not isinstance(tree, dict):
        raise InputError(f"{config}: expected a node's name with ros__parameters under it, as in config/ships.yaml")
    for key, branch in tree.items():
        if key == "ros__parameters" and name and isinstance(branch, dict):
            yield name, branch
        else:
            yield from _sections(config, branch, f"{name}/{str(key).strip('/')}")
