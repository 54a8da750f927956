import pickle
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from media import image_fields
from perception_core.errors import FrameError
from perception_core.frames import to_grey
from perception_core.pixel_formats import encoding_of, from_image

LAYOUTS = [("mono8", "u1", ()), ("mono16", "u2", ()), ("16UC1", "u2", ()), ("32FC1", "f4", ()), ("bgr8", "u1", (3,))]
CV_BRIDGE = """
import pickle, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
sys.stdout.buffer.write(CvBridge().imgmsg_to_cv2(Image(**pickle.load(sys.stdin.buffer)), sys.argv[1]).tobytes())
"""


@given(st.sampled_from(LAYOUTS), st.integers(1, 9), st.integers(1, 9), st.integers(0, 7), st.booleans())
def test_c4_padding_and_byte_order_give_the_same_pixels(layout, rows, columns, padding, big_endian):
    encoding, dtype, channels = layout
    pixels = np.random.default_rng(rows).integers(0, 60000, (rows, columns, *channels)).astype(dtype)
    read = from_image(image_fields(pixels, encoding, padding, big_endian))
    assert read.dtype == pixels.dtype
    assert np.array_equal(read, pixels)
    assert np.array_equal(from_image(image_fields(read, encoding_of(read))), pixels)


@pytest.mark.parametrize(
    ("encoding", "channels", "wanted"),
    [("rgb8", 3, "bgr8"), ("rgba8", 4, "bgr8"), ("yuv422", 2, "mono8")]
    + [(f"bayer_{pattern}8", 1, "bgr8") for pattern in ("rggb", "bggr", "gbrg", "grbg")],
)
def test_conversions_agree_with_cv_bridge(encoding, channels, wanted, needs):
    system_python = ["/usr/bin/python3", "-I", "-c"]
    needs(subprocess.run([*system_python, "import cv_bridge"], env={}).returncode == 0, "Debian's python3-cv-bridge")
    message = image_fields(np.random.default_rng(0).integers(110, 146, (12, 16, channels), np.uint8), encoding)
    oracle = subprocess.check_output([*system_python, CV_BRIDGE, wanted], input=pickle.dumps(vars(message)), env={})
    assert from_image(message).tobytes() == oracle


def test_the_other_yuv_layouts_give_their_brightness():
    luma = np.arange(48, dtype=np.uint8).reshape(6, 8)
    assert np.array_equal(from_image(image_fields(cv2.merge([luma, luma * 0 + 128]), "yuv422_yuy2")), luma)
    planar = image_fields(luma, "nv21")
    planar.data += bytes([128] * 24)
    assert np.array_equal(to_grey(from_image(planar)), luma)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": b"abc"}, "too short"),
        ({"width": 0}, "empty"),
        ({"encoding": "mono12"}, "unknown encoding 'mono12'"),
        ({"step": 3}, "step is 3"),
        ({"width": 2**31, "height": 2**31}, "above the limit"),
    ],
)
def test_c9_a_broken_image_names_its_cause(change, cause):
    message = image_fields(np.zeros((4, 4), np.uint16), "mono16")
    vars(message).update(change)
    with pytest.raises(FrameError, match=cause):
        from_image(message)
