"""The base of every node: a lifecycle node that starts by itself and owns the ports, parameters and diagnostics."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from perception_core.errors import InputError
from perception_ros import parameters
from perception_ros.bus import Bus
from perception_ros.diagnostics import STALE_S, Monitor
from perception_ros.ports import Input, Output
from perception_ros.topics import Topic

S = TypeVar("S", bound=parameters.NodeSettings)
T = TypeVar("T")


class PortNode(LifecycleNode, Generic[S]):
    """A subclass makes its ports in `connect` and its algorithm in `build`, and wires the two together.

    It tells the time by `now_s` and the bus's `steady_s` alone, so that a replay gives the same result every time.
    """

    default_name: str
    settings_type: type[S]

    def __init__(self, bus: Bus, **options: Any) -> None:
        super().__init__(self.default_name, **options)
        self.settings, self.unknown_parameters = parameters.declare(self, self.settings_type)
        self.add_on_set_parameters_callback(self._change)
        self.bus, self.monitor = bus, Monitor(self)
        self.active = self._built = False
        self.finished = False  # its work is done, and the process may end
        self.error: Exception | None = None  # why it failed to configure, or finished badly
        self.inputs: list[Input] = []
        self.on_tick: list[Callable[[], None]] = []
        self.connect()

    def connect(self) -> None:
        """Make the ports."""

    def build(self) -> None:
        """Load and open what the node needs. An InputError refuses the transition."""

    def release(self) -> None:
        """Close what `build` opened. It may be called again, or without `build`."""

    def tune(self) -> None:
        """Hand the algorithm the `settings`, of which a live one has changed."""

    def idle(self) -> str:
        """Why this active node needs no input at present, or an empty string."""
        return ""

    def now_s(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9 if self.bus.replay_s is None else self.bus.replay_s

    def output(self, topic: Topic[T], shared: bool = False) -> Output[T]:
        return Output(self, topic, shared)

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

        port = Input(self, topic, handler, listening, lead, on_unreadable)
        self.inputs.append(port)
        self.on_tick.append(port.poll)
        return port

    def start(self, always: bool = False) -> None:
        """Configure and activate, unless a lifecycle manager is to. Raises what went wrong."""
        if always or self.settings.autostart:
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
            if self.bus.live and not self.settings.autostart:
                self.get_logger().error(str(error) if isinstance(error, InputError) else repr(error))
            self.release()
            return TransitionCallbackReturn.FAILURE
        self._built = True
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = True
        self.monitor.wake()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = self._built = False
        self.release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def tick(self) -> None:
        for task in self.on_tick:
            task()
        if self.idle():
            self.monitor.wake()

    @property
    def failing(self) -> bool:
        return self.active and not self.idle() and bool(self.monitor.error(self._stale_inputs()))

    def status(self) -> DiagnosticStatus:
        return self.monitor.status(self.idle() if self.active else "inactive", self._stale_inputs())

    def _stale_inputs(self) -> list[str]:
        starved = self.monitor.silent_s > STALE_S
        return [
            port.name
            for port in self.inputs
            if port.stale or (starved and port.lead and port.wanted() and port.silent_s > STALE_S)
        ]

    def _change(self, given: list[Parameter]) -> SetParametersResult:
        try:
            self.settings = parameters.changed(self.settings, given)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._built:
            self.tune()
        return SetParametersResult(successful=True)
