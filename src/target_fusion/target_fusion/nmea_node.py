"""The NMEA node: lines from ports onto the `nmea` topic, where a recording has them too."""

import time

from perception_core.settings import setting
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings
from perception_ros.topics import header_at
from target_fusion import topics
from target_fusion.sensors import Pulse
from target_fusion.wires import Wire

_SILENT_S = 10.0


class NmeaSettings(NodeSettings):
    nmea: str = setting("", "Ports, with commas between them: udp://:PORT, tcp://HOST:PORT, DEVICE@BAUD or a log file.")


class NmeaNode(PortNode[NmeaSettings]):
    default_name, settings_type = "nmea", NmeaSettings

    def connect(self) -> None:
        self._wires: dict[Wire, Pulse] = {}
        self._heard: dict[Wire, tuple[float, float]] = {}  # when, and how long it may then be silent
        self._addresses = [address.strip() for address in self.settings.nmea.split(",") if address.strip()]
        if self._addresses:
            self._out = self.output(topics.NMEA, shared=True)
            self.on_tick.append(self._drain)

    def build(self) -> None:
        for address in self._addresses:
            wire = Wire(address, self.now_s, lambda: self.active and self._out.listeners > 0)
            self._wires[wire], self._heard[wire] = Pulse(), (time.monotonic(), _SILENT_S)

    def release(self) -> None:
        while self._wires:
            self._wires.popitem()[0].close()
        self._heard.clear()

    def idle(self) -> str:
        return "" if self._addresses else "no port is named"

    def _drain(self) -> None:
        faults, now = [], time.monotonic()
        with self.monitor.handling(header_at(self.now_s())):
            for wire, pulse in self._wires.items():
                for _ in range(min(len(wire.lines), topics.NMEA.depth // 2)):
                    stamp_s, line = wire.lines.popleft()
                    self._heard[wire] = now, pulse.patience_s(line, now, _SILENT_S)
                    if self.active:
                        self._out.publish(header_at(stamp_s), line)
                heard_at, patience_s = self._heard[wire]
                if wire.fault or now - heard_at > patience_s:
                    faults.append(f"{wire.address}: {wire.fault or f'silent for {now - heard_at:.0f} s'}")
        self.monitor.fault = "; ".join(faults)
        if faults:
            self.monitor.warn("port", self.monitor.fault)
