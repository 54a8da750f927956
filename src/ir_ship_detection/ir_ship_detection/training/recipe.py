"""How a ship model is made from nothing but ImageNet weights, the simulator and the public data."""

from pathlib import Path

import torch

from ir_ship_detection.architecture import Architecture
from ir_ship_detection.training.loss import ShipLoss
from ir_ship_detection.training.network import BACKBONE, YoloV5Mobile
from ir_ship_detection.training.samples import CROP, ShipSamples
from ir_ship_detection.training.scoring import calibrate
from perception_core.enhance import Enhancement
from perception_core.model import Card, Model
from perception_training.export import export
from perception_training.loop import Schedule, train

_SIMULATOR = {"set": "simulator", "source": "ir_ship_detection.simulator", "licence": "Apache-2.0"}
_PUBLIC_DATA = [
    {
        "set": "thermal/surf (train)",
        "source": "https://github.com/FJsRepo/InfML-HDD",
        "labels": "model-checked as free of ships",
        "licence": "MIT, (c) 2022 FuJian, (c) 2020 Lucas Tabelini Torres",
    },
    {
        "set": "visible/coral (train)",
        "source": "https://github.com/tunai/hybrid-boat-detection",
        "labels": "Marques et al., University of Victoria (WACV 2021)",
        "licence": "none stated; citation requested",
    },
    {
        "set": "visible/shore (train)",
        "source": "https://github.com/HSU-ANT/shore_livecams",
        "labels": "Ahlers, Bhattacharya, Nowak and Zoelzer (SITIS 2023)",
        "licence": "none stated; citation requested",
    },
    {
        "set": "visible/types (train)",
        "source": "https://github.com/gopichand7202/ship_dataset2",
        "labels": "Roboflow Universe projects personsthermaldrone/ship2-sxpwi, some1/typesofships, "
        "convert-g59qi/yolov5-1kjvs and valenspace/boatdetectionyolov8",
        "licence": "CC BY 4.0, as the uploaders state",
    },
]


def build_model(
    out: Path,
    architecture: Architecture,
    schedule: Schedule,
    data: Path | None,
    pretrained: bool = True,
    scenes: int = 600,
) -> Model:
    """Train, export to `out`/model and calibrate on `scenes` validation scenes. A second call resumes."""
    card = Card(
        task="ships",
        classes=("ship",),
        enhancement=Enhancement(),
        threshold=0.5,
        weak_threshold=0.5,
        nms_iou=0.3,
        network=architecture.model_dump(mode="json"),
        training={"crop": list(CROP), **schedule.model_dump(exclude={"save_every"})},
        data=[_SIMULATOR, *(_PUBLIC_DATA if data else [])],
        licences={
            "weights": "Apache-2.0. See `data` for the terms of the images that they learned from.",
            "backbone": f"timm/{BACKBONE}: Apache-2.0, pretrained on ImageNet-1k",
        },
    )
    torch.manual_seed(schedule.seed)
    network: torch.nn.Module = YoloV5Mobile(architecture, pretrained=pretrained)
    network = train(
        network, ShipLoss(architecture), ShipSamples(card.enhancement, data), schedule, out / "checkpoint.pt"
    )
    return calibrate(export(network, card, out / "model"), data, scenes)
