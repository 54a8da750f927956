import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from empty_sea import watch
from ir_ship_detection.simulator import Conditions, passage
from media import assert_follows_truth, found
from perception_core import boxes
from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import InputError
from perception_core.tracking import Origin, Tracker, TrackerSettings, csrt
from perception_core.tracking.association import assign
from perception_core.tracking.camera_motion import CameraMotion
from sequences import NOISY_THRESHOLD, noisy_truth, track, usvtrack

BOAT = np.array([100.0, 100, 120, 110])


def moved(dx, dy=0.0):
    return BOAT + [dx, dy, dx, dy]


def run(tracker, detections, frames=None, start=0):
    frames = frames or [None] * len(detections)
    return [tracker.step(index / 30, *pair) for index, pair in enumerate(zip(detections, frames, strict=True), start)]


def ids(results):
    return {number for tracks in results for number in tracks.ids.tolist()}


def film(scene, count):
    enhance = Enhancer(Enhancement())
    shots = [scene.shoot(index / 30) for index in range(count)]
    return shots, [enhance(shot.pixels, index / 30) for index, shot in enumerate(shots)]


def test_a_track_is_published_once_confirmed_and_flicker_never_is():
    assert [len(tracks) for tracks in run(Tracker(), [found(BOAT)] * 4)] == [0, 0, 1, 1]
    assert ids(run(Tracker(), [found(BOAT), found(BOAT), found(), found(), found()] * 6)) == set()


def whitecaps(rng, frames):
    """A box that lives for up to a second turns up on every frame, well below BOAT."""
    corners, lives = rng.uniform([0, 200], [4000, 4000], (frames, 2)), rng.integers(1, 30, frames)
    xyxy = np.hstack([corners, corners + (20, 10)])
    return [xyxy[: now + 1][np.arange(now + 1) + lives[: now + 1] > now] for now in range(frames)]


@pytest.mark.parametrize(("score", "seen_every", "latest_s"), [(0.8, 1, 0.3), (0.5, 1, 5.1), (0.5, 2, 10.2)])
def test_among_whitecaps_only_the_boat_is_confirmed_and_a_sure_one_soon(score, seen_every, latest_s):
    detections = []
    for index, foam in enumerate(whitecaps(np.random.default_rng(0), 400)):
        boat = [BOAT] if index >= 60 and index % seen_every == 0 else []
        detections.append(found(*boat, *foam))
        detections[-1].scores[:] = [score] * len(boat) + [0.6] * len(foam)
    results = run(Tracker(), detections)
    assert ids(results) == {1}
    assert all(tracks.boxes.xyxy == pytest.approx(BOAT[None]) for tracks in results[60 + int(30 * latest_s) :])
    assert len(ids(run(Tracker(TrackerSettings(proof_s=0)), detections))) > 100


def test_dense_glint_starts_no_track():
    rng, glints = np.random.default_rng(0), []
    for _ in range(600):
        centres = rng.uniform(0, (200, 60), (4, 2))
        glints.append(found(*boxes.from_centres(centres, rng.uniform(4, 12, centres.shape)), score=0.55))
    assert ids(run(Tracker(), glints)) == set()


def test_an_empty_sea_full_of_glint_has_false_boxes_and_hardly_a_track():
    false_boxes, tracks = watch(212)
    assert false_boxes > 100
    assert tracks <= 1


def test_a_weak_look_alike_that_keeps_its_place_delays_no_boat():
    tracker = Tracker()
    for index in range(160):
        boat = found(BOAT, score=0.5) if index >= 150 else found()
        candidates = found(*boat.xyxy, moved(300), score=0.4)
        candidates.scores[: len(boat)] = 0.5
        tracks = tracker.step(index / 30, boat, None, candidates)
    assert len(tracks) == 1


