"""Input past each stated limit, in a process whose memory is capped."""

import struct
import subprocess
import zlib

import pytest

# The cap is 300 MB above what the imports have mapped.
PRELUDE = """
import resource, sys
from pathlib import Path
from types import SimpleNamespace as Fields
import cv2, numpy as np
from keelwatch.voyage import instruments
from perception_core.boxes import Detections
from perception_core.errors import InputError
from perception_core.pixel_formats import from_compressed, from_image
from perception_core.tracking import Tracker
from target_fusion import Fusion, health, messages
from target_fusion.logs import read_log
from target_fusion.reports import AisPosition
cv2.setNumThreads(0), np.ones((999, 999)) @ np.ones((999, 999))
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 300 * 2**20,) * 2)
def refusal(work):
    try:
        work()
    except InputError as error:
        print(error)
"""
CASES = {
    "a raw frame": (
        "refusal(lambda: from_image(Fields(encoding='mono16', width=60000, height=60000, step=120000, data=b'')))",
        "above the limit of 16,777,216 pixels",
    ),
    "a compressed frame": (
        "refusal(lambda: from_compressed(Fields(data=Path('bomb.png').read_bytes())))",
        "above the limit of 67,108,864 pixels",
    ),
    "detections": (
        "xy, tracker = np.random.default_rng(0).uniform(0, 4000, (200_000, 2)), Tracker()\n"
        "found = Detections(np.hstack([xy, xy + 9]), xy[:, 0] / 4000, np.full(len(xy), 'ship', object))\n"
        "print([len(tracker.step(index / 30, found)) for index in range(3)][-1], tracker.ignored_boxes)",
        "1000 597000",
    ),
    "targets": (
        "fusion = Fusion()\n"
        "for n in range(25_000):\n"
        "    fusion.take(instruments.ais_position(1, 200_000_000 + n, 0, (52 + n / 1e5, 4, 0, 0))[0], 0.0)\n"
        "fusion.step(0.2)\n"
        "print(len(fusion.picture().targets), health.counts(fusion)['targets_over_limit'])",
        "10000 15000",
    ),
    "a scan": ("refusal(lambda: messages.echoes_of(Fields(tracks=[None] * 10**6)))", "above the limit of 2000"),
    "a sentence": (
        "fusion = Fusion()\n"
        "fusion.take('!AIVDM,' + 'A' * 50_000_000, 0.0)\n"
        "print(health.counts(fusion)['bad_sentences'], 'skipped')\n"
        "refusal(lambda: [*read_log(Path('endless.log'))[0]])",
        "1 skipped",
    ),
}


def png(side):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_within_the_cap(tmp_path, python, case):
    (tmp_path / "bomb.png").write_bytes(png(12_000))
    with (tmp_path / "endless.log").open("wb") as log:
        log.truncate(400 * 2**20)
    program, expected = CASES[case]
    result = subprocess.run([python, "-c", PRELUDE + program], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, expected in result.stdout) == (0, True), result.stdout + result.stderr
