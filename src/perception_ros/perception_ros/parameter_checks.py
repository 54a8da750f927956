"""Refuses the parameters that would otherwise reach no node in silence."""

from collections.abc import Sequence
from pathlib import Path

from perception_core.errors import InputError
from perception_core.parameter_files import elsewhere, read_sections, refuse_misspelt
from perception_ros.node import PortNode


def check_parameters(nodes: list[PortNode], ros_args: Sequence[str], whole_graph: bool) -> None:
    files = [Path(file) for flag, file in zip(ros_args, ros_args[1:], strict=False) if flag == "--params-file"]
    sections = [section for file in files for section in read_sections(file)]
    for node in nodes:
        refuse_misspelt(sections, node.get_name())
    for node in nodes:
        if other := elsewhere(sections, name := node.get_fully_qualified_name()):
            text = f"the parameter file's section {other} doesn't reach {name}"
            # On a vessel it may be another camera's. In a replay, the vessel's settings would go untested.
            if not node.bus.live and other not in [each.get_fully_qualified_name() for each in nodes]:
                raise InputError(f"{text}: give --namespace or --cameras, or write /**/{node.get_name()}")
            node.get_logger().warning(text)
    _refuse_unknown(nodes, {key for name, section in sections if name.endswith("*") for key in section}, whole_graph)


def _refuse_unknown(nodes: list[PortNode], shared: set[str], whole_graph: bool) -> None:
    """A name given to all nodes may be meant for another one. Only a whole graph can tell that it is meant for none."""
    known = {name for node in nodes for name in node.settings_type.model_fields}
    for node in nodes:
        for name in sorted(node.unknown_parameters):
            group = name.partition(".")[0]
            to_all = {name, group} & shared or (len(nodes) > 1 and all(_was_given(other, name) for other in nodes))
            if not to_all or (whole_graph and group not in known):
                raise InputError(
                    f"{node.get_name()} has no parameter {name}. It has: {', '.join(node.settings_type.model_fields)}"
                )
            if not whole_graph:
                node.get_logger().warning(f"ignoring {name}, which is not a parameter of this node")


def _was_given(node: PortNode, name: str) -> bool:
    return name in node.unknown_parameters or node.has_parameter(name)