def test_a_track_jitters_less_than_its_detections_and_never_trails_them():
    rng = np.random.default_rng(0)
    seen = BOAT + rng.normal(0, 0.7, (90, 4)) + np.outer(np.arange(90) >= 80, [6, 0, 6, 0])
    xyxy = np.vstack([tracks.boxes.xyxy for tracks in run(Tracker(), list(map(found, seen)))[10:]])
    assert (xyxy[:70] - BOAT).std() < 0.75 * (seen[10:80] - BOAT).std()
    assert boxes.iou(xyxy, seen[10:]).diagonal().min() > 0.6


def test_t1_an_id_survives_a_short_gap_but_not_a_long_one():
    seen = [*range(10), *range(40, 50), *range(130, 140)]
    results = run(Tracker(), [found(moved(index)) if index in seen else found() for index in range(140)])
    assert results[12].origins.tolist() == [Origin.PREDICTED]
    assert boxes.iou(results[12].boxes.xyxy, moved(12)[None]) > 0.8
    assert results[12].velocity_px_s[0] == pytest.approx([30, 0], abs=3)
    assert results[12].undetected_s == pytest.approx([0.1])
    assert [results[index].ids.tolist() for index in (9, 35, 40, 129, 139)] == [[1], [], [1], [], [2]]


def test_crossing_boats_keep_their_ids():
    results = run(Tracker(), [found(moved(2 * index), moved(120 - 2 * index, 2)) for index in range(60)])
    assert ids(results) == {1, 2}
    assert results[-1].boxes.xyxy[results[-1].ids == 1] == pytest.approx(moved(118)[None])


def test_t2_a_tiny_target_that_moves_more_than_its_width_keeps_one_id():
    results = run(Tracker(), [found([7 * index, 50, 7 * index + 4, 54]) for index in range(40)])
    assert [tracks.ids.tolist() for tracks in results[2:]] == [[1]] * 38


def test_weak_boxes_keep_a_track_alive_and_start_none():
    tracker = Tracker()
    run(tracker, [found(BOAT)] * 5)
    for index in range(5, 120):
        tracks = tracker.step(index / 30, found(), None, found(BOAT, moved(200), score=0.3))
    assert (tracks.ids.tolist(), tracks.origins.tolist()) == ([1], [Origin.DETECTED])


@pytest.mark.parametrize("stamps", [[100, 100.03, 100.06, 0, 0.03, 0.06], [0, 0.03, 0.06, 60, 60.03, 60.06]])
def test_after_a_jump_in_time_no_old_id_is_given_out(stamps):
    tracker = Tracker()
    assert [tracker.step(stamp, found(BOAT)).ids.tolist() for stamp in stamps] == [[], [], [1], [], [], [2]]


@pytest.mark.parametrize("period_s", [0, 1, 10])
def test_missing_stamps_and_slow_frames_still_give_one_track(period_s):
    tracker = Tracker()
    assert [tracker.step(index * period_s, found(moved(index))).ids.tolist() for index in range(8)][2:] == [[1]] * 6


def test_t5_malformed_boxes_are_ignored_and_counted():
    tracker = Tracker()
    bad = [[np.nan, 0, 5, 5], [5, 5, 5, 9], [9, 9, 3, 3], [0, 0, np.inf, 4], [0, 0, 1e200, 1e200]]
    results = run(tracker, [found(BOAT, *bad)] * 4)
    assert results[-1].boxes.xyxy.tolist() == [BOAT.tolist()]
    assert tracker.ignored_boxes == 20


