"""The sections of a ROS parameter file. ROS passes over one that addresses no node, without a word."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from perception_core.errors import InputError
from perception_core.settings import read_yaml

Sections = list[tuple[str, dict[str, Any]]]  # each one's full name, and its parameters


def read_sections(file: Path) -> Sections:
    return list(_sections(file, read_yaml(file), ""))


def _sections(file: Path, tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A namespace may be a level of its own."""
    if not isinstance(tree, dict):
        raise InputError(f"{file}: expected a node's name with ros__parameters under it, as in config/ships.yaml")
    for key, branch in tree.items():
        if key == "ros__parameters" and name and isinstance(branch, dict):
            yield name, branch
        else:
            yield from _sections(file, branch, f"{name}/{str(key).strip('/')}")


def refuse_misspelt(sections: Sections, node: str) -> None:
    """A name that only adds to the node's, as camera2 does, may be someone else's node."""
    names = [name for full_name, _ in sections if node not in (name := full_name.rpartition("/")[2])]
    if close := get_close_matches(node, names, 1, 0.82):
        raise InputError(f"the parameter file has a section for {close[0]}. The node's name is {node}")


def elsewhere(sections: Sections, full_name: str) -> str:
    """A section with the node's name in another namespace, unless one reaches it too."""
    named = [name for name, _ in sections if name.rpartition("/")[2] == full_name.rpartition("/")[2]]
    patterns = (re.escape(name).replace(r"/\*\*", "(/.+)?").replace(r"\*", "[^/]+") for name in named)
    return "" if any(re.fullmatch(pattern, full_name) for pattern in patterns) else next(iter(named), "")
