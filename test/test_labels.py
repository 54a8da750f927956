import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perception_core.errors import InputError
from perception_training.labels import read_labels, write_labels

FORMATS = ["labelme", "voc", "coco", "yolo"]
BOX = (10.0, 20.0, 50.0, 40.0)


def image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), np.zeros((80, 100), np.uint8))[1])


def shape(label="ship", points=((10, 20), (50, 40)), kind="rectangle", **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def labelme(folder, name, *shapes, **more):
    image(folder / f"{name}.png")
    document = {"shapes": shapes, "imagePath": f"{name}.png", "imageWidth": 100, "imageHeight": 80, **more}
    (folder / f"{name}.json").write_text(json.dumps(document))


def voc(path, filename="a.png", name="ship", xmin="11"):
    path.parent.mkdir(parents=True, exist_ok=True)
    box = f"<xmin>{xmin}</xmin><ymin>21</ymin><xmax>50</xmax><ymax>40</ymax>"
    thing = f"<object><name>{name}</name><bndbox>{box}</bndbox></object>"
    path.write_text(f"<annotation><filename>{filename}</filename>{thing}</annotation>")


def coco(path, file_name="a.png", **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    label = {"image_id": 7, "category_id": 3, "bbox": [10, 20, 40, 20], **changes}
    images, categories = [{"id": 7, "file_name": file_name}], [{"id": 3, "name": "ship"}]
    path.write_text(json.dumps({"images": images, "annotations": [label], "categories": categories}))


def text(path, content="0 0.3 0.375 0.4 0.25\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


def summary(labels):
    return [
        (entry.split, [(label.name, label.ignore, np.round(label.xyxy, 2).tolist()) for label in entry.labels])
        for entry in labels.entries
    ]


LAYOUTS = {
    "labelme": lambda d: labelme(d, "a", shape()),
    "labelme, drawn backwards": lambda d: labelme(d, "a", shape(points=[[50, 40], [10, 20]])),
    "labelme, polygon": lambda d: labelme(d, "a", shape(points=[[10, 30], [30, 20], [50, 40]], kind="polygon")),
    "labelme, from Windows": lambda d: labelme(d, "a", shape("ship "), imagePath="C:\\frames\\a.png"),
    "labelme, macOS twin": lambda d: (labelme(d, "a", shape()), text(d / "._a.json", "\0\5")),
    "voc": lambda d: (voc(d / "Annotations/a.xml"), image(d / "JPEGImages/a.png")),
    "voc, renamed": lambda d: (voc(d / "a.xml", "IMG_1.jpg", xmin=" 11.0 "), image(d / "a.JPG")),
    "coco": lambda d: (coco(d / "labels.json"), image(d / "a.png")),
    "coco, from CVAT": lambda d: (coco(d / "annotations/instances_default.json"), image(d / "images/default/a.png")),
    "yolo": lambda d: (text(d / "labels/a.txt"), image(d / "images/a.png")),
    "yolo, from Notepad": lambda d: (text(d / "a.txt", "\ufeff0\t.3 .375 .4 .25 0.9\r\n\r\n"), image(d / "a.png")),
    "yolo, outline": lambda d: (text(d / "a.txt", "0 .1 .25 .5 .25 .3 .5"), image(d / "a.png")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_box(tmp_path, layout):
    LAYOUTS[layout](tmp_path)
    assert summary(read_labels(tmp_path)) == [("", [("ship", False, list(BOX))])]


@pytest.mark.parametrize("train", ["train/images", "../train/images", "/home/someone/set/train/images", "list.txt"])
def test_a_data_yaml_gives_names_and_splits(tmp_path, train):
    for split in "train", "valid":
        image(tmp_path / split / "images/a.png")
        text(tmp_path / split / "labels/a.txt", "1 0.3 0.375 0.4 0.25")
    text(tmp_path / "list.txt", "./train/images/a.png\n")
    text(tmp_path / "data.yaml", f"train: {train}\nval: valid/images\ntest:\nnames: [ship, kayak]")
    for path in tmp_path, tmp_path / "data.yaml":
        assert summary(read_labels(path)) == [(split, [("kayak", False, list(BOX))]) for split in ("train", "val")]


@given(st.integers(0, 999), st.sampled_from(FORMATS), st.sampled_from(FORMATS))
def test_converting_there_and_on_keeps_the_labels(tmp_path_factory, seed, first, second):
    folder, rng = tmp_path_factory.mktemp("set"), np.random.default_rng(seed)
    for name in "test/a", "train/x/a", "train/y/a":
        corners = rng.integers(0, 160, (rng.integers(3), 2, 2)) / 4 + [[0], [40]]
        shapes = [shape(str(rng.choice(["ship", "bøye <&>"])), points.tolist()) for points in corners]
        labelme((folder / "source" / name).parent, "a", *shapes, shape(flags={"ignore": True}))
    source = read_labels(folder / "source")
    write_labels(source, first, folder / "first")
    write_labels(read_labels(folder / "first"), second, folder / "second")
    if "yolo" in (first, second):
        source = replace(source, entries=[replace(entry, labels=entry.labels[:-1]) for entry in source.entries])
    assert summary(read_labels(folder / "second")) == summary(source)


def test_an_overhanging_label_is_clipped(tmp_path):
    labelme(tmp_path, "a", shape(points=[[-5, 70], [30, 95]]))
    assert read_labels(tmp_path)[0].xyxy.tolist() == [[0, 70, 30, 80]]


def test_typed_names_are_one_class_whatever_their_case_and_a_typo_is_none(tmp_path):
    for index, name in enumerate(["ship", "ship", "ship", "Ship ", "buoy"]):
        labelme(tmp_path, str(index), shape(name))
    assert read_labels(tmp_path).counts() == {"buoy": 1, "ship": 4}
    with pytest.raises(InputError, match="4.json: unknown class 'buoy'"):
        read_labels(tmp_path, ["ship"])
    labelme(tmp_path, "5", shape("shp"))
    with pytest.raises(InputError, match="5.json: unknown class 'shp'"):
        read_labels(tmp_path)


def test_an_image_that_nobody_labelled_is_no_empty_sea(tmp_path):
    labelme(tmp_path, "empty")
    labelme(tmp_path, "draft", version="0.0.0")
    image(tmp_path / "skipped.png")
    labels = read_labels(tmp_path)
    assert [entry.image.name for entry in labels.entries] == ["empty.png"]
    assert labels.notes[0].startswith("2 images")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda d: voc(d / "a.xml"), r"a.xml: the image .*a.png is missing"),
        (lambda d: coco(d / "c.json"), r"c.json: the image .*a.png is missing"),
        (lambda d: (LAYOUTS["yolo"](d), text(d / "labels/b.txt")), "b.txt: its image is missing"),
        (lambda d: (voc(d / "a.xml"), text(d / "a.png")), "a.png is unreadable"),
        (lambda d: (coco(d / "c.json", category_id=9), image(d / "a.png")), "c.json: a.png: unknown class 9"),
        (lambda d: (text(d / "a.txt", "1 .5 .5 .1 .1"), image(d / "a.png")), "a.txt: unknown class 1"),
        (lambda d: (text(d / "a.txt", "0 30 30 40 20"), image(d / "a.png")), "a.txt: the box .* wholly outside"),
        (lambda d: (text(d / "a.txt", "0 0,5 0,5 0,1 0,1"), image(d / "a.png")), "a.txt: expected"),
        (lambda d: (coco(d / "c.json", bbox=[5, 5, 0, 9]), image(d / "a.png")), "c.json: a.png: .* has no area"),
        (lambda d: labelme(d, "a", shape(points=[[200, 0], [300, 9]])), "a.json: the box .* wholly outside"),
        (lambda d: labelme(d, "a", shape(None)), "a.json: unknown class ''"),
        (lambda d: labelme(d, "a", shape(kind="point")), "a.json: a point has no box"),
        (lambda d: labelme(d, "a", shape(), imageWidth=200), "a.json: the labels are for 200x80"),
        (lambda d: text(d / "a.json", '{"shapes": ['), "a.json is malformed"),
        (lambda d: voc(d / "a.xml", xmin=""), "a.xml: 'bndbox/xmin' is missing"),
        (lambda d: (labelme(d, "a", shape()), voc(d / "a.xml")), "mixes labelme and voc"),
        (lambda d: (LAYOUTS["coco"](d), coco(d / "copy.json")), "a.png is labelled twice"),
        (lambda d: image(d / "a.png"), "holds no labels"),
    ],
)
def test_a_fault_is_reported_by_file_name(tmp_path, make, message):
    make(tmp_path)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path)


def test_one_error_lists_every_fault(tmp_path):
    for name in "abc":
        voc(tmp_path / f"{name}.xml", f"{name}.png")
    with pytest.raises(InputError, match=r"(?s)a.xml.*b.xml.*c.xml"):
        read_labels(tmp_path)


def test_a_real_set_has_its_splits_and_crowds(data):
    surf, ships = read_labels(data / "thermal/surf"), read_labels(data / "thermal/ships/test.json")
    assert (len(surf.only("train")), len(surf.for_testing(None))) == (294, 172)
    assert np.sum([(len(image.xyxy), len(image.ignore_xyxy)) for image in ships], axis=0).tolist() == [41, 20]
