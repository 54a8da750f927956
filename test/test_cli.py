import os
import resource
import signal
import time
from functools import partial

import cv2
import numpy as np
import pytest

from media import assert_follows_truth, assert_same_ships, eight_bits, write_bag, write_video
from perception_core.sources import open_recording
from processes import KEELWATCH, keelwatch, read_jsonl


@pytest.fixture(scope="module")
def video(tmp_path_factory, shots):
    frames = [eight_bits(shot.pixels, shots[0].pixels) for shot in shots]
    return write_video(tmp_path_factory.mktemp("video") / "night.mp4", frames, movflags="faststart")


def tracks_of(lines):
    return [([box["id"] for box in line["objects"]], [box["box"] for box in line["objects"]]) for line in lines]


def test_detect_writes_a_line_for_every_image_and_marks_the_unusable(tmp_path, shots):
    cv2.imwrite(str(tmp_path / "1.png"), shots[0].pixels)
    cv2.imwrite(str(tmp_path / "2.png"), np.full((100, 100), 80, np.uint8))
    (tmp_path / "3.png").write_bytes((tmp_path / "1.png").read_bytes()[:999])
    cv2.imwrite(str(tmp_path / "4.jpg"), eight_bits(shots[60].pixels))
    result = keelwatch("detect", tmp_path, "--out", tmp_path / "new/boxes.jsonl")
    assert result.returncode == 2
    assert "1 of 4 frames are unreadable" in result.stderr
    assert "3.png" in result.stderr
    lines = read_jsonl(tmp_path / "new/boxes.jsonl")
    assert [(line["frame"], line["source"], line["usable"]) for line in lines] == [
        (0, "1.png", True),
        (1, "2.png", False),
        (2, "3.png", False),
        (3, "4.jpg", True),
    ]
    assert set(lines[0]["objects"][0]) == {"class", "score", "box"}
    assert_same_ships([box["box"] for box in lines[3]["objects"]], shots[60].xyxy)


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_track_follows_the_boats_of_a_video_and_draws_them(tmp_path, video, shots, profile):
    outputs = ["--out", tmp_path / "t.jsonl", "--video", tmp_path / "t.mp4"]
    assert keelwatch("track", video, *outputs, "--profile", profile).returncode == 0
    lines = read_jsonl(tmp_path / "t.jsonl")
    assert_follows_truth(tracks_of(lines), shots)
    assert lines[30]["stamp"] == pytest.approx(1.0)
    assert len(list(open_recording(tmp_path / "t.mp4").frames)) == len(shots)
    picture = cv2.VideoCapture(str(tmp_path / "t.mp4"))
    picture.set(cv2.CAP_PROP_POS_FRAMES, 30)
    blue, green, _ = cv2.split(picture.read()[1].astype(np.int16))
    for x1, y1, x2, y2 in shots[30].xyxy.astype(int):
        assert (green - blue)[y1 - 5 : y2 + 5, x1 - 5 : x2 + 5].max() > 50


@pytest.mark.parametrize("fault", ["flat", "frozen"])
def test_c7_a_calibration_starts_no_ship_and_changes_no_id(tmp_path, shots, fault):
    frames, rng = [shot.pixels for shot in shots], np.random.default_rng(0)
    for index in range(30, 45):
        frames[index] = frames[29] if fault == "frozen" else rng.normal(7000, 3, frames[0].shape).astype(np.uint16)
    assert keelwatch("track", write_bag(tmp_path / "bag", frames), "--out", tmp_path / "t.jsonl").returncode == 0
    lines = read_jsonl(tmp_path / "t.jsonl")
    assert [sorted(numbers) for numbers, _ in tracks_of(lines)[2:]] == [[1, 2, 3]] * 88
    assert lines[44]["fault"] == fault
    assert_follows_truth(tracks_of(lines[:30] + lines[45:]), shots[:30] + shots[45:])


