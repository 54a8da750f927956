"""The ship graph over real DDS, seen from another process."""

import array
import signal
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CompressedImage, Image

from ir_ship_detection.simulator import Conditions, passage
from media import (
    assert_follows_truth,
    assert_same_ships,
    eight_bits,
    found,
    image_fields,
    write_bag,
    write_video,
)
from perception_core.messages import seconds
from perception_core.sources import open_recording
from perception_ros import dds, topics
from processes import keelwatch, read_jsonl

pytestmark = pytest.mark.live


def image(probe, pixels, encoding, **layout):
    fields = vars(image_fields(pixels, encoding, **layout))
    return Image(header=probe.header(), **fields | {"data": array.array("B", fields["data"])})


def exchange(probe, publisher, message, received):
    """Publish one message, and return the answer that carries its header."""
    publisher.publish(message)
    probe.wait(lambda: received and received[-1][1].header == message.header, "an answer", 10)
    return received[-1][1]


def connect(probe, **subscribers):
    """Wait until the probe is connected and each named topic has that many subscribers, its own included."""
    names = {probe.node.resolve_topic_name(name): count for name, count in subscribers.items()}
    probe.wait(lambda: probe.connected() and all(probe.node.count_subscribers(n) >= c for n, c in names.items()), "DDS")
    probe.spin(0.7)


def ids_and_boxes(messages):
    return [(tracks.ids.tolist(), tracks.boxes.xyxy) for tracks in map(topics.TRACKS.decode, messages)]


def test_a_bag_through_three_processes_gives_the_simulators_boats(tmp_path, processes, probe, shots):
    bag = write_bag(tmp_path / "bag", [shot.pixels for shot in shots])
    nodes = [processes.node(name) for name in ("camera", "ship_detector", "tracker")]
    publisher = probe.raw_publisher(topics.IMAGE_RAW)
    tracks, states = probe.record(topics.TRACKS), probe.record(topics.TRACK_STATES)
    connect(probe, image=2, detections=1, candidates=1)
    with AnyReader([bag]) as reader:
        for _, _, data in reader.messages():
            exchange(probe, publisher, deserialize_message(bytes(data), Image), tracks)
    probe.wait(lambda: len(states) == len(shots), "track_states")

    live = ids_and_boxes(message for _, message in tracks)
    assert_follows_truth(live, shots)
    assert all(state.usable and state.header.frame_id == "thermal" for _, state in states)
    assert [[track.id for track in state.tracks] for _, state in states] == [ids for ids, _ in live]
    assert all(10**15 < number < 2**53 for number in live[-1][0])

    keelwatch("track", bag, "--out", tmp_path / "offline.jsonl", check=True)
    for (_, xyxy), line in zip(live, read_jsonl(tmp_path / "offline.jsonl"), strict=True):
        assert xyxy.ravel() == pytest.approx(np.ravel([box["box"] for box in line["objects"]]), abs=0.02)
    assert [node.stop(timeout_s=2) for node in nodes] == [0, 0, 0]


def test_c1_c3_c4_c10_any_publisher_and_encoding_gives_the_same_ships(processes, probe, shots):
    counts, truth = shots[0].pixels, shots[0].xyxy
    grey = eight_bits(counts)
    colour = cv2.merge([grey] * 3)
    raw = [
        (grey, "mono8", {}),
        (counts, "mono16", {"padding": 6, "big_endian": True}),
        (counts, "16UC1", {}),
        (counts.astype(np.float32) / 25, "32FC1", {}),
        (colour, "rgb8", {"padding": 1}),
        (colour, "bgr8", {}),
        (cv2.merge([np.full_like(grey, 128), grey]), "yuv422", {}),
    ]
    processes.graph()
    received = probe.record(topics.DETECTIONS)

    def check(publisher, message, truth=truth):
        assert_same_ships(topics.DETECTIONS.decode(exchange(probe, publisher, message, received)).xyxy, truth)

    for reliable in False, True, False:
        publisher = probe.raw_publisher(topics.IMAGE_RAW, reliable)
        connect(probe)
        for pixels, encoding, layout in raw:
            check(publisher, image(probe, pixels, encoding, **layout))
        other = passage(1, 3, Conditions(shape=(333, 517), coast=False)).shoot()
        check(publisher, image(probe, other.pixels, "mono16"), other.xyxy)
        probe.withdraw_publishers()

    publisher = probe.raw_publisher(topics.IMAGE_COMPRESSED)
    connect(probe)
    for suffix, pixels in (".jpg", grey), (".png", counts):
        data = array.array("B", cv2.imencode(suffix, pixels)[1].tobytes())
        check(publisher, CompressedImage(header=probe.header(), format=suffix[1:], data=data))


