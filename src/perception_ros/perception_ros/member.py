"""A node's place in a graph. The launch files import this: standard library only."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

# The launch files set it to the time of their start, which a respawned node then shares with its earlier life.
LAUNCHED_VARIABLE = "KEELWATCH_LAUNCHED"


@dataclass(frozen=True)
class Member:
    node_class: str  # as "module:Class"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    namespace: str = ""  # empty leaves it to the ROS arguments
    remaps: Mapping[str, str] = field(default_factory=dict)

    def with_parameters(self, **more: Any) -> "Member":
        return replace(self, parameters={**self.parameters, **more})
