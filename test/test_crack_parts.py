"""The crack algorithms that need no network."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_tracking import geometry, quality
from crack_tracking.anchors import best_overlaps, optimise
from crack_tracking.architecture import Architecture
from crack_tracking.findings import time_code
from crack_tracking.landmarks import Landmarks
from crack_tracking.masks import bridged
from crack_tracking.outlines import Outline, centre_line, length_px, width_px
from crack_tracking.paper import MOSTLY, AreaRule, merge_overlapping, over_smaller
from crack_tracking.registration import Registration, relief
from crack_tracking.scales import zooms
from crack_tracking.simulator import random_scene
from media import found, image_fields
from perception_core import boxes
from perception_core.frames import to_colour
from perception_core.pixel_formats import from_image
from perception_core.tracking import Origin, Tracker, TrackerSettings
from perception_training.labels import read_labels, write_labels
from surfaces import add_crack, plate

BOX = st.tuples(*[st.integers(0, 200)] * 2, *[st.integers(1, 150)] * 2)


def grey(pixels):
    return cv2.cvtColor(pixels.clip(0, 255).astype(np.uint8), cv2.COLOR_BGR2GRAY)


def paper_tracker(csrt="never"):
    settings = TrackerSettings(csrt=csrt, confirm_hits=1, proof_s=0, memory_s=0, coast_s=9, camera_motion=False)
    return Tracker(settings, AreaRule(0.3, 0.8))


@given(st.lists(BOX, max_size=12))
def test_merged_boxes_hold_all_their_parts_and_cover_no_other(xywh):
    parts = boxes.from_xywh(np.reshape(xywh, (-1, 4)).astype(float))
    merged = merge_overlapping(found(*parts)).xyxy
    assert (boxes.intersections(parts, merged).max(axis=1, initial=0) == boxes.areas(parts)).all()
    assert (np.triu(over_smaller(merged, merged), 1) < MOSTLY).all()


@pytest.mark.parametrize(
    ("seen", "kept"),
    [
        ([(104, 100, 304, 200)], (104, 100, 300, 200)),  # above 0.8: the intersection
        ([(100, 100, 400, 220)], (100, 100, 400, 220)),  # from 0.3 to 0.8: the larger
        ([(150, 110, 320, 200)], (100, 100, 300, 200)),
        ([(110, 110, 150, 140)], (100, 100, 300, 200)),  # a low IoU, but within the track
        ([(110, 110, 150, 140), (240, 160, 290, 195)], (100, 100, 300, 200)),  # pieces start no track
        ([(50, 20, 500, 400)], (50, 20, 500, 400)),
    ],
)
def test_the_papers_association_keeps_one_track_and_the_right_box(seen, kept):
    tracker = paper_tracker()
    tracker.step(0, found((100, 100, 300, 200)))
    tracks = tracker.step(1 / 30, found(*seen))
    assert tracks.ids.tolist() == [1]
    assert tracks.boxes.xyxy[0] == pytest.approx(kept)


def test_a_track_outlives_three_frames_without_an_update_and_not_four():
    tracker = paper_tracker()
    tracker.step(0, found((100, 100, 300, 200)))
    assert [len(tracker.step(frame / 30, found())) for frame in range(1, 6)] == [1, 1, 1, 0, 0]


def test_csrt_follows_a_crack_and_its_track_ends_when_the_crack_has_gone():
    sound = plate((400, 760), seed=1)
    xyxy = boxes.grow(boxes.around(add_crack(cracked := plate((400, 760)), (330, 190), 40, 260)), 5)
    tracker = paper_tracker("always")
    tracker.step(0, found(xyxy), grey(cracked[:, :640]))
    for frame in range(1, 9):
        tracks = tracker.step(frame / 30, found(), grey(cracked[:, 3 * frame : 640 + 3 * frame]))
    assert tracks.origins.tolist() == [Origin.FOLLOWED]
    assert tracks.boxes.xyxy[0] == pytest.approx(xyxy - (24, 0, 24, 0), abs=8)
    for frame in range(9, 12):
        tracks = tracker.step(frame / 30, found(), grey(sound[:, 3 * frame : 640 + 3 * frame]))
    assert not len(tracks)


def test_optimised_anchors_fit_thin_boxes_better():
    rng = np.random.default_rng(0)
    sizes = rng.permuted(rng.uniform((100, 10), (300, 40), (200, 2)), axis=1)
    usual = Architecture(ratios=(0.5, 1, 2), scales=(1, 1.26, 1.59))
    best = optimise(sizes, usual, 5, 3)
    before, after = (best_overlaps(sizes, a.strides, np.array(a.ratios), np.array(a.scales)) for a in (usual, best))
    assert before.mean() < 0.5 < 0.7 < after.mean()
    assert np.multiply(best.ratios, best.ratios[::-1]) == pytest.approx(1, abs=0.01)


@given(st.integers(1, 8000), st.integers(1, 8000))
def test_the_scales_end_at_full_resolution_and_leave_no_gap(rows, columns):
    scales = zooms((rows, columns), Architecture())
    assert scales[-1] == pytest.approx(1)
    assert (np.diff(np.log(scales)) <= np.log(2.5) + 1e-9).all()


@given(st.integers(0, 179), st.sampled_from([2, 3, 6, 14]))
def test_length_and_width_are_measured_at_any_angle(angle, width):
    pixels = plate((400, 400))
    points = add_crack(pixels, (200, 200), angle, 300, width, seed=angle)
    mask = cv2.polylines(np.zeros((400, 400), np.uint8), [points.astype(np.int32)], False, 1, width + 4)
    outline = Outline(*centre_line(mask > 0, 4), 1)
    assert length_px(outline.points, 20) == pytest.approx(300, rel=0.08)
    assert width_px(pixels.astype(np.uint8), outline) == pytest.approx(width, rel=0.2, abs=0.5)


def test_a_gap_is_closed_along_a_crack_and_not_to_its_neighbour():
    mask = np.zeros((200, 320), np.uint8)
    for start, end in ((20, 20), (120, 90)), ((130, 97), (250, 180)), ((20, 32), (100, 88)):
        cv2.line(mask, start, end, 1, 2)
    assert (cv2.connectedComponents(mask)[0], cv2.connectedComponents(bridged(mask))[0]) == (4, 3)


def test_registration_follows_a_moving_lamp_lit_view_and_refuses_another_place():
    photo, register, pose = plate((500, 900)), Registration(), np.eye(3)
    for frame in range(30):
        truth = np.vstack([cv2.getRotationMatrix2D((450, 250), frame / 5, 1 + frame / 300), [0, 0, 1]])
        truth = geometry.shift((-20 - 6 * frame, -60)) @ truth
        view = cv2.warpPerspective(photo, truth, (640, 360)) * np.linspace(1.2, 0.5 + frame / 60, 640)[:, None]
        motion = register(relief(grey(view)), None, True)
        pose = motion @ pose if frame else truth
    corners = np.array([[250.0, 100], [750, 400]])
    assert geometry.project(pose, corners) == pytest.approx(geometry.project(truth, corners), abs=2)
    assert register(relief(grey(plate((360, 640), seed=5))), None, True) is None


def test_landmarks_know_a_place_turned_and_nearer_and_no_other():
    photo = grey(plate((500, 900)))
    turn = cv2.getRotationMatrix2D((320, 180), 70, 1.4)
    views = photo[:360, :640], cv2.warpAffine(photo, turn, (640, 360)), grey(plate((360, 640), seed=5))
    first, again, other = (Landmarks.of(relief(view), None, 1) for view in views)
    assert geometry.project(first.onto(again, 640), np.array([[320.0, 180]]))[0] == pytest.approx((320, 180), abs=2)
    assert first.onto(other, 640) is None


def test_dark_bright_blurred_and_flat_frames_are_told_from_a_good_one():
    good = grey(random_scene(3, (360, 640)).pixels)
    frames = good, good // 12, cv2.add(good, 240), cv2.GaussianBlur(good, (0, 0), 5), np.full_like(good, 120)
    assert [quality.judge(frame)[0] for frame in frames] == ["", "dark", "glare", "blurred", "flat"]


@pytest.mark.parametrize("seed", range(6))
def test_a_simulated_crack_is_darker_than_its_surroundings_and_fills_its_box(seed):
    scene = random_scene(seed, cracks=3)
    assert np.array_equal(scene.pixels, random_scene(seed, cracks=3).pixels)
    assert not random_scene(seed, cracks=0).mask.any()
    if len(scene.xyxy):
        rows_columns = np.argwhere(scene.mask)[:, ::-1]
        assert boxes.around(scene.xyxy.reshape(-1, 2)) == pytest.approx(boxes.around(rows_columns), abs=1)
        on, picture = scene.mask > 0, grey(scene.pixels)
        assert np.percentile(picture[on], 15) < np.median(cv2.medianBlur(picture, 41)[on])


@pytest.mark.parametrize(("encoding", "code"), [("yuv422_yuy2", cv2.COLOR_BGR2YUV_YUY2), ("nv12", None)])
def test_a_yuv_camera_keeps_its_colour_for_cracks(encoding, code):
    bgr = np.full((8, 12, 3), (120, 140, 170), np.uint8)
    if code:
        message = image_fields(cv2.cvtColor(bgr, code), encoding)
    else:
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        planes[8:] = planes[8:].reshape(2, -1).T.reshape(4, 12)
        message = image_fields(planes, encoding)
        message.height = 8
    assert from_image(message, colour=True) == pytest.approx(bgr.astype(float), abs=2)


def test_deep_and_grey_frames_become_the_same_colour_frame():
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    for frame in levels, levels.astype(np.uint16) * 16, levels / 255, np.dstack([levels] * 4):
        assert np.array_equal(to_colour(frame), np.dstack([levels] * 3))


@pytest.mark.parametrize("form", ["coco", "labelme", "yolo"])
def test_converted_labels_keep_their_outline(tmp_path, form):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((50, 80), np.uint8))
    (tmp_path / "a.txt").write_text("0 0.1 0.2 0.5 0.2 0.25 0.8\n")
    write_labels(read_labels(tmp_path, unnamed_class="crack"), form, tmp_path / "new")
    [label] = read_labels(tmp_path / "new").entries[0].labels
    assert (label.name, label.polygons[0]) == ("crack", pytest.approx((8, 10, 40, 10, 20, 40)))


def test_a_time_code_rounds_into_the_next_minute():
    assert [time_code(seconds) for seconds in (0, 59.9996, 3723.5)] == ["00:00:00.000", "00:01:00.000", "01:02:03.500"]
