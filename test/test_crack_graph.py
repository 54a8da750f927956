"""The crack graph over real DDS, seen from another process."""

import json

import pytest
from std_srvs.srv import Trigger

from crack_tracking.topics import FINDINGS, MASKS
from perception_ros import topics
from processes import CRACK_NODES, keelwatch
from surfaces import two_cracks, write_clip
from test_graph import connect, exchange

pytestmark = pytest.mark.live


def test_a_drivers_frames_give_detections_tracks_findings_and_a_report(tmp_path, processes, probe, call):
    processes.node("camera", among=CRACK_NODES)
    node = processes.node("inspection", among=CRACK_NODES, out=tmp_path / "survey", mm_per_px=0.2)
    publisher = probe.raw_publisher(topics.IMAGE_RAW)
    states, tracks, detections = map(probe.record, (topics.TRACK_STATES, topics.TRACKS, topics.DETECTIONS))
    masks, findings = probe.record(MASKS), probe.record(FINDINGS)
    connect(probe, image=1)
    for index, frame in enumerate(two_cracks()):
        header = probe.header()
        header.stamp.sec, header.stamp.nanosec = divmod(10**18 + index * 10**9 // 30, 10**9)
        exchange(probe, publisher, topics.IMAGE_RAW.encode(header, frame), states)
    probe.spin(0.3)

    first, second = findings[-1][1].findings
    assert (first.id + 1, first.length_mm) == (second.id, pytest.approx(52, rel=0.08))
    assert [[each.id for each in tracks[index][1].detections] for index in (15, 70, -1)] == [
        [str(crack.id)] for crack in (first, second, first)
    ]
    assert (states[90][1].usable, states[90][1].fault) == (False, "dark")
    assert len(detections) == len(masks) == len(findings) < len(states) / 2
    assert detections[0][1].detections[0].results[0].hypothesis.class_id == "crack"
    mask = MASKS.decode(masks[0][1])
    assert (mask.shape, 0.002 < (mask > 0).mean() < 0.03) == ((360, 640), True)

    answer = call(Trigger, "write_report")
    assert (answer.success, answer.message) == (True, str(tmp_path / "survey/report.html"))
    assert [crack["id"] for crack in json.loads((tmp_path / "survey/cracks.json").read_text())["cracks"]] == [
        first.id,
        second.id,
    ]
    assert node.stop() == 0
    assert json.loads((tmp_path / "survey/cracks.json").read_text())["complete"]


def test_one_process_plays_a_video_and_ends_with_the_command_lines_findings(tmp_path, processes):
    clip = write_clip(tmp_path / "clip.mp4", two_cracks())
    graph = processes.graph("--source", clip, "--video", tmp_path / "overlay.mp4", name="cracks")
    assert graph.wait(60) == 0
    keelwatch("inspect", clip, "--out", tmp_path / "offline", check=True)
    [live], offline = tmp_path.glob("survey-*/cracks.json"), tmp_path / "offline/cracks.json"
    live, offline = ([crack["length_px"] for crack in json.loads(f.read_text())["cracks"]] for f in (live, offline))
    assert live == pytest.approx(offline, rel=0.03)
    assert (len(live), (tmp_path / "overlay.mp4").stat().st_size > 10_000) == (2, True)
