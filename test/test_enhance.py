import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perception_core.enhance import Enhancement, Enhancer
from perception_core.errors import FrameError
from perception_core.health import FLAT, FROZEN, Health, is_flat


def enhance(pixels, **settings):
    return Enhancer(Enhancement(**settings))(pixels)


def sea(seed=0, low=7900, high=8300):
    ramp = np.linspace(low, high, 256)[:, None] + np.random.default_rng(seed).normal(0, 2, (256, 320))
    return ramp.astype(np.uint16)


@pytest.mark.parametrize("gamma", [0.5, 1, 2, 4])
def test_without_a_stretch_it_is_the_papers_transform(gamma):
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert np.abs(enhance(levels, stretch=False, gamma=gamma) - 255 * (levels / 255) ** gamma).max() <= 1


def test_raw_counts_are_stretched_even_for_the_papers_transform():
    assert np.array_equal(enhance(sea(), stretch=False, gamma=4), enhance(sea(), gamma=4))


def test_gamma_follows_the_stretch():
    assert np.abs(enhance(sea(), gamma=2) - 255 * (enhance(sea()) / 255) ** 2).max() <= 1.6


def test_c5_narrow_counts_get_full_contrast():
    assert np.ptp(enhance(sea())) > 170


def test_hot_and_cold_boats_are_not_clipped():
    frame = sea()
    frame[100, :6] = [7000, 7700, 7850, 8350, 8500, 9200]
    levels = enhance(frame)[100, :6].astype(int)
    assert (np.diff(levels) > 3).all()
    assert 0 < levels[0] < levels[-1] < 255


def test_a_flat_frame_does_not_become_noise():
    assert enhance(sea(low=8000, high=8000)).std() < 13


def test_c6_the_sun_leaves_the_rest_of_the_picture_as_it_was():
    frame = sea()
    frame[:50, :60] = 16383
    assert np.abs(enhance(frame)[100:].astype(int) - enhance(sea())[100:]).max() <= 3


def test_levels_are_steady_while_the_percentiles_flicker():
    def flicker(stamps):
        enhancer, levels = Enhancer(Enhancement()), []
        for index in range(60):
            frame = sea(index)
            frame[-8:] += np.uint16(80 * (index % 2))
            levels.append(enhancer(frame, index / 30 if stamps else None)[128].mean())
        return np.abs(np.diff(levels)).max()

    assert flicker(stamps=False) > 10
    assert flicker(stamps=True) < 1


def test_a_jump_in_offset_is_followed_at_once():
    enhancer = Enhancer(Enhancement())
    enhancer(sea(), 0.0)
    assert np.ptp(enhancer(sea() + 3000, 0.03)) > 140


@given(
    st.integers(0, 99), st.integers(1, 70), st.integers(1, 70), st.sampled_from(["u1", "u2", ">u2", "i4", "f4", "f8"])
)
def test_any_frame_keeps_its_shape_and_the_order_of_its_pixels(seed, rows, columns, dtype):
    pixels = np.random.default_rng(seed).integers(0, 256, (rows, columns)).astype(dtype)
    result = enhance(pixels)
    assert (result.shape, result.dtype) == (pixels.shape, np.uint8)
    assert (np.diff(result.ravel()[np.argsort(pixels, axis=None)].astype(int)) >= 0).all()


def test_pixels_without_a_reading_do_not_spoil_the_rest():
    kelvin = sea().astype(np.float32) / 28
    holed = kelvin.copy()
    holed[5, 5:9] = [np.nan, np.inf, -np.inf, np.nan]
    assert np.abs(enhance(holed).astype(int) - enhance(kelvin))[6:].max() <= 1


@pytest.mark.parametrize(
    "pixels",
    [
        None,
        np.zeros((0, 5)),
        np.zeros(9),
        np.zeros((4, 4, 2)),
        np.full((4, 4), np.nan),
        np.broadcast_to(0, (9000, 9000)),
    ],
)
def test_what_is_no_frame_is_refused(pixels):
    with pytest.raises(FrameError):
        enhance(pixels)


def test_real_frames_get_contrast_and_are_usable(data):
    files = [*data.glob("thermal/raw16/images/*"), *sorted(data.glob("thermal/[ms]*/images/*"))[::7]]
    assert len(files) > 50
    for file in files:
        enhanced = enhance(cv2.imread(str(file), cv2.IMREAD_ANYDEPTH))
        assert np.ptp(enhanced) > 100
        assert not is_flat(enhanced)


@pytest.mark.parametrize("noise", [0, 0.4, 1, 5, 30])
def test_a_closed_shutter_is_flat(noise):
    frame = np.rint(np.random.default_rng(0).normal(8000, noise, (512, 640))).astype(np.uint16)
    assert Health()(enhance(frame), 0.03) == FLAT


def test_a_stuck_picture_is_frozen_and_a_9_hz_camera_is_not():
    enhancer, health = Enhancer(Enhancement()), Health()
    seeds = [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] + [3] * 10 + [4]
    faults = [health(enhancer(sea(seed, high=8300 + 9 * seed), i / 30), 1 / 30) for i, seed in enumerate(seeds)]
    assert faults == [""] * 15 + [FROZEN] * 5 + [""]
