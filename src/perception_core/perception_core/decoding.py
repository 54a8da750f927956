"""Pixels from the bytes of an image file."""

import warnings
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from perception_core.errors import FrameError
from perception_core.frames import MAX_PHOTO_PIXELS, check_size


def decode_image(data: bytes | memoryview) -> np.ndarray:
    """A JPEG, PNG, TIFF or the like, at its full bit depth."""
    _check_header(data)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise FrameError(f"{len(data)} bytes that don't decode as an image")
    check_size(pixels.shape[1], pixels.shape[0], MAX_PHOTO_PIXELS)
    return pixels


def _check_header(data: bytes | memoryview) -> None:
    """A few kilobytes can stand for gigabytes of pixels, and OpenCV would decode them all."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            size = Image.open(BytesIO(data), formats=("JPEG", "PNG", "TIFF", "WEBP", "BMP")).size
    except Image.DecompressionBombError:
        raise FrameError(f"the frame is above the limit of {MAX_PHOTO_PIXELS:,} pixels") from None
    except (OSError, ValueError):
        return
    check_size(*size, MAX_PHOTO_PIXELS)
