"""The training mix: labelled photographs, simulated steel, and cracks moved onto crack-free photographs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from crack_tracking.architecture import Architecture
from crack_tracking.scales import zooms
from crack_tracking.simulator import add_cracks, add_look_alikes, add_pieces, random_scene
from crack_tracking.simulator.scene import stands_out
from crack_tracking.training.augment import photograph, view
from crack_tracking.truth import CRACK, Outlined, outlined
from perception_core.texture import log_uniform
from perception_training.labels.sets import Entry

# Seeds below this are never trained on: tests and benchmarks use them.
FIRST_TRAINING_SEED = 1_000_000
_POOL, _USES_PER_SCENE = 500, 5
_CACHED_PIXELS = 300_000_000
_SIDE_PX = 448  # of a scene that is made


@dataclass(frozen=True)
class CrackSamples:
    """`groups` are photographs, each group with its share of the samples. The rest are made."""

    groups: Sequence[tuple[Sequence[Entry], float]]
    architecture: Architecture
    shape: tuple[int, int]

    def __call__(self, rng: np.random.Generator) -> Iterator[Outlined]:
        entries = [entry for group, _ in self.groups for entry in group]
        chances = np.array([share / len(group) for group, share in self.groups for _ in group])
        read = lru_cache(_CACHED_PIXELS // max(entry.size[0] * entry.size[1] for entry in entries))(outlined)

        def pick(wanted: np.ndarray) -> Outlined:
            return read(entries[rng.choice(len(entries), p=chances * wanted / (chances @ wanted))])

        cracked = np.array([bool(entry.labels) for entry in entries])
        made = self._made(rng, None if cracked.all() else lambda: pick(~cracked), lambda: pick(cracked))
        while True:
            if rng.random() < chances.sum():
                image = pick(np.ones(len(entries)))
                sample = view(rng, image, self.shape, self._zoom(rng, image))
                sample = add_look_alikes(rng, sample, 1) if rng.random() < 0.3 else sample
            else:
                sample = view(rng, next(made), self.shape, log_uniform(rng, 0.7, 1.3 if rng.random() < 0.9 else 2.5))
            yield replace(sample, pixels=photograph(rng, sample.pixels))

    def _zoom(self, rng: np.random.Generator, image: Outlined) -> float:
        """Near a scale at which the detector would examine the image, or now and then from much closer."""
        examined = zooms(image.mask.shape, self.architecture)
        zoom = examined[0] if rng.random() < 0.3 else rng.choice(examined)
        return zoom * (log_uniform(rng, 0.8, 1.3) if rng.random() < 0.8 else log_uniform(rng, 1.25, 3.5))

    def _made(
        self, rng: np.random.Generator, sound: Callable[[], Outlined] | None, cracked: Callable[[], Outlined]
    ) -> Iterator[Outlined]:
        """A scene costs more to make than to train on, so a pool of recent ones gives each several views."""
        pool: list[Outlined] = []
        shape = max(_SIDE_PX, self.shape[0]), max(_SIDE_PX, self.shape[1])
        while True:
            seed, kind = int(rng.integers(FIRST_TRAINING_SEED, 2**62)), rng.random()
            if sound and rng.random() < 0.6:
                scene = _filling(rng, sound(), shape)
                scene = add_pieces(rng, scene, _filling(rng, sound(), shape)) if rng.random() < 0.45 else scene
                scene = add_look_alikes(rng, scene, int(rng.random() < 0.4))
                count = rng.choice(3, p=[0.25, 0.4, 0.35])
                scene = _transplant(rng, cracked(), scene) if kind < 0.35 else add_cracks(rng, scene, count)
            else:
                scene = (
                    _transplant(rng, cracked(), random_scene(seed, shape, 0))
                    if kind < 0.15
                    else random_scene(seed, shape)
                )
            pool = [*pool[1 - _POOL :], scene]
            for index in rng.integers(len(pool), size=_USES_PER_SCENE):
                yield pool[index]


def _filling(rng: np.random.Generator, image: Outlined, shape: tuple[int, int]) -> Outlined:
    return view(rng, image, shape, shape[0] / min(*image.mask.shape, 2 * shape[0]) * log_uniform(rng, 1, 1.6))


def _transplant(rng: np.random.Generator, donor: Outlined, ground: Outlined) -> Outlined:
    """Darken `ground` as a real crack darkens its own surface."""
    donor = view(rng, donor, ground.mask.shape, len(ground.mask) / max(donor.mask.shape) * log_uniform(rng, 0.5, 1.3))
    label = (donor.mask == CRACK).view(np.uint8)
    grey = cv2.cvtColor(donor.pixels, cv2.COLOR_BGR2GRAY)
    surface = cv2.resize(cv2.medianBlur(grey[::4, ::4], 15), grey.shape[::-1])
    gain = ((grey + np.float32(4)) / (surface + np.float32(4))).clip(0, 1.15) ** np.float32(rng.uniform(1, 2))
    gain = 1 + (gain - 1) * cv2.blur(label.astype(np.float32), (3, 3))
    cracked = cv2.multiply(ground.pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    if not label.any() or not stands_out(ground.pixels, cracked, label > 0):
        return ground
    ground = replace(ground, pixels=cracked)
    count, parts = cv2.connectedComponents(label)
    for part in range(1, min(count, 6)):
        ground = ground.with_crack((parts == part).view(np.uint8))
    return ground
