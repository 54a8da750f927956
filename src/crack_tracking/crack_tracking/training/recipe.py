"""The settings of a crack training, and the network, loss and card that follow from them."""

from pathlib import Path
from typing import ClassVar, Literal

from crack_tracking.architecture import Architecture
from crack_tracking.detector import CrackDetector
from crack_tracking.training.loss import CrackLoss
from crack_tracking.training.network import RetinaNet
from crack_tracking.training.samples import CrackSamples
from perception_core.enhance import Enhancement
from perception_core.errors import InputError
from perception_core.model import Card, ModelInput
from perception_core.settings import setting
from perception_training.labels import LabelSet
from perception_training.loop import Loss, Samples
from perception_training.recipe import IMAGENET, WEIGHTS_LICENCE, BaseRecipe, Side

_OWN_SHARE = 0.7  # The simulator keeps the network from forgetting what a few labelled images lack.


class Recipe(BaseRecipe):
    found_iou: ClassVar[float] = 0.3
    beta: ClassVar[float] = 1.5  # A surveyor can reject a false finding, and never sees a missed crack.

    task: Literal["cracks"] = "cracks"
    base: str = "cracks"
    crop: tuple[Side, Side] = (320, 320)
    learning_rate: float = setting(4e-4, "The peak rate, reached after a warm-up and left along a cosine.", gt=0)
    architecture: Architecture | None = setting(None, "The backbone, pyramid and anchors of a new network.")

    def card(self, classes: tuple[str, ...], data: list[dict[str, str]]) -> Card:
        if len(classes) > 1:
            raise InputError(f"a crack model has one class, and the labels have {', '.join(classes)}. Keep the cracks")
        card = super().card(classes, data)
        if self.architecture and self.base != IMAGENET:
            raise InputError(f"{self.base} has its architecture already. For a new network, set base to {IMAGENET}")
        return card.model_copy(update={"notes": ""})

    def new_card(self) -> Card:
        architecture = self.architecture or Architecture()
        return Card(
            task=self.task,
            classes=("crack",),
            input=ModelInput(usual_shape=(736, 1280)),
            enhancement=Enhancement(colour=True, stretch=False),
            threshold=0.5,
            weak_threshold=0.3,
            nms_iou=0.3,
            network=architecture.model_dump(mode="json"),
            licences={"weights": WEIGHTS_LICENCE, "backbone": f"see timm/{architecture.backbone}"},
        )

    def samples(self, labels: LabelSet, card: Card) -> Samples:
        return CrackSamples([(labels.entries, _OWN_SHARE)], Architecture(**card.network), self.crop)

    @staticmethod
    def network_for(card: Card, pretrained: bool = False) -> RetinaNet:
        return RetinaNet(Architecture.parse(card.network, "the card's network"), pretrained)

    @staticmethod
    def loss_for(card: Card) -> Loss:
        return CrackLoss(Architecture(**card.network))

    @staticmethod
    def detector(folder: Path, threshold: float) -> CrackDetector:
        return CrackDetector(folder, threshold=threshold)
