"""Listens to a running graph, and follows a silence upstream to its cause."""

from collections.abc import Iterator
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import ReliabilityPolicy, qos_check_compatible
from rclpy.signals import SignalHandlerOptions

from keelwatch.doctor.notes import FAULT, OK, WARNING, Note
from keelwatch.probe import Probe
from perception_ros import dds
from perception_ros.diagnostics import HARDWARE_ID
from perception_ros.reporter import ROLL_CALL_ID

_LEVELS = {DiagnosticStatus.OK: OK, DiagnosticStatus.WARN: WARNING}


def graph(namespace: str, seconds: float) -> Iterator[Note]:
    dds.use_profile()
    rclpy.init(
        args=["doctor", "--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO
    )
    statuses: dict[str, DiagnosticStatus] = {}
    prefix = f"/{namespace.strip('/')}/".replace("//", "/")

    def keep(message: DiagnosticArray) -> None:
        ours = (each for each in message.status if each.hardware_id in (HARDWARE_ID, ROLL_CALL_ID))
        statuses.update({each.name: each for each in ours if each.name.startswith(prefix)})

    try:
        with Probe("") as probe:
            probe.node.create_subscription(DiagnosticArray, "/diagnostics", keep, 100)
            probe.spin(seconds)
            yield from _judged(probe.node, statuses)
    finally:
        rclpy.shutdown()


def _judged(node: Any, statuses: dict[str, DiagnosticStatus]) -> Iterator[Note]:
    if not statuses:
        yield Note(
            OK, "no graph is running here", "If one should be, compare its domain and discovery with those above."
        )
    silent: dict[str, list[str]] = {}
    for name, status in sorted(statuses.items()):
        values = {each.key: each.value for each in status.values}
        load = " ({rate_hz} Hz, {latency_ms} ms)".format(**values) if values and status.message == "ok" else ""
        yield Note(_LEVELS.get(status.level, FAULT), f"{name}: {status.message}{load}")
        for topic in values.get("stale_inputs", "").split():
            silent.setdefault(topic, []).append(name)
    for topic, waiting in silent.items():
        # Of a camera's two forms, the one that has a publisher is the one to explain.
        twin = topic.removesuffix("/compressed") if topic.endswith("/compressed") else f"{topic}/compressed"
        if twin in silent and not node.count_publishers(topic) and (node.count_publishers(twin) or twin < topic):
            continue
        if why := _why(node, topic, waiting[0], statuses):
            yield Note(FAULT, f"{topic} is silent: {why[0]}", why[1])


def _why(node: Any, topic: str, waiting: str, statuses: dict[str, DiagnosticStatus]) -> tuple[str, str] | None:
    """The cause and its cure, or None where the cause lies further upstream."""
    publishers = node.get_publishers_info_by_topic(topic)
    reader = next((each for each in node.get_subscriptions_info_by_topic(topic) if _name(each) == waiting), None)
    if not publishers:
        others = [
            name
            for name, kinds in node.get_topic_names_and_types()
            if reader
            and reader.topic_type in kinds
            and {*map(_name, node.get_publishers_info_by_topic(name))} - {*statuses}
        ]
        remap = f"Perhaps it is {' or '.join(others)}: remap with -r {topic}:={others[0]}" if others else ""
        return (
            "nothing publishes it",
            remap or "Start its driver or node, and check the cable, the domain and the namespace.",
        )
    for writer in publishers:
        if reader and writer.topic_type != reader.topic_type:
            return f"{_name(writer)} publishes {writer.topic_type}, not {reader.topic_type}", "Remap to another topic."
        if reader and "ERROR" in (reason := qos_check_compatible(writer.qos_profile, reader.qos_profile)[1]):
            return f"the QoS of {_name(writer)} doesn't fit", reason
    writer = publishers[0]
    if status := statuses.get(name := _name(writer)):
        if status.message == "inactive":
            return f"{name} is inactive", f"ros2 lifecycle set {name} configure, and then activate"
        if any(each.key == "stale_inputs" and each.value for each in status.values):
            return None
        if status.level == DiagnosticStatus.ERROR:
            return f"{name} says: {status.message}", ""
        return f"{name} sends, but nothing arrives", "Check the network's buffers, and that containers share /dev/shm."
    cure = "Check its camera or port, and the link to its computer."
    if writer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
        cure += (
            f" It is best effort, and loses large frames unless it is started with {dds.PROFILE_VARIABLE}={dds.PROFILE}"
        )
    return f"{name} offers it, but nothing arrives", cure


def _name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
