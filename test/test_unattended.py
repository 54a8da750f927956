"""A graph at sea: faults, the doctor, several cameras and computers. bench/faults.py times the same drills."""

import fcntl
import os
import re
import shutil
import socket
import subprocess
import time
from dataclasses import replace

import cv2
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer

from bridge import Bridge, Ship
from faults import NODES, drill_on
from keelwatch import bag_types
from keelwatch.graphs import lay_out
from keelwatch.replay.player import type_name
from keelwatch.voyage import instruments
from perception_core.errors import InputError
from perception_core.messages import seconds
from perception_ros import dds, topics
from processes import ROOT, keelwatch, read_jsonl
from target_fusion.nmea import sentence
from target_fusion.topics import NMEA, TARGETS
from test_graph import connect

pytestmark = pytest.mark.live


def test_each_killed_node_and_each_failed_sensor_shows_and_recovers_with_new_ids(probe):
    with drill_on(probe) as drill:
        for name in NODES:
            drill.start_node(name)
        drill.watch_overlay()
        drill.recover("the start")
        times = [drill.kill(name) for name in NODES] + [each for _, each in drill.sensor_faults()]
        assert (len(times), drill.shared_ids) == (10, [])


def test_a_death_is_still_reported_by_a_process_that_began_after_it(processes, probe, diagnostics):
    detector, tracker = processes.node("ship_detector"), processes.node("tracker")
    probe.wait(
        lambda: all(int(diagnostics(name).get("uptime_s", 0)) > 2 for name in ("ship_detector", "tracker")), "both"
    )
    detector.kill()
    probe.wait(lambda: "tracker hears it" in diagnostics("ship_detector")["message"], "the death to show", 20)
    processes.node("camera")
    probe.wait(lambda: int(diagnostics("camera").get("uptime_s", 0)) > 3, "the camera")
    tracker.stop()
    probe.spin(0.5)
    before = diagnostics("ship_detector")["message"]
    probe.wait(lambda: diagnostics("ship_detector")["message"] != before, "a new report", 20)
    assert "camera hears it" in diagnostics("ship_detector")["message"]


def test_a_camera_on_another_computer_is_missed_and_found_again_when_its_cable_is_cut(processes, python, needs):
    needs(shutil.which("ip") and not subprocess.run(["unshare", "-rn", "true"]).returncode, "ip and network namespaces")
    drill = processes.start(["unshare", "-rn", python, ROOT / "bench/faults.py", "--link", 2])
    assert drill.wait(120) == 0
    assert re.search(r"link cut for 2 s: shown after .*\nIDs given to two ships: 0", drill.log)


def test_a_threshold_changes_while_running_and_a_bad_one_is_refused(processes, probe, call, shots):
    processes.graph(name="vessel")
    camera, received = probe.publisher(topics.IMAGE_RAW), probe.record(topics.DETECTIONS)
    connect(probe)

    def change(node, name, value):
        given = [Parameter(name, value=value).to_parameter_msg()]
        return call(SetParameters, f"{node}/set_parameters", parameters=given).results[0]

    def boats():
        received.clear()
        camera(probe.header(), shots[0].pixels)
        probe.wait(lambda: received, "the detections")
        return len(received[0][1].detections)

    assert (boats(), change("ship_detector", "threshold", 0.99).successful, boats()) == (3, True, 0)
    assert "less than or equal to 1" in change("ship_detector", "threshold", 2.0).reason
    assert (boats(), change("ship_detector", "threshold", 0.5).successful, boats()) == (0, True, 3)
    assert change("tracker", "memory_s", 3).successful
    assert change("fusion", "cpa_m", 900.0).successful
    assert not change("ship_detector", "model", "ships-paper").successful


def test_a_recording_of_a_live_run_with_its_nmea_port_replays_to_the_same_tracks(
    tmp_path, processes, probe, shots, replay
):
    (frames := tmp_path / "frames").mkdir()
    for index, shot in enumerate(shots):
        cv2.imwrite(str(frames / f"{index}.png"), shot.pixels)
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()
    given = {"camera.yaw_deg": 0, "camera.fov_deg": 20, "camera.width_px": 640, "camera.height_px": 512, "wait_for": 3}
    heard = {topic: probe.record(topic) for topic in (topics.IMAGE_RAW, NMEA, topics.TRACK_STATES, TARGETS)}
    graph = processes.graph("--source", frames, "--nmea", f"udp://:{port[1]}", name="vessel", **given)
    connect(probe)
    probe.record(topics.IMAGE)  # the listener that starts the frames
    bridge = Bridge()
    with socket.socket(type=socket.SOCK_DGRAM) as feed:
        while graph.poll() is None:
            lines = [
                instruments.rmc(time.time(), 52, 4, 0, 0),
                sentence("HEHDT,0,T"),
                bridge.ais(Ship(90, 900, mmsi=7)),
            ]
            feed.sendto("\n".join(lines).encode(), port)
            probe.spin(0.3)
    with Writer(tmp_path / "bag", version=8) as bag:
        for topic, messages in heard.items():
            name = probe.node.resolve_topic_name(topic.name)
            connection = bag.add_connection(name, type_name(topic), typestore=bag_types.types())
            for at_s, message in messages:
                bag.write(connection, round(at_s * 1e9), serialize_message(message))

    replay(tmp_path / "bag", given | {"bf16": True}, graph="vessel", update=tmp_path / "replayed.jsonl")
    lines = read_jsonl(tmp_path / "replayed.jsonl")
    replayed = [[each["box"] for each in line["objects"]] for line in lines if line.get("topic") == "track_states"]
    live = [topics.TRACK_STATES.decode(each).boxes.xyxy for _, each in heard[topics.TRACK_STATES]]
    assert len(replayed) == len(shots)
    for boxes, xyxy in zip(replayed, live, strict=True):
        assert sum(boxes, []) == pytest.approx(xyxy.ravel(), abs=0.02)
    *_, last = (
        each for _, each in heard[TARGETS] if seconds(each.header) < seconds(heard[topics.IMAGE_RAW][-1][1].header)
    )
    targets = min(
        (line for line in lines if line.get("topic") == "targets"),
        key=lambda line: abs(line["stamp"] - seconds(last.header)),
    )
    assert (
        sorted(each.get("mmsi", 0) for each in targets["objects"])
        == sorted(each.mmsi for each in last.targets)
        == [0, 0, 0, 7]
    )


