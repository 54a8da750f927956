"""Prints the parameter tables of docs/nodes.md from the nodes' declarations."""

import json
from pkgutil import resolve_name
from typing import Literal, get_args, get_origin

from keelwatch.graphs import GRAPHS, GraphNode
from perception_core.settings import leaves
from perception_ros.parameters import is_live, unit_and_range


def parameter_table(node: GraphNode) -> str:
    rows = ["| parameter | default | unit and range | meaning |", "|---|---|---|---|"]
    for name, field, _ in leaves(resolve_name(node.node_class).settings_type()):
        choices = ", ".join(get_args(field.annotation)) if get_origin(field.annotation) is Literal else ""
        default = "unset" if field.default is None else f"`{json.dumps(field.default)}`"
        title = f"`{name}`" + " (live)" * is_live(field)
        rows.append(f"| {title} | {default} | {choices or unit_and_range(field)} | {field.description} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    for graph_node in {node.executable: node for graph in ("cracks", "vessel") for node in GRAPHS[graph]}.values():
        print(f"## {graph_node.executable}\n\n{parameter_table(graph_node)}")
