"""A detector's figures on a labelled set, and the page that shows where it fails."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.enhance import Enhancer
from perception_core.errors import InputError
from perception_core.frames import to_colour
from perception_core.metrics import COCO_IOUS, Outcome, evaluate
from perception_core.model import Card
from perception_core.progress import progress
from perception_training.labels import LabelSet
from perception_training.page import Gallery, Table, new_plot, write_page

VERSION = 1
LEAST_SCORE = 0.05  # of the boxes that the curves and AP are made from
_SIZES_PX = (0, 8, 16, 32, 96, np.inf)  # square roots of the area; the last two steps are COCO's
_WORST, _VIEW = 12, (264, 198)
_TRUTH_BGR, _FOUND_BGR = (80, 255, 80), (60, 60, 255)
_HEADINGS = {
    "objects": "objects",
    "precision": "precision",
    "recall": "recall",
    "false_per_frame": "false a frame",
    "ap_11_point": "11-point AP",
    "ap": "AP",
    "coco_ap50": "COCO AP50",
    "coco_ap": "COCO AP",
}


class Evaluation:
    """`detect` gives every box down to `LEAST_SCORE`. With `one_class`, any box may find any object."""

    def __init__(
        self,
        labels: LabelSet,
        detect: Callable[[np.ndarray], Detections],
        card: Card,
        threshold: float,
        min_iou: float,
        one_class: bool = False,
    ) -> None:
        labels = labels.for_model(card)
        present = [name for name, count in labels.counts().items() if count]
        self._classes = () if one_class or len(card.classes) == 1 >= len(present) else card.classes
        if self._classes:
            for entry in labels.entries:
                if unknown := {label.name for label in entry.labels if not label.ignore} - set(card.classes):
                    raise InputError(
                        f"{entry.origin}: unknown class {min(unknown)!r}. The model knows {', '.join(card.classes)}. "
                        "Pass --one-class to judge the boxes alone"
                    )
            labels = replace(labels, classes=card.classes)
        self._labels, self._card, self._threshold, self._min_iou = labels, card, threshold, min_iou
        frames = ((detect(image.pixels), image) for image in progress(labels, "evaluating", len(labels)))
        self._outcome, *self._coco = evaluate(frames, [min_iou, *COCO_IOUS], self._classes)

    def figures(self) -> dict[str, Any]:
        objects = self._outcome.objects
        size_steps = np.digitize(np.sqrt(boxes.areas(objects["xyxy"])), _SIZES_PX[1:])
        by_size = {
            f"{low} to {high}".replace("to inf", "and more"): replace(
                self._outcome, objects=objects[size_steps == step]
            )
            for step, (low, high) in enumerate(zip(_SIZES_PX, _SIZES_PX[1:], strict=False))
        }
        return {
            "version": VERSION,
            "frames": self._outcome.frames,
            "threshold": self._threshold,
            "iou": self._min_iou,
            **self._row(self._outcome, self._coco),
            "classes": {
                name: self._row(self._outcome.of_kind(kind), [outcome.of_kind(kind) for outcome in self._coco])
                for kind, name in enumerate(self._classes)
            },
            "recall_by_size_px": {
                name: {
                    "objects": len(part.objects),
                    "recall": part.recall(self._threshold) if len(part.objects) else None,
                }
                for name, part in by_size.items()
            },
        }

    def _row(self, outcome: Outcome, coco: list[Outcome]) -> dict[str, Any]:
        """What can't be known, as recall on a set without objects, is None."""
        of_objects = {
            "recall": outcome.recall(self._threshold),
            "ap_11_point": outcome.average_precision(11),
            "ap": outcome.average_precision(),
            "coco_ap50": coco[0].average_precision(),
            "coco_ap": float(np.mean([part.average_precision() for part in coco])),
        }
        return {
            "objects": len(outcome.objects),
            "precision": outcome.precision(self._threshold)
            if (outcome.boxes["score"] >= self._threshold).any()
            else None,
            "false_per_frame": outcome.false_per_frame(self._threshold),
            **(of_objects if len(outcome.objects) else dict.fromkeys(of_objects)),
        }

    def tables(self) -> list[Table]:
        figures = self.figures()
        return [
            Table(
                f"{figures['frames']} frames, threshold {self._threshold:g}, IoU {self._min_iou:g}",
                ["", "all", *figures["classes"]],
                [
                    [text, *(part[key] for part in (figures, *figures["classes"].values()))]
                    for key, text in _HEADINGS.items()
                ],
            ),
            Table(
                "Recall by size",
                ["root of area, px", "objects", "recall"],
                [[name, *row.values()] for name, row in figures["recall_by_size_px"].items()],
            ),
        ]

    def write(self, folder: Path, title: str) -> None:
        seen, objects = self._outcome.boxes, self._outcome.objects
        missed = objects[objects["score"] < self._threshold]
        missed = missed[np.lexsort((-boxes.areas(missed["xyxy"]), missed["score"]))]
        false = seen[~seen["hit"] & (seen["score"] >= self._threshold)]
        galleries = [
            Gallery("Curves", self._curves()),
            Gallery("Worst misses (labels are green, detections red)", [*map(self._view, missed[:_WORST])]),
            Gallery("Surest false boxes", [*map(self._view, false[:_WORST])]),
        ]
        write_page(folder / "report.html", title, self.tables(), galleries)
        (folder / "metrics.json").write_text(json.dumps(self.figures(), indent=1), encoding="utf-8")

    def _curves(self) -> list[tuple[Any, str]]:
        outcome, by_recall, by_threshold = self._outcome, new_plot(), new_plot()
        axes = by_recall.add_subplot(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        for part, min_iou in {self._min_iou: (outcome, self._min_iou), 0.5: (self._coco[0], 0.5)}.values():
            hits = np.cumsum(part.boxes["hit"])
            axes.plot(hits / max(len(part.objects), 1), hits / np.arange(1, len(hits) + 1), label=f"IoU {min_iou:g}")
        axes.legend()
        axes = by_threshold.add_subplot(xlabel="threshold", xlim=(0, 1), ylim=(0, 1.02))
        grid = np.linspace(LEAST_SCORE, 1, 96)
        axes.plot(grid, [*map(outcome.recall, grid)], label="recall")
        axes.plot(grid, [*map(outcome.false_per_frame, grid)], label="false boxes a frame")
        axes.axvline(self._threshold, color="grey", linestyle=":")
        axes.legend()
        return [(by_recall, "Precision against recall"), (by_threshold, "What the threshold trades")]

    def _view(self, box: np.void) -> tuple[Any, str]:
        """The place of a box as the network saw it, enlarged."""
        frame, seen, objects = box["frame"], self._outcome.boxes, self._outcome.objects
        picture = Enhancer(self._card.enhancement)(self._labels[frame].pixels)
        xyxy = box["xyxy"][None]
        zoom = min(3.0, *(_VIEW / boxes.sizes(xyxy)[0] / 1.6))
        shift = np.divide(_VIEW, 2) - zoom * boxes.centres(xyxy)[0]
        view = cv2.warpAffine(to_colour(picture), np.column_stack([zoom * np.eye(2), shift + (zoom - 1) / 2]), _VIEW)
        for rows, colour in (objects, _TRUTH_BGR), (seen[seen["score"] >= self._threshold], _FOUND_BGR):
            for corners in (
                np.rint(rows["xyxy"][rows["frame"] == frame] * zoom + np.tile(shift, 2)).astype(int).tolist()
            ):
                cv2.rectangle(view, corners[:2], corners[2:], colour)
        score = f"score {box['score']:.2f}" if box["score"] >= 0 else "no box fits it"
        return view, f"{self._labels.entries[frame].image.name}: {score}"
