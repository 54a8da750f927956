import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster
from hypothesis import given
from hypothesis import strategies as st

from media import found
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.datasets import Labelled
from perception_core.metrics import COCO_IOUS, evaluate

CLASSES = ("ship", "buoy")
PIXELS = np.zeros((1, 1))


def test_a_second_box_is_false_and_one_in_a_crowd_is_not():
    truth = Labelled(PIXELS, np.array([[0, 0, 10, 10], [50, 0, 60, 10]]), np.array([[100, 0, 200, 50]]))
    [outcome] = evaluate([(found([0, 0, 10, 10], [1, 0, 11, 10], [120, 5, 130, 15], [300, 0, 310, 9]), truth)], [0.1])
    assert (outcome.recall(), outcome.false_per_frame(), outcome.f_score(0, beta=1)) == (0.5, 2, 0.4)
    assert outcome.precision() == pytest.approx(1 / 3)
    assert outcome.average_precision(11) == pytest.approx(6 / 11)


def random_frame(rng):
    def random_boxes(count):
        return boxes.from_centres(rng.uniform(0, 120, (count, 2)), rng.uniform(5, 50, (count, 2)))

    count = rng.integers(1, 7)
    truth = Labelled(PIXELS, random_boxes(count), random_boxes(rng.integers(2)), rng.integers(2, size=count))
    copied = rng.integers(count, size=rng.integers(9))
    clutter = random_boxes(rng.choice([1, 3, 230]))
    xyxy = np.vstack([truth.xyxy[copied] + rng.uniform(-2.4, 2.4, (len(copied), 4)), clutter])
    kinds = np.concatenate([truth.kinds[copied], rng.integers(2, size=len(clutter))])
    return Detections(xyxy, rng.random(len(xyxy)), np.array(CLASSES, object)[kinds]), truth


def coco_box(frame, kind, xyxy, **more):
    x1, y1, x2, y2 = xyxy.tolist()
    return {"image_id": frame, "category_id": int(kind) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "area": 9, **more}


@given(st.integers(0, 9999))
def test_average_precision_is_cocos(seed):
    rng = np.random.default_rng(seed)
    frames = [random_frame(rng) for _ in range(5)]
    labels, results = [], []
    for frame, (seen, truth) in enumerate(frames, 1):
        labels += [coco_box(frame, *pair, iscrowd=0) for pair in zip(truth.kinds, truth.xyxy, strict=True)]
        labels += [coco_box(frame, kind, xyxy, iscrowd=1) for xyxy in truth.ignore_xyxy for kind in (0, 1)]
        for name, xyxy, score in zip(seen.classes, seen.xyxy, seen.scores.tolist(), strict=True):
            results.append(coco_box(frame, CLASSES.index(name), xyxy, score=score))
    truth = COCO(
        {
            "images": [{"id": frame} for frame in range(1, 6)],
            "categories": [{"id": 1}, {"id": 2}],
            "annotations": [label | {"id": number} for number, label in enumerate(labels, 1)],
        }
    )
    oracle = COCOeval_faster(truth, truth.loadRes(results), "bbox")
    oracle.run()
    ours = [outcome.average_precision() for outcome in evaluate(frames, COCO_IOUS, CLASSES)]
    assert [np.mean(ours), ours[0], ours[5]] == pytest.approx(oracle.stats[:3])
