"""A graph as a launch description."""

import time
from collections import Counter
from functools import partial
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile, ParameterValue

from keelwatch.graphs import GRAPHS, PROFILES, arguments_of, cameras_of, lay_out, refuse_existing_videos
from perception_ros.member import LAUNCHED_VARIABLE

_SOURCE_VARIABLE = "KEELWATCH_SOURCE"
_RESPAWN_DELAY_S, _BAD_INPUT = 0.5, 2
_FLAGS = ["true", "false", "True", "False"]
_OWN_ARGUMENTS = {
    "processes": ("many", "A process for each node, or one for all, which is faster.", ["many", "one"]),
    "respawn": ("true", "Start a node again when it dies. Otherwise its death ends the graph.", _FLAGS),
    "use_sim_time": ("", "Take the time from /clock.", ["", *_FLAGS]),
    "autostart": ("", "False leaves the nodes to a lifecycle manager.", ["", *_FLAGS]),
}


def describe(graph: str) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="default", description=text, choices=list(PROFILES))
        if name == "profile"
        else DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments_of(graph).items()
    ]
    arguments += [
        DeclareLaunchArgument(name, default_value=default, description=text, choices=choices)
        for name, (default, text, choices) in _OWN_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes, args=[graph])])


def _nodes(context: LaunchContext, graph: str) -> list[Node]:
    chosen = context.launch_configurations
    given = {name: chosen[name] for name in arguments_of(graph)}
    environment = {LAUNCHED_VARIABLE: time.strftime("%Y%m%d-%H%M%S"), **_hide_sources(given)}
    refuse_existing_videos(placed := lay_out(graph, given))
    config = given.pop("config")
    files = [ParameterFile(config)] if config else []
    flags = {name: chosen[name].lower() == "true" for name in ("use_sim_time", "autostart") if chosen[name]}
    respawn, exits = chosen["respawn"].lower() == "true", Counter[str]()

    def action(values: dict[str, Any], has_camera: bool, **options: Any) -> Node:
        typed = {name: ParameterValue(value, value_type=type(value)) for name, value in (values | flags).items()}
        return Node(
            parameters=[*files, typed],
            additional_env=environment,
            output="screen",
            respawn=respawn,
            respawn_delay=_RESPAWN_DELAY_S,
            on_exit=partial(_on_exit, exits if respawn else None, has_camera),
            **options,
        )

    if chosen["processes"] == "one":
        namespace = given.pop("namespace")
        words = ["run", graph, *(f"--{name}={value}" for name, value in given.items() if value)]
        return [action({}, True, package="keelwatch", executable="keelwatch", arguments=words, namespace=namespace)]
    # The processes start one by one. A recording waits for the other nodes, and the overlay only for a video.
    waiting = {"wait_for": sum(each.watches for each in GRAPHS[graph]) - (1 if given["video"] else 2)}
    return [
        action(
            {**member.parameters, **(waiting if (is_camera := "source" in node.arguments) else {})},
            is_camera,
            package=node.package,
            executable=node.executable,
            name=node.executable,
            # Even an empty one has the arguments filed under the node's full name, where they beat the config's.
            namespace=member.namespace,
            remappings=list(member.remaps.items()),
        )
        for node, member in placed
    ]


def _hide_sources(given: dict[str, str]) -> dict[str, str]:
    """launch logs commands and leaves parameters in files, and an address may hold a password. Returns variables."""
    variables, entries = {}, []
    for name, source in cameras_of(given).items():
        variables[variable := f"{_SOURCE_VARIABLE}_OF_{name}" if name else _SOURCE_VARIABLE] = source
        if name:
            entries.append(f"{name}=${variable}" if source else name)
    given |= {"source": given["source"] and f"${_SOURCE_VARIABLE}", "cameras": ",".join(entries)}
    return variables


def _on_exit(exits: Counter[str] | None, has_camera: bool, event: Any, context: LaunchContext) -> Shutdown | None:
    """Half a graph would look like a running lookout, so a node that is not respawned ends it.

    Bad input in a node's first life is a mistake of the user's, which no respawn mends. An exception is what makes
    `ros2 launch` exit non-zero.
    """
    if context.is_shutdown:
        return None
    if event.returncode == 0 and (has_camera or exits is None):
        return Shutdown(reason=f"{event.process_name} has finished")
    if exits is None or (event.returncode == _BAD_INPUT and not exits[event.process_name]):
        raise RuntimeError(f"{event.process_name} failed with status {event.returncode}")
    exits[event.process_name] += 1
    return None
