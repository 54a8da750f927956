"""Keelwatch's programs as real processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from keelwatch.graphs import GRAPHS

ROOT = Path(__file__).parents[1]
KEELWATCH = str(Path(sys.executable).with_name("keelwatch"))
NODES = {node.executable: node for node in GRAPHS["ships"]}
VESSEL_NODES = {node.executable: node for node in GRAPHS["vessel"]}
CRACK_NODES = {node.executable: node for node in GRAPHS["cracks"]}


def keelwatch(*arguments, **options):
    return subprocess.run([KEELWATCH, *map(str, arguments)], capture_output=True, text=True, timeout=280, **options)


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Process(subprocess.Popen):
    def __init__(self, command, log_file, env):
        self._log_file = log_file
        with log_file.open("w") as log:
            super().__init__(command, stdout=log, stderr=log, env=env, cwd=log_file.parent)

    @property
    def log(self):
        return self._log_file.read_text()

    def stop(self, number=signal.SIGINT, timeout_s=10):
        self.send_signal(number)
        return self.wait(timeout_s)


class Processes:
    def __init__(self, folder, namespace):
        self._folder, self._namespace, self._started = folder, namespace, []

    def start(self, command, **variables):
        env = {**os.environ, "PYTHONFAULTHANDLER": "1", "ROS_LOG_DIR": str(self._folder / "ros_log"), **variables}
        log_file = self._folder / f"process_{len(self._started)}.log"
        env = {name: value for name, value in env.items() if value is not None}
        self._started.append(Process(list(map(str, command)), log_file, env))
        return self._started[-1]

    def _ros_args(self, parameters):
        given = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return ["--ros-args", "-r", f"__ns:={self._namespace}", *given]

    def graph(self, *arguments, name="ships", variables=None, **parameters):
        return self.start([KEELWATCH, "run", name, *arguments, *self._ros_args(parameters)], **(variables or {}))

    def node(self, name, *arguments, among=NODES, **parameters):
        """With KEELWATCH_COLCON_INSTALL, the executable that colcon built, from a shell that knows no venv."""
        node, arguments = among[name], [*self._ros_args(parameters), *arguments]
        if not (install := os.environ.get("KEELWATCH_COLCON_INSTALL")):
            return self.start([sys.executable, "-m", "perception_ros.executables", node.node_class, *arguments])
        executable = Path(install, node.package, "lib", node.package, name)
        shell = ["/bin/bash", "-c", f'source "{install}/local_setup.bash" && exec "$@"', "bash", executable, *arguments]
        return self.start(shell, PATH="/usr/bin:/bin", VIRTUAL_ENV=None, _ROS_WHEELS_BOOTSTRAP_COMPLETE=None)

    def close(self):
        for process in self._started:
            process.terminate()
        for process in self._started:
            try:
                process.wait(10)
            finally:
                process.kill()
                print(process.args, process.log, sep="\n")
        assert not [process.args for process in self._started if "Traceback" in process.log]
