"""The tracker beside ByteTrack, OC-SORT and BoT-SORT on the same detections, scored by TrackEval."""

import json
import subprocess
import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ir_ship_detection import ShipDetector
from sequences import NOISY_THRESHOLD, noisy_truth, rough_seas, track, usvtrack


def main(peer_python: Annotated[Path, typer.Option()], data: Annotated[Path, typer.Option()]) -> None:
    detector, groups = ShipDetector(), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for sequence in chain(
            map(usvtrack, sorted(data.glob("visible/usvtrack/sequence_*"))), rough_seas(first_seed=100)
        ):
            np.save(frames := f"{scratch}/{sequence.name}.npy", sequence.frames)
            sources = {
                "noisy truth": (noisy_truth(sequence), NOISY_THRESHOLD),
                "detector": ([detector.with_candidates(frame)[1] for frame in sequence.frames], detector.threshold),
            }
            for source, (candidates, threshold) in sources.items():
                table = [np.column_stack([np.full(len(c), n), c.scores, c.xyxy]) for n, c in enumerate(candidates)]
                np.savez(
                    file := f"{scratch}/{sequence.name} {source}.npz",
                    frames=frames,
                    truth=sequence.truth,
                    ignore=sequence.ignore,
                    detections=np.vstack(table),
                    threshold=threshold,
                    ours=track(sequence, candidates, threshold),
                    without_proof=track(sequence, candidates, threshold, proof_s=0),
                )
                groups[f"{'rough seas' if 'rough' in sequence.name else 'usvtrack'}, {source}"].append(file)
        command = [peer_python, Path(__file__).with_name("peer_trackers.py")]
        subprocess.run(command, input=json.dumps(groups), text=True, check=True)


if __name__ == "__main__":
    typer.run(main)
