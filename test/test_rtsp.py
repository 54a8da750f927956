"""The camera node against a real RTSP server on loopback."""

import shutil
import socket
import time

import av
import pytest
from rcl_interfaces.srv import GetParameters

from media import eight_bits
from perception_core.addresses import PASSWORD_VARIABLE
from perception_ros import topics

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


def test_c13_a_stream_is_read_with_the_password_from_the_environment(tmp_path, processes, probe, shots, port, needs):
    needs(shutil.which("mediamtx"), "MediaMTX on the PATH")
    (tmp_path / "server.yml").write_text(SERVER.format(port=port, password=PASSWORD))
    states = probe.record(topics.TRACK_STATES)
    graph = processes.graph("--source", f"rtsp://watch@127.0.0.1:{port}/bow", variables={PASSWORD_VARIABLE: PASSWORD})
    probe.wait(lambda: "Trying again" in graph.log, "a first failure")
    processes.start(["mediamtx", tmp_path / "server.yml"])

    def listening():
        with socket.socket() as knock:
            return knock.connect_ex(("127.0.0.1", port)) == 0

    probe.wait(listening, "the server")
    frames, end = [eight_bits(shot.pixels, shots[0].pixels) for shot in shots], time.monotonic() + 30
    with av.open(f"rtsp://127.0.0.1:{port}/bow", "w", format="rtsp", options={"rtsp_transport": "tcp"}) as camera:
        stream = camera.add_stream(
            "libx264", 30, {"preset": "ultrafast", "tune": "zerolatency", "g": "15", "crf": "18"}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        while sum(len(state.tracks) == 3 for _, state in states) < 20:
            assert time.monotonic() < end
            for frame in probe.paced(frames, 30):
                camera.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        assert graph.stop(timeout_s=2) == 0  # while the stream stalls
    assert "s3cret" not in graph.log
