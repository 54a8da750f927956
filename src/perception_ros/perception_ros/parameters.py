"""ROS parameters from a group of settings."""

import os
from typing import Any, TypeVar

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from perception_core.addresses import redact
from perception_core.errors import InputError
from perception_core.settings import Settings, leaves, setting

S = TypeVar("S", bound=Settings)
_LIMITS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class NodeSettings(Settings):
    autostart: bool = setting(True, "Configure and activate at once. Switch it off for a lifecycle manager.")


def unit_and_range(field: FieldInfo) -> str:
    limits = [
        f"{word} {getattr(limit, key)}"
        for limit in field.metadata
        for key, word in _LIMITS.items()
        if hasattr(limit, key)
    ]
    extra: Any = field.json_schema_extra
    return ", ".join(filter(None, [extra["unit"], *limits]))


def is_live(field: FieldInfo) -> bool:
    extra: Any = field.json_schema_extra
    return extra["live"]


def declare(node: Node, settings_type: type[S]) -> tuple[S, set[str]]:
    """Declare each field as a parameter. Returns the settings, and the given names that are none of them.

    A value of `$NAME` is read from that environment variable. A password never reaches a readable parameter.
    """
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    mine = {
        name: _from_environment(value)
        for name, value in given.items()
        if name.split(".")[0] in settings_type.model_fields
    }
    settings = settings_type.parse(mine, f"parameters of {node.get_name()}")
    for name, field, value in leaves(settings):
        if isinstance(value, dict):
            continue
        descriptor = ParameterDescriptor(
            description=field.description,
            additional_constraints=unit_and_range(field),
            read_only=not is_live(field),
            dynamic_typing=True,
        )
        node.declare_parameter(
            name, redact(value) if isinstance(value, str) else value, descriptor, ignore_override=True
        )
    return settings, {name for name in given if not node.has_parameter(name) and not name.startswith("qos_overrides.")}


def changed(settings: S, given: list[Parameter]) -> S:
    values = {each.name: each.value for each in given if each.name in type(settings).model_fields}
    if odd := [name for name, value in values.items() if value is None or isinstance(value, bool)]:
        raise InputError(f"{odd[0]} takes a number")
    return settings.parse(dict(settings) | values, "refused")


def _from_environment(value: Any) -> Any:
    return os.environ.get(value[1:], value) if isinstance(value, str) and value.startswith("$") else value
