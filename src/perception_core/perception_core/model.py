"""A model folder: its card, its ONNX file, and its weights for fine-tuning."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from perception_core.enhance import Enhancement
from perception_core.errors import InputError
from perception_core.settings import Settings, read_yaml

CARD, ONNX, WEIGHTS = "card.yaml", "model.onnx", "weights.safetensors"
CARD_VERSION = 1
# The package that carries each shipped model, in its `models` folder. It is located, never imported.
_SHIPPED = {"ships": "ir_ship_detection", "ships-paper": "ir_ship_detection", "cracks": "crack_tracking"}


class ModelInput(Settings):
    """The network takes uint8 of shape (1, 1, rows, columns), and a last axis for BGR if it is a colour model.

    Any size will do that `multiple_px` divides.
    """

    multiple_px: int = Field(default=32, ge=1)
    usual_shape: tuple[int, int] = (512, 640)


class Card(Settings):
    """All that training and running must agree on, and where the model came from."""

    version: int = CARD_VERSION
    task: str
    notes: str = ""
    classes: tuple[str, ...] = Field(min_length=1)
    input: ModelInput = ModelInput()
    enhancement: Enhancement
    threshold: float = Field(gt=0, le=1)
    weak_threshold: float = Field(gt=0, le=1)
    nms_iou: float = Field(gt=0, le=1)
    network: dict[str, Any]
    onnx_sha256: str = ""
    training: dict[str, Any] = {}
    data: list[dict[str, str]] = []
    scores: dict[str, Any] = {}
    licences: dict[str, str] = {}

    @property
    def usual_shape(self) -> tuple[int, ...]:
        return (*self.input.usual_shape, 3) if self.enhancement.colour else self.input.usual_shape


@dataclass(frozen=True)
class Model:
    folder: Path
    card: Card

    @classmethod
    def open(cls, name_or_folder: str | Path, task: str = "") -> "Model":
        """With a `task`, a model for another is refused."""
        folder = _locate(name_or_folder)
        fields = read_yaml(folder / CARD)
        version = fields.get("version") if isinstance(fields, dict) else None
        if version != CARD_VERSION:
            raise InputError(f"{folder / CARD} has format version {version!r}, and this release reads {CARD_VERSION}")
        card = Card.parse(fields, str(folder / CARD))
        if task not in ("", card.task):
            raise InputError(f"{folder / CARD} describes a model for {card.task}, not for {task}")
        return cls(folder, card)

    def onnx(self) -> bytes:
        """The network, checked to be the one that the card describes."""
        data = _read(self.folder / ONNX)
        if hashlib.sha256(data).hexdigest() != self.card.onnx_sha256:
            raise InputError(
                f"{self.folder / ONNX} is cut short or belongs to another model: its SHA-256 is not the card's"
            )
        return data

    def save_card(self) -> None:
        text = yaml.safe_dump(self.card.model_dump(mode="json"), sort_keys=False, default_flow_style=None, width=118)
        (self.folder / CARD).write_text(text, encoding="utf-8")


def _locate(name_or_folder: str | Path) -> Path:
    if name_or_folder in _SHIPPED and (spec := find_spec(_SHIPPED[str(name_or_folder)])) and spec.origin:
        return Path(spec.origin).parent / "models" / name_or_folder
    folder = Path(name_or_folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{name_or_folder} is neither a model folder nor a shipped model ({', '.join(_SHIPPED)})")
    return folder


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
