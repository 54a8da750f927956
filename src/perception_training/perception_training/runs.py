"""A training run in a folder, which ends as a model folder and keeps its checkpoint."""

import hashlib
from dataclasses import replace
from pathlib import Path

from perception_core.errors import InputError
from perception_core.model import CARD, Card, Model
from perception_training.export import export
from perception_training.labels import LabelSet, require_empty
from perception_training.loop import CHECKPOINT, Samples, load_result, read_checkpoint, train
from perception_training.recipe import BaseRecipe
from perception_training.scoring import calibrate_on

_HELD_OUT = 0.15


def hold_out(labels: LabelSet, validation: LabelSet | None) -> tuple[LabelSet, LabelSet]:
    """What to train on, and what to choose the thresholds on. A `test` split is in neither."""
    training = labels.only("", "train")
    validation = validation or labels.only("val")
    if not validation:
        # Neighbouring frames are near copies, so a random pick would flatter the model.
        cut = len(training) - max(1, round(_HELD_OUT * len(training)))
        training, validation = (
            replace(training, entries=part) for part in (training.entries[:cut], training.entries[cut:])
        )
    classes = tuple(name for name, count in training.counts().items() if count)
    if not classes:
        raise InputError("no labelled box is left to train on, once the val and test images are set aside")
    if unseen := [name for name, count in validation.counts().items() if count and name not in classes]:
        raise InputError(f"only the validation images show {', '.join(unseen)}. Label some for training, or pass --val")
    return replace(training, classes=classes), replace(validation, classes=classes)


def train_on(training: LabelSet, validation: LabelSet, recipe: BaseRecipe, out: Path) -> Model:
    card = recipe.card(training.classes, [{"set": "own data", "frames": str(len(training))}])
    digest = hashlib.sha256(repr([(entry.image.name, entry.labels) for entry in training.entries]).encode()).hexdigest()
    model = run(recipe, card, recipe.samples(training, card), out, digest)
    return calibrate_on(recipe, model, validation.for_model(card))


def run(recipe: BaseRecipe, card: Card, samples: Samples, folder: Path, data_digest: str = "") -> Model:
    """Train and export. The same call resumes, also with more steps."""
    if not any(folder.glob("checkpoint.p*")):
        require_empty(folder)
    network = recipe.network(card)
    about = {"card": card.model_dump(mode="json", exclude={"training": {"steps", "fast"}}), "data": data_digest}
    train(network, recipe.loss_for(card), samples, recipe, folder, about)
    return export(network, card, folder)


def latest(source: str) -> Model | dict:
    """The last checkpoint of a run, or the model if that is as new."""
    folder = Path(source)
    if not (folder / CHECKPOINT).exists():
        return Model.open(source)
    saved = read_checkpoint(folder)
    exported = (folder / CARD).exists() and Model.open(folder).card.training.get("steps") == saved["step"]
    return Model.open(folder) if exported else saved


def card_of(source: Model | dict) -> Card:
    if isinstance(source, Model):
        return source.card
    card = Card.parse(source["about"]["card"], CHECKPOINT)
    return card.model_copy(update={"training": card.training | {"steps": source["step"]}})


def export_run(recipe: BaseRecipe, source: Model | dict, out: Path) -> Model:
    require_empty(out)
    if isinstance(source, Model):
        return export(recipe.trained_network(source), source.card, out)
    network = recipe.network_for(card_of(source))
    load_result(network, source)
    return export(network, card_of(source), out)
