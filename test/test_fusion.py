"""AIS and radar as one list."""

from math import cos, radians, sin

import numpy as np
import pynmeagps
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge import Bridge, Ship
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from target_fusion.chart import WGS84, polar
from target_fusion.nmea import sentence
from target_fusion.reports import Echoes, Fix, Transform
from target_fusion.ttm import TtmWriter

angles = st.floats(0, 359)


def apart_m(target, place):
    return WGS84.inv(target.lon, target.lat, place[1], place[0])[2]


@given(st.floats(-75, 75), st.sampled_from([-179.999, 4, 179.999]), angles, angles, angles, st.floats(500, 9000))
def test_cpa_and_tcpa_agree_with_the_closed_form(lat, lon, heading_deg, bearing_deg, course_deg, range_m):
    heading_deg, course_deg = round(heading_deg), round(course_deg)
    bridge, ship = (
        Bridge(lat, lon, heading_deg, 4 * 1852 / 3600),
        Ship(bearing_deg, range_m, course_deg, 14 * 1852 / 3600, 1),
    )
    [target] = bridge.second(bridge.ais(ship)).targets
    course, speed = polar(ship.velocity - bridge.own.velocity)
    off = radians(bearing_deg) - course
    assert target.cpa_m == pytest.approx(range_m * abs(sin(off)), abs=1 + 0.002 * range_m)
    assert target.tcpa_s == pytest.approx(-range_m * cos(off) / speed, abs=1 + 0.002 * range_m / speed)
    assert ("cpa" in target.alerts) == (target.cpa_m < 500 and 0 <= target.tcpa_s <= 720)


@pytest.mark.parametrize("first", ["ais", "radar"])
def test_one_vessel_keeps_one_id_as_its_sensors_come_and_go(first):
    bridge, ship, sources = Bridge(speed_m_s=10, ais_memory_s=30), Ship(30, 6000, 270, 6, mmsi=9), []
    for second in range(300):  # Own ship leaves the chart's middle on the way.
        by_ais, by_radar = (second < 100, second >= 50)[:: 1 if first == "ais" else -1]
        lines = [bridge.ais(ship)] * (by_ais and second % 10 == 0) + [bridge.ttm(ship)] * (by_radar and second % 2 == 0)
        place = bridge.place(ship)
        [target] = bridge.second(*lines).targets
        assert (target.id, apart_m(target, place) < 15) == (1, True)
        sources += [target.sources] * (target.sources not in sources)
    assert sources == [(first,), ("ais", "radar"), ("radar" if first == "ais" else "ais",)]


def test_a_radar_track_that_parts_from_an_ais_ship_becomes_a_target_without_ais():
    bridge, ship, tender = Bridge(), Ship(0, 2000, 90, 4, mmsi=9), Ship(0, 2000, 90, 4)
    for second in range(90):
        if second == 20:
            tender.start, tender.velocity = tender.start + 20 * tender.velocity - (0, 120), np.array([0, 6.0])
        targets = bridge.second(bridge.ais(ship), bridge.ttm(tender)).targets
        assert len(targets) == 1 or second > 20
    assert [(each.id, each.sources, each.alerts) for each in targets] == [
        (1, ("ais",), ()),
        (2, ("radar",), ("no_ais",)),
    ]


def test_a_class_b_boat_that_turns_between_its_reports_stays_one_with_its_echo():
    bridge, boat = Bridge(), Ship(40, 1500, 0, 6, mmsi=9)
    for second in range(130):
        course = radians(4 * np.clip(second - 32, 0, 45))
        now = boat.start + second * boat.velocity
        boat.velocity = 6 * np.array([sin(course), cos(course)])
        boat.start = now - second * boat.velocity
        lines = [bridge.ais(boat, 18)] * (second % 30 == 0) + [bridge.ttm(boat)] * (second % 2 == 0)
        assert [(each.id, each.mmsi) for each in bridge.second(*lines).targets] == [(1, 9)]


