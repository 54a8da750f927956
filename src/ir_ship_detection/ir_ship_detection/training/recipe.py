"""The settings of a ship training, and the network, loss and card that follow from them."""

from pathlib import Path
from typing import Any, ClassVar, Literal

from torch import nn

from ir_ship_detection.architecture import SIZES, Architecture
from ir_ship_detection.detector import ShipDetector
from ir_ship_detection.training.loss import ShipLoss
from ir_ship_detection.training.network import BACKBONE, YoloV5Mobile
from ir_ship_detection.training.own_data import OwnSamples
from ir_ship_detection.training.yolo_loss import YoloLoss
from perception_core.enhance import Enhancement
from perception_core.errors import InputError
from perception_core.model import Card, Model
from perception_core.settings import setting
from perception_training.labels import LabelSet
from perception_training.loop import Loss, Samples
from perception_training.recipe import IMAGENET, WEIGHTS_LICENCE, BaseRecipe


class Recipe(BaseRecipe):
    found_iou: ClassVar[float] = 0.1

    task: Literal["ships"] = "ships"
    base: str = "ships"
    size: Literal["slim", "paper"] = setting("slim", "The size of a new network.")
    loss: Literal["peaks", "yolov5"] | None = setting(None, "A new network takes `peaks`.")
    enhancement: Enhancement | None = setting(None, "The card's entry of that name.")

    def card(self, classes: tuple[str, ...], data: list[dict[str, str]]) -> Card:
        card = super().card(classes, data)
        if self.size != "slim" and self.base != IMAGENET:
            raise InputError(f"{self.base} has its size already. For a new network, set base to {IMAGENET}")
        training = card.training | {"loss": self.loss or card.training["loss"]}
        return card.model_copy(update={"enhancement": self.enhancement or card.enhancement, "training": training})

    def network(self, card: Card) -> nn.Module:
        network: Any = super().network(card)
        if self.base != IMAGENET:
            known = Model.open(self.base).card.classes
            network.set_classes([known.index(name) if name in known else 0 for name in card.classes])
        return network

    def new_card(self) -> Card:
        return Card(
            task=self.task,
            classes=("ship",),
            enhancement=Enhancement(),
            threshold=0.4,
            weak_threshold=0.25,
            nms_iou=0.3,
            network=SIZES[self.size].model_dump(mode="json"),
            training={"loss": "peaks"},
            licences={
                "weights": WEIGHTS_LICENCE,
                "backbone": f"timm/{BACKBONE}: Apache-2.0, pretrained on ImageNet-1k",
            },
        )

    def samples(self, labels: LabelSet, card: Card) -> Samples:
        return OwnSamples(labels, card, self.crop)

    @staticmethod
    def network_for(card: Card, pretrained: bool = False) -> YoloV5Mobile:
        return YoloV5Mobile(Architecture.parse(card.network, "the card's network"), len(card.classes), pretrained)

    @staticmethod
    def loss_for(card: Card) -> Loss:
        kind = YoloLoss if card.training["loss"] == "yolov5" else ShipLoss
        return kind(Architecture(**card.network), len(card.classes))

    @staticmethod
    def detector(folder: Path, threshold: float) -> ShipDetector:
        return ShipDetector(folder, threshold=threshold)
