"""Settings, each declared once with its type, unit, range and help."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from perception_core.errors import InputError

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """Base of every group of settings: immutable, and unknown keys are refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @classmethod
    def parse(cls: type[S], values: Mapping[str, Any], origin: str) -> S:
        """Validate `values`, naming `origin` and each faulty key in the error."""
        try:
            return cls.model_validate(_nested(values) if isinstance(values, Mapping) else values)
        except ValidationError as error:
            faults = (
                ": ".join(
                    [
                        *map(str, fault["loc"]),
                        "no such setting"
                        if fault["type"] == "extra_forbidden"
                        else fault["msg"].removeprefix("Value error, "),
                    ]
                )
                for fault in error.errors()
            )
            raise InputError(f"{origin}: {'; '.join(faults)}") from None


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """ROS writes the names in a group with dots."""
    tree = {name: value for name, value in values.items() if "." not in str(name)}
    for name, value in values.items():
        group, dot, rest = str(name).partition(".")
        if dot and isinstance(members := tree.get(group, {}), Mapping):
            tree[group] = _nested({**members, rest: value})
    return tree


def leaves(settings: Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo, Any]]:
    """Each setting with its dotted name and value. A set of named groups comes before its members."""
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            yield from leaves(value, f"{prefix}{name}.")
            continue
        yield prefix + name, field, value
        for key, member in value.items() if isinstance(value, dict) else ():
            yield from leaves(member, f"{prefix}{name}.{key}.")


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def setting(default: Any, text: str, unit: str = "", live: bool = False, **limits: Any) -> Any:
    """A field, which if `live` can be changed in a running node. `limits` are pydantic's `ge`, `gt`, `le`, `lt`."""
    return Field(default, description=text, json_schema_extra={"unit": unit, "live": live}, **limits)
