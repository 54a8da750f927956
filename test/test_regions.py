import cv2
import numpy as np
import pytest

from ir_ship_detection import ShipDetector
from ir_ship_detection.detector import DetectorSettings
from ir_ship_detection.simulator import Conditions, passage
from keelwatch.config import read_settings
from media import assert_same_ships, found
from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import InputError
from perception_core.regions import Regions, RegionSettings
from perception_core.tracking import Tracker, TrackerSettings
from perception_core.tracking.camera_motion import CameraMotion
from processes import keelwatch, read_jsonl


def around(xyxy):
    return "{:.0f},{:.0f} {:.0f},{:.0f}".format(*xyxy + [-8, -8, 8, 8])


@pytest.mark.parametrize(
    "given",
    [
        "10,10 30,20",
        ["30,20 10,10", ""],
        ["(10, 10), (30, 10), (30, 20), (10, 20)"],
        [10, 10, 30, 10, 30, 20, 10, 20],
        [[(10, 10), (30, 20)]],
        ["10,10 25,20", "15,10 30,20"],
    ],
)
def test_a_region_may_be_written_in_many_ways(given):
    expected = np.ones((40, 50))
    expected[10:21, 10:31] = 0
    assert np.array_equal(Regions(RegionSettings(ignore=given).ignore).watched((40, 50)), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,2 3", "x,y corners"), ("1,2", "two or more"), ("0,0 nan,9", "two or more"), ("0,0.8 1,1", "not in shares")],
)
def test_a_bad_region_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        RegionSettings.parse({"ignore": [text]}, "test")


def test_a_ship_that_the_mast_only_crosses_is_kept():
    ship, mast, far = [50, 100, 200, 140], [98, 20, 112, 60], [900, 900, 910, 910]
    assert Regions(["100,0 110,300"]).visible(found(ship, mast, far)).xyxy.tolist() == [ship, far]


def test_the_detector_and_the_tracker_each_drop_what_lies_in_a_region(shots):
    shot, ignore = shots[0], [around(shots[0].xyxy[0])]
    assert_same_ships(ShipDetector(ignore=ignore)(shot.pixels).xyxy, shot.xyxy[1:])
    tracker = Tracker(TrackerSettings(ignore=ignore, confirm_hits=1))
    assert_same_ships(tracker.step(0, found(*shot.xyxy)).boxes.xyxy, shot.xyxy[1:])


def test_a_hot_bow_takes_no_contrast_from_the_sea(shots):
    sea, regions = shots[0].pixels, Regions(["0,400 640,512"])
    with_bow = np.vstack([sea[:400], np.full((112, 640), 16000, np.uint16)])
    assert np.array_equal(*(Enhancer(Enhancement(), regions)(frame)[:400] for frame in (sea, with_bow)))


def test_the_own_deck_does_not_hide_the_cameras_motion():
    frame = Enhancer(Enhancement())(passage(2, 2, Conditions(noise=0)).shoot().pixels)
    deck = cv2.resize(np.random.default_rng(0).integers(0, 255, (20, 60), np.uint8), (640, 212))
    frames = [np.vstack([np.roll(frame, shift, axis=1)[:300], deck]) for shift in (0, 12)]
    for regions, expected in (Regions(), 0), (Regions(["0,300 640,512"]), 12):
        assert [*map(CameraMotion(regions), frames)][1][0, 2] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(("fault", "gain"), [("frozen", 1), ("flat", 0)])
def test_a_burned_in_clock_does_not_make_a_dead_picture_look_alive(shots, fault, gain):
    tracker, picture = Tracker(TrackerSettings(ignore=["0,0 200,40"])), Enhancer(Enhancement())(shots[0].pixels) * gain
    for index in range(10):
        frame = cv2.putText(picture.copy(), f"12:00:0{index}", (5, 25), 0, 0.8, 255)
        tracks = tracker.step(index / 30, found(), frame)
    assert tracks.fault == fault


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_recording_takes_the_vessels_config(tmp_path, shots, command):
    cv2.imwrite(str(tmp_path / "a.png"), shots[0].pixels)
    (tmp_path / "my.yaml").write_text(
        f"/**: {{ros__parameters: {{ignore: ['{around(shots[0].xyxy[0])}'], source: /dev/video0}}}}\n"
        "bow: {tracker: {ros__parameters: {confirm_hits: 1}}}"
    )
    assert keelwatch(command, "a.png", "--out", "a.jsonl", "--config", "my.yaml", cwd=tmp_path).returncode == 0
    assert_same_ships([box["box"] for box in read_jsonl(tmp_path / "a.jsonl")[0]["objects"]], shots[0].xyxy[1:])


def test_options_win_over_the_config(tmp_path):
    (tmp_path / "my.yaml").write_text("/**/ship_detector: {ros__parameters: {threshold: 0.3, threads: 1}}")
    settings = read_settings(DetectorSettings, "ship_detector", tmp_path / "my.yaml", threshold=0.6, model="")
    assert (settings.threshold, settings.threads, settings.model) == (0.6, 1, "ships")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tracker: {ros__parameters: {coast: 1}}", "coast: no such setting"),
        ("/**: {ros__parameters: {ignor: ['0,0 9,9']}}", "ignor: no such setting"),
        ("ignore: ['0,0 9,9']", "ros__parameters"),
        ("/bow/tracker: {ros__parameters: {}}\n/aft/tracker: {ros__parameters: {}}", "several cameras"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_settings(TrackerSettings, "tracker", tmp_path / "my.yaml")
