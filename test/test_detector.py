import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ir_ship_detection import ShipDetector
from ir_ship_detection.simulator import Conditions, passage, random_scene
from media import assert_same_ships, eight_bits
from perception_core import boxes
from perception_core.enhance import Enhancer
from perception_core.errors import InputError
from perception_core.metrics import evaluate
from perception_core.model import Model
from perception_training.labels import read_labels


@pytest.mark.parametrize("bf16", [True, False])
def test_the_shipped_model_holds_its_floors_on_real_frames(data, bf16):
    detector = ShipDetector(threshold=0.05, bf16=bf16)
    mardct, ships, surf = (
        evaluate(((detector(image.pixels), image) for image in read_labels(data / name / "test.json")), [iou])[0]
        for name, iou in (("thermal/mardct", 0.1), ("thermal/ships", 0.3), ("thermal/surf", 0.1))
    )
    threshold = detector.card.threshold
    assert len(mardct.objects) == 237
    assert mardct.recall(threshold) >= 0.97
    assert mardct.false_per_frame(threshold) <= 0.3
    assert ships.average_precision() >= 0.79
    assert surf.false_per_frame(threshold) <= 0.03


def test_the_papers_model_holds_its_floor_and_takes_plain_gamma_4(data):
    detector = ShipDetector("ships-paper", threshold=0.05)
    [ships] = evaluate(
        ((detector(image.pixels), image) for image in read_labels(data / "thermal/ships/test.json")), [0.3]
    )
    assert ships.average_precision() >= 0.63
    assert Enhancer(detector.card.enhancement)(np.array([[0, 128, 255]], np.uint8)).tolist() == [[0, 16, 255]]


def test_c5_narrow_counts_and_8_bits_give_the_same_ships(detector, shots):
    counts = shots[0].pixels
    narrow = np.interp(counts, (counts.min(), counts.max()), (7900, 8300)).astype(np.uint16)
    for pixels in counts, narrow, eight_bits(counts), (counts / 16383).astype(np.float32):
        assert_same_ships(detector(pixels).xyxy, shots[0].xyxy)


@pytest.mark.parametrize("shape", [(256, 320), (1080, 1920), (640, 360), (333, 517)])
def test_c10_boxes_are_in_the_frames_own_pixels(detector, shape):
    shot = passage(2, 3, Conditions(shape=shape, coast=False)).shoot()
    assert_same_ships(detector(shot.pixels).xyxy[:3], shot.xyxy)


@given(st.integers(0, 999), st.integers(1, 300), st.integers(1, 300))
def test_c10_boxes_lie_inside_any_frame(detector, shots, seed, rows, columns):
    x, y = boxes.centres(shots[0].xyxy)[seed % 3].astype(int)
    pixels = shots[0].pixels[max(0, y - rows) : y + 2, max(0, x - columns) : x + 2]
    result = detector(pixels)
    assert boxes.well_formed(result.xyxy).all()
    assert np.array_equal(boxes.clip(result.xyxy, pixels.shape), result.xyxy)


@pytest.mark.parametrize("options", [{"backend": "onnxruntime"}, {"bf16": False}])
def test_back_ends_agree(detector, shots, options):
    usual, other = detector(shots[0].pixels), ShipDetector(**options)(shots[0].pixels)
    assert_same_ships(other.xyxy, usual.xyxy, min_iou=0.8)
    assert np.abs(other.scores - usual.scores).max() < 0.05


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_frame_has_no_ships(detector, level):
    assert len(detector(np.full((512, 640), level, np.uint8))) == 0


def test_c6_the_sun_hides_no_boat_and_is_none(detector, shots):
    pixels = cv2.circle(shots[0].pixels.copy(), (500, 60), 45, 16383, cv2.FILLED)
    assert_same_ships(detector(cv2.GaussianBlur(pixels, (0, 0), 0.5)).xyxy, shots[0].xyxy)


def test_each_frame_is_taken_on_its_own(detector, shots):
    first = detector(shots[0].pixels)
    detector(cv2.bitwise_not(shots[50].pixels))
    assert np.array_equal(detector(shots[0].pixels).xyxy, first.xyxy)


def edit_card(folder, **changes):
    card = yaml.safe_load((folder / "card.yaml").read_text())
    (folder / "card.yaml").write_text(yaml.safe_dump(card | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx: No such file"),
        (lambda folder: os.truncate(folder / "model.onnx", 100_000), "model.onnx is cut short"),
        (lambda folder: (folder / "card.yaml").unlink(), "card.yaml: No such file"),
        (lambda folder: os.truncate(folder / "card.yaml", 60), "card.yaml"),
        (lambda folder: edit_card(folder, classes=["ship", "buoy"]), "model.onnx doesn't have the heads and classes"),
        (lambda folder: edit_card(folder, task="cracks"), "card.yaml describes a model for cracks"),
        (lambda folder: edit_card(folder, version=2), "card.yaml has format version 2"),
        (lambda folder: edit_card(folder, enhancement={"gama": 4}), "card.yaml: enhancement: gama: no such setting"),
    ],
)
def test_r1_a_broken_model_names_its_file(tmp_path, damage, message):
    folder = shutil.copytree(Model.open("ships").folder, tmp_path / "model")
    damage(folder)
    with pytest.raises(InputError, match=message):
        ShipDetector(folder)


def test_the_enhancement_comes_from_the_card(tmp_path, detector, shots):
    folder = shutil.copytree(Model.open("ships").folder, tmp_path / "model")
    edit_card(folder, enhancement={"gamma": 4})
    assert not np.array_equal(ShipDetector(folder)(shots[0].pixels).scores, detector(shots[0].pixels).scores)


def test_detecting_needs_no_torch_or_ros_and_leaves_nothing_at_home(tmp_path):
    program = (
        "import sys, numpy; from ir_ship_detection import ShipDetector\n"
        "for backend in 'openvino', 'onnxruntime': ShipDetector(backend=backend)(numpy.zeros((64, 64), 'u2'))\n"
        "assert not {'torch', 'rclpy'} & set(sys.modules)"
    )
    env = {name: value for name, value in os.environ.items() if name != "CI" and "TELEMETRY" not in name}
    subprocess.run([sys.executable, "-c", program], env=env | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


@given(st.integers(0, 400_000))
def test_simulated_scenes_repeat_and_their_truth_is_in_view(seed):
    shot, again = (random_scene(seed, (128, 160)).shoot(0.5) for _ in range(2))
    assert np.array_equal(shot.pixels, again.pixels)
    assert boxes.well_formed(shot.xyxy).all()
    assert np.array_equal(boxes.clip(shot.xyxy, (128, 160)), shot.xyxy)


def test_the_simulators_truth_is_where_its_boats_change_the_picture():
    conditions = Conditions(roll_deg=6, noise=0.0)
    shot, empty = passage(3, 4, conditions).shoot(1.5), passage(3, 0, conditions).shoot(1.5)
    change = np.abs(shot.pixels.astype(float) - empty.pixels)
    inside = np.zeros(change.shape, bool)
    for x1, y1, x2, y2 in np.rint(shot.xyxy).astype(int):
        inside[y1:y2, x1:x2] = True
        assert change[y1:y2, x1:x2].max() > 0.2 * change.max()
    assert inside[change > 0.25 * change.max()].mean() > 0.97
