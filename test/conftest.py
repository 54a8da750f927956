import os
import random
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from ir_ship_detection import ShipDetector
from ir_ship_detection.simulator import Conditions, passage
from perception_ros import dds
from processes import Processes

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

dds.stay_on_localhost()
os.environ["ROS_DOMAIN_ID"] = str(random.randrange(40, 100))


@pytest.fixture(scope="session")
def needs():
    """Skips a test that lacks something outside the venv. In CI, where all of it must be there, fails it."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def data(needs):
    folder = Path(os.environ.get("KEELWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    needs(folder.is_dir(), f"the real data in {folder}, or KEELWATCH_DATA")
    return folder


@pytest.fixture(scope="session")
def detector():
    return ShipDetector()


@pytest.fixture(scope="session")
def shots():
    """Three seconds of three boats at 30 Hz, as 14-bit counts, on the open sea."""
    scene = passage(seed=13, boats=3, conditions=Conditions(coast=False))
    return [scene.shoot(index / 30) for index in range(90)]


@pytest.fixture(scope="session")
def fake_v4l2(tmp_path_factory):
    driver, source = tmp_path_factory.mktemp("v4l2") / "fake.so", Path(__file__).with_name("fake_v4l2.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", driver, source, "-ldl"], check=True)
    return str(driver)


@pytest.fixture(scope="session")
def ros():
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def namespace():
    return f"/test_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def probe(ros, namespace):
    from keelwatch.probe import Probe

    with Probe(namespace) as probe:
        yield probe


@pytest.fixture
def processes(tmp_path, namespace):
    processes = Processes(tmp_path, namespace)
    yield processes
    processes.close()


@pytest.fixture
def python():
    return sys.executable


@pytest.fixture
def diagnostics(probe, namespace):
    """The latest status of a node, as a dict."""
    from diagnostic_msgs.msg import DiagnosticArray

    latest = {}

    def keep(message):
        for status in message.status:
            latest[status.name] = {"level": status.level, "message": status.message} | {
                v.key: v.value for v in status.values
            }

    probe.node.create_subscription(DiagnosticArray, "/diagnostics", keep, 10)
    return lambda node: latest.get(f"{namespace}/{node}", {})


@pytest.fixture
def call(probe):
    def call(service_type, name, **request):
        client = probe.node.create_client(service_type, name)
        probe.wait(client.service_is_ready, name)
        probe.spin(0.3)  # Fast DDS drops the answer to a client that the server has not yet discovered.
        answer = client.call_async(service_type.Request(**request))
        probe.wait(answer.done, name, 20)
        return answer.result()

    return call
