"""Runs one node, or a whole graph, in this process."""

import gc
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from perception_core.errors import InputError
from perception_core.program import stop_signal
from perception_ros import dds
from perception_ros.node import PortNode
from perception_ros.ports import Bus

# After a recording's last frame, time for it to reach the nodes and subscribers outside this process.
_LINGER_S = 0.5


def run_nodes(nodes: Mapping[str, Mapping[str, Any]], ros_args: Sequence[str], whole_graph: bool) -> None:
    """Spin until a signal comes or a node finishes. `nodes` gives the parameters for each "module:Class"."""
    dds.use_profile()
    try:
        rclpy.init(args=[sys.argv[0], *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except (RuntimeError, rclpy_implementation.UnknownROSArgsError) as error:
        raise InputError(f"ROS refuses its arguments or a parameter file: {error}") from None
    with ExitStack() as cleanup:
        cleanup.callback(rclpy.try_shutdown)
        bus, executor, running = Bus(), SingleThreadedExecutor(), []
        for path, values in nodes.items():
            overrides = [Parameter(name, value=value) for name, value in values.items()]
            node: PortNode = resolve_name(path)(bus, parameter_overrides=overrides)
            cleanup.callback(node.destroy_node)
            cleanup.callback(node.release)
            executor.add_node(node)
            running.append(node)
        _refuse_unknown_parameters(running, _shared_names(ros_args), whole_graph)
        for node in running:
            node.start()
        gc.freeze()  # A full collection over all the imported modules would stall several frames.
        _spin(executor, running)


def _spin(executor: SingleThreadedExecutor, nodes: list[PortNode]) -> None:
    deadline = float("inf")
    while not stop_signal() and time.monotonic() < deadline:
        try:
            executor.spin_once()  # Each node's tick ends the wait.
        except rclpy_implementation.RCLError as error:
            if "ransition" not in str(error):
                raise
            nodes[0].get_logger().error(f"refused a lifecycle request: {error}")
        if any(node.finished for node in nodes):
            deadline = min(deadline, time.monotonic() + _LINGER_S)
    for node in nodes:
        if node.finished and node.error:
            raise node.error


def _refuse_unknown_parameters(nodes: list[PortNode], shared: set[str], whole_graph: bool) -> None:
    """A name given to all nodes may be meant for another one. Only a whole graph can tell that it is meant for none."""
    known = {name for node in nodes for name in node.settings_type.model_fields}
    for node in nodes:
        for name in sorted(node.unknown_parameters):
            to_all = name in shared or (len(nodes) > 1 and all(_was_given(other, name) for other in nodes))
            if not to_all or (whole_graph and name.partition(".")[0] not in known):
                raise InputError(
                    f"{node.get_name()} has no parameter {name}. It has: {', '.join(node.settings_type.model_fields)}"
                )
            if not whole_graph:
                node.get_logger().warning(f"ignoring {name}, which is not a parameter of this node")


def _was_given(node: PortNode, name: str) -> bool:
    return name in node.unknown_parameters or node.has_parameter(name)


def _shared_names(ros_args: Sequence[str]) -> set[str]:
    """The names in the sections of the parameter files that address every node."""
    files = [Path(file) for flag, file in zip(ros_args, ros_args[1:], strict=False) if flag == "--params-file"]
    sections = [
        section
        for file in files
        for key, section in (yaml.safe_load(file.read_bytes()) or {}).items()
        if key.endswith("*")
    ]
    return {name for section in sections for name in section.get("ros__parameters", {})}
