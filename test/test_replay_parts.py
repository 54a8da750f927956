"""The comparison, the baseline file and the choice of topics, without a graph."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelwatch.replay.comparison import Comparison
from keelwatch.replay.journal import Entry, Journal
from keelwatch.replay.routes import route
from perception_core.errors import InputError
from perception_core.sources import is_bag
from perception_core.sources.bag import IMAGE_TYPES, Bag

IMAGE, COMPRESSED = IMAGE_TYPES
# As the first release wrote it.
VERSION_1 = """{"kind": "keelwatch baseline", "version": 1, "graph": "ships", "topics": ["track_states"]}
{"topic": "track_states", "frame": 0, "stamp": 1.0, "faults": [], "objects": [{"id": 1, "class": "ship", "score": 0.9, "box": [1, 2, 3, 4]}]}
{"end": {"track_states": 1}}
"""  # noqa: E501


def run(*tracks, topic="track_states"):
    """300 frames at 30 Hz. Each track is its ID, its lane, and its frames."""
    return [
        Entry(
            topic=topic,
            frame=frame,
            stamp=frame / 30,
            objects=[
                {"id": number, "box": [frame, 30 * lane, frame + 6, 30 * lane + 4]}
                for number, lane, frames in tracks
                if frame in frames
            ],
        )
        for frame in range(300)
    ]


def differences(expected, got, topic="track_states"):
    return [(each.kind, each.spans) for each in Comparison(topic, zip(expected, got, strict=True)).beyond(0.5)]


@given(st.permutations(range(1, 5)), st.integers(0, 15), st.floats(-1.5, 1.5))
def test_other_ids_a_late_start_and_a_shifted_box_pass(numbers, late, shift):
    expected = run(*((lane + 1, lane, range(20, 250)) for lane in range(4)))
    got = run(*((number, lane + shift / 30, range(20 + late, 250)) for lane, number in enumerate(numbers)))
    assert differences(expected, got) == []


@pytest.mark.parametrize(
    ("got", "found"),
    [
        ([], [("lost", [[0, 299]])]),
        ([(1, 0, {*range(300)} - {*range(100, 120)})], [("lost", [[100, 119]])]),
        ([(1, 0, range(300)), (2, 1, range(50, 53))], [("false", [[50, 52]])]),
        ([(1, 0, range(300)), (2, 1, range(295, 300))], []),
        ([(1, 0, range(100)), (2, 0, range(102, 300))], [("ID switch", [[102, 102]])]),
    ],
)
def test_what_is_lost_false_or_switched_is_named_with_its_frames(got, found):
    assert differences(run((1, 0, range(300))), run(*got)) == found


def test_a_track_that_flickers_and_an_id_that_passes_to_another_boat_fail():
    assert differences(run((1, 0, range(300))), run((1, 0, range(0, 300, 2))))[0][0] == "lost"
    two = run((1, 0, range(100)), (2, 1, range(200, 300)))
    assert differences(two, run((1, 0, range(100)), (1, 1, range(200, 300)))) == [("ID switch", [[200, 200]])]


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({"id": 9, "bearing_deg": 0.5, "range_m": 2030}, []),
        ({"bearing_deg": 4}, ["lost", "false"]),
        ({"range_m": 2300}, ["lost", "false"]),
        ({"mmsi": 6}, ["lost", "false"]),
        ({"alerts": []}, ["changed"]),
    ],
)
def test_targets_are_compared_by_place_identity_and_alerts(change, kinds):
    target = {"id": 1, "mmsi": 5, "bearing_deg": 359.5, "range_m": 2000, "alerts": ["cpa"]}
    runs = [
        [Entry(topic="targets", frame=index, stamp=0.4 * index, objects=[each]) for index in range(50)]
        for each in (target, target | change)
    ]
    assert [kind for kind, _ in differences(*runs, "targets")] == kinds


def test_a_baseline_of_version_1_opens_also_as_windows_saves_it_and_a_damaged_one_is_refused(tmp_path):
    def read(text):
        (tmp_path / "baseline.jsonl").write_bytes(text.encode())
        return [entry.objects[0].box for entry in Journal.open(tmp_path / "baseline.jsonl").entries("track_states")]

    assert read(VERSION_1) == read("\ufeff" + VERSION_1.replace("\n", "\r\n") + "\r\n") == [[1, 2, 3, 4]]
    for text, message in (
        (VERSION_1.partition('{"end')[0], "cut short"),
        (VERSION_1.replace("3, 4]", "3]"), "line 2, is damaged"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "version 2"),
        ("", "is no baseline"),
    ):
        with pytest.raises(InputError, match=message):
            read(text)


def routes(stored, *choices):
    bag = SimpleNamespace(
        path="bag", topics={name: SimpleNamespace(msgtype=kind, msgcount=1) for name, kind in stored.items()}
    )
    inputs = {"/image_raw": IMAGE, "/image_raw/compressed": COMPRESSED, "/nmea": "nmea_msgs/msg/Sentence"}
    inputs["/track_states"] = "perception_msgs/msg/TrackArray"
    return route(bag, inputs, choices, "")


def test_topics_go_by_name_then_by_type_and_our_own_outputs_are_passed_over():
    assert routes({"/bow/image_raw": IMAGE, "/bow/image": IMAGE, "/bow/overlay/compressed": COMPRESSED}) == {
        "/bow/image_raw": "/image_raw"
    }
    assert routes({"/bow/track_states": "perception_msgs/msg/TrackArray"}) == {}
    assert routes({"cam": IMAGE, "cam/compressed": COMPRESSED}) == {"cam": "/image_raw"}
    assert routes({"/cam/compressed": COMPRESSED}) == {"/cam/compressed": "/image_raw/compressed"}
    assert routes({"/image_raw": IMAGE, "/other": IMAGE}, "other") == {"/other": "/image_raw"}
    sentences = dict.fromkeys(["/ais", "/gps", "/nmea_out"], "nmea_msgs/msg/Sentence")
    assert routes(sentences) == {"/ais": "/nmea", "/gps": "/nmea"}
    assert routes(sentences | {"/nmea": sentences["/ais"]}) == {"/nmea": "/nmea"}
    with pytest.raises(InputError, match="say which of /a, /b"):
        routes({"/a": IMAGE, "/b": IMAGE})


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("sqlite_v4_talker", 20),
        ("mcap_v4_talker", 20),
        ("sqlite_v4_split", 6074),
        ("mcap_v4_split", 6074),
        ("sqlite_v4_zstd_file", 775),
        ("sqlite_v4_zstd_message", 1127),
        ("sqlite_v5_images", 3),
        ("mcap_v7_cdr_test", 7),
        ("mcap_v9_zstd_file", 6),
        ("ros1_raw_images/raw.bag", 4),
    ],
)
def test_every_message_of_a_real_bag_is_read_in_order(data, name, count):
    bag = Bag(data / "bags" / name)
    read = [
        (at_s, topic == "/rosout" or bag.message(topic, message))
        for topic, at_s, message in bag.serialised(list(bag.topics))
    ]
    assert len(read) == count
    assert (np.diff([at_s for at_s, _ in read]) >= 0).all()


def test_a_service_in_a_bag_does_not_hide_its_topics(data):
    bag = Bag(data / "bags/mcap_v8_services")
    [(topic, _, message)] = bag.serialised(["/test_topic1"])
    assert isinstance(bag.message(topic, message).string_value, str)


@pytest.mark.parametrize("name", ["sqlite_v4_split", "mcap_v4_split"])
def test_r5_a_bag_without_metadata_is_read_whole_and_one_that_lost_a_file_is_an_error(data, tmp_path, name):
    def read(without):
        (folder := tmp_path / without).mkdir()
        for file in (data / "bags" / name).iterdir():
            if without not in file.name:
                shutil.copy(file, folder)
        assert is_bag(folder)
        bag = Bag(folder)
        return sum(1 for _ in bag.serialised(list(bag.topics)))

    assert read("metadata") == 6074
    with pytest.raises(InputError, match=r"4\d{3} could be read.*missing.*wbag_2"):
        read("wbag_2")
