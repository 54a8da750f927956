import base64
import json
from collections import Counter

import cv2
import numpy as np
import pytest

from ir_ship_detection.scr import Histograms
from media import assert_same_ships, eight_bits, write_bag, write_labelled, write_video
from perception_core.datasets import Labelled
from perception_core.errors import InputError
from perception_core.frames import Frame
from perception_training.labels import read_labels
from perception_training.sampling import interval_s, sample
from processes import keelwatch


def test_the_papers_interval():
    assert interval_s(13, 1, 2, 90) == pytest.approx(9.67, abs=0.005)
    with pytest.raises(InputError, match="above 0"):
        interval_s(0, 1, 2, 90)


@pytest.mark.parametrize("kernel", [(17, 1), (1, 13), (9, 9)])
def test_blurred_and_flat_frames_are_dropped_and_a_sharp_neighbour_stands_in(shots, kernel):
    rng, frames, dropped = np.random.default_rng(0), [], Counter()
    for index, shot in enumerate(shots):
        pixels = shot.pixels
        if index == 20 or 40 <= index < 50:
            pixels = cv2.blur(pixels, kernel) + rng.integers(0, 8, pixels.shape, np.uint16)
        frames.append(Frame(np.zeros_like(pixels) if 70 <= index < 80 else pixels, 1000 + index / 10))
    assert [taken.index for taken in sample(frames, 1.0, dropped)] == [0, 10, 21, 30, 50, 60, 80]
    assert dropped == {"blurred": 1, "flat": 1}


def test_raw_frames_are_kept_whole_and_prelabelled_for_labelme(tmp_path, shots):
    bag = write_bag(tmp_path / "night", [shot.pixels for shot in shots[:40]])
    command = ["dataset", "sample", bag, "--out", tmp_path / "frames", "--distance", 0.05, "--prelabel"]
    assert "every 0.48 s: 3 in" in keelwatch(*command).stdout
    labels = read_labels(tmp_path / "frames")
    assert [entry.image.name for entry in labels.entries] == [f"night_0000{index:02}.png" for index in (0, 15, 30)]
    assert np.array_equal(labels[1].pixels, shots[15].pixels)
    assert_same_ships(labels[1].xyxy, shots[15].xyxy)
    document = json.loads(labels.entries[0].origin.read_text())
    assert document["shapes"][0]["description"].startswith("model-labelled")
    assert cv2.imdecode(np.frombuffer(base64.b64decode(document["imageData"]), np.uint8), -1).std() > 20
    again = keelwatch(*command)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


def test_a_cut_video_gives_its_samples_and_an_error(tmp_path, shots):
    video = write_video(tmp_path / "a.mp4", [eight_bits(shot.pixels) for shot in shots[:60]], movflags="faststart")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    result = keelwatch("dataset", "sample", video, "--out", tmp_path / "frames", "--interval", 0.3)
    assert (result.returncode, "cut short" in result.stderr) == (2, True)
    assert len(list((tmp_path / "frames").glob("*.png"))) >= 3


def test_scr_is_the_papers():
    pixels = np.tile(np.array([90, 110], np.uint8), (60, 30))
    pixels[20:30, 20:30] = 200
    histograms = Histograms.of(Labelled(pixels, np.array([[20.0, 20, 30, 30]])))
    assert (histograms.pooled_scr(1), histograms.local_scr(1)) == pytest.approx((10, 10))
    low, high, target = np.rint(255 * (np.array([90, 110, 200]) / 255) ** 4)
    assert histograms.pooled_scr(4) == pytest.approx((target - (low + high) / 2) / ((high - low) / 2))


def test_convert_stats_and_eval_from_the_command_line(tmp_path, shots):
    hostile = "<b>[red]ship"
    truth = [Labelled(shot.pixels, np.vstack([shot.xyxy, [[5, 400, 11, 404]]])) for shot in shots[::30]]
    write_labelled(tmp_path / "frames", truth, [hostile])

    def run(*arguments):
        return keelwatch(*arguments, cwd=tmp_path)

    assert "3 images and 12 boxes" in run("dataset", "convert", "frames", "--to", "yolo", "--out", "yolo").stdout
    assert run("dataset", "convert", "frames", "--to", "voc", "--out", "yolo").returncode == 2
    assert hostile in run("dataset", "stats", "yolo", "--out", "stats").stdout
    page = (tmp_path / "stats/stats.html").read_text()
    assert (page.count("<img"), "<b>" in page, "&lt;b&gt;" in page) == (3, False, True)

    assert run("eval", "yolo", "--iou", 0.3, "--out", "report").returncode == 0
    figures = json.loads((tmp_path / "report/metrics.json").read_text())
    assert (figures["recall"], figures["precision"], figures["false_per_frame"]) == (0.75, 1, 0)
    assert figures["ap_11_point"] == pytest.approx(8 / 11)
    assert figures["recall_by_size_px"]["0 to 8"]["recall"] <= 0.5
    assert (tmp_path / "report/report.html").read_text().count(".png: no box fits it</figcaption>") == 3


def test_eval_names_a_class_that_the_model_lacks(tmp_path, shots):
    write_labelled(tmp_path, [Labelled(shots[0].pixels, shots[0].xyxy, kinds=np.array([0, 0, 1]))], ["ship", "kayak"])
    result = keelwatch("eval", tmp_path)
    assert (result.returncode, "0.json: unknown class 'kayak'" in result.stderr) == (2, True)
    assert keelwatch("eval", tmp_path, "--one-class").returncode == 0