def test_several_cameras_feed_one_fusion_and_a_silent_one_says_so(processes, probe, shots):
    processes.graph("--cameras", "bow, stern", name="vessel")
    cameras = [probe.publisher(replace(topics.IMAGE_RAW, name=f"{name}/image_raw")) for name in ("bow", "stern")]
    targets, states = probe.record(TARGETS), probe.record(replace(topics.TRACK_STATES, name="stern/track_states"))
    connect(probe)
    for shot in probe.paced(shots[:15], 15):
        for camera in cameras:
            camera(probe.header(), shot.pixels)
    probe.wait(lambda: targets and len(targets[-1][1].sightings) == 6, "both cameras' boats", 5)
    probe.wait(lambda: states[-1][1].fault == "silent", "the silence", 5)
    assert not states[-1][1].usable


def test_the_arguments_lay_out_cameras_and_parts_of_a_graph():
    given = {
        "cameras": "bow=rtsp://me:a,1@cam/x?b=1, stern",
        "namespace": "boat/",
        "video": "v.mp4",
        "nodes": "camera overlay",
    }
    bow, stern, overlay, _ = (member for _, member in lay_out("vessel", given))
    assert (bow.namespace, bow.parameters, stern.parameters) == ("/boat/bow", {"source": "rtsp://me:a,1@cam/x?b=1"}, {})
    assert (overlay.parameters, overlay.remaps) == (
        {"video": "v-bow.mp4", "shows": "bow"},
        {"targets": "/boat/targets"},
    )
    for wrong in {"cameras": "bow,bow"}, {"cameras": "/dev/video0"}, {"nodes": "traker"}, {"namespace": "1st"}:
        with pytest.raises(InputError):
            lay_out("ships", wrong)


def test_r7_a_full_disk_ends_the_video_and_not_the_lookout(tmp_path, processes, probe, shots, diagnostics):
    (tmp_path / "full.mkv").symlink_to("/dev/full")
    processes.graph("--video", tmp_path / "full.mkv")
    camera, states = probe.publisher(topics.IMAGE_RAW), probe.record(topics.TRACK_STATES)
    connect(probe)
    for shot in probe.paced(shots * 5, 30):
        camera(probe.header(), shot.pixels)
        if "No space left" in diagnostics("overlay").get("message", ""):
            break
    assert "the video has ended" in diagnostics("overlay")["message"]
    states.clear()
    camera(probe.header(), shots[0].pixels)
    probe.wait(lambda: any(state.usable for _, state in states), "the tracks", 5)


def test_the_doctor_follows_a_silence_to_the_topic_that_nobody_publishes(processes, probe, namespace, diagnostics):
    processes.graph()
    probe.raw_publisher(replace(topics.IMAGE_RAW, name="boson/frames"))
    probe.wait(lambda: diagnostics("tracker").get("stale_inputs"), "the graph to starve")
    result = keelwatch("doctor", "--namespace", namespace, "--model", "ships", "--seconds", 2)
    assert re.findall(r"(\S+) is silent: (.*)", result.stdout) == [(f"{namespace}/image_raw", "nothing publishes it")]
    assert (result.returncode, f"Perhaps it is {namespace}/boson/frames" in result.stdout) == (1, True)

    probe.raw_publisher(topics.IMAGE_RAW, reliable=False)
    result = keelwatch("doctor", "--namespace", namespace, "--model", "ships", "--seconds", 2)
    assert f"{namespace}/probe offers it, but nothing arrives" in result.stdout


def test_the_doctor_passes_a_sound_install_and_names_what_is_wrong_with_another():
    assert "model cracks runs on openvino" in keelwatch("doctor", "--seconds", 0, check=True).stdout
    wrong = os.environ | {dds.PROFILE_VARIABLE: "missing.xml", "ROS_DOMAIN_ID": "300"}
    result = keelwatch("doctor", "--model", "ships", "--device", "tensorrt", env=wrong)
    faults = " ".join(line for line in result.stdout.splitlines() if line.startswith("FAULT"))
    assert result.returncode == 1
    assert re.search("(device is tensorrt|onnxruntime-gpu).*ROS_DOMAIN_ID is 300.*missing.xml", faults)


def test_only_the_segments_of_dead_processes_are_freed(tmp_path):
    for name in "0" * 16, "1" * 16:
        (tmp_path / f"fastrtps_{name}_el").touch()
        os.utime(tmp_path / f"fastrtps_{name}_el", (0, 0))
        with (tmp_path / f"fastrtps_{name}").open("wb") as segment:
            segment.truncate(dds.SEGMENT_BYTES)
    with (tmp_path / f"fastrtps_{'1' * 16}_el").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        dds.free_dead_segments(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == [f"fastrtps_{'1' * 16}{end}" for end in ("", "_el")]
