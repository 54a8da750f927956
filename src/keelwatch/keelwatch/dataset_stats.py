"""`dataset stats`: box sizes, grey levels, and what gamma does to the contrast of the targets."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ir_ship_detection.scr import Histograms, moments
from perception_core import boxes
from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import InputError
from perception_core.progress import progress
from perception_training.labels import LabelSet
from perception_training.page import Gallery, Table, new_plot, write_page

_GAMMAS = (1, 2, 3, 4, 5)
_INPUTS = {"as stored": Enhancement(stretch=False), "stretched": Enhancement()}


def describe(labels: LabelSet, title: str, out: Path) -> list[Table]:
    """Write `out`/stats.html, and return its tables."""
    if not any(labels.counts().values()):
        raise InputError("the set has no box to describe")
    enhancers = {name: Enhancer(settings) for name, settings in _INPUTS.items()}
    parts: dict[str, list[Histograms]] = {name: [] for name in _INPUTS}
    sizes = []
    for image in progress(labels, "measuring", len(labels)):
        sizes.append(boxes.sizes(image.xyxy))
        for name, enhance in enhancers.items():
            parts[name].append(Histograms.of(replace(image, pixels=enhance(image.pixels))))
    totals = {name: Histograms.join(part) for name, part in parts.items()}

    tables = [
        Table(f"{len(labels)} images", ["class", "boxes"], [[*row] for row in labels.counts().items()]),
        Table(
            "Signal-to-clutter ratio",
            ["input", "gamma", "background", "targets", "SCR", "SCR gain", "local SCR", "local gain"],
            [_row(name, total, gamma) for name, total in totals.items() for gamma in _GAMMAS],
        ),
    ]
    plots = [_size_plot(np.vstack(sizes)), *(_grey_plot(name, total) for name, total in totals.items())]
    write_page(out / "stats.html", title, tables, [Gallery("Plots", plots)])
    return tables


def _row(name: str, total: Histograms, gamma: int) -> list[object]:
    levels = ["{:.0f} ± {:.0f}".format(*moments(counts, gamma)) for counts in (total.background, total.targets.sum(0))]
    row: list[object] = [name, gamma, *levels]
    for ratio in total.pooled_scr, total.local_scr:
        row += [ratio(gamma), ratio(gamma) / ratio(1) if ratio(1) else None]
    return row


def _size_plot(sizes: np.ndarray) -> tuple[Any, str]:
    plot = new_plot()
    axes = plot.add_subplot(xlabel="width, px", ylabel="height, px", xscale="log", yscale="log")
    axes.scatter(sizes[:, 0], sizes[:, 1], s=8, alpha=0.5)
    return plot, "Box sizes. The median is {:.0f} x {:.0f} px.".format(*np.median(sizes, axis=0))


def _grey_plot(name: str, total: Histograms) -> tuple[Any, str]:
    plot = new_plot()
    axes = plot.add_subplot(xlabel="grey level", ylabel="share of the pixels")
    for label, counts in ("background", total.background), ("targets", total.targets.sum(axis=0)):
        axes.stairs(counts / max(counts.sum(), 1), fill=True, alpha=0.6, label=label)
    axes.legend()
    return plot, f"Grey levels, {name}"
