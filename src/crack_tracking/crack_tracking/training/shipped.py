"""How the shipped model is made from ImageNet weights, the simulator and the public data."""

from collections.abc import Iterator
from pathlib import Path

from crack_tracking.architecture import Architecture
from crack_tracking.training.recipe import Recipe
from crack_tracking.training.samples import CrackSamples
from perception_core.datasets import Labelled
from perception_core.model import Card, Model
from perception_training.labels import read_labels
from perception_training.runs import run
from perception_training.scoring import add_score, calibrate_on

# Each set's share of the samples: that of its cracked images, and that of its crack-free ones.
_SHARES = {"welds": (0.18, 0.14), "concrete": (0.17, 0.0), "aircraft": (0.04, 0.0), "clean": (0.0, 0.08)}
_VALIDATION_SETS, _TEST_SETS = ("welds", "concrete"), ("welds", "concrete", "aircraft", "steel", "clean")
_NOTES = (
    "No real set of cracks in ship tanks was available, so this model has never seen a crack in a ship. It learned "
    "from cracked welds, concrete, aircraft skin and simulated steel. To fine-tune it on your own tanks, outline the "
    "cracks in some hundred frames with LabelMe, add crack-free frames, and run: "
    "keelwatch train FRAMES --model cracks --out my_model"
)
_DATA = [
    {"set": "simulator", "source": "crack_tracking.simulator", "licence": "Apache-2.0"},
    {
        "set": "cracks/welds (train)",
        "source": "https://github.com/SegBin-ai/VortexLens",
        "labels": "the authors of Roboflow's welding-2bplp/weld-quality-inspection-rei9l",
        "licence": "CC BY 4.0",
    },
    {
        "set": "cracks/concrete (train)",
        "source": "https://github.com/Orchid7csy/Road_fixer_SWS3009",
        "labels": "the authors of crack-seg (Roboflow's university-bswxt/crack-bphdr)",
        "licence": "none stated for the images; the set's data.yaml has an AGPL-3.0 header",
    },
    {
        "set": "cracks/aircraft (train)",
        "source": "https://github.com/cparyoto/Aircraft-Skin-Defect-Detection-YOLOv9-Vs.-RT-DETR",
        "labels": "the authors of Roboflow's innovation-hangar/innovation-hangar-v2",
        "licence": "CC BY 4.0; the repository is GPL-3.0",
    },
    {
        "set": "cracks/clean, tanks (train)",
        "source": "https://github.com/ntnu-arl/ballast_water_tank_dataset",
        "labels": "model-labelled crack-free",
        "licence": "none stated",
    },
    {
        "set": "cracks/clean, hull (train)",
        "source": "https://github.com/Scream-Prox/Hull-inspection-system",
        "labels": "model-labelled crack-free",
        "licence": "Apache-2.0",
    },
]


def samples(data: Path, card: Card, shape: tuple[int, int]) -> CrackSamples:
    """Reads only the `train` splits."""
    groups = [
        ([entry for entry in entries if bool(entry.labels) == cracked], share)
        for name, shares in _SHARES.items()
        for entries in [read_labels(data / "cracks" / name / "train.json").entries]
        for cracked, share in zip((True, False), shares, strict=True)
        if share
    ]
    return CrackSamples(groups, Architecture(**card.network), shape)


def build_model(recipe: Recipe, data: Path, out: Path) -> Model:
    """The test splits are measured only once the thresholds are fixed."""

    def images(split: str, *names: str) -> Iterator[Labelled]:
        for name in names:
            yield from read_labels(data / "cracks" / name / f"{split}.json").for_model(card)

    card = recipe.card(("crack",), _DATA).model_copy(update={"notes": _NOTES})
    model = run(recipe, card, samples(data, card, recipe.crop), out)
    model = calibrate_on(recipe, model, images("val", *_VALIDATION_SETS), f"{' and '.join(_VALIDATION_SETS)} (val)")
    for name in _TEST_SETS:
        model = add_score(recipe, model, images("test", name), f"cracks/{name} (test)")
    return model
