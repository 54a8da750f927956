"""The fusion node."""

import socket
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import model_validator
from std_msgs.msg import Header

from perception_core.errors import InputError
from perception_core.settings import setting
from perception_ros import topics as frame_topics
from perception_ros.diagnostics import STALE_S
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings
from perception_ros.ports import Input
from perception_ros.topics import Topic
from target_fusion import health, legend, topics
from target_fusion.fusion import CYCLE_S, Fusion
from target_fusion.inbox import Inbox
from target_fusion.picture import Picture
from target_fusion.reports import FrameSize
from target_fusion.sensors import SET_BACK_S, STEADY_PATIENCE_S, Pulse
from target_fusion.settings import CAMERA, RADAR, FusionSettings
from target_fusion.ttm import TtmWriter
from target_fusion.wires import udp_socket

_TTM_EVERY_S, _SIZE_EVERY_S, _SLACK_S = 1.0, 5.0, 0.05


class FusionNodeSettings(NodeSettings, FusionSettings):
    rate_hz: float = setting(2.5, "How often the targets are published.", "Hz", ge=0.5, le=5)
    nmea_out: str = setting("", "A plotter that also gets the TTM, as udp://HOST:PORT.")
    camera_names: str = setting("", "More `cameras`, with commas between them. The graph's `cameras` sets it.")

    @model_validator(mode="before")
    @classmethod
    def _with_named_cameras(cls, values: dict[str, Any]) -> dict[str, Any]:
        named: dict = {name.strip(): {} for name in str(values.get("camera_names", "")).split(",") if name.strip()}
        return values | {"cameras": named | dict(values.get("cameras", {}))} if named else values


class FusionNode(PortNode[FusionNodeSettings]):
    default_name, settings_type = "fusion", FusionNodeSettings

    def connect(self) -> None:
        self._targets, self._markers = self.output(topics.TARGETS), self.output(topics.TARGET_MARKERS)
        self._ttm_out = self.output(topics.NMEA_OUT)
        self._plotter: tuple[socket.socket, tuple] | None = None
        self._done_at: dict[str, float] = {}
        self._nmea, self._pulse = self._listen(topics.NMEA), Pulse()
        for topic in topics.FIX, topics.IMU:
            self._listen(topic).patience_s = STEADY_PATIENCE_S
        for topic in topics.TF, topics.TF_STATIC:
            self._listen(topic)
        for name in RADAR, *self.settings.radars:
            self._listen(topics.RADAR_TRACKS, name).patience_s = self.settings.radar_memory_s
        for name in CAMERA, *self.settings.cameras:
            self._listen_to_camera(name)
        self.on_tick.append(self._cycle)

    def _listen(self, topic: Topic, sensor: str = "", wanted: Callable[[], bool] = lambda: True) -> Input:
        topic = topic if sensor in ("", CAMERA, RADAR) else replace(topic, name=f"{sensor}/{topic.name}")
        return self.input(topic, partial(self._take, topic.name, sensor), lead=False, wanted=wanted)

    def _listen_to_camera(self, name: str) -> None:
        states = self._listen(frame_topics.TRACK_STATES, name)
        states.patience_s = STALE_S
        self._listen(frame_topics.TRACKS, name, lambda: not states.has_source)  # of someone else's tracker
        self._listen(topics.CAMERA_INFO, name)
        mounting = self.settings.cameras.get(name, self.settings.camera)
        if mounting.fov_deg and not mounting.width_px:
            self._listen(
                topics.FRAME_SIZE, name, lambda: self.bus.steady_s() - self._done_at.get(name, -np.inf) > _SIZE_EVERY_S
            )

    def build(self) -> None:
        self._fusion, self._ttm = Fusion(self.settings, self.bus.ids), TtmWriter(self.settings)
        self._inbox, self._counts = Inbox(self._fusion), health.counts(self._fusion)
        self._raised: set[tuple[int, str]] = set()
        if self.bus.live and (address := self.settings.nmea_out):  # A replay's targets must not reach a plotter.
            if not address.startswith("udp://"):
                raise InputError(f"nmea_out is {address}, and should be udp://HOST:PORT")
            self._plotter = udp_socket(address)
            self._plotter[0].setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            self._plotter[0].setblocking(False)

    def release(self) -> None:
        if self._plotter:
            self._plotter[0].close()
        self._plotter = None

    def tune(self) -> None:
        self._fusion.set_alert_limits(self.settings)

    def _take(self, topic: str, sensor: str, header: Header, value: Any) -> None:
        if isinstance(value, np.ndarray | FrameSize):  # Inside one process, the frame itself comes.
            self._done_at[sensor] = self.bus.steady_s()
            value = FrameSize(*value.shape[1::-1]) if isinstance(value, np.ndarray) else value
        elif isinstance(value, str):
            self._nmea.patience_s = self._pulse.patience_s(value, self.bus.steady_s(), self.settings.ais_silence_s)
        clock_s, earliest_s = self.now_s(), self._fusion.now_s - SET_BACK_S
        stamp_s = self._inbox.note(topic, header, value, clock_s)
        if stamp_s < earliest_s and (now_s := self._inbox.now_s(clock_s)) < earliest_s:
            self._fusion.step(now_s)  # It starts afresh, and must do so before it has this.
        self._inbox.put(value, stamp_s, sensor, header.frame_id)

    def _due(self, task: str, period_s: float) -> bool:
        if due := self.bus.steady_s() - self._done_at.get(f"task {task}", -np.inf) > period_s - _SLACK_S:
            self._done_at[f"task {task}"] = self.bus.steady_s()
        return due

    def _cycle(self) -> None:
        if not self.active or not self._due("step", CYCLE_S):
            return
        now_s = self._inbox.now_s(self.now_s())
        header = frame_topics.header_at(now_s, self.settings.base_frame)
        with self.monitor.handling(header):
            self._fusion.step(now_s)
            if self._due("publish", 1 / self.settings.rate_hz):
                self._publish(header, self._fusion.picture())

    def _publish(self, header: Header, picture: Picture) -> None:
        self._targets.publish(header, picture)
        self._markers.publish(header, picture)
        if (self._plotter or self._ttm_out.listeners) and self._due("ttm", _TTM_EVERY_S):
            for line in self._ttm(picture):
                self._ttm_out.publish(header, line)
                self._send(line)
        self._announce(picture)
        monitor, counts = self.monitor, health.counts(self._fusion)
        monitor.fault = "; ".join(picture.troubles())
        monitor.values, monitor.caution = health.readings(self._fusion, self._inbox, self.now_s())
        for name, count in counts.items():
            monitor.count(name, max(count - self._counts[name], 0))
        self._counts = counts
        for name, sensor in picture.sensors.items():
            if sensor.fault:
                monitor.warn(name, f"{name}: {sensor.fault}")

    def _send(self, line: str) -> None:
        try:
            if self._plotter:
                self._plotter[0].sendto(f"{line}\r\n".encode(), self._plotter[1])
        except OSError as error:
            self.monitor.count("unsent")
            self.monitor.warn("plotter", f"{self.settings.nmea_out}: {error.strerror}")

    def _announce(self, picture: Picture) -> None:
        raised = {(each.id, alert): each for each in picture.targets for alert in each.alerts}
        for target in {raised[key].id: raised[key] for key in raised.keys() - self._raised}.values():
            self.get_logger().warning(f"{legend.caption(target)}, bearing {target.bearing_deg}")
        self._raised = set(raised)
        for text in legend.warnings(picture)[: len(picture.beacons)]:
            self.monitor.warn(text[:25], text)
