import itertools
import json
import signal
import time

import numpy as np
import pytest

from ir_ship_detection import ShipDetector
from ir_ship_detection.architecture import PAPER, SLIM
from ir_ship_detection.simulator import Conditions, passage
from media import assert_same_ships, write_labelled
from perception_core import boxes
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancement, Enhancer
from perception_core.inference import Runtime, RuntimeSettings
from perception_core.model import Model
from perception_training.labels import read_labels
from processes import KEELWATCH, ROOT, keelwatch

torch = pytest.importorskip("torch", reason="needs the train extra, which `make test` installs")

from ir_ship_detection.training.network import YoloV5Mobile  # noqa: E402
from ir_ship_detection.training.recipe import Recipe  # noqa: E402
from ir_ship_detection.training.samples import ShipSamples  # noqa: E402
from ir_ship_detection.training.shipped import build_model  # noqa: E402
from perception_training.augment import crop  # noqa: E402
from perception_training.export import export  # noqa: E402
from perception_training.loop import Schedule, read_checkpoint, train  # noqa: E402
from perception_training.runs import hold_out  # noqa: E402


@pytest.mark.parametrize(("architecture", "millions"), [(PAPER, 3.54), (SLIM, 0.62)])
def test_one_definition_has_both_sizes(architecture, millions):
    network = YoloV5Mobile(architecture)
    assert sum(weights.numel() for weights in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    assert [64 // output.shape[2] for output in network(torch.zeros(2, 1, 64, 96))] == list(architecture.strides)


@pytest.mark.parametrize("name", ["ships", "ships-paper"])
def test_a_shipped_models_recipe_weights_and_onnx_file_agree(shots, name):
    model, recipe = Model.open(name), Recipe.read(ROOT / f"config/train-{name}.yaml").card(("ship",), [])
    assert (recipe.training, recipe.enhancement) == (model.card.training, model.card.enhancement)
    network = Recipe.trained_network(model).eval()
    frame = Enhancer(model.card.enhancement)(shots[0].pixels)
    outputs = Runtime(model, RuntimeSettings(bf16=False))(frame)
    for ours, expected in zip(outputs, network(torch.from_numpy(frame)[None, None]), strict=True):
        assert np.abs(ours - expected.detach().numpy()).max() < 0.01


@pytest.mark.parametrize(("size", "loss", "steps"), [("slim", "peaks", 150), ("paper", "yolov5", 300)])
@pytest.mark.afresh
def test_a_new_network_learns_two_classes_and_finds_them_after_export(tmp_path, size, loss, steps):
    shot = passage(1, 2, Conditions(shape=(96, 192), pitch_px=0)).shoot()
    sample = Labelled(Enhancer(Enhancement())(shot.pixels), shot.xyxy, kinds=np.array([0, 1]))
    card = Recipe(base="imagenet", size=size, loss=loss).card(("kayak", "ferry"), [])
    torch.manual_seed(0)
    network, schedule = Recipe.network_for(card), Schedule(steps=steps, batch=2, learning_rate=4e-3, fast=False)
    train(network, Recipe.loss_for(card), lambda _: itertools.repeat(sample), schedule, tmp_path, {})
    model = export(network, card, tmp_path)
    found = ShipDetector(model.folder, threshold=0.3)(shot.pixels)
    found = found[:2]  # The best. After so few steps, rounding decides whether a stray box is left.
    assert_same_ships(found.xyxy, shot.xyxy, min_iou=0.5)
    assert found.classes[boxes.iou(shot.xyxy, found.xyxy).argmax(axis=1)].tolist() == ["kayak", "ferry"]
    assert b"site-packages" not in model.onnx()


def test_the_papers_recipe_trains(tmp_path):
    recipe = Recipe.read(ROOT / "config/train-paper.yaml", steps=2, batch=2).model_copy(update={"fast": False})
    card = recipe.card(("ship",), [])
    train(
        Recipe.network_for(card),
        Recipe.loss_for(card),
        ShipSamples(card.enhancement, None, recipe.crop),
        recipe,
        tmp_path,
        {},
    )
    group = read_checkpoint(tmp_path)["optimiser"]["param_groups"][0]
    assert (group["momentum"], group["weight_decay"], card.nms_iou, card.enhancement.gamma) == (0.937, 5e-4, 0.6, 4)


@pytest.mark.afresh
def test_the_rebuild_runs(tmp_path, data, monkeypatch):
    shipped = Model.open("ships").card
    monkeypatch.setattr("ir_ship_detection.training.shipped._VALIDATION_SCENES", 3)
    card = build_model(Recipe(steps=1, batch=2), data, tmp_path).card
    assert (card.scores.keys(), card.data) == (shipped.scores.keys(), shipped.data)


@pytest.mark.timeout(600)
def test_fine_tuning_survives_a_kill_and_learns_a_new_class(tmp_path, processes, shots):
    frames = [Labelled(shot.pixels, shot.xyxy, kinds=np.array([0, 1, 1])) for shot in shots[::6]]
    labels, out = write_labelled(tmp_path / "frames", frames, ["kayak", "ship"]), tmp_path / "model"
    (tmp_path / "quick.yaml").write_text("{crop: [128, 160], save_every: 10, steps: 130, learning_rate: 2e-3}")
    command = ["train", labels, "--out", out, "--recipe", tmp_path / "quick.yaml"]
    first = processes.start([KEELWATCH, *command])
    while first.poll() is None and not (out / "checkpoint.pt").exists():
        time.sleep(0.05)
    assert first.stop(signal.SIGKILL) == -signal.SIGKILL
    assert keelwatch("export", out, "--out", tmp_path / "early").returncode == 0
    assert ShipDetector(tmp_path / "early").card.training["steps"] < 130

    other = keelwatch(*command, "--classes", "ship,kayak")
    assert (other.returncode, "other data or settings" in other.stderr) == (2, True)
    second = keelwatch(*command)
    assert (second.returncode, "step 10 " in second.stderr, "step 130 " in second.stderr) == (0, False, True)
    assert keelwatch("eval", labels, "--model", out, "--iou", 0.3, "--out", tmp_path / "report").returncode == 0
    figures = json.loads((tmp_path / "report/metrics.json").read_text())["classes"]
    assert min(figures["kayak"]["ap"], figures["ship"]["ap"]) > 0.8


def test_training_keeps_off_a_folder_that_is_in_use_and_off_the_test_split(tmp_path, shots):
    for split, count in ("train", 10), ("test", 2):
        write_labelled(tmp_path / "set" / split, [Labelled(shot.pixels, shot.xyxy) for shot in shots[:count]])
    training, validation = hold_out(read_labels(tmp_path / "set"), None)
    assert (len(training), [entry.image.name for entry in validation.entries]) == (8, ["8.png", "9.png"])
    assert {entry.split for entry in training.entries + validation.entries} == {"train"}
    result = keelwatch("train", tmp_path / "set", "--out", tmp_path / "set")
    assert (result.returncode, "exists already" in result.stderr) == (2, True)


def test_a_crop_moves_the_box_with_its_pixels():
    pixels = np.zeros((300, 400), np.uint8)
    pixels[100:130, 50:110] = 255
    rng, checked = np.random.default_rng(0), 0
    for _ in range(60):
        view = crop(rng, Labelled(pixels, np.array([[50.0, 100, 110, 130]])), (128, 160), rng.uniform(0.3, 2))
        if len(view.xyxy):
            rows, columns = np.nonzero(view.pixels > 150)
            assert view.xyxy[0] == pytest.approx(
                [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.1
            )
            checked += 1
    assert checked > 30


def test_training_reads_only_train_splits(tmp_path, data):
    for split in data.glob("[tv]*/*/train.json"):
        folder = tmp_path / split.parent.relative_to(data)
        folder.mkdir(parents=True)
        for name in "train.json", "images":
            (folder / name).symlink_to(split.parent / name)
    samples = ShipSamples(Enhancement(), tmp_path, (256, 320))(np.random.default_rng(0))
    batch = [next(samples) for _ in range(150)]
    assert {(sample.pixels.shape, sample.pixels.dtype.name) for sample in batch} == {((256, 320), "uint8")}
    xyxy = np.vstack([sample.xyxy for sample in batch])
    assert boxes.well_formed(xyxy).all()
    assert boxes.sizes(xyxy)[:, 0].min() < 5 < 200 < boxes.sizes(xyxy)[:, 0].max()