@given(st.integers(0, 9999))
def test_an_id_is_never_doubled_or_given_out_again(seed):
    rng, tracker, newest, last_seen = np.random.default_rng(seed), Tracker(), 0, {}
    anchors = rng.uniform(0, 200, (6, 2))
    for step in range(60):
        centres = (anchors + rng.normal(0, 2, (6, 2)))[rng.random(6) < (0.8 if step // 15 % 2 == 0 else 0.05)]
        tracks = tracker.step(step / 5, found(*boxes.from_centres(centres, rng.uniform(4, 20, centres.shape))))
        assert len(set(tracks.ids)) == len(tracks)
        assert boxes.well_formed(tracks.boxes.xyxy).all()
        for number in sorted(tracks.ids):
            assert number > newest or step - last_seen[number] <= 11
            newest, last_seen[number] = max(newest, number), step


def test_camera_motion_matches_the_simulators():
    points, errors, moves = np.array([[100, 200, 1], [550, 300, 1]]).T, [], []
    for seed in range(40):
        scene, camera = passage(seed, 2, Conditions(roll_deg=8, pitch_px=40)), CameraMotion()
        measured = [camera(Enhancer(Enhancement())(scene.shoot(time_s).pixels)) for time_s in (0, 0.2)][1]
        before, after = scene.pose(0) @ points, scene.pose(0.2) @ points
        moves.append(np.abs(after - before).max())
        errors.append(np.abs(measured @ np.vstack([before, [1, 1]]) - after).max())
    assert np.median(moves) > 8
    assert np.percentile(errors, 85) < 1.5
    assert np.less_equal(errors, moves).all()  # Where it is unsure, it gives no motion.


def test_t6_fog_gives_no_camera_motion():
    camera, enhance = CameraMotion(), Enhancer(Enhancement())
    fog = [enhance(np.random.default_rng(seed).normal(8000, 3, (512, 640))) for seed in range(3)]
    assert np.array_equal([camera(frame) for frame in fog][-1], np.eye(2, 3))


def test_a_swing_that_no_picture_shows_is_found_from_the_boats():
    fleet = np.array([moved(30 * index) for index in range(5)]) + np.outer([0, 6, -4, 9, 2], [0, 0, 1, 0])
    swings = [0] * 8 + [22] * 4 + [-15] * 4
    results = run(Tracker(), [found(*fleet + [swing, 0, swing, 0]) for swing in swings])
    assert results[-1].ids[np.argsort(results[-1].boxes.xyxy[:, 0])].tolist() == [1, 2, 3, 4, 5]


def test_boats_in_a_time_lapse_keep_their_ids():
    scene = passage(1, 6, Conditions(shape=(256, 640), coast=False, sparkle=True, roughness=0.05, pitch_px=45))
    shots, enhance = [scene.shoot(0.4 * index) for index in range(60)], Enhancer(Enhancement())
    results = run(Tracker(), [found(*shot.xyxy) for shot in shots], [enhance(shot.pixels) for shot in shots])
    assert len(ids(results[10:])) == 6


@pytest.mark.parametrize(("name", "coverage", "switches"), [("sequence_23", 0.86, 0), ("sequence_3", 0.78, 63)])
def test_real_boats_keep_their_ids_through_jitter_drops_and_clutter(data, name, coverage, switches):
    sequence = usvtrack(data / "visible/usvtrack" / name)
    table, last_id, hits, changes = track(sequence, noisy_truth(sequence), NOISY_THRESHOLD), {}, 0, 0
    for index in range(len(sequence.frames)):
        truth, tracks = (rows[rows[:, 0] == index] for rows in (sequence.truth, table))
        overlap = boxes.iou(truth[:, 2:], tracks[:, 2:])
        rows, columns = assign(np.where(overlap >= 0.5, -overlap, np.inf))
        for boat, number in zip(truth[rows, 1], tracks[columns, 1], strict=True):
            hits, changes, last_id[boat] = hits + 1, changes + (last_id.get(boat, number) != number), number
    assert hits / len(sequence.truth) >= coverage
    assert changes <= switches


def test_ids_hold_through_a_sudden_pan_only_with_camera_motion():
    shots, frames = film(passage(2, 3), 20)
    shifts = [0] * 10 + [45] * 10
    frames = [np.roll(frame, shift, axis=1) for frame, shift in zip(frames, shifts, strict=True)]
    detections = [found(*shot.xyxy + [shift, 0, shift, 0]) for shot, shift in zip(shots, shifts, strict=True)]
    assert len(ids(run(Tracker(), detections, frames))) == 3
    assert len(ids(run(Tracker(TrackerSettings(camera_motion=False, csrt="never")), detections, frames))) > 3


@pytest.mark.parametrize("mode", ["recovery", "always"])
def test_csrt_carries_boats_through_three_seconds_without_detections(mode):
    shots, frames = film(passage(4, 3, Conditions(roll_deg=4, pitch_px=20)), 110)
    detections = [found() if 10 <= index < 100 else found(*shot.xyxy) for index, shot in enumerate(shots)]
    results = run(Tracker(TrackerSettings(csrt=mode)), detections, frames)
    assert_follows_truth([(tracks.ids, tracks.boxes.xyxy) for tracks in results], shots)
    assert Origin.FOLLOWED in results[95].origins
    assert len(run(Tracker(TrackerSettings(csrt="never")), detections, frames)[95]) == 0


@pytest.mark.parametrize(("mode", "calls"), [("recovery", [0] * 7 + [1] * 5), ("always", [0] + [3] * 11)])
def test_csrt_runs_as_often_as_its_profile_says(monkeypatch, mode, calls):
    shots, frames = film(passage(4, 3), 12)
    follow, made, tracker = csrt.Follower.__call__, [], Tracker(TrackerSettings(csrt=mode))
    monkeypatch.setattr(csrt.Follower, "__call__", lambda *given: (made.append(index), follow(*given))[1])
    for index, (shot, frame) in enumerate(zip(shots, frames, strict=True)):
        tracker.step(index / 30, found(*shot.xyxy) if index < 5 else found(), frame)
    assert np.bincount(made, minlength=12).tolist() == calls


@pytest.mark.parametrize("mode", ["recovery", "always"])
@pytest.mark.parametrize(
    "box", [[50, 200, 550, 210], [300, 300, 301, 301], [-20, -9, 15, 12], [630, 500, 700, 560], [-9e5, -9e5, 9e5, 9e5]]
)
def test_t3_awkward_boxes_do_not_upset_csrt(mode, box):
    _, frames = film(passage(4, 3), 12)
    results = run(Tracker(TrackerSettings(csrt=mode)), [found(box)] * 4 + [found()] * 8, frames)
    assert results[3].ids.tolist() == [1]
    assert all(np.array_equal(boxes.clip(tracks.boxes.xyxy, (512, 640)), tracks.boxes.xyxy) for tracks in results)


@pytest.mark.parametrize("mode", ["recovery", "always"])
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_t4_a_track_ends_when_its_boat_has_gone(mode, seed):
    (shots, frames), (_, empty) = film(passage(seed, 4), 10), film(passage(seed, 0), 40)
    detections = [found(*shot.xyxy) for shot in shots] + [found()] * 30
    results = run(Tracker(TrackerSettings(csrt=mode)), detections, frames + empty[10:])
    assert (len(results[9]), len(results[-1])) == (4, 0)


def test_a_closed_shutter_is_marked_and_keeps_the_ids():
    shots, frames = film(passage(4, 3), 45)
    shut = range(10, 35)
    frames = [np.full_like(frame, 128) if index in shut else frame for index, frame in enumerate(frames)]
    results = run(
        Tracker(), [found() if index in shut else found(*shot.xyxy) for index, shot in enumerate(shots)], frames
    )
    assert [index for index, tracks in enumerate(results) if tracks.fault == "flat"] == list(shut)
    assert [sorted(tracks.ids) for tracks in results[2:]] == [[1, 2, 3]] * 43


def test_r2_an_opencv_without_csrt_names_the_package(monkeypatch):
    monkeypatch.delattr(cv2, "TrackerCSRT")
    with pytest.raises(InputError, match="pip install opencv-contrib-python-headless"):
        Tracker()
