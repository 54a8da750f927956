"""A training run in a folder, which ends as a model folder and keeps its checkpoint."""

from pathlib import Path

from ir_ship_detection.training.recipe import Recipe, loss_for, network_for, trained_network
from perception_core.model import CARD, Card, Model
from perception_training.export import export
from perception_training.labels import require_empty
from perception_training.loop import CHECKPOINT, Samples, load_result, read_checkpoint, train


def run(recipe: Recipe, card: Card, samples: Samples, folder: Path, data_digest: str = "") -> Model:
    """Train and export. The same call resumes, also with more steps."""
    if not any(folder.glob("checkpoint.p*")):
        require_empty(folder)
    network = recipe.network(card)
    about = {"card": card.model_dump(mode="json", exclude={"training": {"steps", "fast"}}), "data": data_digest}
    train(network, loss_for(card), samples, recipe, folder, about)
    return export(network, card, folder)


def export_run(source: str, out: Path) -> Model:
    """A model folder from a run's last checkpoint, or from the weights of a model."""
    require_empty(out)
    folder = Path(source)
    saved = read_checkpoint(folder) if (folder / CHECKPOINT).exists() else None
    if saved is None or _is_exported(folder, saved["step"]):
        model = Model.open(source)
        return export(trained_network(model), model.card, out)
    card = Card.parse(saved["about"]["card"], str(folder / CHECKPOINT))
    network = network_for(card)
    load_result(network, saved)
    return export(network, card.model_copy(update={"training": card.training | {"steps": saved["step"]}}), out)


def _is_exported(folder: Path, step: int) -> bool:
    return (folder / CARD).exists() and Model.open(folder).card.training.get("steps") == step
