"""The launch files under launch_testing. `colcon test` runs this, since launch needs a ROS 2 distribution."""

import os
import signal
import tempfile
import unittest
from itertools import count
from pathlib import Path

import launch_testing
import pytest
import rclpy
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest

from ir_ship_detection.simulator import Conditions, passage
from keelwatch.probe import Probe
from perception_ros import dds, topics

NUMBERS = count()


@pytest.mark.launch_test
@launch_testing.parametrize(
    "graph, processes", [("ships", "many"), ("vessel", "many"), ("vessel", "one"), ("cracks", "many")]
)
def generate_test_description(graph, processes):
    dds.stay_on_localhost()
    namespace = f"/launch_{os.getpid()}_{next(NUMBERS)}"
    file = Path(get_package_share_directory("keelwatch"), "launch", f"{graph}.launch.py")
    arguments = {"namespace": namespace, "processes": processes}
    if graph == "cracks":
        arguments["out"] = str(Path(tempfile.mkdtemp(), "survey"))
    launched = IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return LaunchDescription([launched, ReadyToTest()]), {"namespace": namespace}


class TestRunning(unittest.TestCase):
    def test_frames_are_answered_before_and_after_a_kill(self, graph, namespace):
        scene = passage(seed=13, boats=3, conditions=Conditions(coast=False))
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        with Probe(namespace) as probe:
            camera, states = probe.publisher(topics.IMAGE_RAW), probe.record(topics.TRACK_STATES)

            def answer():
                """The IDs of the three boats, or for cracks, of nothing."""
                probe.spin(0.5)
                states.clear()
                for index in probe.paced(range(600), 15):
                    camera(probe.header(), scene.shoot(index % 90 / 30).pixels)
                    heard = [state for _, state in states if state.fault != "silent"]
                    if heard and len(heard[-1].tracks) == (0 if graph == "cracks" else 3):
                        return {track.id for track in heard[-1].tracks}
                raise AssertionError("no answer")

            before = answer()
            for pid in children():
                os.kill(pid, signal.SIGKILL)
            assert not before & answer()


def children():
    tasks = Path("/proc").glob("[0-9]*/stat")
    stats = [(int(task.parent.name), task.read_text().rpartition(")")[2].split()) for task in tasks if task.exists()]
    return [pid for pid, stat in stats if int(stat[1]) == os.getpid()]


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_no_node_printed_a_traceback(self, proc_output):
        assert not [line.text for line in proc_output if b"Traceback" in line.text]
