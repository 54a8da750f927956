"""The camera node against a real RTSP server on loopback, and a camera that is unplugged."""

import shutil
import signal
import socket
from contextlib import contextmanager

import av
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import GetParameters

from media import eight_bits
from perception_core.addresses import PASSWORD_VARIABLE
from perception_ros import topics

pytestmark = pytest.mark.live

PASSWORD = "s3cret@Sea"
SERVER = """
logLevel: warn
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: watch, pass: "{password}", permissions: [{{action: read}}]}}
paths: {{bow: }}
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return reserved.getsockname()[1]


@pytest.mark.parametrize(
    "address", [f"rtsp://watch:{PASSWORD}@127.0.0.1:{{}}/bow", f"rtsp://127.0.0.1:{{}}/a?pwd={PASSWORD}"]
)
def test_c13_a_failing_connection_shows_its_password_nowhere(
    tmp_path, processes, probe, call, diagnostics, port, address
):
    graph = processes.graph("--source", address.format(port))
    probe.wait(lambda: "Connection refused" in diagnostics("camera").get("message", ""), "the error")
    source = call(GetParameters, "camera/get_parameters", names=["source"]).values[0].string_value
    assert source == address.format(port).replace(PASSWORD, "***")
    assert graph.stop(timeout_s=2) == 0
    assert "Connection refused" in graph.log
    written = "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())
    assert "s3cret" not in written + str(diagnostics("camera"))


def test_c11_c13_a_stream_with_a_password_from_the_environment_stalls_restarts_and_comes_back(
    tmp_path, processes, probe, diagnostics, shots, port, needs
):
    needs(shutil.which("mediamtx"), "MediaMTX on the PATH")
    (tmp_path / "server.yml").write_text(SERVER.format(port=port, password=PASSWORD))
    states, frames = probe.record(topics.TRACK_STATES), [eight_bits(shot.pixels, shots[0].pixels) for shot in shots]
    graph = processes.graph("--source", f"rtsp://watch@127.0.0.1:{port}/bow", variables={PASSWORD_VARIABLE: PASSWORD})
    probe.wait(lambda: "Trying again" in graph.log, "a first failure")

    def listening():
        with socket.socket() as knock:
            return knock.connect_ex(("127.0.0.1", port)) == 0

    @contextmanager
    def streamed():
        """Until the boats are tracked. The stream then stalls."""
        probe.wait(listening, "the server")
        states.clear()
        with av.open(f"rtsp://127.0.0.1:{port}/bow", "w", format="rtsp", options={"rtsp_transport": "tcp"}) as camera:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "15", "crf": "18"}
            stream = camera.add_stream("libx264", 30, options)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape
            for frame in probe.paced((frames + frames[::-1]) * 5, 30):
                camera.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
                if sum(len(state.tracks) == 3 for _, state in states) >= 20:
                    break
            assert diagnostics("camera")["level"] != DiagnosticStatus.ERROR
            yield

    def missed():
        return diagnostics("camera")["level"] == DiagnosticStatus.ERROR and states[-1][1].fault == "silent"

    server = processes.start(["mediamtx", tmp_path / "server.yml"])
    with streamed():
        probe.wait(missed, "the stall to show", 10)
    server.stop(signal.SIGKILL)
    processes.start(["mediamtx", tmp_path / "server.yml"])
    with streamed():
        assert graph.stop(timeout_s=2) == 0
    assert "s3cret" not in graph.log


def test_c11_an_unplugged_camera_shows_and_is_taken_up_again(tmp_path, processes, probe, diagnostics, fake_v4l2):
    (device := tmp_path / "video0").symlink_to("/dev/zero")
    graph = processes.graph("--source", device, variables={"LD_PRELOAD": fake_v4l2, "PLUGGED": str(device)})

    def shows(text):
        probe.wait(lambda: text in diagnostics("camera").get("message", ""), text, 15)

    shows("ok")
    device.unlink()
    shows("No such")
    device.symlink_to("/dev/zero")
    shows("ok")
    assert graph.stop(timeout_s=2) == 0
