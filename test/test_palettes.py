import av
import cv2
import numpy as np
import pytest

from media import assert_same_ships, eight_bits, image_fields
from perception_core.errors import FrameError
from perception_core.frames import to_grey
from perception_core.pixel_formats import from_image
from perception_core.sources import open_recording


@pytest.fixture(scope="module")
def heat(shots):
    return eight_bits(shots[0].pixels)


def test_c8_black_hot_gives_the_same_ships(detector, shots, heat):
    assert_same_ships(detector(255 - heat).xyxy, shots[0].xyxy)


@pytest.mark.parametrize("palette", ["JET", "TURBO", "INFERNO", "PLASMA"])
def test_c8_a_known_or_rising_palette_gives_the_same_ships(detector, shots, heat, palette):
    assert_same_ships(detector(cv2.applyColorMap(heat, getattr(cv2, f"COLORMAP_{palette}"))).xyxy, shots[0].xyxy)


def test_c8_a_rainbow_is_undone_in_video_and_in_yuv(tmp_path, heat):
    colour = cv2.applyColorMap(heat, cv2.COLORMAP_JET)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, width=640, height=512, pix_fmt="yuv420p")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(colour, format="bgr24")) + stream.encode())
    message = image_fields(cv2.cvtColor(colour, cv2.COLOR_BGR2YUV_UYVY), "yuv422")
    for pixels in next(open_recording(tmp_path / "a.mp4").frames).pixels, from_image(message):
        assert np.abs(to_grey(pixels).astype(int) - heat).mean() < 5


def test_c8_an_unknown_rainbow_is_refused_by_name(heat):
    with pytest.raises(FrameError, match="false-colour palette"):
        to_grey(cv2.applyColorMap(cv2.equalizeHist(heat), cv2.COLORMAP_HSV))


def test_a_blue_sea_in_daylight_is_no_palette(heat):
    photo = (heat[..., None] * [0.6, 0.3, 0.05] + [90, 50, 5]).astype(np.uint8)
    assert np.array_equal(to_grey(photo), cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY))