def test_track_takes_a_bag_and_another_detectors_boxes(tmp_path, shots):
    bag = write_bag(tmp_path / "bag", [shot.pixels for shot in shots[:20]])
    rows = [f"{frame},-1,500,20,30,10,0.2,-1,-1,-1\n{frame},-1,nan,1,1,1,1\n" for frame in range(1, 21)]
    (tmp_path / "det.txt").write_text("".join(rows))
    command = ["track", bag, "--out", tmp_path / "t.jsonl", "--detections", tmp_path / "det.txt", "--overwrite"]
    result = keelwatch(*command)
    assert (result.returncode, "ignored 20 boxes" in result.stderr) == (0, True)
    numbers, xyxy = zip(*tracks_of(read_jsonl(tmp_path / "t.jsonl"))[2:], strict=True)
    assert numbers == ([1],) * 18
    assert np.abs(np.array(xyxy) - [500, 20, 530, 30]).max() < 1
    keelwatch(*command, "--threshold", 0.5)
    assert tracks_of(read_jsonl(tmp_path / "t.jsonl")) == [([], [])] * 20


def test_c14_a_cut_video_is_processed_and_reported(tmp_path, video):
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    result = keelwatch("track", tmp_path / "cut.mp4", "--out", tmp_path / "t.jsonl")
    assert (result.returncode, "about 90 frames" in result.stderr) == (2, True)
    assert 20 < len(read_jsonl(tmp_path / "t.jsonl")) < 90


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["track", "nowhere.mp4", "--out", "new.jsonl"], "nowhere.mp4: no such file"),
        (["track", "old.jsonl", "--out", "new.jsonl"], "old.jsonl doesn't open as a video"),
        (["track", ".", "--out", "new.jsonl"], "holds no images"),
        (["track", "night.mp4", "--out", "old.jsonl"], "old.jsonl exists already"),
        (["track", "night.mp4", "--out", "new.jsonl", "--video", "night.mp4", "--overwrite"], "named twice"),
        (["track", "night.mp4", "--out", "old.jsonl", "--video", "a.gif", "--overwrite"], "ends in .mp4"),
        (["track", "rtsp://me:secret@127.0.0.1/a", "--out", "new.jsonl"], "rtsp://me:***@127.0.0.1/a is a live camera"),
        (["detect", "night.mp4", "--out", "old.jsonl", "--model", "boats", "--overwrite"], "boats is neither a model"),
        (["detect", "night.mp4", "--out", "new.jsonl", "--threshold", "7"], "threshold"),
        (["detect", "night.mp4", "--out", "/dev/full"], "No space left"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(tmp_path, video, arguments, message):
    (tmp_path / "old.jsonl").write_text("earlier")
    os.link(video, tmp_path / "night.mp4")
    result = keelwatch(*arguments, cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["night.mp4", "old.jsonl"]
    assert (tmp_path / "old.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.live
def test_r3_a_stopped_track_leaves_whole_files(tmp_path, processes, shots, number):
    folder, out = tmp_path / "frames", tmp_path / "t.jsonl"
    folder.mkdir()
    cv2.imwrite(str(tmp_path / "frame.png"), shots[0].pixels)
    for index in range(5000):
        (folder / f"{index}.png").symlink_to(tmp_path / "frame.png")
    process = processes.start([KEELWATCH, "track", folder, "--out", out, "--video", tmp_path / "t.mp4"])
    while process.poll() is None and not (out.exists() and out.stat().st_size):
        time.sleep(0.05)
    assert process.stop(number, timeout_s=2) == 128 + number
    assert 0 < len(read_jsonl(out)) == len(list(open_recording(tmp_path / "t.mp4").frames)) < 5000


def test_r7_a_full_disk_is_one_line_and_keeps_the_earlier_result(tmp_path, shots):
    (out := tmp_path / "tracks.jsonl").write_text("earlier")
    bag = write_bag(tmp_path / "bag", [shot.pixels for shot in shots[:20]])
    cap = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    result = keelwatch("track", bag, "--out", out, "--overwrite", preexec_fn=cap)
    assert (result.returncode, result.stderr) == (2, "keelwatch: [Errno 27] File too large\n")
    assert (out.read_text(), sorted(file.name for file in tmp_path.iterdir())) == ("earlier", ["bag", "tracks.jsonl"])
