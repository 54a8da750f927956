"""Recordings for tests, and checks against the simulator's truth."""

from types import SimpleNamespace

import av
import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.pixel_formats import encoding_of
from perception_training.labels import labelme
from perception_training.labels.sets import Entry, Label

TYPES = get_typestore(Stores.ROS2_JAZZY)


def found(*xyxy, score=0.9):
    return Detections(
        np.array(xyxy, float).reshape(-1, 4), np.full(len(xyxy), score), np.full(len(xyxy), "ship", object)
    )


def eight_bits(counts, like=None):
    """A linear scaling, as a camera's video output with a fixed gain."""
    like = counts if like is None else like
    return np.rint(np.interp(counts, (like.min(), like.max()), (10, 245))).astype(np.uint8)


def image_fields(pixels, encoding, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def write_video(path, frames, codec="libx264", pix_fmt="yuv420p", sound_s=0.0, **container_options):
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(codec, 30, {"crf": "6", "preset": "veryfast"} if codec == "libx264" else {})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames[0].shape, pix_fmt
        if sound_s:
            sound = container.add_stream("aac", 8000, layout="mono")
            samples = av.AudioFrame.from_ndarray(np.zeros((1, int(8000 * sound_s)), np.float32), "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux(sound.encode(samples) + sound.encode())
        for frame in frames:
            form = "gray" if frame.dtype == np.uint8 else "gray16le"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=form)))
        container.mux(stream.encode())
    return path


def write_bag(path, frames, topics=("/image_raw",), storage=StoragePlugin.SQLITE3):
    types = TYPES.types
    with Writer(path, version=8, storage_plugin=storage) as writer:
        connections = [writer.add_connection(topic, "sensor_msgs/msg/Image", typestore=TYPES) for topic in topics]
        for index, frame in enumerate(frames):
            stamp_ns = 1_700_000_000 * 10**9 + index * 10**9 // 30
            header = types["std_msgs/msg/Header"](
                types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9)), "thermal"
            )
            fields = vars(image_fields(frame, encoding_of(frame)))
            image = types["sensor_msgs/msg/Image"](header, **fields | {"data": np.frombuffer(fields["data"], np.uint8)})
            for connection in connections:
                writer.write(connection, stamp_ns, TYPES.serialize_cdr(image, "sensor_msgs/msg/Image"))
    return path


def write_labelled(folder, images, classes=("ship",)):
    folder.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(images):
        path = folder / f"{index}.png"
        cv2.imwrite(str(path), image.pixels)
        labels = [Label(classes[kind], xyxy) for kind, xyxy in zip(image.kinds, image.xyxy, strict=True)]
        labelme.write_entry(Entry(path, path, labels, image.pixels.shape[::-1]))
    return folder


def assert_same_ships(xyxy, truth_xyxy, min_iou=0.4):
    assert len(xyxy) == len(truth_xyxy)
    assert boxes.iou(np.array(xyxy), truth_xyxy).max(axis=0).min() >= min_iou


def assert_follows_truth(frames, shots):
    """`frames` holds (ids, boxes). Once confirmed, each boat has one ID of its own, and little else has one."""
    ids, misses, extras = {}, 0, 0
    for (numbers, xyxy), shot in list(zip(frames, shots, strict=True))[4:]:
        overlap = boxes.iou(shot.xyxy, np.array(xyxy).reshape(-1, 4))
        hit = overlap.max(axis=1, initial=0) >= 0.4
        for boat, row in zip(shot.ids[hit], overlap[hit], strict=True):
            ids.setdefault(boat, set()).add(numbers[row.argmax()])
        misses, extras = misses + (~hit).sum(), extras + len(numbers) - hit.sum()
    assert [len(numbers) for numbers in ids.values()] == [1] * len(shots[0].ids)
    assert len(set.union(*ids.values())) == len(ids)
    assert misses <= 0.03 * len(shots) * len(ids)
    assert extras <= 0.1 * len(shots)
