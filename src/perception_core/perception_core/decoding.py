"""Pixels from the bytes of an image file."""

import cv2
import numpy as np

from perception_core.errors import FrameError
from perception_core.frames import MAX_PHOTO_PIXELS, check_size


def decode_image(data: bytes | memoryview) -> np.ndarray:
    """A JPEG, PNG, TIFF or the like, at its full bit depth."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise FrameError(f"{len(data)} bytes that don't decode as an image")
    check_size(pixels.shape[1], pixels.shape[0], MAX_PHOTO_PIXELS)
    return pixels