def test_a_remapped_driver_that_sends_both_forms_gets_one_answer_a_frame(processes, probe, shots):
    processes.node("camera", "-r", "image_raw:=boson/raw")
    raw = probe.publisher(replace(topics.IMAGE_RAW, name="boson/raw"), reliable=False)
    compressed = probe.publisher(replace(topics.IMAGE_COMPRESSED, name="boson/raw/compressed"))
    received, sent = probe.record(topics.IMAGE), []
    connect(probe)
    for shot in probe.paced(shots[:15], 15):
        sent.append(probe.header())
        raw(sent[-1], shot.pixels)
        compressed(sent[-1], eight_bits(shot.pixels))
    probe.spin(0.3)
    assert [message.header for _, message in received] == sent
    assert probe.node.count_subscribers(probe.node.resolve_topic_name("boson/raw/compressed")) == 0


def test_a_region_to_ignore_reaches_every_node(tmp_path, processes, probe, shots):
    x1, y1, x2, y2 = shots[0].xyxy[0] + [-30, -20, 30, 20]
    (tmp_path / "my.yaml").write_text(f"/**: {{ros__parameters: {{ignore: ['{x1},{y1} {x2},{y2}']}}}}")
    processes.graph("--config", tmp_path / "my.yaml")
    camera, received = probe.publisher(topics.IMAGE_RAW), probe.record(topics.TRACKS)
    connect(probe)
    for shot in probe.paced(shots[:10], 15):
        camera(probe.header(), shot.pixels)
    probe.wait(lambda: len(received) == 10, "the tracks")
    assert_same_ships(topics.TRACKS.decode(received[-1][1]).boxes.xyxy, shots[9].xyxy[1:])


def test_c2_no_large_frame_is_lost_from_a_reliable_driver_or_between_nodes(processes, probe):
    for name in "camera", "ship_detector":
        processes.node(name)
    publisher, received = probe.raw_publisher(topics.IMAGE_RAW), probe.record(topics.DETECTIONS)
    connect(probe, image=1)
    pixels = cv2.merge([eight_bits(passage(1, 3, Conditions(shape=(1080, 1920))).shoot().pixels)] * 3)
    for _ in range(20):
        exchange(probe, publisher, image(probe, pixels, "bgr8"), received)
    assert len(received) == 20


BEST_EFFORT_DRIVER = """
import itertools, sys, numpy, rclpy
from keelwatch.probe import Probe
from perception_core.program import program, stop_signal
from perception_ros import topics
with program("driver"):
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    with Probe(sys.argv[1]) as probe:
        publish = probe.publisher(topics.IMAGE_RAW, reliable=False)
        for _ in probe.paced(itertools.takewhile(lambda _: not stop_signal(), itertools.count()), 30):
            publish(probe.header(), numpy.zeros((1080, 1920, 3), "u1"))
"""


def test_c2_a_best_effort_driver_without_the_profile_is_told_how_to_get_it(processes, probe, namespace, python):
    camera = processes.node("camera")
    processes.start([python, "-c", BEST_EFFORT_DRIVER, namespace], **{dds.PROFILE_VARIABLE: None})
    probe.wait(lambda: f"start the driver with {dds.PROFILE_VARIABLE}=/" in camera.log, "the advice", 30)
    assert "best-effort publisher" in camera.log


