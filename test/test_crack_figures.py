"""Floors for the shipped crack model on real data. docs/figures.md has the figures."""

import json

import pytest

from crack_accuracy import flyovers, inspect
from flyover import Score
from processes import keelwatch


@pytest.mark.parametrize(("name", "floor"), [("welds", 0.58), ("concrete", 0.83)])
def test_average_precision(data, tmp_path, name, floor):
    keelwatch("eval", data / "cracks" / name, "--model", "cracks", "--iou", 0.3, "--out", tmp_path, check=True)
    assert json.loads((tmp_path / "metrics.json").read_text())["ap"] >= floor


def test_fly_overs_of_real_cracks_give_each_one_id(data):
    score = Score()
    for flyover in flyovers(data, "concrete")[::15]:
        frames, truths = zip(*flyover, strict=True)
        score.add(inspect(frames)[0], truths)
    assert min(score.precision_and_recall()) >= 0.85
    assert max(score.ids_per_crack) == 1


def test_fly_overs_of_sound_plating_give_no_finding(data):
    assert [inspect(frame for frame, _ in flyover)[-1] for flyover in flyovers(data, "clean")[::5]] == [0] * 5


@pytest.mark.parametrize(("name", "count"), [("concrete-two-cracks", 2), ("painted-one-crack", 1)])
def test_a_real_clip_gives_each_crack_once(data, tmp_path, name, count):
    keelwatch("inspect", data / "cracks/video" / f"{name}.mp4", "--out", tmp_path, check=True)
    assert len(json.loads((tmp_path / "cracks.json").read_text())["cracks"]) == count
