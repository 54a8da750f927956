"""The settings of a training, and the network, loss and card that follow from them."""

from pathlib import Path
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load

from ir_ship_detection.architecture import SIZES, Architecture
from ir_ship_detection.training.loss import ShipLoss
from ir_ship_detection.training.network import BACKBONE, YoloV5Mobile
from ir_ship_detection.training.yolo_loss import YoloLoss
from perception_core.enhance import Enhancement
from perception_core.errors import InputError
from perception_core.model import WEIGHTS, Card, Model
from perception_core.settings import read_yaml, setting
from perception_training.loop import Loss, Schedule

IMAGENET = "imagenet"
_Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]


class Recipe(Schedule):
    """The defaults fine-tune the shipped model in a few minutes. What is unset comes from the base model."""

    version: Literal[1] = 1
    base: str = setting("ships", "A shipped model or a model folder to start from, or `imagenet` for a new network.")
    size: Literal["slim", "paper"] = setting("slim", "The size of a new network.")
    loss: Literal["peaks", "yolov5"] | None = setting(None, "A new network takes `peaks`.")
    enhancement: Enhancement | None = setting(None, "The card's entry of that name.")
    nms_iou: float | None = setting(None, "Overlap above which the weaker of two boxes is dropped.", gt=0, le=1)
    crop: tuple[_Side, _Side] = setting((256, 320), "Rows and columns of a training view.", "px")
    steps: int = setting(500, "Number of batches.", ge=1)
    learning_rate: float = setting(1e-3, "The peak rate, reached after a warm-up and left along a cosine.", gt=0)
    fast: bool = setting(False, "Compile the network, and use bfloat16 where it is native. Needs a C++ compiler.")
    save_every: int = setting(50, "Steps between checkpoints.", ge=1)

    @classmethod
    def read(cls, path: Path | None, **options: Any) -> "Recipe":
        """The file's recipe, and over it the options that were given."""
        recipe = cls.parse(read_yaml(path) or {}, str(path)) if path else cls()
        return cls.parse(recipe.model_dump() | {name: value for name, value in options.items() if value}, "options")

    def card(self, classes: tuple[str, ...], data: list[dict[str, str]]) -> Card:
        """The card of the model to be trained, with its base's thresholds until it has its own."""
        base = _new_card(SIZES[self.size]) if self.base == IMAGENET else Model.open(self.base).card
        if base.task != "ships":
            raise InputError(f"{self.base} is a model for {base.task}, not for ships")
        if self.size != "slim" and self.base != IMAGENET:
            raise InputError(f"{self.base} has its size already. For a new network, set base to {IMAGENET}")
        training = self.model_dump(mode="json", include={*Schedule.model_fields, "crop"} - {"save_every"})
        changes = {
            "classes": classes,
            "enhancement": self.enhancement or base.enhancement,
            "nms_iou": self.nms_iou or base.nms_iou,
            "training": {"base": Path(self.base).name, "loss": self.loss or base.training["loss"], **training},
            "data": base.data + [entry for entry in data if entry not in base.data],
            "scores": {},
        }
        return base.model_copy(update=changes)

    def network(self, card: Card) -> YoloV5Mobile:
        torch.manual_seed(self.seed)
        if self.base == IMAGENET:
            return network_for(card, pretrained=True)
        base = Model.open(self.base)
        network = trained_network(base)
        network.set_classes(
            [base.card.classes.index(name) if name in base.card.classes else 0 for name in card.classes]
        )
        return network


def loss_for(card: Card) -> Loss:
    kind = YoloLoss if card.training["loss"] == "yolov5" else ShipLoss
    return kind(Architecture(**card.network), len(card.classes))


def network_for(card: Card, pretrained: bool = False) -> YoloV5Mobile:
    return YoloV5Mobile(Architecture.parse(card.network, "the card's network"), len(card.classes), pretrained)


def trained_network(model: Model) -> YoloV5Mobile:
    network = network_for(model.card)
    try:
        network.load_state_dict(load((model.folder / WEIGHTS).read_bytes()))
    except (SafetensorError, RuntimeError):
        raise InputError(f"{model.folder / WEIGHTS} is cut short, or belongs to another model") from None
    return network


def _new_card(architecture: Architecture) -> Card:
    return Card(
        task="ships",
        classes=("ship",),
        enhancement=Enhancement(),
        threshold=0.4,
        weak_threshold=0.25,
        nms_iou=0.3,
        network=architecture.model_dump(mode="json"),
        training={"loss": "peaks"},
        licences={
            "weights": "Apache-2.0. See `data` for the terms of the images that they learned from.",
            "backbone": f"timm/{BACKBONE}: Apache-2.0, pretrained on ImageNet-1k",
        },
    )
