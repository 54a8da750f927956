"""`keelwatch replay` and its fixture, on generated and on real bags."""

import json
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin

from keelwatch.voyage import Voyage
from keelwatch.voyage.bag import write_voyage
from media import write_bag
from perception_ros import topics
from processes import KEELWATCH, keelwatch, read_jsonl
from surfaces import two_cracks
from target_fusion.topics import TARGETS


@pytest.fixture(scope="module")
def voyage(tmp_path_factory):
    """A bag, its baseline for the vessel graph, and the recording of that replay."""
    folder = tmp_path_factory.mktemp("voyage")
    write_voyage(Voyage(1, 8), 10, folder / "bag")
    options = ["--graph", "vessel", "--update", folder / "baseline.jsonl", "--record", folder / "outputs"]
    keelwatch("replay", folder / "bag", *options, check=True)
    return folder


@pytest.fixture(scope="module")
def passage(tmp_path_factory, shots):
    """Three boats, with the shutter closed for a third of a second, on a topic of the user's own."""
    folder = tmp_path_factory.mktemp("passage")
    frames = [shot.pixels * (not 40 <= index < 50) for index, shot in enumerate(shots)]
    write_bag(folder / "bag", frames, ["/boson/thermal"], StoragePlugin.MCAP)
    keelwatch("replay", folder / "bag", "--update", folder / "baseline.jsonl", check=True)
    return folder


def failures(report):
    return {
        case.get("name"): each.text
        for case in ElementTree.parse(report / "junit.xml").iter("testcase")
        for each in case
    }


