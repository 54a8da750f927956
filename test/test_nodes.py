"""What every node gets from its base: parameters, the lifecycle and a clear failure."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters

from keelwatch.reference import parameter_table
from keelwatch.setup_ros import needs_building
from perception_core.model import Model
from perception_ros import topics
from processes import CRACK_NODES, ROOT, VESSEL_NODES

pytestmark = pytest.mark.live


def parameter(call, node, name):
    return call(GetParameters, f"{node}/get_parameters", names=[name]).values[0]


def test_r1_a_cut_model_fails_the_start_and_is_named(tmp_path, processes):
    folder = shutil.copytree(Model.open("ships").folder, tmp_path / "model")
    (folder / "model.onnx").write_bytes(b"cut")
    for process in processes.node("ship_detector", model=folder), processes.graph("--model", folder):
        assert process.wait(30) == 2
        assert str(folder / "model.onnx") in process.log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/**/tracker: {ros__parameters: {confirm_hit: 4}}", "tracker has no parameter confirm_hit"),
        ("/**: {ros__parameters: {treshold: 0.4}}", "has no parameter treshold"),
        ("/**/ship_detector: {ros__parameters: {threshold: 4}}", "threshold: Input should be less than or equal to 1"),
        ("/**/traker: {ros__parameters: {confirm_hits: 4}}", "section for traker"),
        ("tracker: [", "parameter file"),
    ],
)
def test_r4_a_bad_parameter_file_is_refused_by_name(tmp_path, processes, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    graph = processes.graph("--config", tmp_path / "bad.yaml")
    assert graph.wait(30) == 2
    assert message in graph.log


def test_a_driver_on_the_camera_nodes_own_output_is_refused(processes):
    camera = processes.node("camera", "-r", "image_raw:=image")
    assert camera.wait(30) == 2
    assert "give the graph a namespace" in camera.log


def test_r4_the_shipped_config_loads_and_arguments_win_over_it(processes, call):
    processes.graph("--config", ROOT / "config/ships.yaml", "--profile", "paper", csrt_max_s=4, gamma=4)
    assert parameter(call, "camera", "gamma").double_value == 4.0
    assert parameter(call, "tracker", "csrt").string_value == "always"
    assert parameter(call, "tracker", "csrt_max_s").double_value == 4.0
    assert parameter(call, "tracker", "confirm_hits").integer_value == 3


def test_a_lone_node_takes_a_file_that_also_addresses_others(tmp_path, processes, call):
    (tmp_path / "all.yaml").write_text("/**: {ros__parameters: {model: ships, confirm_hits: 5}}")
    processes.node("tracker", "--params-file", tmp_path / "all.yaml")
    assert parameter(call, "tracker", "confirm_hits").integer_value == 5


def test_a_lifecycle_manager_can_drive_a_node(processes, probe, call, shots):
    processes.node("camera", autostart=False)
    publish, received = probe.publisher(topics.IMAGE_RAW), probe.record(topics.IMAGE)

    def change(*labels):
        return all(call(ChangeState, "camera/change_state", transition=Transition(label=x)).success for x in labels)

    def flows():
        probe.spin(0.5)
        received.clear()
        for shot in probe.paced(shots[:10], 10):
            publish(probe.header(), shot.pixels)
        return bool(received)

    assert not change("activate")
    assert change("configure")
    assert not flows()
    assert change("activate")
    assert flows()
    assert change("deactivate", "cleanup")
    assert not flows()


def test_vision_msgs_has_the_real_type_hash():
    site = Path(find_spec("vision_msgs").origin).parent
    described = [file for parent in site.parents for file in parent.glob("share/vision_msgs/msg/Detection2DArray.json")]
    if not described:
        pytest.skip("Humble has no type hashes")
    hashed = json.loads(described[0].read_text())["type_hashes"][0]["hash_string"]
    assert hashed == "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"


def test_no_stand_in_is_built_beside_a_real_package(tmp_path, python, processes):
    (tmp_path / "real/vision_msgs").mkdir(parents=True)
    (tmp_path / "real/vision_msgs/__init__.py").write_text("print('the real one')")
    program = "import vision_msgs; from keelwatch.setup_ros import *; assert not needs_building('vision_msgs')"
    process = processes.start([python, "-c", program], PYTHONPATH=str(tmp_path / "real"))
    assert (process.wait(30), process.log) == (0, "the real one\n")
    assert needs_building("absent_msgs")
    assert (ROOT / "standins/COLCON_IGNORE").exists()


@pytest.mark.parametrize("node", [*VESSEL_NODES.values(), CRACK_NODES["inspection"]], ids=[*VESSEL_NODES, "inspection"])
def test_the_docs_list_each_parameter_as_it_is_declared(node):
    assert parameter_table(node) in (ROOT / "docs/nodes.md").read_text(), "run: python -m keelwatch.reference"
