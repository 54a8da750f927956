"""Which application serves a model. Each is imported only when it is needed."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from perception_core.errors import InputError


class _Task(NamedTuple):
    package: str
    detector: str
    node: str  # whose section of a parameter file holds the detector's settings
    unnamed_class: str


TASKS = {
    "ships": _Task("ir_ship_detection", "ShipDetector", "ship_detector", "ship"),
    "cracks": _Task("crack_tracking", "CrackDetector", "inspection", "crack"),
}


def task_of(model: str | Path) -> str:
    from perception_core.model import CARD, Model

    opened = Model.open(model)
    if opened.card.task not in TASKS:
        raise InputError(f"{opened.folder / CARD}: the task is {opened.card.task!r}, not {' or '.join(TASKS)}")
    return opened.card.task


def task_to_train(recipe: Path | None, base: str) -> str:
    """What a recipe or the model to start from says, or an empty string."""
    from perception_core.settings import read_yaml

    fields = read_yaml(recipe) if recipe else {}
    fields = fields if isinstance(fields, dict) else {}  # The recipe itself names that fault.
    if (task := str(fields.get("task") or "")) and task not in TASKS:
        raise InputError(f"{recipe}: the task is {task!r}, not {' or '.join(TASKS)}")
    base = base or str(fields.get("base") or "")
    return task or ("" if base in ("", "imagenet") else task_of(base))


def part(task: str, name: str) -> Any:
    """What each application has under one name, such as "training.recipe:Recipe"."""
    return resolve_name(f"{TASKS[task].package}.{name}")


def detector_for(model: str | Path, **options: Any) -> Any:
    task = task_of(model)
    return part(task, f"detector:{TASKS[task].detector}")(model, **options)