def test_r6_replays_side_by_side_give_the_same_bytes(voyage, tmp_path):
    command = [KEELWATCH, "replay", voyage / "bag", "--graph", "vessel", "--update"]
    runs = [subprocess.Popen([*command, tmp_path / f"{index}.jsonl"]) for index in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert {file.read_bytes() for file in tmp_path.glob("*.jsonl")} == {(voyage / "baseline.jsonl").read_bytes()}


def test_other_arithmetic_passes_and_the_voyage_keeps_its_floors(voyage, replay):
    floors = {"min_recall": 0.9, "max_false_tracks": 0, "max_id_switches": 0}
    report = replay(voyage / "bag", {"backend": "onnxruntime"}, expect=voyage / "baseline.jsonl", **floors)
    assert (failures(report), ElementTree.parse(report / "junit.xml").find("testsuite").get("tests")) == ({}, "14")


@pytest.mark.parametrize("section", [None, "/**", "/**/ship_detector"])
def test_a_baseline_has_the_command_lines_tracks_in_float32_unless_the_config_says_otherwise(
    passage, tmp_path, section
):
    config, baseline = tmp_path / "my.yaml", tmp_path / "baseline.jsonl"
    config.write_text(f"{section or '/**'}: {{ros__parameters: {{bf16: {bool(section)}}}}}")
    keelwatch("track", passage / "bag", "--out", tmp_path / "tracks.jsonl", "--config", config, check=True)
    keelwatch("replay", passage / "bag", "--update", baseline, *["--config", config] * bool(section), check=True)
    replayed, tracked = read_jsonl(baseline)[1:-1], read_jsonl(tmp_path / "tracks.jsonl")
    assert [[box["box"] for box in line["objects"]] for line in replayed] == [
        [box["box"] for box in line["objects"]] for line in tracked
    ]
    assert (len(replayed), replayed[45]["faults"]) == (90, ["flat"])


@pytest.mark.parametrize(
    ("parameters", "check"),
    [
        (["threshold:=0.9"], "nothing is lost"),
        (["gamma:=8"], "nothing is lost"),
        (["memory_s:=0", "coast_s:=0", "max_age:=1", "csrt:=never"], "no ID switches"),
    ],
)
def test_a_regression_fails_and_the_report_names_its_frames(passage, tmp_path, parameters, check):
    ros_args = ["--ros-args", *(word for each in parameters for word in ("-p", each))]
    result = keelwatch("replay", passage / "bag", "--expect", passage / "baseline.jsonl", *ros_args, cwd=tmp_path)
    difference = failures(tmp_path / "replay-report")[check].splitlines()[1]
    page = (tmp_path / "replay-report/report.html").read_text()
    assert (result.returncode, ", in frames " in difference) == (1, True)
    assert difference in result.stdout
    assert difference in page
    assert "data:image/png" in page


def test_a_motchallenge_truth_takes_the_baselines_place(passage, shots, tmp_path, replay):
    rows = [
        [frame, number + 1, *xyxy[:2], *xyxy[2:] - xyxy[:2], 1]
        for frame, shot in enumerate(shots, 1)
        for number, xyxy in enumerate(shot.xyxy)
        if number < 2
    ]
    np.savetxt(tmp_path / "gt.txt", rows, "%g", ",")
    with pytest.raises(pytest.fail.Exception, match=r"passed track_states: recall: 0\.9.*\n.*FAILED.*false tracks: 1 "):
        replay(passage / "bag", truth=tmp_path / "gt.txt", min_recall=0.9, max_false_tracks=0)


def test_the_recorded_outputs_carry_their_definitions_and_rclpy_reads_them(voyage):
    with AnyReader([voyage / "outputs"]) as reader:
        assert {"/tracks", "/detections", "/overlay/compressed", "/target_markers", "/nmea_out"} < set(reader.topics)
        last = {connection.topic: (connection, bytes(data)) for connection, _, data in reader.messages()}
        read = {topic: reader.deserialize(data, connection.msgtype) for topic, (connection, data) in last.items()}
        assert reader.topics["/track_states"].msgcount == 80
    targets = deserialize_message(last["/targets"][1], TARGETS.message_type).targets
    assert [each.name for each in read["/targets"].targets] == [each.name for each in targets]
    assert "NORTHERN DAWN" in [each.name for each in targets]


def test_the_crack_graph_replays_and_a_lost_crack_fails(tmp_path, replay):
    bag = write_bag(tmp_path / "bag", list(two_cracks()))
    replay(bag, graph="cracks", update=tmp_path / "cracks.jsonl")
    assert [
        len(line["objects"]) for line in read_jsonl(tmp_path / "cracks.jsonl") if line.get("topic") == "findings"
    ] == [2]
    with pytest.raises(pytest.fail.Exception, match="findings: lost: crack 2"):
        replay(bag, {"threshold": 0.99}, expect=tmp_path / "cracks.jsonl")


def test_two_cameras_replay_with_mapped_topics_and_nothing_reaches_dds(tmp_path, shots, probe, namespace, replay):
    bag = write_bag(tmp_path / "bag", [shot.pixels for shot in shots[:12]], ["/a", "/b"])
    heard = probe.record(replace(topics.TRACK_STATES, name="bow/track_states"))
    mapped = ["bow/image_raw:=/a", "stern/image_raw:=b"]
    replay(bag, graph="vessel", namespace=namespace, cameras="bow,stern", topic=mapped, update=tmp_path / "two.jsonl")
    last = {line.get("topic"): line.get("objects") for line in read_jsonl(tmp_path / "two.jsonl")}
    assert len({each["id"] for name in ("bow", "stern") for each in last[f"{name}/track_states"]}) == 6
    assert {source for each in last["targets"] for source in each["sources"]} == {"bow", "stern"}
    probe.spin(0.1)
    assert not heard


def test_a_ros_1_bag_of_compressed_frames_replays(data):
    bag, topic = data / "bags/ros1_compressed_images/compressed.bag", "/spot/camera/frontleft/image/compressed"
    assert f"1 messages of {topic} went to" in keelwatch("replay", bag, "--topic", topic, check=True).stderr


def test_r5_r7_a_cut_bag_is_an_error_that_keeps_the_baseline_and_voids_the_report(passage, tmp_path):
    [stored], baseline = (passage / "bag").glob("*.mcap"), shutil.copy(passage / "baseline.jsonl", tmp_path)
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/cut_0.mcap").write_bytes(stored.read_bytes()[: stored.stat().st_size // 8])
    (tmp_path / "junit.xml").write_text("<testsuites/>")
    result = keelwatch("replay", tmp_path / "cut", "--expect", baseline, "--update", baseline, "--report", tmp_path)
    assert (result.returncode, "was never finished" in result.stderr) == (2, True)
    assert (tmp_path / "baseline.jsonl").read_bytes() == (passage / "baseline.jsonl").read_bytes()
    assert list(failures(tmp_path)) == ["it runs to the end"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--topic", "/thermal"], "has no topic /thermal. It has: /boson/thermal"),
        (["--update", "notes.txt"], "notes.txt is no baseline"),
        (["--config", "notes.txt"], "section /bow/tracker doesn't reach /tracker"),
        (["--record", "."], "exists already"),
        (["--ros-args", "-p", "treshold:=0.5"], "has no parameter treshold"),
    ],
)
def test_r4_r5_r7_a_mistake_is_refused(passage, tmp_path, options, message):
    (tmp_path / "notes.txt").write_text(mine := "bow: {tracker: {ros__parameters: {coast_s: 1.0}}}")
    result = keelwatch("replay", passage / "bag", *options, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("notes.txt", mine)]


def test_the_fixture_updates_a_baseline_in_a_users_repository(passage, tmp_path, python):
    (tmp_path / "test_mine.py").write_text(f"def test_it(replay):\n    replay('{passage}/bag', expect='mine.jsonl')")
    assert subprocess.run([python, "-m", "pytest", "--update-baselines"], cwd=tmp_path).returncode == 0
    assert json.loads((tmp_path / "mine.jsonl").read_text().splitlines()[-1]) == {"end": {"track_states": 90}}
