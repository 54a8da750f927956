"""`keelwatch simulate` and `keelwatch fuse`."""

import sqlite3
from contextlib import closing

import cv2
import pytest
from rosbags.rosbag2 import Writer

from keelwatch import bag_types
from keelwatch.fusing import fuse
from keelwatch.voyage.bag import header
from perception_core.errors import InputError
from perception_core.sources.bag import Bag
from processes import keelwatch, read_jsonl
from target_fusion.messages import picture_of


def test_a_simulated_bag_gives_its_truth(tmp_path):
    bag, out, plot, ttm = (tmp_path / name for name in ("voyage", "out.jsonl", "plot.png", "ttm.nmea"))
    assert keelwatch("simulate", "--out", bag, "--seconds", 5).returncode == 0
    done = keelwatch("fuse", bag, "--out", out, "--plot", plot, "--ttm", ttm)
    assert done.returncode == 0, done.stderr
    opened = Bag(bag)
    *_, truth = (picture_of(opened.message(topic, data)) for topic, _, data in opened.serialised(["/truth/targets"]))
    seconds = read_jsonl(out)
    assert [each["stamp"] for each in seconds] == [truth.stamp_s - ago for ago in range(5, -1, -1)]
    assert {each["state"] for each in seconds[-1]["sensors"].values()} == {"ok"}
    found = {each["mmsi"]: each for each in seconds[-1]["targets"]}
    assert len(found) == len(seconds[-1]["targets"]) == 4
    for vessel in truth.targets:
        assert found[vessel.mmsi]["bearing_deg"] == pytest.approx(vessel.bearing_deg, abs=1.5)
        assert found[vessel.mmsi]["name"] == (vessel.mmsi and vessel.name)
    assert (found[None]["range_m"], found[None]["alerts"][0]) == (None, "no_ais")
    assert cv2.imread(str(plot)).std() > 10
    assert ttm.read_bytes().count(b"\r\n") >= 15

    for again in ("simulate", "--out", bag), ("fuse", bag, "--out", out):
        refused = keelwatch(*again)
        assert (refused.returncode, "exists already" in refused.stderr) == (2, True)
    assert read_jsonl(out) == seconds


def write(path, topics, ahead_s=0):
    with Writer(path, version=8) as writer:
        for topic, (kind, fields) in topics.items():
            connection = writer.add_connection(topic, kind, typestore=bag_types.types())
            for tick in range(20):
                data = bag_types.types().serialize_cdr(bag_types.build(kind, header(tick / 5) | fields), kind)
                writer.write(connection, round((1.7e9 + ahead_s + tick / 5) * 1e9), data)
    return str(path)


BOX = {"id": "boat-a", "bbox": {"center": {"position": {"x": 320, "y": 250}}, "size_x": 20, "size_y": 8}}
FOREIGN = {
    "/gps/fix": ("sensor_msgs/msg/NavSatFix", {"latitude": 60, "longitude": -5}),
    "/ahrs/data": ("sensor_msgs/msg/Imu", {"orientation": {"w": 1}}),
    "/navico/out": ("radar_msgs/msg/RadarTracks", {"tracks": [{"uuid": {"uuid": [1] * 16}, "position": {"y": 900}}]}),
    "/stern/tracks": ("vision_msgs/msg/Detection2DArray", {"detections": [BOX]}),
}
CONFIG = """
fusion:
  ros__parameters:
    rate_hz: 1
    cameras.stern.yaw_deg: 180
    cameras: {stern: {fov_deg: 40, width_px: 640, height_px: 512}}
"""


@pytest.mark.parametrize(("ahead_s", "definitions"), [(0, True), (5000, False)])
def test_a_bag_of_other_peoples_topics(tmp_path, ahead_s, definitions):
    """The second is as Humble records it under simulated time."""
    bag = write(tmp_path / "bag", FOREIGN, ahead_s)
    if not definitions:
        with closing(sqlite3.connect(next((tmp_path / "bag").glob("*.db3")))) as database, database:
            database.execute("DELETE FROM message_definitions")
    (config := tmp_path / "my.yaml").write_text(CONFIG)
    fuse(bag, tmp_path / "out.jsonl", None, None, config, "", [])
    last = read_jsonl(tmp_path / "out.jsonl")[-1]
    assert (last["stamp"], last["own"]["heading_deg"]) == (1.7e9 + 4, 90)
    assert [(each["sources"], each["bearing_deg"], each["range_m"]) for each in last["targets"]] == [
        (["radar"], 0, 900),
        (["stern"], 270, None),
    ]


@pytest.mark.parametrize(
    ("topics", "config", "cause"),
    [
        ({"/gps/fix": FOREIGN["/gps/fix"]}, "", "no NMEA, radar"),
        (FOREIGN | {"/other": FOREIGN["/ahrs/data"]}, "", "/ahrs/data, /other with --topic"),
        (FOREIGN, "camera: {yaw: 3}", "camera: yaw: no such setting"),
        (FOREIGN, "cameras.bow.fov_deg: 400", "cameras: bow: fov_deg"),
    ],
)
def test_what_is_wrong_is_named_before_anything_is_written(tmp_path, topics, config, cause):
    (file := tmp_path / "my.yaml").write_text(f"fusion:\n  ros__parameters:\n    cpa_m: 1\n    {config}")
    with pytest.raises(InputError, match=cause):
        fuse(write(tmp_path / "bag", topics), tmp_path / "out.jsonl", None, None, file, "", [])
    assert not (tmp_path / "out.jsonl").exists()
