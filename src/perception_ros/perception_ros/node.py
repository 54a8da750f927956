"""The base of every node: a lifecycle node that starts by itself and owns the ports, parameters and diagnostics."""

import itertools
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Header

from perception_core.errors import InputError
from perception_ros import parameters
from perception_ros.diagnostics import Monitor
from perception_ros.ports import Bus, Input, Output
from perception_ros.topics import Topic

S = TypeVar("S", bound=parameters.NodeSettings)
T = TypeVar("T")

_TICK_S = 0.1
_TICKS_PER_REPORT = 5
# One count for the whole process, from the clock in microseconds: neither a second camera nor a restart repeats an ID.
# It is rounded so that the last four digits count from 1, and stays below 2^53, which JSON and JavaScript hold exactly.
live_ids = itertools.count(time.time_ns() // 10**7 * 10**4 + 1)


class PortNode(LifecycleNode, Generic[S]):
    """A subclass makes its ports in `connect` and its algorithm in `build`, and wires the two together."""

    default_name: str
    settings_type: type[S]

    def __init__(self, bus: Bus, **options: Any) -> None:
        super().__init__(self.default_name, **options)
        self.settings, self.unknown_parameters = parameters.declare(self, self.settings_type)
        self.monitor = Monitor(self)
        self.active = False
        self.finished = False  # its work is done, and the process may end
        self.error: Exception | None = None  # why it failed to configure, or finished badly
        self.on_tick: list[Callable[[], None]] = []
        self._bus, self._ticks = bus, 0
        self.connect()
        # Steady time, so that a simulated clock that has stopped is still reported as silence.
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def connect(self) -> None:
        """Make the ports."""

    def build(self) -> None:
        """Load and open what the node needs. An InputError refuses the transition."""

    def release(self) -> None:
        """Close what `build` opened. It may be called again, or without `build`."""

    def idle(self) -> str:
        """Why this active node needs no input at present, or an empty string."""
        return ""

    def output(self, topic: Topic[T], shared: bool = False) -> Output[T]:
        """A `shared` topic has other publishers too, so this process's own nodes hear it through DDS as well."""
        return Output(self, Bus() if shared else self._bus, topic)

    def input(
        self,
        topic: Topic[T],
        handler: Callable[[Header, T], None],
        lead: bool = True,
        wanted: Callable[[], bool] = lambda: True,
        on_unreadable: Callable[[Header, str], None] | None = None,
    ) -> Input[T]:
        def listening() -> bool:
            return self.active and not self.idle() and wanted()

        port = Input(self, self._bus, self.monitor, topic, handler, listening, lead, on_unreadable)
        self.on_tick.append(port.poll)
        return port

    def start(self) -> None:
        """Configure and activate, unless a lifecycle manager is to. Raises what went wrong."""
        if self.settings.autostart:
            self.trigger_configure()
            if self.error:
                raise self.error
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.error = None
        try:
            self.build()
        except Exception as error:  # rclpy would swallow it without a word.
            self.error = error
            if not self.settings.autostart:
                self.get_logger().error(str(error) if isinstance(error, InputError) else repr(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        self.release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _tick(self) -> None:
        for task in self.on_tick:
            task()
        self._ticks += 1
        if self._ticks % _TICKS_PER_REPORT == 0:
            self.monitor.publish(self.idle() if self.active else "inactive")
