"""The fusion and NMEA nodes over real DDS, sockets and a pseudo-terminal."""

import os
import socket
import time
from contextlib import closing
from dataclasses import replace

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from radar_msgs.msg import RadarTrack, RadarTracks
from sensor_msgs.msg import CameraInfo, Imu, NavSatFix
from tf2_msgs.msg import TFMessage

from bridge import Bridge, Ship
from fvessel import as_tracks
from keelwatch.demo import TF_REMAPS
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from perception_core.errors import InputError
from perception_core.sources import open_recording
from perception_ros.topics import TRACK_STATES
from processes import VESSEL_NODES
from target_fusion import topics
from target_fusion.nmea import sentence
from target_fusion.wires import Wire

pytestmark = pytest.mark.live


def bound(kind):
    made = socket.socket(type=kind)
    made.bind(("127.0.0.1", 0))
    made.settimeout(20)
    return closing(made)


def until(done):
    deadline = time.monotonic() + 20
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_burst_of_nmea_over_udp_becomes_targets_markers_and_ttm(processes, probe, diagnostics):
    with bound(socket.SOCK_DGRAM) as free:
        port = free.getsockname()[1]
    with bound(socket.SOCK_DGRAM) as plotter:
        processes.node("nmea", among=VESSEL_NODES, nmea=f"udp://:{port}")
        processes.node("fusion", *TF_REMAPS, among=VESSEL_NODES, nmea_out=f"udp://127.0.0.1:{plotter.getsockname()[1]}")
        heard, targets, markers, ttm = map(
            probe.record, (topics.NMEA, topics.TARGETS, topics.TARGET_MARKERS, topics.NMEA_OUT)
        )
        probe.wait(lambda: targets and probe.connected() and diagnostics("nmea"), "the nodes")
        assert {each.state for each in targets[-1][1].sensors} == {"absent"}
        probe.wait(
            lambda: "has been heard" in diagnostics("fusion").get("message", ""), "the fusion to say it is blind"
        )
        probe.spin(0.5)

        bridge = Bridge()
        lines = [bridge.ais(Ship(number, 2000 + 30 * number, mmsi=number)) for number in range(1, 301)]
        for line in [instruments.rmc(time.time(), 52, 4, 0, 0), "noise", *lines]:
            plotter.sendto(line.encode(), ("127.0.0.1", port))
        probe.wait(
            lambda: len(targets[-1][1].targets) == 300 and ttm and len(markers[-1][1].markers) > 50, "all ships", 20
        )
        assert plotter.recv(100).startswith(b"$RATTM,50,1.096,1.0,T,")
    assert heard
    assert sorted(each.mmsi for each in topics.TARGETS.decode(targets[-1][1]).targets) == [*range(1, 301)]
    assert len(markers[-1][1].markers[1].points) == 300
    probe.wait(lambda: diagnostics("fusion").get("bad_sentences") == "1", "the count of bad sentences")
    probe.wait(lambda: "gnss: silent" in diagnostics("fusion")["message"], "GNSS to be missed", 10)
    assert diagnostics("fusion")["level"] == DiagnosticStatus.ERROR


def test_ros_inputs_with_a_latched_pose_and_a_late_clock(processes, probe, diagnostics):
    pose = TransformStamped(child_frame_id="thermal")
    pose.header.frame_id, pose.transform.rotation.z, pose.transform.rotation.w = "base_link", 1.0, 0.0
    probe.raw_publisher(replace(topics.TF_STATIC, name="tf_static")).publish(TFMessage(transforms=[pose]))
    processes.node("fusion", *TF_REMAPS, among=VESSEL_NODES, **{"cameras.stern.latency_s": 0, "radar.yaw_deg": 90})
    fix, imu, radar = map(probe.raw_publisher, (topics.FIX, topics.IMU, topics.RADAR_TRACKS))
    info = probe.raw_publisher(replace(topics.CAMERA_INFO, name="stern/camera_info"), reliable=False)
    camera, targets = probe.publisher(replace(TRACK_STATES, name="stern/track_states")), probe.record(topics.TARGETS)
    echo = RadarTrack()
    echo.uuid.uuid[0], echo.position.x = 1, 700.0
    probe.wait(probe.connected, "the fusion")
    for _ in probe.paced(range(40), 20):
        header, late = probe.header(), probe.header()
        late.stamp.sec -= 1
        fix.publish(NavSatFix(header=late, latitude=-40.0, longitude=170.0))
        imu.publish(Imu(header=replace_frame(header, "base_link")))
        radar.publish(RadarTracks(header=header, tracks=[echo]))
        info.publish(CameraInfo(header=header, width=640, height=512, k=[500.0, 0, 320, 0, 500, 256, 0, 0, 1]))
        camera(header, as_tracks([5], [[310, 250, 330, 256]]))
    picture = topics.TARGETS.decode(targets[-1][1])
    found = sorted((each.sources, each.bearing_deg, each.range_m) for each in picture.targets)
    assert found == [(("radar",), 180, 700), (("stern",), 270, None)]
    assert "fix are" in diagnostics("fusion")["message"]
    assert float(diagnostics("fusion")["skew_ms"]) > 500


