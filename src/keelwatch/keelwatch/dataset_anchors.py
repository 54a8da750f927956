"""`dataset anchors`: a recipe whose anchors fit the labelled cracks."""

from pathlib import Path

import numpy as np
import yaml

from crack_tracking.anchors import best_overlaps, optimise
from crack_tracking.architecture import Architecture
from crack_tracking.scales import zooms
from perception_core import boxes
from perception_core.errors import InputError
from perception_core.model import Model
from perception_core.settings import read_yaml
from perception_training.labels import LabelSet


def print_recipe(labels: LabelSet, model: str, recipe: Path | None, ratios: int | None, scales: int | None) -> None:
    fields = read_yaml(recipe) if recipe else {"version": 1, "architecture": Model.open(model, "cracks").card.network}
    if not isinstance(fields, dict):
        raise InputError(f"{recipe} is no recipe: see config/train-cracks-paper.yaml")
    before = Architecture.parse(fields.get("architecture") or {}, f"{recipe}: architecture")
    # A crack's one box comes from the coarsest scale.
    sizes_px = np.array(
        [
            boxes.sizes(np.array([label.xyxy]))[0] * zooms(entry.size[::-1], before)[0]
            for entry in labels.only("", "train").entries
            for label in entry.labels
            if not label.ignore
        ]
    )
    if not len(sizes_px):
        raise InputError("there is no box to fit anchors to, once the val and test images are set aside")
    after = optimise(sizes_px, before, ratios or len(before.ratios), scales or len(before.scales))
    for name, each in ("Before", before), ("After", after):
        overlaps = best_overlaps(sizes_px, each.strides, np.array(each.ratios), np.array(each.scales))
        print(f"# {name}: mean IoU {overlaps.mean():.3f}, and {(overlaps < 0.5).sum()} of {len(overlaps)} below 0.5")
    fields |= {"task": "cracks", "base": "imagenet", "architecture": after.model_dump(mode="json", exclude_none=True)}
    print(
        yaml.safe_dump({"steps": 18000, "learning_rate": 0.0012} | fields, sort_keys=False, default_flow_style=None),
        end="",
    )
