"""Messages on their way into the fusion, and the clock that their stamps keep."""

from typing import Any

from perception_core.messages import seconds
from target_fusion.fusion import Fusion
from target_fusion.reports import FrameSize, Lens
from target_fusion.sensors import SET_BACK_S, Clocks


class Inbox:
    """Where all inputs agree on another time than the receiver's, as when a bag plays, the fusion keeps theirs."""

    def __init__(self, fusion: Fusion) -> None:
        self._fusion, self.clocks, self.behind_s = fusion, Clocks(), 0.0

    def now_s(self, clock_s: float) -> float:
        if lags_s := self.clocks.lags_s(clock_s).values():
            agreed = max(lags_s) - min(lags_s) < SET_BACK_S < abs(min(lags_s))
            self.behind_s = min(lags_s) if agreed else 0.0
        return clock_s - self.behind_s

    def note(self, topic: str, header: Any, value: Any, received_s: float) -> float:
        """Returns the message's stamp. `value` is a report, or a list of transforms, which have stamps of their own."""
        stamp_s = next((each.stamp_s for each in value), None) if isinstance(value, list) else seconds(header)
        if stamp_s and not isinstance(value, Lens | FrameSize):
            self.clocks.note(topic, received_s - stamp_s, received_s)
        return stamp_s or received_s - self.behind_s

    def put(self, value: Any, stamp_s: float, sensor: str, frame_id: str) -> None:
        for each in value if isinstance(value, list) else [value]:
            self._fusion.take(each, stamp_s, sensor, frame_id)
