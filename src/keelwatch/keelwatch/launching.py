"""A graph as a launch description, with each node in a process of its own."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile, ParameterValue

from keelwatch.graphs import GRAPHS, PROFILES, arguments_of

_SOURCE_VARIABLE = "KEELWATCH_SOURCE"


def describe(graph: str) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="default", description=text, choices=list(PROFILES))
        if name == "profile"
        else DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments_of(graph).items()
    ]
    namespace = DeclareLaunchArgument("namespace", default_value="", description="Goes before every node and topic.")
    return LaunchDescription([*arguments, namespace, OpaqueFunction(function=_nodes, args=[graph])])


def _nodes(context: LaunchContext, graph: str) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in arguments_of(graph)}
    # launch leaves parameters behind in a file, and an address may hold a password.
    environment = {_SOURCE_VARIABLE: given["source"]}
    given["source"] = given["source"] and f"${_SOURCE_VARIABLE}"
    files = [ParameterFile(given["config"])] if given["config"] else []
    actions = []
    for node in GRAPHS[graph]:
        values = node.parameters(given)
        if "source" in node.arguments:
            # The processes start one by one. A recording waits for the other nodes, and the overlay only for a video.
            values["wait_for"] = sum(each.watches for each in GRAPHS[graph]) - (1 if given["video"] else 2)
        typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
        actions.append(
            Node(
                package=node.package,
                executable=node.executable,
                name=node.executable,
                # Even an empty one has the arguments filed under the node's full name, where they beat the config's.
                namespace=context.launch_configurations["namespace"],
                parameters=[*files, typed],
                additional_env=environment,
                output="screen",
                on_exit=_on_exit,
            )
        )
    return actions


def _on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
    """Half a graph would look like a running lookout. An exception is what makes `ros2 launch` exit non-zero."""
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed with status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} has finished")
