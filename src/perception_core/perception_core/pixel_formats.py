"""Pixels from the fields of a sensor_msgs image, whether rclpy or a bag reader made the message.

Buffers are viewed in place. cv_bridge is not used: it ignores `step`, crushes mono16 to a few levels on the way to
8 bits, and its binary doesn't load beside NumPy 2.
"""

import re
from typing import Any

import cv2
import numpy as np

from perception_core.decoding import decode_image
from perception_core.errors import FrameError
from perception_core.frames import check_size
from perception_core.palettes import is_vivid

_NAMED = re.compile(r"(mono|bgra?|rgba?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_GENERIC = re.compile(r"(8|16|32|64)([USF])C([134]?)")
# The byte of each pair that holds the brightness.
_LUMA_BYTE = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}
_LUMA_PLANE = ("nv12", "nv21", "nv24")
_PLANES_TO_BGR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_CHANNELS = {"bgr": 3, "rgb": 3, "bgra": 4, "rgba": 4}
# OpenCV names a Bayer pattern by its second row, ROS by its first.
_TO_BGR = {
    "rgb": cv2.COLOR_RGB2BGR,
    "rgba": cv2.COLOR_RGBA2BGR,
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}


def from_image(message: Any, colour: bool = False) -> np.ndarray:
    """The pixels of an Image: grey, BGR or BGRA, at their own depth. YUV gives its brightness, unless `colour`."""
    encoding = message.encoding
    if encoding in _LUMA_BYTE:
        pairs, luma = _view(message, "u1", 2), _LUMA_BYTE[encoding]
        to_bgr = cv2.COLOR_YUV2BGR_UYVY if luma else cv2.COLOR_YUV2BGR_YUY2
        if message.width % 2 == 0 and (colour or is_vivid(cv2.cvtColor(pairs[::16], to_bgr))):
            return cv2.cvtColor(pairs, to_bgr)
        return np.ascontiguousarray(pairs[..., luma])
    if colour and encoding in _PLANES_TO_BGR and message.width % 2 == message.height % 2 == 0:
        return cv2.cvtColor(_view(message, "u1", 1, message.height * 3 // 2), _PLANES_TO_BGR[encoding])
    if encoding in _LUMA_PLANE:
        return _view(message, "u1", 1)
    if named := _NAMED.fullmatch(encoding):
        pixels = _view(message, f"u{int(named[2]) // 8}", _CHANNELS.get(named[1], 1))
        return cv2.cvtColor(pixels, _TO_BGR[named[1]]) if named[1] in _TO_BGR else pixels
    if (generic := _GENERIC.fullmatch(encoding)) and not encoding.startswith("8F"):
        kind = {"U": "u", "S": "i", "F": "f"}[generic[2]]
        return _view(message, f"{kind}{int(generic[1]) // 8}", int(generic[3] or 1))
    raise FrameError(f"unknown encoding {encoding[:40]!r}")


def from_compressed(message: Any) -> np.ndarray:
    """The pixels of a CompressedImage. Its `format` is not needed, and drivers spell it in many ways."""
    return decode_image(memoryview(message.data))


def encoding_of(pixels: np.ndarray) -> str:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return {1: "mono", 3: "bgr", 4: "bgra"}[channels] + str(8 * pixels.itemsize)
    return f"{8 * pixels.itemsize}{pixels.dtype.kind.upper().replace('I', 'S')}C{channels}"


def _view(message: Any, kind: str, channels: int, rows: int = 0) -> np.ndarray:
    height, width, step, size = rows or message.height, message.width, message.step, len(message.data)
    check_size(width, message.height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel_bytes = channels * dtype.itemsize
    if step < width * pixel_bytes:
        raise FrameError(f"step is {step}, too small for {width} pixels of {message.encoding}")
    if size < step * (height - 1) + width * pixel_bytes:
        raise FrameError(f"data is too short: {size} bytes for {height} rows of {step}")
    pixels = np.ndarray((height, width, channels), dtype, message.data, strides=(step, pixel_bytes, dtype.itemsize))
    return np.require(pixels[..., 0] if channels == 1 else pixels, dtype.newbyteorder("="), ["C", "ALIGNED"])
