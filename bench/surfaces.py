"""Steel with cracks where a test wants them, and a camera that slides over it."""

import av
import cv2
import numpy as np

from crack_tracking.simulator.strokes import band, paint, path, shade, wobble


def plate(shape, seed=0):
    """Grey paint with some relief, as float32."""
    rng, pixels = np.random.default_rng(seed), np.full((*shape, 3), (165, 160, 150), np.float32)
    for cell in 3, 8, 30:
        noise = rng.normal(size=(shape[0] // cell + 2, shape[1] // cell + 2)).astype(np.float32)
        noise = cv2.resize(noise, None, fx=cell, fy=cell, interpolation=cv2.INTER_CUBIC)
        shade(pixels, 1 + 0.025 * noise[: shape[0], : shape[1]])
    return pixels


def add_crack(pixels, middle, angle_deg, length, width=3.0, seed=0):
    """Returns the points along it."""
    rng = np.random.default_rng(seed)
    points = path(rng, np.array(middle, float), np.radians(angle_deg), length, 0.3, 0.5)
    paint(pixels, 0.85 * band(pixels.shape, points, width * np.exp(0.15 * wobble(rng, len(points), 0.8))), 20)
    return points


def slide(pixels, stops, size=(640, 360), speed=16):
    """The view's corner moves from stop to stop at `speed` pixels a frame."""
    rng, photo = np.random.default_rng(0), pixels.clip(0, 255).astype(np.uint8)
    for start, end in zip(stops, stops[1:], strict=False):
        for x, y in np.linspace(start, end, max(8, int(np.hypot(*np.subtract(end, start)) / speed)), endpoint=False):
            view = photo[round(y) : round(y) + size[1], round(x) : round(x) + size[0]]
            yield cv2.add(view, rng.integers(0, 4, view.shape, np.uint8))


def write_clip(file, frames, codec="libx264", crf=20):
    with av.open(str(file), "w") as container:
        stream = None
        for frame in frames:
            if not stream:
                options = {"crf": str(crf), "preset": "ultrafast", "g": "30"}
                options |= {"x265-params": "log-level=none"} if codec == "libx265" else {}
                stream = container.add_stream(codec, 30, options)
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="bgr24")))
        container.mux(stream.encode())
    return file


def two_cracks():
    """The camera passes one crack and then another, goes dark for a second, and comes back to the first."""
    pixels = plate((400, 1700))
    add_crack(pixels, (330, 190), 60, 260, seed=1)
    add_crack(pixels, (1380, 200), -20, 330, seed=2)
    yield from slide(pixels, [(0, 0), (1050, 30), (1050, 20)])
    yield from (frame // 20 for frame in slide(pixels, [(1050, 20), (120, 0)], speed=30))
    yield from slide(pixels, [(120, 0), (0, 20), (60, 30), (0, 0)])
