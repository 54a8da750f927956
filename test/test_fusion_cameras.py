"""Cameras in the fusion: bearings, ranges, identities and the boat that nothing else has."""

from math import radians
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytransform3d.rotations import quaternion_from_matrix

from bridge import CAMERA, Bridge, Ship
from fvessel import as_tracks
from keelwatch import bag_types
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from perception_core.tracking.tracks import Tracks
from target_fusion import health, messages
from target_fusion.nmea import sentence
from target_fusion.reports import Attitude, Lens, Transform

MATRIX = np.array([[800, 0, 330], [0, 810, 250], [0, 0, 1.0]])


def about(axis, angle_deg):
    return cv2.Rodrigues(np.eye(3)[axis] * radians(angle_deg))[0]


def off_deg(a, b):
    return abs((a - b + 180) % 360 - 180)


def size(mmsi, length_m):
    return instruments.ais(5, mmsi, to_bow=length_m, to_port=max(length_m // 6, 2))


@given(st.floats(0, 359), st.floats(-179, 179), st.floats(-15, 15), st.floats(-8, 8), st.floats(-12, 12), st.booleans())
def test_a_box_becomes_a_true_bearing_through_lens_mounting_and_attitude(heading, pan, roll, pitch, aside, optical):
    ship, head = about(2, 90 - heading) @ about(1, pitch) @ about(0, roll), about(2, -pan)
    to_housing, distortion = about(2, -90) @ about(0, -90), np.array([-0.2, 0.05, 0, 0, 0])
    bearing = radians(heading + pan + aside)
    ray = np.array([np.sin(bearing), np.cos(bearing), 0]) @ ship @ head @ to_housing
    x, y = cv2.projectPoints(ray[None], np.zeros(3), np.zeros(3), MATRIX, distortion)[0].ravel()
    mounting = quaternion_from_matrix(head @ to_housing if optical else head)
    bridge = Bridge()
    bridge.give(Attitude(tuple(quaternion_from_matrix(ship))), Lens((640, 512), MATRIX, distortion))
    bridge.give(Transform("base_link", "thermal", None, (0, 0, 5, *mounting)))
    [boat] = bridge.second(boxes={1: [x - 3, y - 3, x + 3, y + 3]}, gyro=False).targets
    assert off_deg(boat.bearing_deg, heading + pan + aside) < 0.05
    assert (boat.range_m, boat.lat, boat.cpa_m, boat.covariance) == (None, None, None, None)


def test_pan_zoom_and_heading_are_those_of_the_frames_stamp_less_its_latency():
    fusion = Bridge(camera={"latency_s": 0.3}).fusion
    for tick in range(21):
        at_s = START_S + tick / 10
        fusion.take(sentence(f"HEHDT,{(355 + tick) % 360},T"), at_s)
        fusion.take(
            Transform("base_link", "thermal", at_s, (0, 0, 0, *quaternion_from_matrix(about(2, -2 * tick)))), at_s
        )
        fusion.take(Lens((640, 512), np.array([[100.0 * (tick + 1), 0, 320], [0, 500, 256], [0, 0, 1]])), at_s)
    fusion.take(as_tracks([1], [[478, 250, 482, 256]]), START_S + 1.55, frame_id="thermal")
    fusion.step(START_S + 2)
    assert fusion.picture().targets[0].bearing_deg == pytest.approx(7.5 + 25 + np.degrees(np.arctan(0.1)), abs=0.02)


def test_camera_info_of_a_binned_part_of_the_sensor():
    fields = {"width": 1280, "height": 1024, "k": MATRIX.ravel(), "binning_x": 2, "binning_y": 2}
    message = bag_types.build(
        "sensor_msgs/msg/CameraInfo", fields | {"roi": {"x_offset": 30, "width": 600, "height": 400}}
    )
    ros_1 = SimpleNamespace(**{name.upper() if len(name) == 1 else name: v for name, v in vars(message).items()})
    for lens in messages.lens_of(message), messages.lens_of(ros_1):
        assert (lens.size_px, lens.matrix[0].tolist()) == ((300, 200), [400, 0, 150])


@pytest.mark.parametrize(
    ("camera", "gyro", "cause"),
    [(CAMERA | {"yaw_deg": None}, True, "pose"), ({"yaw_deg": 0}, True, "fov_deg"), (CAMERA, False, "heading")],
)
def test_an_unknown_pose_gives_no_bearing_and_an_error(camera, gyro, cause):
    bridge = Bridge(camera=camera)
    for _ in range(3):
        picture = bridge.second(bridge.own_ais(), boxes={1: [300, 250, 320, 256]}, gyro=gyro)
    assert [(each.bearing_deg, each.degraded, each.alerts) for each in picture.targets] == [(None, True, ())]
    assert cause in picture.troubles()[0]


def test_a_frame_of_another_tf_tree_has_no_pose():
    bridge, unmoved = Bridge(camera=CAMERA | {"yaw_deg": None}), (0, 0, 0, 1, 0, 0, 0)
    bridge.give(Transform("base_link", "mast", None, unmoved), Transform("head", "thermal", None, unmoved))
    assert "pose is unknown" in bridge.second(boxes={}).sensors["camera"].fault
    bridge.give(Transform("mast", "head", None, unmoved))
    assert bridge.second(boxes={}).sensors["camera"].state == "ok"


def test_a_head_whose_pose_stops_coming_gives_no_bearing():
    bridge, bearings = Bridge(camera=CAMERA | {"yaw_deg": None}), []
    for second in range(6):
        bridge.give(*[Transform("base_link", "thermal", START_S + second, (0, 0, 0, 1, 0, 0, 0))] * (second < 3))
        picture = bridge.second(boxes={1: [310, 250, 330, 256]})
        bearings.append(picture.targets[0].bearing_deg)
    assert (bearings[:3], bearings[-2:], picture.sensors["camera"].state) == ([0] * 3, [None] * 2, "fault")


@pytest.mark.parametrize(
    ("range_m", "sway_deg", "given"), [(100, 0, True), (250, 0, True), (1500, 0, False), (250, 3, False)]
)
def test_a_range_comes_from_the_waterline_only_where_the_geometry_supports_one(range_m, sway_deg, given):
    covered = []
    for tilt_deg in np.random.default_rng(0).normal(0, 0.5, 40):
        bridge = Bridge(camera=CAMERA | {"height_m": 12, "pitch_deg": tilt_deg}, sway_deg=sway_deg)
        [boat] = bridge.second(boxes={1: bridge.box(Ship(10, range_m, width_m=6), height_m=12)}).targets
        assert boat.sog_kn is boat.cpa_m is None
        covered += [] if boat.range_m is None else [abs(boat.range_m - range_m) < 2 * boat.range_sigma_m]
    assert len(covered) >= 30 and np.mean(covered) > 0.9 if given else not covered


def test_two_ships_on_one_bearing_leave_the_identity_open_until_they_part():
    bridge, ships = Bridge(camera=CAMERA), [Ship(5, 2000, 90, 1, mmsi=1), Ship(5, 2600, 90, 1.3, mmsi=2)]
    options = []
    for second in range(90):
        if second == 20:
            ships[1].start, ships[1].velocity = ships[1].start + (20 * 7.3, 0), np.array([-6.0, 0])
        picture = bridge.second(*map(bridge.ais, ships), boxes={7: bridge.box(ships[0])})
        options.append(picture.sightings[0].target_ids)
        assert [each.sources for each in picture.targets] == [("ais", "camera")[: 3 - len(options[-1])], ("ais",)]
    assert (options[:20], options[-30:]) == ([[1, 2]] * 20, [[1]] * 30)


def test_a_small_boat_on_the_bearing_of_a_large_ship_is_not_taken_for_it():
    bridge, ship, boat = Bridge(camera=CAMERA), Ship(5, 2000, 90, 2, mmsi=1), Ship(5, 1000, 90, 1, width_m=6)
    for _ in range(5):
        picture = bridge.second(bridge.ais(ship), *size(1, 200), boxes={7: bridge.box(boat)})
    assert [(each.sources, each.alerts) for each in picture.targets] == [(("ais",), ()), (("camera",), ("no_ais",))]


def test_a_boat_keeps_its_id_from_camera_to_radar_and_back_and_over_a_new_track():
    bridge, boat, sources = Bridge(camera=CAMERA), Ship(-10, 900, 90, 3, width_m=8), []
    for second in range(70):
        boxes = {} if second == 55 else {1 + (second > 55): bridge.box(boat)}
        [target] = bridge.second(*[bridge.ttm(boat)] * (10 <= second < 25), boxes=boxes).targets
        assert target.id == 1
        sources += [target.sources] * ([target.sources] != sources[-1:])
    assert sources == [("camera",), ("radar", "camera"), ("camera",)]
    assert target.bearing_rate_deg_s == pytest.approx(np.degrees(3 / 887), abs=0.01)


def test_t7_two_cameras_with_the_same_track_ids():
    bridge = Bridge(camera=CAMERA, cameras={"side": CAMERA | {"yaw_deg": 40}})
    ahead, shared, abeam = (Ship(bearing_deg, 800, width_m=8) for bearing_deg in (-10, 20, 60))
    for _ in range(4):
        bridge.give(as_tracks([1, 2], [bridge.box(shared, 41), bridge.box(abeam, 41)]), sensor="side")
        picture = bridge.second(boxes={1: bridge.box(ahead), 2: bridge.box(shared)})
    found = sorted((round(each.bearing_deg, -1), each.sources) for each in picture.targets)
    assert found == [(20, ("camera", "side")), (60, ("side",)), (350, ("camera",))]


@pytest.mark.parametrize(
    ("course_deg", "speed_m_s", "alert"), [(190, 8, True), (225, 8, False), (10, 8, False), (0, 0, False)]
)
def test_only_a_steady_bearing_with_a_growing_box_is_an_alert(course_deg, speed_m_s, alert):
    bridge, boat, rng = (
        Bridge(camera=CAMERA),
        Ship(10, 900, course_deg, speed_m_s, width_m=12),
        np.random.default_rng(1),
    )
    alerts = [bridge.second(boxes={1: bridge.box(boat) + rng.normal(0, 0.2, 4)}).targets[0].alerts for _ in range(40)]
    assert alerts[-15:] == [("steady_bearing",)] * 15 if alert else not any(alerts)


def test_a_blind_or_silent_camera_is_no_empty_sea():
    bridge = Bridge(camera=CAMERA)
    bridge.second(boxes={1: [300, 250, 320, 256], 2: [np.nan] * 4, 3: [9, 9, 5, 5]})
    bridge.give(Tracks(fault="flat"))
    pictures = [bridge.second() for _ in range(6)]
    assert [each.sensors["camera"].state for each in pictures] == ["fault"] * 2 + ["stale"] * 4
    assert [[target.age_s for target in each.targets] for each in pictures] == [[age_s] for age_s in range(1, 7)]


@pytest.mark.parametrize("error_deg", [0, -2.5, 7])
def test_the_yaw_error_is_estimated_even_where_it_spoils_the_identities(error_deg):
    bridge = Bridge(camera=CAMERA)
    ships = [Ship(-15, 2000, 90, 4, 1, 60), Ship(0, 3000, 270, 3, 2, 90), Ship(12, 1500, 200, 3, 3, 12)]
    for _ in range(30):
        boxes = {ship.mmsi: bridge.box(ship, -error_deg) for ship in ships}
        bridge.second(*map(bridge.ais, ships), *size(1, 60), *size(2, 90), boxes=boxes)
    assert bridge.fusion.yaw_errors_deg() == {"camera": pytest.approx(error_deg, abs=0.15)}
    assert bool(health.askew(bridge.fusion)) == bool(error_deg)
