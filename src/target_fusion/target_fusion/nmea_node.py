"""The NMEA node: lines from ports onto the `nmea` topic, where a recording has them too."""

import time

from rclpy.time import Time
from std_msgs.msg import Header

from perception_core.settings import setting
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings
from target_fusion import topics
from target_fusion.wires import Wire

_SILENT_S = 10.0


class NmeaSettings(NodeSettings):
    nmea: str = setting("", "Ports, with commas between them: udp://:PORT, tcp://HOST:PORT, DEVICE@BAUD or a log file.")


class NmeaNode(PortNode[NmeaSettings]):
    default_name, settings_type = "nmea", NmeaSettings

    def connect(self) -> None:
        self._wires: dict[Wire, float] = {}  # each with when it was last heard
        self._addresses = [address.strip() for address in self.settings.nmea.split(",") if address.strip()]
        if self._addresses:
            self._out = self.output(topics.NMEA, shared=True)
            self.on_tick.append(self._drain)

    def build(self) -> None:
        for address in self._addresses:
            wire = Wire(
                address,
                lambda: self.get_clock().now().nanoseconds / 1e9,
                lambda: self.active and self._out.listeners > 0,
            )
            self._wires[wire] = time.monotonic()

    def release(self) -> None:
        while self._wires:
            self._wires.popitem()[0].close()

    def idle(self) -> str:
        return "" if self._addresses else "no port is named"

    def _drain(self) -> None:
        faults, header = [], Header(stamp=self.get_clock().now().to_msg())
        with self.monitor.handling(header):
            for wire in self._wires:
                for _ in range(min(len(wire.lines), topics.NMEA.depth // 2)):
                    stamp_s, line = wire.lines.popleft()
                    self._wires[wire] = time.monotonic()
                    if self.active:
                        self._out.publish(Header(stamp=Time(nanoseconds=round(stamp_s * 1e9)).to_msg()), line)
                silent_s = time.monotonic() - self._wires[wire]
                if wire.fault or silent_s > _SILENT_S:
                    faults.append(f"{wire.address}: {wire.fault or f'silent for {silent_s:.0f} s'}")
        self.monitor.fault = "; ".join(faults)
        if faults:
            self.monitor.warn("port", self.monitor.fault)