def test_c9_broken_frames_are_counted_marked_and_survived(processes, probe, shots, diagnostics):
    graph = processes.graph()
    publisher, states = probe.raw_publisher(topics.IMAGE_RAW), probe.record(topics.TRACK_STATES)
    connect(probe)
    for change, cause in [
        ({"height": 600}, "too short"),
        ({"width": 0}, "empty"),
        ({"encoding": "x"}, "unknown encoding"),
    ]:
        for _ in range(4):
            message = image(probe, shots[0].pixels, "mono16")
            for name, value in change.items():
                setattr(message, name, value)
            state = exchange(probe, publisher, message, states)
            assert not state.usable
            assert cause in state.fault
        assert graph.log.count(cause) == 1
    assert exchange(probe, publisher, image(probe, shots[0].pixels, "mono16"), states).usable
    assert exchange(probe, publisher, image(probe, shots[0].pixels * 0, "mono16"), states).fault == "flat"
    probe.wait(lambda: diagnostics("camera").get("unreadable") == "12", "the count", 5)
    probe.wait(lambda: diagnostics("camera")["message"].startswith("no frame for"), "the silence to show", 5)
    assert diagnostics("camera")["level"] == b"\x02"


def test_c12_under_overload_the_newest_frame_is_taken_and_drops_are_counted(processes, probe, diagnostics):
    processes.node("ship_detector", threads=1, bf16=False)
    publish, received = probe.publisher(topics.IMAGE), probe.record(topics.DETECTIONS)
    connect(probe)
    pixels, sent = np.zeros((1600, 1600), np.uint8), []
    for _ in probe.paced(range(200), 100):
        sent.append(probe.header())
        publish(sent[-1], pixels)
    probe.wait(lambda: received and received[-1][1].header == sent[-1], "the last frame", 10)
    assert len(received) < len(sent)
    # In frames, not seconds: what was answered is never a full queue behind what had been sent.
    stamps = [seconds(header) for header in sent]
    behind = [np.searchsorted(stamps, at) - sent.index(message.header) for at, message in received[3:]]
    step = len(sent) / len(received)
    assert np.median(behind) < 3 * step + 2
    probe.wait(
        lambda: int(diagnostics("ship_detector").get("dropped", 0)) > 0.8 * (len(sent) - len(received)), "drops", 5
    )


def test_t1_t5_the_tracker_serves_another_detector_and_never_repeats_an_id(processes, probe, diagnostics):
    boat, bad = [100, 100, 120, 110], [[np.nan, 0, 5, 5], [5, 5, 5, 9], [9, 9, 3, 3]]
    received, runs = probe.record(topics.TRACKS), []
    for _ in range(2):
        tracker, publisher = processes.node("tracker"), probe.raw_publisher(topics.DETECTIONS)
        connect(probe)
        answers = []
        for index, boxes in enumerate([found(boat, *bad)] * 4 + [found()] * 25 + [found(boat)]):
            message = topics.DETECTIONS.encode(probe.header(), boxes)
            message.header.stamp.sec, message.header.stamp.nanosec = 100 + len(runs), index * 33_000_000
            answers.append([box.id for box in exchange(probe, publisher, message, received).detections])
        assert (answers[1], len(answers[3]), answers[-2], answers[-1]) == ([], 1, [], answers[3])
        probe.wait(lambda: diagnostics("tracker").get("ignored_boxes") == "12", "the count", 5)
        runs.append(int(answers[-1][0]))
        tracker.stop()
        probe.withdraw_publishers()
    assert runs[1] > runs[0]


