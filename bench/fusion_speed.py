"""The fusion's time for a second of input, in Python and through `keelwatch fuse`, and its memory over a day's log."""

import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from keelwatch.voyage.traffic import START_S
from target_fusion import Fusion, FusionSettings
from traffic import SETTINGS, Traffic

FPS = 30


def second_ms(ships: int, echoes: int, in_sight: int, report_s: int, seconds: int = 30) -> tuple[np.ndarray, int]:
    """From the lines and the tracks to the picture, after ten seconds. Also the number of targets."""
    traffic, fusion, times = Traffic(ships, echoes, report_s), Fusion(FusionSettings.parse(SETTINGS, "")), []
    gc.freeze()  # as a running graph does
    for second in range(seconds):
        lines = list(traffic.lines(second))
        frames = [list(traffic.frames(second + frame / FPS, in_sight)) for frame in range(FPS)]
        start = time.perf_counter()
        for frame, cameras in enumerate(frames):
            for line in lines[frame::FPS]:
                fusion.take(line, START_S + second + frame / FPS)
            for name, tracks in cameras:
                fusion.take(tracks, START_S + second + frame / FPS, name)
            if frame % 6 == 5:
                fusion.step(START_S + second + frame / FPS)
        picture = fusion.picture()
        times.append(1000 * (time.perf_counter() - start))
    return np.array(times[10:]), len(picture.targets)


def fuse(traffic: Traffic, seconds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        with (log := Path(folder, "log.nmea")).open("w") as file:
            file.writelines(f"{line}\n" for second in range(seconds) for line in traffic.lines(second))
        start, megabytes = time.perf_counter(), []
        run = subprocess.Popen([sys.executable, "-m", "keelwatch", "fuse", log, "--out", "/dev/null"])
        while run.poll() is None:
            megabytes.append(int(Path(f"/proc/{run.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
            time.sleep(0.1)
        assert not run.returncode
        peaks = [round(part.max()) for part in np.array_split(megabytes, 10)]
        return f"{seconds} s of log in {time.perf_counter() - start:.1f} s; resident MB in each tenth {peaks}"


def main(day_s: int = 86400) -> None:
    for load in (5, 2, 2, 5), (500, 100, 40, 5), (500, 100, 40, 1), (2000, 500, 200, 5):
        times, targets = second_ms(*load)
        what = "{} AIS ships, {} radar tracks, {} boxes, reports every {} s".format(*load)
        print(f"{what}: median {np.median(times):.1f} ms, worst {times.max():.1f} ms; {targets} targets", flush=True)
    print("fuse, 500 ships:", fuse(Traffic(500, 100, 5), 300), flush=True)
    print("fuse, 20 ships that change each hour:", fuse(Traffic(20, 4, 10, 3600), day_s))


if __name__ == "__main__":
    typer.run(main)
