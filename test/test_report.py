"""`keelwatch inspect`, its files, and its page in a real browser."""

import base64
import csv
import json
import shutil
import signal
import sqlite3
import time

import cv2
import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from media import write_bag
from processes import KEELWATCH, ROOT, keelwatch, read_jsonl
from surfaces import add_crack, plate, slide, two_cracks, write_clip

NAME = "=tank <b>3 & ü.mp4"
REMARK = '=1+1, "toe"\n</script><img src=x> Ø'


def read(folder):
    return json.loads((folder / "cracks.json").read_text())


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def verdicts(folder):
    return [(crack["status"], crack["remark"]) for crack in read(folder)["cracks"]]


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspected")
    clip = write_clip(folder / NAME, two_cracks())
    keelwatch("inspect", clip, "--out", folder / "survey", "--mm-per-px", 0.2, check=True)
    return clip, folder / "survey"


@pytest.fixture
def clip(inspected):
    return inspected[0]


@pytest.fixture
def out(inspected, tmp_path):
    return shutil.copytree(inspected[1], tmp_path / "survey")


@pytest.fixture
def browser(needs, tmp_path):
    needs(shutil.which("chromedriver"), "Chromium and its driver")
    options = webdriver.ChromeOptions()
    for flag in "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND":
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path / "downloads")})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


def test_the_files_agree_and_give_sizes_places_and_the_dark_stretch(out):
    survey, rows, lines = read(out), table(out / "cracks.csv"), read_jsonl(out / "frames.jsonl")
    assert [crack["length_mm"] for crack in survey["cracks"]] == pytest.approx([52, 66], rel=0.08)
    assert [crack["width_mm"] for crack in survey["cracks"]] == pytest.approx([0.6, 0.6], abs=0.15)
    for crack, row in zip(survey["cracks"], rows, strict=True):
        assert (row["source"], row["time_code"], float(row["x1"])) == (f"'{NAME}", crack["time_code"], crack["box"][0])
        [shown] = lines[crack["frame"]]["objects"]
        assert (shown["id"], shown["box"]) == (crack["id"], pytest.approx(crack["box"], abs=15))
    [recording] = survey["recordings"]
    [dark] = [stretch for stretch in recording["unjudged"] if stretch["reason"] == "dark"]
    assert (survey["version"], survey["complete"], dark["from_frame"], dark["to_frame"]) == (1, True, 73, 103)
    assert [line["frame"] for line in lines] == list(range(128))
    assert not any(line["usable"] for line in lines[73:104])


def test_a_review_made_in_the_browser_reaches_the_exports_and_outlasts_a_rerun(browser, clip, out, tmp_path):
    browser.get((out / "report.html").as_uri())
    text = browser.find_element(By.TAG_NAME, "body").text
    assert all(words in text for words in (NAME, "2 findings", "too dark", "does not mean no crack"))
    assert browser.execute_script("return [...document.images].map(image => image.naturalWidth > 100)") == [True] * 4
    browser.find_element(By.CSS_SELECTOR, "#crack-1 [value=confirmed]").click()
    browser.find_element(By.CSS_SELECTOR, "#crack-1 textarea").send_keys(REMARK)
    browser.find_element(By.CSS_SELECTOR, "#crack-2 [value=rejected]").click()
    browser.refresh()
    assert "1 confirmed, 1 rejected" in browser.find_element(By.ID, "tally").text

    downloads, expected = tmp_path / "downloads", [("confirmed", REMARK), ("rejected", "")]
    for kind in "json", "csv":
        browser.find_element(By.ID, f"save-{kind}").click()
        WebDriverWait(browser, 20).until(lambda _, kind=kind: (downloads / f"cracks.{kind}").exists())
    assert verdicts(downloads) == expected
    keelwatch("inspect", clip, "--out", out, "--review", downloads / "cracks.json", check=True)
    assert read(out) == read(downloads)
    keys = "id", "status", "remark", "source", "time_code"
    ours, theirs = ([[row[key] for key in keys] for row in table(each / "cracks.csv")] for each in (out, downloads))
    assert (ours, ours[0][2]) == (theirs, f"'{REMARK}")

    paper = ROOT / "config/cracks-paper.yaml"
    assert "with another" in keelwatch("inspect", clip, "--out", out, "--config", paper).stderr
    keelwatch("inspect", clip, "--out", out, "--config", paper, "--overwrite", check=True)
    assert verdicts(out) == expected
    browser.execute_script("localStorage.clear()")
    browser.refresh()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert browser.find_element(By.CSS_SELECTOR, "#crack-1 .remark").text == REMARK
    assert not any(button.is_displayed() for button in browser.find_elements(By.TAG_NAME, "button"))
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")
    assert (len(browser.find_elements(By.TAG_NAME, "img")), browser.get_log("browser")) == (4, [])


def test_a_review_whose_finding_has_gone_is_kept_and_returns_with_it(clip, out):
    survey = read(out)
    survey["cracks"][1] |= {"status": " Confirmed", "remark": "weld toe"}
    (out / "cracks.json").write_text(json.dumps(survey), "utf-16")
    (out / "cracks.csv").write_text("my own notes")
    keelwatch("inspect", clip, "--out", out, "--overwrite", "--threshold", 1, check=True)
    assert (verdicts(out), read(out)["unmatched_reviews"][0]["remark"]) == ([], "weld toe")
    assert (out / "cracks-edited-1.csv").read_text() == "my own notes"
    keelwatch("inspect", clip, "--out", out, "--overwrite", check=True)
    assert (verdicts(out), read(out)["unmatched_reviews"]) == ([("unreviewed", ""), ("confirmed", "weld toe")], [])


