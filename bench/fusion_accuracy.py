"""The fusion on Autoferry beside Stone Soup, on FVessel, and on simulated voyages."""

import itertools
import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import autoferry
import fvessel
import voyages
from keelwatch.voyage import Voyage
from peer_fusion import stone_soup_tracks

TUNED_ON, FIRST_SEED = (2, 3, 13), 100


def main(data: Annotated[Path, typer.Option()], seeds: int = 20, filmed: int = 6) -> None:
    scenarios = {
        number: autoferry.Scenario(data, number) for numbers in autoferry.PLACES.values() for number in numbers
    }
    peers = [
        partial(stone_soup_tracks, plots_to_confirm=n, memory_s=s) for n, s in itertools.product((3, 5, 8), (2, 4))
    ]
    peer = min(peers, key=lambda each: autoferry.score([scenarios[number] for number in TUNED_ON], each)["rms"])
    print("Stone Soup's best on the scenarios that ours was tuned on:", peer.keywords)
    for name, tracker in ("Keelwatch", autoferry.keelwatch_tracks), ("Stone Soup", peer):
        for place, numbers in autoferry.PLACES.items():
            for chosen in numbers, [number for number in numbers if number not in TUNED_ON]:
                start = time.perf_counter()
                result = autoferry.score([scenarios[number] for number in chosen], tracker)
                figures = ", ".join(f"{key} {value:.2f}" for key, value in result.items())
                print(f"{name}, {place} {chosen}: {figures}; {time.perf_counter() - start:.1f} s", flush=True)

    results, _ = fvessel.identities(data)
    print(f"FVessel clip-01: {sum(given == [truth] for truth, given in results)} of {len(results)} boxes")
    for tracks, count in (voyages.true_tracks, seeds), (voyages.filmed_tracks, filmed):
        score = voyages.Score()
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            score.add(voyage := Voyage(seed, 100), tracks(voyage))
        print(f"{count} voyages, {tracks.__name__}: {score}", flush=True)


if __name__ == "__main__":
    typer.run(main)