def test_two_ships_close_together_get_their_own_echoes():
    bridge, ships = Bridge(), [Ship(0, 3000, 90, 5, mmsi=1), Ship(1, 3040, 270, 5, mmsi=2)]
    for _ in range(30):
        targets = bridge.second(*map(bridge.ais, ships), bridge.ttm(ships[1], 1), bridge.ttm(ships[0], 2)).targets
        assert [(each.mmsi, each.sources) for each in targets] == [(1, ("ais", "radar")), (2, ("ais", "radar"))]


def test_a5_a_jump_moves_no_track_and_two_ships_may_share_an_mmsi():
    bridge, ship, twin = Bridge(), Ship(0, 2000, 90, 5, mmsi=9), Ship(90, 92_600, 0, 5, mmsi=9)
    for second in range(60):
        place, lines = bridge.place(ship), [bridge.ais(ship)] * (second % 10 == 0)
        targets = bridge.second(*lines, *[bridge.ais(twin)] * (second in (5, 35, 45))).targets
        assert (targets[0].id, apart_m(targets[0], place) < 5) == (1, True)
        assert [each.mmsi for each in targets] == [9] * (1 + (second >= 35))


@pytest.mark.parametrize("period_s", [30, 180])
def test_a6_between_rare_reports_it_is_predicted_with_growing_doubt(period_s):
    bridge, boat, doubts = Bridge(), Ship(0, 2000, 90, 1 if period_s == 180 else 4, mmsi=9), []
    for second in range(2 * period_s + 1):
        place = bridge.place(boat)
        [target] = bridge.second(*[bridge.ais(boat, 18)] * (second % period_s == 0)).targets
        assert (target.id, apart_m(target, place) < 8) == (1, True)
        doubts.append(target.range_sigma_m)
    assert doubts[:period_s] == sorted(doubts[:period_s])
    assert doubts[period_s - 1] > 1.5 * doubts[period_s]


def test_a6_late_and_overtaken_reports_count_for_their_own_time():
    bridge, ship = Bridge(), Ship(0, 2000, 90, 10, mmsi=9)
    for second in range(80):
        late = {0: 0, 30: 20, 40: 0, 45: 15, 70: 12}.get(second)
        place = bridge.place(ship)
        [target] = bridge.second(*[bridge.ais(ship, ago_s=late or 0)] * (late is not None)).targets
        assert apart_m(target, place) < 5


@pytest.mark.parametrize("failure", ["gyro", "gnss", "invalid"])
def test_a8_without_heading_or_fix_targets_are_degraded(failure):
    bridge, ship, boat = Bridge(speed_m_s=5), Ship(20, 3000, 200, 5, mmsi=9), Ship(-30, 1500, 90, 3)
    for second in range(130):
        failed, (bearing_deg, range_m) = 10 <= second < 100, bridge.seen(boat)
        echo = sentence(f"RATTM,1,{range_m / 1852:.3f},{bearing_deg:.1f},R,,,T,,,N,,T,")
        invalid = [sentence("GPRMC,120000,V,5200.0,N,00400.0,E,,,141123,,,N")] * (failed and failure == "invalid")
        alive = {"gyro" if failure == "gyro" else "gnss": not failed}
        picture = bridge.second(bridge.ais(ship), echo, *invalid, **alive)
        assert [each.id for each in picture.targets] == [1, 2]
        if not 10 <= second < 13:
            assert [each.degraded for each in picture.targets] == [failed] * 2
            assert (picture.sensors["heading" if failure == "gyro" else "gnss"].state != "ok") == failed
        assert picture.targets[1].range_m == pytest.approx(range_m, abs=30)
        if second == 99 and failure != "gyro":
            assert (picture.targets[0].range_m, picture.targets[1].lat) == (None, None)


def test_radar_alone_gives_ranges_and_closest_approaches_and_no_positions():
    bridge, ship = Bridge(speed_m_s=5), Ship(0, 4000, 180, 5)
    for _ in range(40):
        [target] = bridge.second(bridge.ttm(ship), gnss=False, gyro=False).targets
    assert (target.lat, target.sog_kn, target.alerts) == (None, None, ("cpa",))
    assert (target.range_m, target.tcpa_s) == pytest.approx((3610, 361), rel=0.02)


