"""The settings of a training. Each application adds its own, and the parts that follow from them."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import numpy as np
import torch
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load
from torch import nn

from perception_core.boxes import Detections
from perception_core.errors import InputError
from perception_core.model import WEIGHTS, Card, Model
from perception_core.settings import read_yaml, setting
from perception_training.labels import LabelSet
from perception_training.loop import Loss, Samples, Schedule

IMAGENET = "imagenet"
WEIGHTS_LICENCE = "Apache-2.0. See `data` for the terms of the images that they learned from."
Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
R = TypeVar("R", bound="BaseRecipe")


class BaseRecipe(Schedule):
    """The defaults fine-tune a shipped model in a few minutes. What is unset comes from the base model."""

    found_iou: ClassVar[float]  # at which a box counts when thresholds are chosen
    beta: ClassVar[float] = 1.0  # of the F-score by which the threshold is chosen

    version: Literal[1] = 1
    task: str = setting("", "`ships` or `cracks`. Only a new network needs it.")
    base: str = setting("", "A shipped model or a model folder to start from, or `imagenet` for a new network.")
    nms_iou: float | None = setting(None, "Overlap above which the weaker of two boxes is dropped.", gt=0, le=1)
    crop: tuple[Side, Side] = setting((256, 320), "Rows and columns of a training view.", "px")
    steps: int = setting(500, "Number of batches.", ge=1)
    learning_rate: float = setting(1e-3, "The peak rate, reached after a warm-up and left along a cosine.", gt=0)
    fast: bool = setting(False, "Compile the network, and use bfloat16 where it is native. Needs a C++ compiler.")
    save_every: int = setting(50, "Steps between checkpoints.", ge=1)

    @classmethod
    def read(cls: type[R], path: Path | None, **options: Any) -> R:
        """The file's recipe, and over it the options that were given."""
        recipe = cls.parse(read_yaml(path) or {}, str(path)) if path else cls()
        return cls.parse(recipe.model_dump() | {name: value for name, value in options.items() if value}, "options")

    def card(self, classes: tuple[str, ...], data: list[dict[str, str]]) -> Card:
        """The card of the model to be trained, with its base's thresholds until it has its own."""
        base = self.new_card() if self.base == IMAGENET else Model.open(self.base, self.task).card
        training = self.model_dump(mode="json", include={*Schedule.model_fields, "crop"} - {"save_every"})
        changes = {
            "classes": classes,
            "nms_iou": self.nms_iou or base.nms_iou,
            "training": base.training | {"base": Path(self.base).name, **training},
            "data": base.data + [entry for entry in data if entry not in base.data],
            "scores": {},
        }
        return base.model_copy(update=changes)

    def network(self, card: Card) -> nn.Module:
        """The network to start from."""
        torch.manual_seed(self.seed)
        if self.base == IMAGENET:
            return self.network_for(card, pretrained=True)
        return self.trained_network(Model.open(self.base))

    @classmethod
    def trained_network(cls, model: Model) -> nn.Module:
        network = cls.network_for(model.card)
        try:
            network.load_state_dict(load((model.folder / WEIGHTS).read_bytes()))
        except (SafetensorError, RuntimeError):
            raise InputError(f"{model.folder / WEIGHTS} is cut short, or belongs to another model") from None
        return network

    @abstractmethod
    def new_card(self) -> Card:
        """For a network that starts from ImageNet."""

    @abstractmethod
    def samples(self, labels: LabelSet, card: Card) -> Samples:
        """Training views of a user's labelled images."""

    @staticmethod
    @abstractmethod
    def network_for(card: Card, pretrained: bool = False) -> nn.Module: ...

    @staticmethod
    @abstractmethod
    def loss_for(card: Card) -> Loss: ...

    @staticmethod
    @abstractmethod
    def detector(folder: Path, threshold: float) -> Callable[[np.ndarray], Detections]: ...
