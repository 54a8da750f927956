"""Lines on a plate, and paint through a stencil. Plates are float32 BGR of 0 to 255."""

import cv2
import numpy as np

from perception_core.texture import Field

_STEP_PX = 2.0
_FINE = 3  # A band is drawn this many times larger, so that one thinner than a pixel has the right weight.


def wobble(rng: np.random.Generator, count: int, slope: float) -> np.ndarray:
    """Noise of unit variance along a line. A `slope` of 0.5 is jagged, and one of 2 is smooth."""
    frequency = np.arange(1, count + 2)
    spectrum = (rng.normal(size=count + 1) + 1j * rng.normal(size=count + 1)) * (frequency + 1.0) ** -slope
    line = np.fft.irfft(spectrum)[:count]
    return (line - line.mean()) / (line.std() + 1e-9)


def path(
    rng: np.random.Generator, middle: np.ndarray, angle: float, length: float, bend: float, slope: float = 3.0
) -> np.ndarray:
    """Points along a line whose heading strays by `bend` radians."""
    count = max(8, int(length / _STEP_PX))
    heading = angle + bend * wobble(rng, count, slope)
    points = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * length / count
    return points - points[count // 2] + middle


def anywhere(rng: np.random.Generator, shape: tuple[int, ...]) -> tuple[np.ndarray, float]:
    """A place and a heading."""
    return rng.uniform(0.1, 0.9, 2) * shape[1::-1], rng.uniform(0, 2 * np.pi)


def normals(points: np.ndarray) -> np.ndarray:
    along = cv2.blur(np.gradient(points, axis=0), (1, 7))
    return along[:, ::-1] * (-1, 1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)


def band(shape: tuple[int, ...], points: np.ndarray, width_px: np.ndarray | float) -> np.ndarray:
    """How much of each pixel a line covers, from 0 to 1."""
    cover = np.zeros(shape[:2], np.float32)
    reach = np.max(width_px) / 2 + 2
    x1, y1 = np.clip(points.min(axis=0) - reach, 0, shape[1::-1]).astype(int)
    x2, y2 = np.clip(points.max(axis=0) + reach, 0, shape[1::-1]).astype(int)
    if x2 > x1 and y2 > y1:
        # A filled polygon includes its edges, which add one fine pixel.
        side = normals(points) * np.maximum(np.reshape(width_px, (-1, 1)) - 1 / _FINE, 0) / 2
        banks = (np.vstack([points + side, (points - side)[::-1]]) - (x1, y1)) * _FINE
        fine = np.zeros(((y2 - y1) * _FINE, (x2 - x1) * _FINE), np.uint8)
        cv2.fillPoly(fine, [banks.astype(np.int32)], (255,))
        cover[y1:y2, x1:x2] = cv2.resize(fine, (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA) / np.float32(255)
    return cover


def paint(plate: np.ndarray, cover: np.ndarray, colour: np.ndarray | float) -> None:
    """Lay on a colour, or a picture of the plate's size."""
    x, y, width, height = cv2.boundingRect((cover > 0.004).view(np.uint8))
    if width:
        part = np.s_[y : y + height, x : x + width]
        layer = np.asarray(colour, np.float32)
        layer = layer[part] if layer.ndim == 3 else np.tile(np.resize(layer, 3), (width, 1))
        plate[part] += cv2.merge([cover[part].astype(np.float32)] * 3) * (layer - plate[part])


def shade(plate: np.ndarray, gain: np.ndarray) -> None:
    plate *= cv2.merge([gain.astype(np.float32)] * 3)


def grain(
    rng: np.random.Generator, shape: tuple[int, ...], slope: float, zoom: float, stretch: float = 1
) -> np.ndarray:
    return Field(rng, slope).patch(shape[:2], zoom, zoom * stretch)
