import itertools
import json
import shutil

import cv2
import numpy as np
import pytest
import yaml

from crack_tracking import CrackDetector
from crack_tracking.truth import CRACK, Outlined
from perception_core import boxes
from perception_core.inference import Runtime, RuntimeSettings
from perception_core.model import Model
from processes import ROOT, keelwatch
from surfaces import add_crack, plate

torch = pytest.importorskip("torch", reason="needs the train extra, which `make test` installs")

from crack_tracking.training import shipped  # noqa: E402
from crack_tracking.training.augment import view  # noqa: E402
from crack_tracking.training.recipe import Recipe  # noqa: E402
from perception_training.export import export  # noqa: E402
from perception_training.loop import Schedule, train  # noqa: E402


def outlined_crack(shape, seed=0):
    pixels = plate(shape, seed)
    points = add_crack(pixels, np.divide(shape[::-1], 2), 30 + 40 * seed, 0.7 * min(shape), seed=seed)
    label = cv2.polylines(np.zeros(shape, np.uint8), [points.astype(np.int32)], False, 1, 6)
    return Outlined.bare(pixels.astype(np.uint8)).with_crack(label)


@pytest.fixture
def labelled(tmp_path):
    """Outlines, as LabelMe saves them."""
    (folder := tmp_path / "frames").mkdir()
    for seed in range(4):
        image = outlined_crack((200, 260), seed)
        cv2.imwrite(str(folder / f"{seed}.jpg"), image.pixels)
        shapes = [{"label": "crack", "points": image.points[0][::8].tolist(), "shape_type": "polygon"}]
        (folder / f"{seed}.json").write_text(json.dumps({"shapes": shapes, "imagePath": f"{seed}.jpg"}))
    return folder


def test_the_shipped_recipe_weights_and_onnx_file_agree():
    model, recipe = Model.open("cracks"), Recipe.read(ROOT / "config/train-cracks.yaml").card(("crack",), [])
    assert (recipe.training, recipe.network) == (model.card.training, model.card.network)
    assert "No real set of cracks in ship tanks" in model.card.notes
    frame = outlined_crack((160, 224)).pixels
    outputs, network = Runtime(model, RuntimeSettings(bf16=False))(frame), Recipe.trained_network(model).eval()
    for ours, expected in zip(outputs, network(torch.from_numpy(frame)[None, None]), strict=True):
        assert np.abs(ours - expected.detach().numpy()).max() < 0.02


@pytest.mark.afresh
def test_a_new_network_learns_a_cracks_box_and_mask(tmp_path):
    sample, card = outlined_crack((128, 160)), Recipe(base="imagenet").card(("crack",), [])
    torch.manual_seed(0)
    network, schedule = Recipe.network_for(card), Schedule(steps=200, batch=2, learning_rate=4e-3, fast=False)
    train(network, Recipe.loss_for(card), lambda _: itertools.repeat(sample), schedule, tmp_path, {})
    sighting = CrackDetector(export(network, card, tmp_path).folder, merge="boxes").examine(sample.pixels)
    assert boxes.iou(sighting.detections.xyxy, sample.xyxy).tolist() == [[pytest.approx(1, abs=0.25)]]
    ours, truth = sighting.mask() > 0, sample.mask == CRACK
    assert (ours & truth).sum() > 0.6 * (ours | truth).sum()


def test_fine_tuning_takes_crack_labels_and_optimised_anchors_make_a_recipe(tmp_path, labelled):
    (tmp_path / "quick.yaml").write_text("{crop: [128, 128], batch: 4, steps: 5, learning_rate: 1e-5}")
    keelwatch("train", labelled, "--out", tmp_path / "model", "--recipe", tmp_path / "quick.yaml", check=True)
    assert len(CrackDetector(tmp_path / "model")(outlined_crack((200, 260), 5).pixels)) == 1
    (tmp_path / "anchors.yaml").write_text(keelwatch("dataset", "anchors", labelled, "--ratios", 3, check=True).stdout)
    assert len(Recipe.read(tmp_path / "anchors.yaml").card(("crack",), []).network["ratios"]) == 3


@pytest.mark.afresh
def test_the_papers_network_trains_exports_and_runs(tmp_path, labelled):
    recipe = yaml.safe_load((ROOT / "config/train-cracks-paper.yaml").read_text())
    (tmp_path / "paper.yaml").write_text(yaml.safe_dump(recipe | {"crop": [256, 256], "fast": False, "steps": 2}))
    keelwatch("train", labelled, "--out", tmp_path / "run", "--recipe", tmp_path / "paper.yaml", check=True)
    assert Model.open(tmp_path / "run").card.network == recipe["architecture"]
    options = "--model", tmp_path / "run", "--config", ROOT / "config/cracks-paper.yaml"
    keelwatch("inspect", labelled / "0.jpg", "--out", tmp_path / "survey", *options, check=True)
    assert json.loads((tmp_path / "survey/cracks.json").read_text())["complete"]
    shutil.rmtree(tmp_path / "run")


def test_an_augmented_box_stays_tight_around_its_crack():
    rng, image = np.random.default_rng(0), outlined_crack((300, 400))
    views = [view(rng, image, (160, 192), rng.uniform(0.4, 1.5)) for _ in range(60)]
    assert sum(len(each.xyxy) for each in views) > 45
    for each in (each for each in views if len(each.xyxy)):
        assert each.xyxy[0] == pytest.approx(boxes.around(np.argwhere(each.mask)[:, ::-1] + 0.5), abs=4)
        assert each.pixels[each.mask > 0].mean() < 0.9 * image.pixels.mean()


def test_the_shipped_mix_reads_only_train_splits(tmp_path, data):
    for split in data.glob("cracks/*/train.json"):
        (folder := tmp_path / split.parent.relative_to(data)).mkdir(parents=True)
        for name in "train.json", "images":
            (folder / name).symlink_to(split.parent / name)
    samples = shipped.samples(tmp_path, Model.open("cracks").card, (320, 320))(np.random.default_rng(0))
    batch = [next(samples) for _ in range(120)]
    assert {(each.pixels.shape, each.mask.shape) for each in batch} == {((320, 320, 3), (320, 320))}
    assert boxes.well_formed(np.vstack([each.xyxy for each in batch])).all()
    assert 20 < sum(not len(each.xyxy) for each in batch) < 70