def replace_frame(header, frame_id):
    return type(header)(stamp=header.stamp, frame_id=frame_id)


def test_a_tcp_server_that_restarts_and_a_serial_line():
    with bound(socket.SOCK_STREAM) as server:
        server.listen()
        with closing(Wire(f"tcp://127.0.0.1:{server.getsockname()[1]}", time.time, lambda: True)) as wire:
            for parts in ([b"$A*", b"41\r\n$cut"], [b"$B*42\n"]):
                with server.accept()[0] as connection:
                    for part in parts:
                        connection.sendall(part)
                        time.sleep(0.05)
            until(lambda: len(wire.lines) == 2 and wire.fault)
            assert [line for _, line in wire.lines] == ["$A*41", "$B*42"]
    master, slave = os.openpty()
    with closing(Wire(f"{os.ttyname(slave)}@4800", time.time, lambda: True)) as wire:
        until(lambda: os.write(master, b"$C*43\r\n") and wire.lines)
        assert wire.lines[-1][1] == "$C*43"
        os.close(master)
        until(lambda: wire.fault)
    os.close(slave)


def test_a_listener_without_an_address_takes_loopback_and_a_taken_port_is_refused():
    with bound(socket.SOCK_DGRAM) as taken, pytest.raises(InputError, match="in use"):
        Wire(f"udp://:{taken.getsockname()[1]}", time.time, lambda: True)
    with bound(socket.SOCK_DGRAM) as free:
        port = free.getsockname()[1]
    with closing(Wire(f"udp://:{port}", time.time, lambda: True)), open("/proc/net/udp") as table:
        assert f" 0100007F:{port:04X} " in table.read()


@pytest.mark.parametrize("address", ["udp://", "tcp://127.0.0.1:99999", "10110", "missing.log", "/dev/ttyUSB0@fast"])
def test_a_wrong_port_fails_the_start(address):
    with pytest.raises(InputError, match="port"):
        Wire(address, time.time, lambda: True)


def test_the_graph_in_one_process_plays_a_log_and_takes_the_frames_size_from_its_camera(
    processes, probe, tmp_path, shots
):
    bridge, lines = Bridge(), []
    for bridge.time_s in range(60):
        lines += [instruments.rmc(START_S + bridge.time_s, 52, 4, 0, 0), sentence("HEHDT,90.0,T"), bridge.own_ais()]
    (log := tmp_path / "log.nmea").write_text("\n".join(lines))
    for index, shot in enumerate(shots[:30]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), shot.pixels)
    targets, mounting = probe.record(topics.TARGETS), {"camera.yaw_deg": 0, "camera.fov_deg": 20, "loop": True}
    graph = processes.graph("--source", tmp_path, "--nmea", log, name="vessel", **mounting)

    def flagged():
        return [each.bearing_deg for _, last in targets[-1:] for each in last.targets if "no_ais" in each.alerts]

    probe.wait(lambda: len(flagged()) >= 3, "three boats without AIS", 30)
    assert all(80 < bearing_deg < 100 for bearing_deg in flagged())
    assert graph.stop() == 0


def test_the_demo_prints_the_targets_and_leaves_a_video_with_a_plan(tmp_path, processes, python):
    demo = processes.start([python, "-m", "keelwatch.demo", tmp_path / "demo.mp4", 6], COLUMNS="150")
    assert demo.wait(120) == 0
    table = [line for line in demo.log.splitlines() if "│" in line]
    assert len(table) == 4
    assert [line for line in table if "NORTHERN DAWN" in line and "ais radar camera" in line]
    assert [line for line in table if "no_ais" in line and "radar" not in line]
    frames = list(open_recording(tmp_path / "demo.mp4", colour=True).frames)
    assert (len(frames) > 40, frames[-1].pixels.shape) == (True, (512, 640 + 512, 3))
