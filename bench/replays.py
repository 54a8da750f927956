"""Whether replays repeat under load, catch a regression, and pass with other arithmetic; and their speed."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from keelwatch.voyage import Voyage
from keelwatch.voyage.bag import write_voyage

SECONDS, FPS, FIRST_SEED = 20, 10, 200
CHANGES = {
    "with bfloat16": ["bf16:=true"],
    "on ONNX Runtime": ["backend:=onnxruntime"],
    "threshold 0.8": ["threshold:=0.8"],
    "gamma 4": ["gamma:=4"],
    "a tracker that forgets": ["memory_s:=0", "coast_s:=0", "max_age:=1", "csrt:=never"],
}


def replay(folder: str, *words: str) -> int:
    command = [sys.executable, "-m", "keelwatch", "replay", "bag", "--graph", "vessel", *words]
    return subprocess.run(command, cwd=folder, capture_output=True).returncode


def repeats(folder: str) -> int:
    """The number of different results among ten, while another process keeps a core busy."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            assert not any(replay(folder, "--update", f"run{index}.jsonl") for index in range(10))
        finally:
            load.kill()
    return len({file.read_bytes() for file in Path(folder).glob("*.jsonl")})


def main(voyages: int = 8) -> None:
    statuses = {name: [] for name in CHANGES}
    for seed in range(FIRST_SEED, FIRST_SEED + voyages):
        with tempfile.TemporaryDirectory() as folder:
            write_voyage(Voyage(seed, SECONDS), FPS, Path(folder, "bag"))
            start_s = time.monotonic()
            assert not replay(folder, "--update", "baseline.jsonl")
            if seed == FIRST_SEED:
                print(f"vessel graph at {FPS} Hz: {SECONDS / (time.monotonic() - start_s):.1f}x real time")
                print(f"different results among ten replays under load and one without: {repeats(folder)}", flush=True)
            for name, parameters in CHANGES.items():
                ros_args = [word for each in parameters for word in ("-p", each)]
                statuses[name].append(replay(folder, "--expect", "baseline.jsonl", "--ros-args", *ros_args))
    for name, each in statuses.items():
        print(f"{name}: exit statuses {each}")


if __name__ == "__main__":
    typer.run(main)