def test_a9_our_own_ttm_and_a_lost_track_are_no_measurements():
    bridge, ship = Bridge(), Ship(45, 2000, 90, 5)
    write = TtmWriter(bridge.fusion.settings)
    [ours] = write(bridge.second(bridge.ttm(ship)))
    lost = sentence(bridge.ttm(ship)[1:-3].replace(",T,,,A", ",L,,,A"))
    picture = bridge.second(lost, ours, sentence("II" + ours[3:-3]))
    assert not picture.targets
    assert [line.split(",")[12] for line in write(picture)] == ["L"]
    assert not write(bridge.second(lost, ours))


def test_a10_only_a_receiver_that_speaks_lets_a_ship_lack_ais():
    bridge, ship = Bridge(), Ship(45, 4000, 45, 5)
    for second in range(60):
        picture = bridge.second(bridge.ttm(ship), *[bridge.own_ais()] * (second == 10))
        state = "absent" if second < 10 else "ok" if second <= 40 else "stale"
        assert (picture.sensors["ais"].state, picture.targets[0].alerts) == (state, ("no_ais",) * (state == "ok"))


def test_ttm_has_true_bearings_miles_and_numbers_from_the_range():
    bridge = Bridge(heading_deg=90, ttm_first=7, ttm_last=8)
    ships = [Ship(10 * number, 1852 * number, 10 * number, 5.144, mmsi=number) for number in (3, 2, 1)]
    named = instruments.ais(5, 1, shipname="A,VERY*LONG$NAME!0123")
    write = TtmWriter(bridge.fusion.settings)
    lines = write(bridge.second(*map(bridge.ais, ships), *named))
    assert max(map(len, lines)) <= 80
    for number, message in enumerate((pynmeagps.NMEAReader.parse(f"{line}\r\n".encode()) for line in lines), 1):
        assert (message.targetnum, message.targetdist, message.targetbearing) == (6 + number, number, 10 * number)
        assert (message.targetbearingu, message.speedu, message.targetspeed, message.targetstatus) == (
            "T",
            "N",
            10,
            "T",
        )
    near = bridge.ais(Ship(0, 600, 0, 5, mmsi=4))
    numbers = [{(line[7:9], line.split(",")[12]) for line in write(bridge.second(near))} for _ in range(2)]
    assert numbers == [{("07", "T"), ("08", "L")}, {("07", "T"), ("08", "T")}]


def test_radar_tracks_take_their_mounting_and_own_motion_from_fixes():
    bridge, turned = Bridge(heading_deg=90, speed_m_s=5), (10, 0, 0, 0.5**0.5, 0, 0, 0.5**0.5)
    for second in range(12):
        if second == 2:
            bridge.give(Transform("base_link", "radar", None, turned))
        bridge.give(Fix("fix", *bridge.place(bridge.own)[:2]))
        bridge.give(Echoes([b"a"], np.array([[1000, 5.0 * second, 0, 5]]), np.zeros((1, 4, 4))), frame_id="radar")
        picture = bridge.second(gnss=False)
        assert ("yaw_deg" in (picture.sensors["radar"].fault or "")) == (second < 2)
    [buoy] = picture.targets
    assert (buoy.sog_kn, buoy.range_m) == pytest.approx((0, 1001), abs=0.3)
    assert apart_m(buoy, bridge.place(Ship(0.573, 1000))) < 2


def test_a_clock_that_is_set_back_starts_afresh_with_new_ids():
    bridge, ship = Bridge(), Ship(0, 2000, 90, 5, mmsi=9)
    ids = []
    for bridge.time_s in (*range(20), *range(5)):
        ids += [each.id for each in bridge.second(bridge.ais(ship)).targets]
    assert (ids[:20], set(ids[20:])) == ([1] * 20, {2})
    assert bridge.fusion.picture().stamp_s == START_S + 4
