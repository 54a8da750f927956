"""One crack, one finding, with the shipped weights."""

import cv2
import numpy as np
import pytest

from crack_tracking import CrackDetector
from crack_tracking.evidence import Moment
from crack_tracking.findings import finding
from crack_tracking.inspection import Inspection, InspectionSettings
from crack_tracking.simulator.marks import LOOK_ALIKES
from crack_tracking.survey import survey_in
from perception_core import boxes
from perception_core.errors import InputError
from surfaces import add_crack, plate, slide, two_cracks


@pytest.fixture(scope="module")
def crack_detector():
    return CrackDetector()


@pytest.fixture(scope="module")
def default():
    return Inspection(InspectionSettings())


@pytest.fixture
def survey(tmp_path, default):
    """The findings of some recordings, and each frame's IDs."""

    def survey(*recordings, inspection=default, stills=False):
        with survey_in(tmp_path, inspection.method(), afresh=True) as opened:
            inspection.open(opened)
            for part, frames in enumerate(recordings):
                for index, frame in enumerate(frames):
                    time_s = None if stills else index / 30
                    inspection.step(frame, Moment(opened.next_serial, str(part), "", index, index / 30, time_s))
                inspection.cut()
            ids = [[crack.id for crack, _ in row.cracks] for row in opened.rows()]
            return [finding(crack, None) for crack in opened.atlas.findings()], ids

    return survey


@pytest.mark.parametrize("shape", [(360, 640), (701, 333), (1080, 1920)])
def test_the_detector_boxes_a_crack_in_the_frames_own_pixels(crack_detector, shape):
    pixels = plate(shape)
    truth = boxes.around(add_crack(pixels, np.multiply(shape[::-1], 0.55), 50, 0.6 * min(shape)))
    for frame in pixels.astype(np.uint8), pixels[..., 1].astype(np.uint8):
        assert crack_detector(frame).xyxy == pytest.approx(truth[None], abs=25)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (33, 31)])
def test_a_tiny_frame_is_no_error(crack_detector, survey, shape):
    frame = np.random.default_rng(0).integers(100, 110, (*shape, 3), np.uint8)
    assert (len(crack_detector(frame)), survey([frame] * 3)[0]) == (0, [])


def test_a_ship_model_is_refused():
    with pytest.raises(InputError, match="a model for ships, not for cracks"):
        CrackDetector("ships")


def test_a_crack_in_an_ignored_region_is_not_found():
    add_crack(pixels := plate((360, 640)), (150, 180), 70, 250)
    sighting = CrackDetector(ignore=["0,0 300,360"]).examine(pixels.astype(np.uint8))
    assert (len(sighting.candidates), sighting.outlines) == (0, [])


def test_look_alikes_are_seldom_taken_for_cracks(crack_detector):
    false = 0
    for seed in range(28):
        LOOK_ALIKES[seed % len(LOOK_ALIKES)](np.random.default_rng(seed), pixels := plate((360, 640), seed))
        false += len(crack_detector(pixels.clip(0, 255).astype(np.uint8)))
    assert false <= 2


def test_a_crack_three_views_long_is_one_finding_of_its_whole_length(survey):
    add_crack(pixels := plate((460, 2300)), (1150, 230), 0, 1900)
    [only], ids = survey(slide(pixels, [(0, 50), (1650, 50)]))
    assert ids == [[1]] * len(ids)
    assert (only["length_px"], only["width_px"]) == (pytest.approx(1900, rel=0.08), pytest.approx(3, abs=0.6))


def test_parallel_diagonal_cracks_are_two_findings_and_by_the_papers_boxes_one(survey):
    pixels = plate((400, 760))
    for x in 350, 385:
        add_crack(pixels, (x, 200), 45, 380, seed=1)
    frames = list(slide(pixels, [(0, 0), (100, 30)], speed=4))
    findings, ids = survey(frames)
    assert (len(findings), ids) == (2, [[1, 2]] * len(frames))
    assert len(survey(frames, inspection=Inspection(InspectionSettings(merge="boxes", interval_s=0)))[0]) == 1


def test_a_crack_gets_its_old_id_when_the_camera_comes_back_through_the_dark(survey):
    findings, ids = survey(two_cracks())
    assert (len(findings), ids[0], ids[30], ids[65], ids[-12:]) == (2, [1], [], [2], [[1]] * 12)


