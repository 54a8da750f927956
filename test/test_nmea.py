"""Sentences as reports, and logs as they are saved."""

import json
from datetime import datetime, timezone
from math import degrees

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge import Bridge, Ship
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from perception_core.errors import InputError
from target_fusion.chart import KNOT_M_S
from target_fusion.logs import read_log
from target_fusion.nmea import NmeaReader, checksum, sentence
from target_fusion.reports import AisParticulars, AisPosition, AisStation, RadarTarget

PLACE = {"lat": 52.01, "lon": 4.0}


def read(lines, kind):
    reader = NmeaReader()
    return [report for line in lines for report, _ in reader(line, 2e9) if isinstance(report, kind)]


def retalked(line, talker):
    return "!" + sentence(talker + line[3:-3])[1:]


def test_each_position_in_gpsds_sample_decodes_to_its_expected_value(data):
    """Types 6 and 8 carry weather and tides, whose places are nobody's position."""
    decoded = [*map(json.loads, (data / "nmea/gpsd_sample.aivdm.js.chk").read_text().splitlines())]
    expected = [each for each in decoded if "lat" in each and each["type"] not in (6, 8)]
    found = read((data / "nmea/gpsd_sample.aivdm").read_text().splitlines(), AisPosition | AisStation)
    assert len(found) == len(expected) == 23
    for report, truth in zip(found, expected, strict=True):
        place, printed_to = (truth["lat"], truth["lon"]), {17: 0.06, 27: 1e-4}.get(truth["type"], 1e-6)
        assert report.mmsi == truth["mmsi"]
        assert (report.lat, report.lon) == (pytest.approx(place, abs=printed_to) if place[0] <= 90 else (None, None))
        if isinstance(report, AisPosition) and "speed" in truth:
            assert report.speed_m_s / KNOT_M_S == pytest.approx(truth["speed"])
            for name in "course", "heading":
                angle = getattr(report, name)
                assert angle is None if truth.get(name, 511) >= 360 else degrees(angle) == pytest.approx(truth[name])
        elif truth["type"] == 21:
            assert report.name == truth["name"].strip()


def test_tag_blocks_and_a_message_between_two_parts(data):
    lines = (data / "nmea/libais_tagblock.nmea").read_text().splitlines()
    reader = NmeaReader()
    stamps = [stamp_s for line in lines for report, stamp_s in reader(line, 2e9) if isinstance(report, AisPosition)]
    assert stamps == [1418172113, 1418171722, 1418171561]
    [particulars] = read(lines, AisParticulars)
    assert particulars.name in (data / "nmea/libais_tagblock.json").read_text()


@pytest.mark.parametrize(
    ("kind", "unknown"),
    [
        (1, {"speed": 102.3, "course": 360, "heading": 511}),
        (18, {"speed": 102.3, "course": 360, "heading": 511}),
        (27, {"speed": 63, "course": 511}),
    ],
)
def test_a1_not_available_is_unknown(kind, unknown):
    nowhere = instruments.ais(kind, 2, lat=91, lon=181)
    [target] = Bridge().second(*instruments.ais(kind, 1, **PLACE, **unknown), *nowhere).targets
    assert (target.mmsi, target.sog_kn, target.cog_deg, target.cpa_m, target.tcpa_s) == (1, None, None, None, None)
    assert target.range_m == pytest.approx(1112, abs=100)


def test_a2_what_is_damaged_is_skipped_and_counted():
    bridge, [good] = Bridge(), instruments.ais(1, 7, **PLACE)
    cut_payload = "!" + sentence(good[1:24] + ",0")[1:]
    damaged = [good[:20] + "x" + good[21:], good[:30], good[:-3], cut_payload, "\x00\xff\xfe$", "$" + "A" * 100_000]
    assert not bridge.second(*damaged, "", "# " + good).targets
    assert bridge.fusion.reader.skipped == len(damaged)
    assert len(bridge.second(good[:30] + good).targets) == 1


@given(
    st.sampled_from(
        ["GPRMC", "GPGGA", "GPGLL", "GPVTG", "HEHDT", "HCHDG", "HETHS", "RATTM", "RATLL", "AIVDM", "AIVDO"]
    ),
    st.lists(
        st.sampled_from(
            [
                "",
                "1",
                "2",
                "0",
                "A",
                "T",
                "R",
                "N",
                "S",
                "E",
                "W",
                "L",
                "-1",
                "nan",
                "inf",
                "1e300",
                "9999.9",
                "5200.0",
                "120000",
                "13aI8e?P00PGpU:NR6s00?vT2000",
                "5",
                "H",
            ]
        ),
        max_size=17,
    ),
)
def test_no_sentence_with_a_right_checksum_breaks_the_fusion(kind, fields):
    bridge = Bridge()
    for _ in range(2):
        assert json.loads(bridge.second(sentence(",".join([kind, *fields]))).line())["version"] == 1


def test_a3_talkers_interleaved_parts_and_long_sentences():
    size = {"to_bow": 80, "to_stern": 20, "to_port": 7, "to_starboard": 8}
    one, two = (instruments.ais(5, mmsi, shipname=name, **size) for mmsi, name in ((1, "ONE"), (2, "TWO")))
    lines = [retalked(one[0], "BS"), retalked(two[0], "AB"), retalked(one[1], "BS"), retalked(two[1], "AB") + "\r\n"]
    assert read(lines, AisParticulars) == [(1, "ONE", 100, 15), (2, "TWO", 100, 15)]
    assert read([one[1], two[0]], AisParticulars) == []
    long = sentence(f"IITTM,123,1.25000,45.000,T,10.000,90.000,T,0.5000,3.200,N,{'A' * 40},T,,120000.00,A")
    assert read([long], RadarTarget)[0].range_m == 2315