def test_t8_on_simulated_time_a_looping_bag_and_zero_stamps_get_new_ids(processes, probe, shots):
    processes.graph(use_sim_time=True)
    publisher, received, laps = probe.raw_publisher(topics.IMAGE_RAW), probe.record(topics.TRACKS), []
    connect(probe)
    for second, step_ns in (50, 100_000_000), (50, 100_000_000), (0, 0):
        for index, shot in enumerate(shots[:18:3]):
            message = image(probe, shot.pixels, "mono16")
            message.header.stamp.sec, message.header.stamp.nanosec = second, index * step_ns
            received.clear()
            answer = exchange(probe, publisher, message, received)
        laps.append({box.id for box in answer.detections})
    assert ([len(lap) for lap in laps], len(set.union(*laps))) == ([3, 3, 3], 9)


def test_the_overlay_works_only_while_someone_watches(processes, probe, shots):
    processes.graph()
    publisher, states = probe.raw_publisher(topics.IMAGE_RAW), probe.record(topics.TRACK_STATES)
    overlay = processes.node("overlay", "-r", "__node:=apart", "-r", "overlay/compressed:=apart")
    probe.wait(lambda: "apart" in probe.node.get_node_names(), "the overlay")
    connect(probe)
    assert probe.node.count_subscribers(probe.node.resolve_topic_name("image")) == 0
    pictures = probe.record(topics.OVERLAY)
    connect(probe)
    for shot in shots[:5]:
        picture = exchange(probe, publisher, image(probe, shot.pixels, "mono16"), pictures)
    blue, green, _ = cv2.split(topics.OVERLAY.decode(picture).astype(np.int16))
    assert (green - blue > 50).sum() > 100
    assert (len(states), overlay.poll()) == (5, None)


def test_a_recording_plays_whole_is_republished_untouched_and_ends_the_graph(tmp_path, processes, probe, shots):
    clip = write_video(tmp_path / "a.mkv", [shot.pixels for shot in shots[:45]], "ffv1", "gray16le")
    raw, tracks = probe.record(topics.IMAGE_RAW), probe.record(topics.TRACKS)
    graph = processes.graph("--source", clip, "--video", tmp_path / "out.mp4", wait_for=4)
    probe.wait(probe.connected, "the graph")
    probe.spin(0.7)
    probe.record(topics.IMAGE)  # the fourth listener, which starts the recording
    probe.wait(lambda: graph.poll() is not None, "the end")
    probe.spin(0.3)
    assert graph.returncode == 0
    assert np.array_equal(
        [topics.IMAGE_RAW.decode(message) for _, message in raw], [shot.pixels for shot in shots[:45]]
    )
    assert_follows_truth(ids_and_boxes(message for _, message in tracks), shots[:45])
    assert len(list(open_recording(tmp_path / "out.mp4").frames)) == 45


def test_c14_a_cut_recording_ends_the_graph_with_status_2(tmp_path, processes, shots):
    clip = write_video(tmp_path / "a.mkv", [shot.pixels for shot in shots[:20]], "ffv1", "gray16le")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    graph = processes.graph("--source", clip)
    assert graph.wait(60) == 2
    assert "a.mkv is cut short" in graph.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_r3_a_signal_under_load_ends_the_graph_cleanly(tmp_path, processes, probe, shots, number):
    (tmp_path / "frames").mkdir()
    for index, shot in enumerate(shots[:10]):
        cv2.imwrite(str(tmp_path / f"frames/{index}.png"), shot.pixels)
    tracks = probe.record(topics.TRACKS)
    graph = processes.graph("--source", tmp_path / "frames", "--video", tmp_path / "out.mp4", loop=True, fps=1000)
    probe.wait(lambda: len(tracks) > 30, "tracks")
    assert graph.stop(number, timeout_s=2) == 0
    assert len(list(open_recording(tmp_path / "out.mp4").frames)) > 30


def test_r3_a_signal_during_start_up_is_as_clean(processes):
    graph = processes.graph()
    time.sleep(0.7)
    assert graph.stop() == 0
