"""A microbolometer camera: optics, fixed-pattern and temporal noise, dead pixels and gain control."""

import cv2
import numpy as np

from perception_core.texture import Field, log_uniform


class Sensor:
    """Turns heat into 14-bit counts or, with `gain_control`, into the 8 bits of a camera's video output."""

    def __init__(
        self, rng: np.random.Generator, shape: tuple[int, int], noise: float, blur_px: float, gain_control: bool
    ) -> None:
        self.noise, self.blur_px, self._gain_control = noise, blur_px, gain_control
        self._grain_px = rng.choice([0, rng.uniform(0.5, 1.1)])
        self._sharpening = rng.uniform(0.3, 1.5) if gain_control and rng.random() < 0.35 else 0.0
        self._denoising = gain_control and rng.random() < 0.3
        self._counts = log_uniform(rng, 200, 2500), rng.uniform(4000, 9000)
        self._output_span, self._equalising = log_uniform(rng, 70, 240), rng.choice([0, rng.uniform(0, 0.6)])

        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
        pattern = rng.normal(0, 0.04) * (x**2 + y[:, None] ** 2) + 0.5 * noise * rng.random() * Field(rng, 2).patch(
            shape, 3, 3
        )
        pattern += noise * rng.random() ** 2 * rng.standard_normal(shape[1])
        pattern += noise * rng.random() ** 4 * rng.standard_normal((shape[0], 1))
        if rng.random() < 0.4:
            for row, column in rng.integers(0, shape, (int(log_uniform(rng, 2, 150)), 2)):
                high, wide = 1 + (rng.random(2) < 0.2)  # Dead pixels also come in pairs and clusters.
                pattern[row : row + high, column : column + wide] += rng.normal(0.1, 0.6)
        self._pattern = pattern.astype(np.float32)

    def __call__(self, heat: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        grain = rng.standard_normal(heat.shape, dtype=np.float32)
        if self._grain_px:
            grain = cv2.GaussianBlur(grain, (0, 0), self._grain_px) * np.float32(3 * self._grain_px)
        signal = cv2.GaussianBlur(heat, (0, 0), self.blur_px) + self._pattern + self.noise * grain
        if not self._gain_control:
            gain, offset = self._counts
            return np.clip(signal * gain + offset, 0, 16383).astype(np.uint16)

        if self._denoising:
            signal = cv2.bilateralFilter(signal, 5, 3 * self.noise + 0.01, 2)
        if self._sharpening:
            signal += self._sharpening * (signal - cv2.GaussianBlur(signal, (0, 0), 2))
        low, high = np.percentile(signal[::6, ::6], [0.2, 99.8])
        gain = self._output_span / max(high - low, 0.4)
        video = np.clip((signal - float(low + high) / 2) * float(gain) + 118, 0, 255).astype(np.uint8)
        return cv2.addWeighted(video, 1 - self._equalising, cv2.equalizeHist(video), self._equalising, 0)
