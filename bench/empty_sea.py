"""Rough simulated seas without a boat, through the detector and the tracker."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from ir_ship_detection import ShipDetector
from ir_ship_detection.simulator import passage
from perception_core.enhance import Enhancer
from perception_core.tracking import Tracker
from sequences import FPS, rough

SEAS = {"that guided the tracker": range(200, 220), "that did not": range(1200, 1220)}
SECONDS = 30


def watch(seed: int) -> tuple[int, int]:
    """The false boxes and the confirmed tracks on one open sea."""
    scene, detector, tracker = passage(seed, 0, replace(rough(seed), coast=False)), ShipDetector(threads=1), Tracker()
    enhance, boxes, ids = Enhancer(detector.card.enhancement), 0, set()
    for index in range(SECONDS * FPS):
        frame = enhance(scene.shoot(index / FPS).pixels, index / FPS)
        detections, candidates = detector.with_candidates(frame)
        boxes += len(detections)
        ids.update(tracker.step(index / FPS, detections, frame, candidates).ids.tolist())
    return boxes, len(ids)


if __name__ == "__main__":
    for name, seeds in SEAS.items():
        with ProcessPoolExecutor() as pool:
            boxes, tracks = zip(*pool.map(watch, seeds), strict=True)
        print(
            f"{len(seeds)} seas {name}: {sum(boxes)} false boxes, {sum(tracks)} confirmed tracks {tracks}", flush=True
        )
