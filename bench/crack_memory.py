"""The memory of `keelwatch inspect` over an hour of video at 640x360: one flight of 10 s, over and over."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from crack_clips import survey_clip

FRAMES, REPEATS = 300, 360


def repeated(clip: Path, file: Path) -> Path:
    with av.open(str(file), "w") as out:
        with av.open(str(clip)) as source:
            stream = out.add_stream_from_template(source.streams.video[0])
        for repeat in range(REPEATS):
            with av.open(str(clip)) as source:
                for packet in source.demux():
                    if packet.dts is not None:
                        offset = round(repeat * FRAMES / 30 / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                        out.mux(packet)
    return file


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        hour = repeated(survey_clip(Path(folder, "clip.mp4"), (640, 360), "libx264", FRAMES), Path(folder, "hour.mp4"))
        run = subprocess.Popen([sys.executable, "-m", "keelwatch", "inspect", hour, "--out", Path(folder, "out")])
        megabytes = []
        while run.poll() is None:
            megabytes.append(int(Path(f"/proc/{run.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
            time.sleep(1)
        assert not run.returncode
        print("Resident MB, the most in each tenth:", [round(part.max()) for part in np.array_split(megabytes, 10)])
        print(f"{len(megabytes)} s; survey.db has {Path(folder, 'out/survey.db').stat().st_size / 1e6:.0f} MB")