def test_a_damaged_review_stops_the_run_and_nothing_is_lost(clip, out):
    (out / "cracks.json").write_text(damaged := (out / "cracks.json").read_text().replace("unreviewed", "maybe"))
    result = keelwatch("inspect", clip, "--out", out, "--overwrite")
    assert (result.returncode, "cracks: 0: status" in result.stderr) == (2, True)
    assert (out / "cracks.json").read_text() == damaged


def test_a_stopped_and_a_killed_run_resume_to_the_same_findings(processes, tmp_path):
    clip, out = write_clip(tmp_path / "long.mp4", [*two_cracks()] * 10), tmp_path / "survey"
    command, saves = [KEELWATCH, "inspect", clip, "--out", out], []
    for number in signal.SIGKILL, signal.SIGINT:
        run, size = processes.start(command), (out / "survey.db").stat().st_size if out.exists() else 50_000
        while run.poll() is None and not (out.exists() and sum(f.stat().st_size for f in out.glob("*.db")) > size):
            time.sleep(0.02)
        time.sleep(0.1)
        run.stop(number)
        with sqlite3.connect(out / "survey.db") as database:
            saves += database.execute("SELECT count(*) FROM frames").fetchone()
    assert 0 < saves[0] < saves[1] == len(read_jsonl(out / "frames.jsonl")) < 10 * 128
    assert (read(out)["complete"], bool(read(out)["cracks"])) == (False, True)
    assert "This survey is incomplete" in (out / "report.html").read_text()
    keelwatch(*command[1:], check=True)
    lines = read_jsonl(out / "frames.jsonl")
    assert [line["stamp"] for line in lines] == pytest.approx(np.arange(10 * 128) / 30, abs=1e-3)
    assert (read(out)["complete"], [crack["id"] for crack in read(out)["cracks"]]) == (True, [1, 2])


def test_a_folder_of_videos_a_bag_and_photographs_is_one_survey_and_what_is_unreadable_is_named(tmp_path):
    add_crack(pixels := plate((400, 760)), (380, 200), 20, 300)
    frames, card = list(slide(pixels, [(0, 0), (100, 30)], speed=6)), tmp_path / "card"
    for name in "a", "b", "photos":
        (card / name).mkdir(parents=True)
    write_clip(card / "a/DJI_1.MP4", frames)
    (card / "b/DJI_1.MP4").write_bytes(b"cut off by a flat battery")
    write_bag(card / "bag", [frame[..., 1].astype(np.uint16) * 64 for frame in frames])
    cv2.imwrite(str(card / "photos/1.JPG"), frames[3])
    (card / "photos/2.jpg").write_bytes(b"")
    result = keelwatch("inspect", card, "--out", tmp_path / "out")
    assert (result.returncode, "b/DJI_1.MP4" in result.stderr, "2.jpg" in result.stderr) == (2, True, True)
    survey = read(tmp_path / "out")
    parts = {part["name"]: (part["frames"], part["complete"]) for part in survey["recordings"]}
    assert parts == {"a/DJI_1.MP4": (17, True), "b/DJI_1.MP4": (0, False), "bag": (17, True), "photos": (2, True)}
    assert (len(survey["cracks"]), survey["complete"]) == (1, False)
    assert survey["recordings"][-1]["unjudged"][0]["from"] == "2.jpg"
    other = keelwatch("inspect", card / "bag", "--out", tmp_path / "out")
    assert (other.returncode, "is not among the inputs" in other.stderr) == (2, True)


def test_another_programs_report_is_left_alone(clip, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    result = keelwatch("inspect", clip, "--out", tmp_path)
    assert (result.returncode, (tmp_path / "report.html").read_text()) == (2, "mine")


def test_a_crack_two_pixels_wide_is_found_in_4k_hevc_across_two_tiles(tmp_path):
    add_crack(pixels := plate((2200, 3900)), (1330, 900), 25, 600, width=2)
    clip = write_clip(tmp_path / "4k.mp4", slide(pixels, [(0, 0), (50, 30)], (3840, 2160), 4), "libx265", 26)
    keelwatch("inspect", clip, "--out", tmp_path / "out", check=True)
    [crack] = read(tmp_path / "out")["cracks"]
    assert (crack["length_px"], crack["width_px"]) == (pytest.approx(600, rel=0.1), pytest.approx(2.3, abs=0.7))


def test_detect_takes_the_crack_model_and_a_vividly_painted_plate(tmp_path):
    pixels = plate((360, 640)) * (0.3, 0.5, 1.3)
    pixels[:, 400:] = pixels[:, 400:, ::-1]
    add_crack(pixels, (200, 180), 60, 250)
    cv2.imwrite(str(tmp_path / "a.png"), pixels.clip(0, 255).astype(np.uint8))
    keelwatch("detect", tmp_path / "a.png", "--model", "cracks", "--out", tmp_path / "a.jsonl", check=True)
    [line] = read_jsonl(tmp_path / "a.jsonl")
    assert (line["usable"], [each["class"] for each in line["objects"]]) == (True, ["crack"])


def test_sampled_frames_for_the_crack_model_keep_their_colour(clip, tmp_path):
    keelwatch(
        "dataset", "sample", clip, "--out", tmp_path, "--model", "cracks", "--interval", 2, "--prelabel", check=True
    )
    first = min(tmp_path.glob("*.png"))
    assert cv2.imread(str(first), cv2.IMREAD_UNCHANGED).shape == (360, 640, 3)
    assert [shape["label"] for shape in json.loads(first.with_suffix(".json").read_text())["shapes"]] == ["crack"]
