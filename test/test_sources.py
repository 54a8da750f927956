import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from media import eight_bits, write_bag, write_video
from perception_core.addresses import PASSWORD_VARIABLE, redact, with_password
from perception_core.errors import InputError
from perception_core.mot import read_mot
from perception_core.sources import open_recording

CONTAINERS = [
    ("a.mp4", {"movflags": "faststart"}),
    ("a.mkv", {}),
    ("a.avi", {"codec": "mpeg4"}),
    ("sound.mkv", {"sound_s": 3.0}),
    ("sound.mp4", {"sound_s": 3.0, "movflags": "faststart"}),
]


@pytest.fixture(scope="module")
def small(shots):
    return [np.ascontiguousarray(shot.pixels[::4, ::4]) for shot in shots[:60]]


def test_a_16_bit_video_keeps_its_counts(tmp_path, small):
    frames = list(open_recording(write_video(tmp_path / "a.mkv", small, "ffv1", "gray16le")).frames)
    assert np.array_equal([frame.pixels for frame in frames], small)
    assert [frame.stamp_s for frame in frames] == pytest.approx(np.arange(60) / 30, abs=1e-3)


@pytest.mark.parametrize(("name", "options"), CONTAINERS)
def test_c14_a_whole_video_passes_and_a_cut_one_gives_what_is_there(tmp_path, small, name, options):
    video = write_video(tmp_path / name, [eight_bits(frame) for frame in small], **options)
    assert len(list(open_recording(video).frames)) == 60
    os.truncate(video, video.stat().st_size * 2 // 3)
    frames = []
    with pytest.raises(InputError, match="cut short.*declares"):
        frames.extend(open_recording(video).frames)
    assert 5 < len(frames) < 60


def test_a_folder_is_read_in_counting_order_without_hidden_files(tmp_path, small):
    for name in "f10.png", "f2.PNG", "F1.tif":
        cv2.imwrite(str(tmp_path / name), small[0])
    for name in "._f2.png", "Thumbs.db", "f3.png":
        (tmp_path / name).write_bytes(b"x")
    frames = list(open_recording(tmp_path, fps=10).frames)
    assert [(frame.source, frame.stamp_s, bool(frame.fault)) for frame in frames] == [
        ("F1.tif", 0, False),
        ("f2.PNG", 0.1, False),
        ("f3.png", 0.2, True),
        ("f10.png", 0.3, False),
    ]
    assert np.array_equal(frames[0].pixels, small[0])


def test_a_bag_with_several_cameras_needs_a_topic(tmp_path, small):
    bag = write_bag(tmp_path / "bag", small[:3], topics=["/bow/image_raw", "/stern/image_raw"])
    with pytest.raises(InputError, match="--topic.*/bow/image_raw, /stern/image_raw"):
        open_recording(bag)
    assert np.array_equal([frame.pixels for frame in open_recording(bag, topic="stern/image_raw").frames], small[:3])


def test_raw_and_compressed_frames_of_real_ros1_bags_agree(data):
    topic = "/spot/depth/frontleft/image"
    (raw,) = open_recording(data / "bags/ros1_raw_images/raw.bag", topic=topic).frames
    (png,) = open_recording(data / "bags/ros1_compressed_images/compressed.bag", topic=f"{topic}/compressed").frames
    assert (raw.pixels.shape, raw.pixels.dtype) == ((240, 424), np.uint16)
    assert np.array_equal(raw.pixels, png.pixels)


@pytest.mark.parametrize(("variables", "dtype"), [({}, "uint16"), ({"GREY_ONLY": "1"}, "uint8")])
def test_c15_a_v4l2_camera_is_read_in_y16_if_it_can_be(fake_v4l2, variables, dtype):
    program = (
        "from perception_core.sources import is_live, video\n"
        "frames = video.read_live('/dev/zero'); pixels = next(frames).pixels; frames.close()\n"
        "print(is_live('/dev/zero'), pixels.dtype, pixels.shape)"
    )
    env = os.environ | variables | {"LD_PRELOAD": fake_v4l2}
    assert subprocess.check_output([sys.executable, "-c", program], env=env, text=True) == f"True {dtype} (48, 64)\n"


@given(st.text("ab:/@#?%&= !", max_size=8), st.sampled_from(["rtsp://me:{}@cam/a", "open 'http://:{}@cam:80' failed"]))
def test_c13_no_password_survives_redaction(symbols, text):
    assert redact(text.format(f"Q{symbols}Q")) == text.format("***")


def test_c13_passwords_in_a_query_are_hidden_and_typed_ones_are_escaped(monkeypatch):
    assert redact("rtsp://cam/live?user=me&password=Q1&x=1") == "rtsp://cam/live?user=me&password=***&x=1"
    assert redact("rtsp://cam:554/live") == with_password("rtsp://cam:554/live") == "rtsp://cam:554/live"
    assert with_password("rtsp://me:a@b#/c%21@cam/live") == "rtsp://me:a%40b%23%2Fc%21@cam/live"
    assert with_password("rtsp://cam:554/live?pwd=a@b") == "rtsp://cam:554/live?pwd=a@b"
    monkeypatch.setenv(PASSWORD_VARIABLE, "a@%41")
    assert with_password("rtsp://me@cam:554/live") == "rtsp://me:a%40%2541@cam:554/live"


@pytest.mark.parametrize(
    "text",
    [
        "2,-1,10,20,30,5,1,-1,-1,-1\n",
        "\ufeffframe,id,x,y,w,h,conf\r\n\r\n2.0, -1, 10, 20, 30, 5, -1\r\n,,,,,,\r\n",
        '"2","-1","10","20","30","5"',
        "2;-1;10,0;20;30;5;1,0",
        "# boxes\n2 -1\t10 20 3e1 5 1\n",
    ],
)
def test_mot_files_as_tools_save_them(tmp_path, text):
    (tmp_path / "det.txt").write_bytes(text.encode())
    ((frame, boxes),) = read_mot(tmp_path / "det.txt", "ship").items()
    assert (frame, boxes.xyxy.tolist(), boxes.scores.tolist()) == (1, [[10, 20, 40, 25]], [1])


@pytest.mark.parametrize("line", ["1,-1,10,20", "0,-1,1,2,3,4,1", "1,-1,a,2,3,4,1"])
def test_a_bad_mot_line_is_named(tmp_path, line):
    (tmp_path / "det.txt").write_text(f"1,-1,1,2,3,4,1\n{line}\n")
    with pytest.raises(InputError, match="det.txt, line 2"):
        read_mot(tmp_path / "det.txt", "ship")
