"""Floors on real and simulated data."""

import gc
import sys
from functools import partial

import pyais
import pytest

import autoferry
import fvessel
import voyages
from keelwatch.fusing import fuse, pictures
from keelwatch.voyage import Voyage
from keelwatch.voyage.traffic import START_S
from processes import read_jsonl
from target_fusion import Fusion, FusionSettings
from traffic import Traffic


@pytest.mark.parametrize(("place", "most", "coverage"), [("open water", 14, 0.85), ("channel", 18, 0.7)])
def test_autoferry(data, place, most, coverage):
    result = autoferry.score([autoferry.Scenario(data, number) for number in autoferry.PLACES[place]])
    assert result["rms"] <= most
    assert result["coverage"] >= coverage


def test_fvessel(data):
    results, _ = fvessel.identities(data)
    assert len(results) == 218
    assert sum(given == [truth] for truth, given in results) >= 0.95 * 218


@pytest.mark.parametrize("name", ["gofree", "nais400"])
def test_the_signal_k_logs_give_one_target_for_each_vessel(data, tmp_path, name):
    log = data / f"nmea/signalk_{name}-merrimac.log"
    lines = [line for line in log.read_bytes().splitlines() if line.startswith((b"!AIVDM,1,", b"!AIVDO,1,"))]
    decoded = [(line[5:6], pyais.decode(line)) for line in lines]
    vessels = {each.mmsi for _, each in decoded if each.msg_type in (1, 2, 3, 18, 19) and each.lat <= 90}
    vessels -= {each.mmsi for kind, each in decoded if kind == b"O"}
    fuse(str(log), tmp_path / "out.jsonl", None, None, None, "", [])
    seconds = read_jsonl(tmp_path / "out.jsonl")
    shown = {(target["id"], target["mmsi"]) for second in seconds for target in second["targets"]}
    assert sorted(mmsi for _, mmsi in shown) == sorted(vessels)
    assert len(seconds[-1]["targets"]) == len(vessels) > 100


@pytest.mark.parametrize(("tracks", "seconds"), [(voyages.true_tracks, 70), (voyages.filmed_tracks, 20)])
def test_a_simulated_voyage(tracks, seconds):
    score = voyages.Score()
    score.add(voyage := Voyage(1, seconds), tracks(voyage))
    assert score.right >= 0.98
    assert (score.twice, score.ids) == (0, [1] * 4)
    assert score.flagged_after_s[0] <= 3


def test_memory_is_flat_while_ships_come_and_go():
    traffic, fusion = Traffic(20, 0, 1, stay_s=600), Fusion(FusionSettings(ais_memory_s=200))
    lines = ((START_S + second, line) for second in range(0, 40_000, 100) for line in traffic.lines(second))
    blocks = []
    for count, (stamp_s, line) in enumerate(lines):
        fusion.take(line, stamp_s)
        if count % 31 == 30:
            fusion.step(stamp_s)
            fusion.picture()
        if count % (31 * 130) == 31 * 129:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert len(fusion.picture().targets) >= 20
    assert blocks[2] - blocks[0] < 1500


def test_each_second_gets_a_picture_and_a_long_gap_is_skipped():
    fusion = Fusion()
    events = [(stamp_s, partial(fusion.take, "", stamp_s)) for stamp_s in (10.5, 13.0, 1e9, 1e9 + 1)]
    assert [each.stamp_s for each in pictures(fusion, events)] == [11, 12, 13, 1e9, 1e9 + 1]
