"""Every message type that the graphs use, for reading and writing bags without ROS."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from keelwatch.setup_ros import INTERFACES


@cache
def types() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    ours: dict = {}
    for file in INTERFACES.glob("*/msg/*.msg"):
        ours |= get_types_from_msg(file.read_text(encoding="utf-8"), f"{file.parents[1].name}/msg/{file.stem}")
    store.register({name: definition for name, definition in ours.items() if name not in store.types})
    return store


def build(name: str, fields: dict[str, Any]) -> Any:
    """A message from nested dicts. What they leave out is zero or empty."""
    return types().types[name](*(_value(kind, fields.get(key)) for key, kind in types().fielddefs[name][1]))


def _value(kind: Any, given: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return build(detail, given or {})
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    item, length = detail
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.asarray([0] * length * (node == Nodetype.ARRAY) if given is None else given, item[1][0])
    return [_value(item, each) for each in given or ()]