def test_a_second_video_knows_the_crack_from_nearer_and_upside_down_and_not_its_twin(survey):
    pixels, twin = plate((400, 760)), plate((400, 760), seed=7)
    for seed, each in enumerate((pixels, twin)):
        add_crack(each, (380, 200), 20, 300, seed=seed)
    nearer = cv2.resize(pixels[::-1, ::-1], None, fx=1.4, fy=1.4)
    first, other = (slide(each, [(0, 0), (100, 30)], speed=6) for each in (pixels, twin))
    findings, ids = survey(first, slide(nearer, [(160, 90), (260, 110)], speed=6), other)
    assert (len(findings), ids[0], ids[20], ids[-1]) == (2, [1], [1], [2])


def test_two_ends_become_one_finding_once_the_middle_is_seen(survey):
    add_crack(pixels := plate((460, 2000)), (1000, 230), 0, 1700)
    stops = [(0, 50), (100, 50)], [(1350, 50), (1250, 50)], [(1250, 50), (100, 50)]
    [only], ids = survey(*(slide(pixels, each, speed=speed) for each, speed in zip(stops, (6, 6, 16), strict=True)))
    assert (only["former_ids"], ids) == ([2], [[1]] * len(ids))


def test_a_crack_that_shows_in_one_frame_is_no_finding_in_a_video_but_is_in_a_photograph(survey):
    sound = plate((400, 760))
    add_crack(cracked := sound.copy(), (380, 200), 20, 300)
    frames = list(slide(sound, [(0, 0), (100, 30)], speed=3))
    frames[0] = next(slide(cracked, [(0, 0), (1, 1)]))
    assert (len(survey(frames)[0]), len(survey(frames[:1], stills=True)[0])) == (0, 1)


def test_overlapping_photographs_give_one_finding_and_another_plate_a_second(survey):
    add_crack(pixels := plate((460, 1100)), (550, 230), 10, 700)
    add_crack(other := plate((360, 640), seed=3), (320, 180), 10, 500, seed=3)
    photos = [each.astype(np.uint8) for each in (pixels[:360, :640], other, pixels[80:440, 300:940])]
    assert survey(photos, stills=True)[1] == [[1], [2], [1]]


def test_a_pose_that_has_drifted_past_belief_is_found_anew(survey, default):
    add_crack(pixels := plate((400, 760)), (380, 200), 20, 300)

    def frames():
        for index, frame in enumerate(slide(pixels, [(0, 0), (100, 30), (0, 0)], speed=4)):
            if index == 25:
                default._atlas.near[0].pose[2] = 0.01, 0, -1
            yield frame

    findings, ids = survey(frames())
    assert (len(findings), ids[-1]) == (1, [1])


def test_a_long_drift_leaves_a_crack_where_its_views_find_it_again(survey, default):
    add_crack(pixels := plate((400, 760)), (380, 200), 20, 300)

    def drifting():
        for frame in slide(pixels, [(0, 0), (100, 30)] * 8, speed=3):
            for crack in default._atlas.near:
                crack.pose = crack.pose @ np.diag([0.9994, 0.9994, 1])
            yield frame

    assert len(survey(drifting(), slide(pixels, [(0, 0), (100, 30)], speed=6))[0]) == 1


def test_reading_the_frames_back_takes_the_same_work_for_each(tmp_path, default):
    with survey_in(tmp_path, default.method()) as opened:
        default.open(opened)
        for serial in range(2000):
            opened.add_frame(Moment(serial, "", "", serial, 0, 0), "", (9, 9), False)
            opened.place(serial, 0, np.eye(3))
        thousands_of_steps = []
        opened._database.set_progress_handler(lambda: thousands_of_steps.append(1), 1000)
        assert len(list(opened.rows())) == 2000
    assert len(thousands_of_steps) < 200


def test_a_stored_survey_opens_with_the_same_findings(survey, tmp_path, default):
    findings, ids = survey(two_cracks())
    with survey_in(tmp_path, default.method()) as opened:
        default.open(opened)
        assert [finding(crack, None) for crack in opened.atlas.findings()] == findings
        assert [[crack.id for crack, _ in row.cracks] for row in opened.rows()] == ids
        with pytest.raises(InputError, match="another program is using it"), survey_in(tmp_path, default.method()):
            pass
