"""Runs one node, or a whole graph, in this process."""

import gc
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.parameter import Parameter
from rclpy.service import Service
from rclpy.signals import SignalHandlerOptions

from perception_core.errors import InputError
from perception_core.program import stop_signal
from perception_ros import dds
from perception_ros.bus import TICK_S, Bus
from perception_ros.member import LAUNCHED_VARIABLE, Member
from perception_ros.node import PortNode
from perception_ros.parameter_checks import check_parameters
from perception_ros.reporter import Reporter

# After a recording's last frame, time for it to reach the nodes and subscribers outside this process.
_LINGER_S = 0.5


@contextmanager
def made(members: Sequence[Member], bus: Bus, ros_args: Sequence[str], whole_graph: bool) -> Iterator[list[PortNode]]:
    """The nodes, connected and not yet started."""
    try:
        rclpy.init(args=[sys.argv[0], *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except (RuntimeError, rclpy_implementation.UnknownROSArgsError) as error:
        raise InputError(f"ROS refuses its arguments or a parameter file: {error}") from None
    with ExitStack() as cleanup:
        cleanup.callback(rclpy.try_shutdown)
        nodes = []
        for member in members:
            remaps = {"__ns": member.namespace, **member.remaps} if member.namespace else member.remaps
            node: PortNode = resolve_name(member.node_class)(
                bus,
                parameter_overrides=[Parameter(name, value=value) for name, value in member.parameters.items()],
                cli_args=["--ros-args", *(word for old, new in remaps.items() for word in ("-r", f"{old}:={new}"))],
                enable_rosout=bus.live,
                start_parameter_services=bus.live,
                enable_communication_interface=bus.live,
            )
            cleanup.callback(node.destroy_node)
            cleanup.callback(node.release)
            nodes.append(node)
        check_parameters(nodes, ros_args, whole_graph)
        yield nodes


def run_nodes(members: Sequence[Member], ros_args: Sequence[str], whole_graph: bool) -> None:
    """Spin until a signal comes or a node finishes."""
    dds.use_profile()
    dds.free_dead_segments()
    with made(members, Bus(), ros_args, whole_graph) as nodes:
        reporter = Reporter(nodes)
        for node in nodes:
            node.start()
        gc.freeze()  # A full collection over all the imported modules would stall several frames.
        _spin(nodes, reporter)
        reporter.take_leave()
        raise_failure(nodes)
    if stop_signal() == signal.SIGTERM and LAUNCHED_VARIABLE in os.environ:
        sys.exit(128 + signal.SIGTERM)  # or launch would take it for the end of a recording


def raise_failure(nodes: Sequence[PortNode]) -> None:
    for node in nodes:
        if node.finished and node.error:
            raise node.error


class _Executor(SingleThreadedExecutor):
    """A wait costs time for each entity in it, and most entities are services. They join only one wait a tick."""

    _due = _served = False

    def serve_once(self) -> None:
        self._due, self._served = True, False

    def can_execute(self, entity: Any) -> bool:
        if isinstance(entity, Service):
            if not self._due:
                return False
            self._served = True
        return super().can_execute(entity)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        self._due &= not self._served
        super().spin_once(timeout_sec)


def _spin(nodes: list[PortNode], reporter: Reporter) -> None:
    executor, deadline = _Executor(), float("inf")

    def tick() -> None:
        nonlocal deadline
        for node in nodes:
            node.tick()
        reporter.tick()
        executor.serve_once()
        if any(node.finished for node in nodes):
            deadline = min(deadline, time.monotonic() + _LINGER_S)

    nodes[0].create_timer(TICK_S, tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
    for node in nodes:
        executor.add_node(node)
        node.monitor.wake()
    while not stop_signal() and time.monotonic() < deadline:
        try:
            executor.spin_once()  # The tick ends the wait.
        except rclpy_implementation.RCLError as error:
            if "ransition" not in str(error):
                raise
            nodes[0].get_logger().error(f"refused a lifecycle request: {error}")
