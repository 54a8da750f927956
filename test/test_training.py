import numpy as np
import pytest

from ir_ship_detection import ShipDetector
from ir_ship_detection.architecture import PAPER, SLIM, Architecture
from ir_ship_detection.simulator import Conditions, passage
from media import assert_same_ships
from perception_core import boxes
from perception_core.datasets import Labelled
from perception_core.enhance import Enhancement, Enhancer
from perception_core.model import WEIGHTS, Model

torch = pytest.importorskip("torch", reason="needs the train extra, which `make test` installs")

from safetensors.torch import load_file  # noqa: E402

from ir_ship_detection.training.loss import ShipLoss  # noqa: E402
from ir_ship_detection.training.network import YoloV5Mobile  # noqa: E402
from ir_ship_detection.training.recipe import build_model  # noqa: E402
from ir_ship_detection.training.samples import CROP, ShipSamples  # noqa: E402
from perception_core.inference import Runtime, RuntimeSettings  # noqa: E402
from perception_training.augment import crop  # noqa: E402
from perception_training.export import export  # noqa: E402
from perception_training.loop import Schedule, train  # noqa: E402


@pytest.mark.parametrize(("architecture", "millions"), [(PAPER, 3.54), (SLIM, 0.62)])
def test_one_definition_has_both_sizes(architecture, millions):
    network = YoloV5Mobile(architecture)
    assert sum(weights.numel() for weights in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    assert [64 // output.shape[2] for output in network(torch.zeros(2, 1, 64, 96))] == list(architecture.strides)


def test_the_shipped_weights_and_onnx_file_are_one_network(shots):
    model = Model.open("ships")
    network = YoloV5Mobile(Architecture(**model.card.network)).eval()
    network.load_state_dict(load_file(model.folder / WEIGHTS))
    frame = Enhancer(model.card.enhancement)(shots[0].pixels)
    outputs = Runtime(model, RuntimeSettings(bf16=False))(frame)
    for ours, expected in zip(outputs, network(torch.from_numpy(frame)[None, None]), strict=True):
        assert np.abs(ours - expected.detach().numpy()).max() < 0.01


@pytest.mark.parametrize("architecture", [SLIM, PAPER], ids=["slim", "paper"])
def test_a_network_learns_a_scene_and_finds_it_after_export(tmp_path, architecture):
    shot = passage(1, 2, Conditions(shape=(96, 192), pitch_px=0)).shoot()
    sample = Labelled(Enhancer(Enhancement())(shot.pixels), shot.xyxy)
    torch.manual_seed(0)
    schedule = Schedule(steps=150, batch=2, learning_rate=4e-3, fast=False)
    network = train(
        YoloV5Mobile(architecture),
        ShipLoss(architecture),
        lambda _: iter([sample] * 300),
        schedule,
        tmp_path / "checkpoint.pt",
    )
    card = Model.open("ships").card.model_copy(update={"network": architecture.model_dump(mode="json")})
    model = export(network, card, tmp_path / "model")
    assert_same_ships(ShipDetector(model.folder, threshold=0.4)(shot.pixels).xyxy, shot.xyxy, min_iou=0.5)
    assert b"site-packages" not in model.onnx()


def test_the_recipe_resumes_and_leaves_a_model_that_loads(tmp_path, capsys):
    schedule = Schedule(steps=2, batch=2, fast=False, save_every=1)
    train(YoloV5Mobile(SLIM), ShipLoss(SLIM), ShipSamples(Enhancement(), None), schedule, tmp_path / "checkpoint.pt")
    capsys.readouterr()
    model = build_model(tmp_path, SLIM, schedule.model_copy(update={"steps": 3}), None, pretrained=False, scenes=3)
    log = capsys.readouterr().out
    assert ("step 2" in log, "step 3" in log) == (False, True)
    assert ShipDetector(model.folder).card.scores["simulator (validation)"]["frames"] == 3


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
    samples = ShipSamples(Enhancement(), tmp_path)(np.random.default_rng(0))
    batch = [next(samples) for _ in range(150)]
    assert {(sample.pixels.shape, sample.pixels.dtype.name) for sample in batch} == {(CROP, "uint8")}
    xyxy = np.vstack([sample.xyxy for sample in batch])
    assert boxes.well_formed(xyxy).all()
    assert boxes.sizes(xyxy)[:, 0].min() < 5 < 200 < boxes.sizes(xyxy)[:, 0].max()
