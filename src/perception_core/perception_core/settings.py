"""Settings, each declared once with its type, unit, range and help."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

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
            return cls.model_validate(values)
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


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def setting(default: Any, text: str, unit: str = "", **limits: Any) -> Any:
    """Declare a field. `limits` are pydantic's `ge`, `gt`, `le` and `lt`."""
    return Field(default, description=text, json_schema_extra={"unit": unit}, **limits)
