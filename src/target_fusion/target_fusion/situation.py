"""Own ship on the chart at one moment: all that turns a measurement from on board into a place."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from target_fusion.chart import OFF_CHART, Chart
from target_fusion.ownship import Bow, OwnShip, Position
from target_fusion.poses import Poses, Unplaced


@dataclass
class Situation:
    now_s: float
    ship: OwnShip
    poses: Poses
    chart: Chart | None = None
    position: Position | None = None
    xy: np.ndarray = field(init=False)
    velocity: np.ndarray = field(init=False)  # zero where it is unknown

    def __post_init__(self) -> None:
        state = np.append(OFF_CHART, [0, 0])
        if self.position and self.chart:
            state = self.chart.states(np.array([[*self.position[:2], *(self.position.velocity or (0, 0))]]))[0]
        self.xy, self.velocity = state[:2], state[2:]

    @property
    def moves_on_chart(self) -> bool:
        """Whether its velocity over the ground is known."""
        return bool(self.position and self.position.velocity)

    @property
    def drift_m(self) -> float:
        return self.position.drift_m if self.position else 0.0

    @property
    def has_fix(self) -> bool:
        return self.position is not None and not self.drift_m

    def xy_at(self, stamp_s: Any) -> np.ndarray:
        return self.xy + np.multiply.outer(stamp_s - self.now_s, self.velocity)

    def bow(self, stamp_s: float) -> Bow:
        if bow := self.ship.bow(stamp_s):
            return bow
        raise Unplaced("there is no heading for its stamp")
