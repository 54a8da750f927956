"""The moving sea in perspective: swell, ripples, slicks, whitecaps and glint."""

import numpy as np

from perception_core.texture import Field, log_uniform, smoothstep


class Sea:
    """The rows below the waterline. `roughness` is the deviation of the waves' heat."""

    def __init__(
        self, rng: np.random.Generator, shape: tuple[int, int], heat: float, roughness: float, sparkle: bool
    ) -> None:
        below = np.arange(shape[0], dtype=np.float32)[:, None]
        across = np.arange(shape[1], dtype=np.float32) - shape[1] / 2
        # A long lens or a near shore flattens the perspective.
        offset = log_uniform(rng, 15, 500)
        nearness = (below + offset) / (250 + offset)
        zoom = log_uniform(rng, 0.6, 3.5)
        self._x = across / (nearness * zoom * log_uniform(rng, 2, 9))
        self._y = np.log(nearness) * (250 + offset) / zoom + self._x * rng.normal(0, 0.1)

        self._calm = np.broadcast_to(
            heat + rng.uniform(-0.3, 0.3) * (1 - np.exp(-below / log_uniform(rng, 8, 300))), shape
        )
        self._calm = self._calm + log_uniform(rng, 0.003, 0.04) * Field(rng, 2).patch(
            shape, log_uniform(rng, 8, 40), 1.5
        )
        self._amplitude = roughness * np.minimum(nearness, 1.3) ** rng.uniform(0.2, 0.9)
        self._waves = [Field(rng, rng.uniform(1, 2.4), int(rng.choice([16, 32]))) for _ in range(2)]
        self._swell, self._swell_share = Field(rng, 3, 32), rng.uniform(0, 1.2)
        self._speed = rng.uniform(2, 8)

        self._foam = rng.uniform(2, 7) * rng.choice([1, 1, -0.7]) if sparkle and rng.random() < 0.5 else 0.0
        self._foam_from = rng.uniform(0.5, 1.4)
        self._glint_heat = log_uniform(rng, 0.1, 1.5) if sparkle and rng.random() < 0.4 else 0.0
        self._glint = Field(rng, 1, 16)
        path = np.exp(-(((across - rng.uniform(-0.5, 0.5) * shape[1]) / log_uniform(rng, 50, 500)) ** 2))
        self._glint_from = 6 - rng.uniform(3.9, 4.9) * smoothstep(3 * path)

    def __call__(self, time_s: float) -> np.ndarray:
        x, y, drift = self._x, self._y, self._speed * time_s
        # Two wave trains that cross, so crests rise and fade instead of sliding.
        waves = 0.7 * (
            self._waves[0].at(x + 0.4 * drift, y - drift) + self._waves[1].at(x - 0.5 * drift, y + 0.7 * drift)
        )
        swell = self._swell.at(x * 0.3, (y - drift) * 0.7)
        surface = waves + self._swell_share * swell
        if self._foam:
            surface += self._foam * smoothstep(0.8 * waves + 0.6 * swell - self._foam_from)
        heat = self._calm + self._amplitude * surface
        if self._glint_heat:
            heat += self._glint_heat * np.maximum(
                self._glint.at(x * 2.5 + 90 * drift, y) + 0.4 * waves - self._glint_from, 0
            )
        return heat.astype(np.float32)
