"""A virtual camera that flies over a photograph and back, with shake, blur and changing light, and its truth."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from crack_tracking import geometry
from crack_tracking.simulator.strokes import wobble
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.datasets import Labelled
from perception_core.metrics import evaluate

IOU = 0.3
_LABEL_GAP_PX = 9  # One crack is often labelled in pieces that nearly touch.
_SLIVER = 0.08  # of the frame's longer side. A crack of which less is in view is neither right nor wrong.


@dataclass(frozen=True)
class Flyover:
    """`mask` is not 0 on the cracks. The view spans `span` of the photograph's width."""

    photo: np.ndarray
    mask: np.ndarray
    seed: int
    size: tuple[int, int] = (640, 360)
    span: float = 0.7
    frames: int = 120
    blur: float = 1.0

    def __iter__(self) -> Iterator[tuple[np.ndarray, Labelled]]:
        """Each frame with its truth, in which `kinds` numbers the cracks. A crack is one connected outline."""
        rng = np.random.default_rng(self.seed)
        count, labels = cv2.connectedComponents(cv2.dilate(self.mask, np.ones((_LABEL_GAP_PX,) * 2, np.uint8)))
        cracks = [np.argwhere((labels == label) & (self.mask > 0))[:, ::-1] + 0.5 for label in range(1, count)]
        light = np.exp(0.15 * wobble(rng, self.frames, 1.5))
        lamp = np.outer(*(1 - 0.2 * np.linspace(-1, 1, side) ** 2 for side in self.size[::-1])).astype(np.float32)
        grain = rng.normal(0, 2, (self.size[1] + 32, self.size[0] + 32, 1)).astype(np.float32).repeat(3, axis=2)
        lamp, smear = cv2.merge([lamp] * 3), self.blur * wobble(rng, self.frames, 1.0)
        for pose, gain, blur in zip(self._poses(rng), light, smear, strict=True):
            frame = cv2.warpPerspective(self.photo, pose, self.size, borderMode=cv2.BORDER_REPLICATE)
            if blur > 0.5:
                frame = cv2.blur(frame, (1 + 2 * round(blur * self.size[0] / 640), 1 + 2 * int(blur > 1.5)))
            x, y = rng.integers(32, size=2)
            lit = cv2.multiply(frame, lamp, scale=gain, dtype=cv2.CV_32F)
            frame = cv2.add(lit, grain[y : y + self.size[1], x : x + self.size[0]], dtype=cv2.CV_8U)
            yield frame, self._truth(frame, [geometry.project(pose, points) for points in cracks])

    def _poses(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """From one corner to the opposite one and back, so that cracks leave the view and return."""
        photo, size = np.array(self.photo.shape[1::-1]), np.array(self.size)
        zoom = max(size / photo / (self.span, 0.8))
        room = (photo - 1.12 * size / zoom) / 2 * rng.choice([-1, 1], 2)
        shake, roll, climb = (np.array([wobble(rng, self.frames, slope) for _ in range(2)]).T for slope in (0.7, 2, 2))
        for index in range(self.frames):
            middle = photo / 2 + room * np.cos(2 * np.pi * index / self.frames) + 0.003 * size[0] / zoom * shake[index]
            turn = cv2.getRotationMatrix2D((0, 0), 1.2 * roll[index, 0], zoom * (1.03 + 0.02 * climb[index, 0]))
            tilt = np.vstack([turn, [*(2e-2 * np.array([roll[index, 1], climb[index, 1]]) * zoom / size[0]), 1]])
            yield geometry.shift(size / 2) @ tilt @ geometry.shift(-middle)

    def _truth(self, frame: np.ndarray, cracks: list[np.ndarray]) -> Labelled:
        shown = {
            kind: seen for kind, each in enumerate(cracks) if len(seen := each[geometry.inside(each, frame.shape)])
        }
        xyxy = np.reshape([boxes.around(points) for points in shown.values()], (-1, 4))
        slivers = boxes.sizes(xyxy).max(axis=1, initial=0) < _SLIVER * max(self.size)
        return Labelled(
            np.empty(0), xyxy[~slivers], boxes.grow(xyxy[slivers], 12), np.array(list(shown), int)[~slivers]
        )


@dataclass
class Score:
    """Boxes against the truth, summed over fly-overs."""

    frames: list[tuple[Detections, Labelled]] = field(default_factory=list)
    ids_per_crack: list[int] = field(default_factory=list)
    cracks_per_id: list[int] = field(default_factory=list)

    def add(self, lines: list[list[dict]], truths: list[Labelled]) -> None:
        """`lines` has each frame's objects, as in a .jsonl file."""
        ids, cracks = {kind: set() for truth in truths for kind in truth.kinds}, defaultdict(set)
        for objects, truth in zip(lines, truths, strict=True):
            xyxy = np.reshape([each["box"] for each in objects], (-1, 4))
            self.frames.append(
                (Detections(xyxy, np.array([each["score"] for each in objects]), np.zeros(len(xyxy))), truth)
            )
            for each, overlap in zip(objects, boxes.iou(xyxy, truth.xyxy), strict=True):
                if "id" in each and overlap.max(initial=0) >= IOU:
                    ids[truth.kinds[overlap.argmax()]].add(each["id"])
                    cracks[each["id"]].add(truth.kinds[overlap.argmax()])
        self.ids_per_crack += map(len, ids.values())
        self.cracks_per_id += [
            len(cracks[n]) for n in {each.get("id") for objects in lines for each in objects} - {None}
        ]

    def precision_and_recall(self) -> tuple[float, float]:
        [outcome] = evaluate(self.frames, [IOU])
        return outcome.precision(), outcome.recall()
