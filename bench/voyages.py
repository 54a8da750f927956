"""Simulated voyages through the fusion, scored against their truth."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fvessel import as_tracks
from ir_ship_detection import ShipDetector
from keelwatch import bag_types
from keelwatch.voyage import Voyage, bag
from keelwatch.voyage.film import Film
from keelwatch.voyage.traffic import HEIGHT_M, START_S
from perception_core import boxes
from perception_core.enhance import Enhancer
from perception_core.tracking import Tracker, TrackerSettings
from perception_core.tracking.tracks import Tracks
from target_fusion import Fusion, FusionSettings, messages
from target_fusion.fusion import CYCLE_S
from target_fusion.inbox import Inbox
from target_fusion.picture import NO_AIS, Picture

FPS, BOAT = 10, 3  # the index of the boat without AIS
_DECODERS = {
    "/nmea": lambda message: message.sentence,
    "/imu": messages.attitude_of,
    "/tf": partial(messages.transforms_of, static=False),
    "/tf_static": partial(messages.transforms_of, static=True),
}


def true_tracks(voyage: Voyage) -> Iterator[Tracks]:
    """The true boxes with noise. A vessel that is hidden or out of view comes back as a new track."""
    rng, numbers, ids = np.random.default_rng(voyage.seed), itertools.count(1), {}
    for frame in range(round(voyage.seconds * FPS)):
        shown = voyage.boxes(time_s := frame / FPS)
        near_first = sorted(shown, key=lambda index: np.hypot(*voyage.vessels[index].xy(time_s) - voyage.xy(time_s)))
        xyxy = np.reshape([shown[index] for index in near_first], (-1, 4))
        clear = np.tril(boxes.intersections(xyxy, xyxy), -1).max(axis=1, initial=0) < 0.6 * boxes.areas(xyxy)
        ids = {index: ids.get(index) or next(numbers) for index in itertools.compress(near_first, clear)}
        noise = rng.normal(0, 0.4 + 0.02 * np.tile(boxes.sizes(xyxy), 2))
        yield as_tracks(list(ids.values()), (xyxy + noise)[clear])


def filmed_tracks(voyage: Voyage) -> Iterator[Tracks]:
    """Of the shipped detector and the tracker."""
    film, detector, tracker = Film(voyage), ShipDetector(threads=1), Tracker(TrackerSettings())
    enhance = Enhancer(detector.card.enhancement, tracker.regions)
    for frame in range(round(voyage.seconds * FPS)):
        enhanced = enhance(film.frame(frame / FPS), frame / FPS)
        detections, candidates = detector.with_candidates(enhanced)
        yield tracker.step(frame / FPS, detections, enhanced, candidates)


def sail(
    voyage: Voyage, tracks: Iterator[Tracks], fusion: Fusion, late_s: float = 0
) -> Iterator[tuple[float, Tracks, Picture]]:
    """Each cycle's time, latest frame and picture. The frames' stamps are `late_s` late."""
    inbox, cycle, latest = Inbox(fusion), 1, Tracks()
    fusion.take(messages.lens_of(bag_types.build(bag.TOPICS["/camera_info"], bag.camera_info(0))), START_S)
    frames = ((index / FPS + late_s, "tracks", each) for index, each in enumerate(tracks))
    for time_s, topic, content in heapq.merge(bag.sensed(voyage), frames, key=lambda each: each[0]):
        while time_s > cycle * CYCLE_S + 1e-6:
            fusion.step(START_S + cycle * CYCLE_S)
            yield cycle * CYCLE_S, latest, fusion.picture()
            cycle += 1
        if topic == "tracks":
            inbox.put(latest := content, START_S + time_s, "", "camera_optical")
        else:
            inbox.put(_DECODERS[topic](bag_types.build(bag.TOPICS[topic], content)), START_S + time_s, "", "base_link")


@dataclass
class Score:
    boxes: Counter = field(default_factory=Counter)  # right, open, wrong, and false: of no vessel
    cycles: int = 0
    twice: int = 0  # cycles in which a vessel is shown twice
    ids: list[int] = field(default_factory=list)  # for each vessel, its number of IDs
    flagged_after_s: list[float] = field(default_factory=list)
    cpa_errors: list[tuple[float, float]] = field(default_factory=list)  # in metres and seconds

    def add(self, voyage: Voyage, tracks: Iterator[Tracks], **camera: float) -> None:
        fusion = Fusion(FusionSettings(camera={"height_m": HEIGHT_M, **camera}))
        ids, first_s, flagged_s, owners = defaultdict(set), np.inf, np.inf, {}
        for time_s, latest, picture in sail(voyage, tracks, fusion):
            targets, truths, shown = {each.id: each for each in picture.targets}, voyage.boxes(time_s), defaultdict(set)
            overlaps = boxes.iou(latest.boxes.xyxy, np.reshape(list(truths.values()), (-1, 4)))
            whose = {
                n: list(truths)[row.argmax()]
                for n, row in zip(latest.ids, overlaps, strict=True)
                if row.max(initial=0) > 0.1
            }
            first_s = min(first_s, time_s if BOAT in whose.values() else np.inf)
            for _, track_id, options in picture.sightings:
                if (index := whose.get(track_id)) is None:
                    self.boxes["false"] += 1
                    continue
                given = [targets[each].mmsi for each in options]
                self.boxes[
                    "wrong" if voyage.vessels[index].mmsi not in given else "right" if len(given) == 1 else "open"
                ] += 1
                if given == [None]:
                    owners[options[0]] = index
                    flagged_s = min(
                        flagged_s, time_s if index == BOAT and NO_AIS in targets[options[0]].alerts else np.inf
                    )
            truth = bag.truth(voyage, time_s).targets
            for target in picture.targets:
                index = next(
                    (k for k, each in enumerate(truth) if each.mmsi and each.mmsi == target.mmsi), owners.get(target.id)
                )
                if index is None and "radar" in target.sources:
                    index = np.argmin([np.hypot(each.lat - target.lat, each.lon - target.lon) for each in truth])
                if index is not None:
                    shown[index].add(target.id)
                    ids[index].add(target.id)
                if target.mmsi and target.cpa_m is not None:
                    self.cpa_errors.append((target.cpa_m - truth[index].cpa_m, target.tcpa_s - truth[index].tcpa_s))
            self.cycles += 1
            self.twice += any(len(each) > 1 for each in shown.values())
        self.ids += map(len, ids.values())
        self.flagged_after_s.append(flagged_s - first_s)

    @property
    def right(self) -> float:
        return self.boxes["right"] / (self.boxes.total() - self.boxes["false"])

    def __str__(self) -> str:
        cpa_m, tcpa_s = np.median(np.abs(self.cpa_errors), axis=0)
        return (
            f"{self.right:.4f} of the identities right, {dict(self.boxes)}; a vessel twice in {self.twice} of "
            f"{self.cycles} cycles; vessels by their number of IDs {dict(Counter(self.ids))}; the boat flagged after "
            f"at most {max(self.flagged_after_s):.1f} s; median errors of CPA {cpa_m:.0f} m and TCPA {tcpa_s:.1f} s"
        )