def test_a4_only_vessels_are_targets_and_a_beacon_is_an_alert():
    bridge = Bridge()
    others = [
        (4, 2442000),
        (21, 992446000),
        (9, 111244001),
        (1, 970010001),
        (1, 972010002),
        (1, 974010003),
        (1, 244000000),
    ]
    lines = [line for kind, mmsi in others for line in instruments.ais(kind, mmsi, **PLACE)]
    picture = bridge.second(bridge.own_ais(), *lines, *instruments.ais(1, 970010004, lat=91, lon=181))
    assert not picture.targets
    assert [each.kind for each in picture.stations] == ["base", "aid", "aircraft", *["distress"] * 4]
    alerts = json.loads(picture.line())["alerts"]
    assert [(each["kind"], each["mmsi"] // 10**6, each["bearing_deg"]) for each in alerts] == [
        *(("distress", prefix, 0) for prefix in (970, 972, 974)),
        ("distress", 970, None),
    ]


@pytest.mark.parametrize(
    ("bodies", "bearing_deg", "range_m"),
    [
        (["RATTM,1,1.0,20.0,R,,,T,,,N,,T,"], 10, 1852),
        (["RATTM,1,2.0,359.9,T,,,T,,,K,,T,"], 359.9, 2000),
        (["RATTM,1,1.0,10.0,T,,,T,,,S,,Q,"], 10, 1609),
        (["HCHDG,0.0,,,3.0,W", "RATTM,1,1.0,2.0,M,,,T,,,N,,T,"], 359, 1852),
        (["RATLL,1,3301.00,S,17959.999,W,,,T,"], 179.9, 1848),
        (["RATLL,1,3300.00,S,17959.000,W,,,T,"], 90, 1559),
    ],
)
def test_a7_references_units_and_hemispheres(bodies, bearing_deg, range_m):
    [target] = Bridge(-33, 179.99999, heading_deg=350).second(*map(sentence, bodies)).targets
    assert target.bearing_deg == pytest.approx(bearing_deg, abs=0.11)
    assert target.range_m == pytest.approx(range_m, abs=2)


def test_a_compass_heading_needs_its_variation():
    bridge = Bridge()
    picture = bridge.second(sentence("HCHDG,100.0,2.0,W,,"), gyro=False)
    assert picture.own.heading_deg is None
    assert "variation_deg" in picture.sensors["heading"].fault
    assert bridge.second(sentence("HCHDG,100.0,2.0,W,5.0,E"), gyro=False).own.heading_deg == 103


def voyage_lines(seconds=6):
    bridge, ship = Bridge(), Ship(10, 2000, 90, 5, mmsi=1)
    for bridge.time_s in range(seconds):
        for line in instruments.rmc(START_S + bridge.time_s, *bridge.place(bridge.own)), bridge.ais(ship):
            yield START_S + bridge.time_s, line


def iso(stamp_s):
    return datetime.fromtimestamp(stamp_s, timezone.utc).isoformat()


def tagged(stamp_s, line):
    return f"\\c:{stamp_s:.0f}*{checksum(f'c:{stamp_s:.0f}'):02X}\\{line}"


@pytest.mark.parametrize(
    "form",
    [
        lambda at, line: line,
        lambda at, line: f"{at:.3f} {line}" * ("VDM" in line),
        lambda at, line: f"{1000 * at:.0f};N;{line}" * ("VDM" in line),
        lambda at, line: f"[{iso(at)[:19].replace('T', ' ')}] {line}" * ("VDM" in line),
        lambda at, line: f"{iso(at + 3600)[:19]}.000+01:00,{line}" * ("VDM" in line),
        lambda at, line: f"{line},r003669945,{at:.0f}" * ("VDM" in line),
        lambda at, line: tagged(at, line) * ("VDM" in line),
        lambda at, line: f"12:00:00.123 (Serial) {line}",
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("ascii", "\r")])
def test_a_log_gives_the_same_times_however_it_is_stamped(tmp_path, form, encoding, end):
    (log := tmp_path / "log").write_bytes(end.join(form(*each) for each in voyage_lines()).encode(encoding))
    lines, timed = read_log(log)
    assert timed
    assert [stamp_s - START_S for stamp_s, line in lines if read([line], AisPosition)] == [*range(6)]


def test_time_goes_on_in_a_log_whose_gnss_stops(tmp_path):
    kept = [
        line for at, line in voyage_lines(60) if "RMC" not in line or not (10 < at - START_S < 25 or at - START_S > 30)
    ]
    (log := tmp_path / "log").write_text("\n".join(kept))
    stamps = [stamp_s - START_S for stamp_s, line in read_log(log)[0] if "VDM" in line]
    assert stamps[:31] == pytest.approx(range(31), abs=1)
    assert stamps[-1] > 40


def test_a_log_that_is_none_or_has_no_times_is_refused(tmp_path):
    (log := tmp_path / "log").write_text(next(voyage_lines())[1], encoding="utf-16")
    with pytest.raises(InputError, match="plain text"):
        read_log(log)
    log.write_text(f"{instruments.ais(1, 7, **PLACE)[0]}\n" * 30_000)
    with pytest.raises(InputError, match="no times"):
        read_log(log)
