"""Says on `track_states` that the frames have stopped, so that the last word there is never a usable picture."""

from math import inf

from std_msgs.msg import Header

from perception_core.health import SILENT
from perception_core.messages import seconds
from perception_core.tracking import Tracks
from perception_ros import topics
from perception_ros.diagnostics import STALE_S
from perception_ros.node import PortNode

_REPEAT_S = 0.45


class States:
    """The `track_states` output. From the first frame on, it is never quiet for long."""

    def __init__(self, node: PortNode) -> None:
        self._node, self._output, self._due_s = node, node.output(topics.TRACK_STATES), inf
        node.on_tick.append(self._watch)

    def publish(self, header: Header, tracks: Tracks) -> None:
        self._header, self._clock_s, self._due_s = header, self._node.now_s(), self._node.bus.steady_s() + STALE_S
        self._output.publish(header, tracks)

    def _watch(self) -> None:
        if (steady_s := self._node.bus.steady_s()) > self._due_s and self._node.active:
            self._due_s = steady_s + _REPEAT_S
            stamp_s = seconds(self._header) + self._node.now_s() - self._clock_s  # by the camera's clock
            self._output.publish(topics.header_at(stamp_s, self._header.frame_id), Tracks(fault=SILENT))
