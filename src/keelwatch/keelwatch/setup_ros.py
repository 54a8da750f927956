"""Builds the message packages that this Python lacks into its own environment."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from perception_core.errors import InputError

INTERFACES = Path(__file__).with_name("interfaces")
PACKAGES = ("nmea_msgs", "perception_msgs", "radar_msgs", "tf2_msgs", "vision_msgs")
_PREFIX = Path(sys.prefix)
# ROS opens type support by its bare file name, and a sourced distribution's library path doesn't hold this
# environment. A library that is already loaded is found all the same. This goes into the package itself, so that
# it loads nothing once a real package of that name comes first on the Python path.
_PRELOAD = """
import ctypes as _ctypes
import pathlib as _pathlib
import sys as _sys

for _library in sorted(_pathlib.Path(_sys.prefix, "lib").glob(f"lib{__name__}__rosidl_typesupport_*_c.so")):
    _ctypes.CDLL(str(_library))
"""


def needs_building(package: str) -> bool:
    """Missing, or built here from other definitions. Any other is the real one, and is left alone."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return True
    ours = Path(spec.origin).is_relative_to(_PREFIX) and Path(spec.origin).read_text(encoding="utf-8").endswith(
        _PRELOAD
    )
    return ours and _definitions(_PREFIX / "share" / package) != _definitions(INTERFACES / package)


def _definitions(package: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in package.glob("msg/*.msg")}


def build_missing() -> list[str]:
    """Returns the names of the packages that it built."""
    missing = [package for package in PACKAGES if needs_building(package)]
    if not missing:
        return []
    if not find_spec("rclpy") or not find_spec("colcon_core"):
        raise InputError(
            "rclpy or colcon is missing: run `make setup`, or install this package with its `ros-wheels` extra"
        )
    if sys.prefix == sys.base_prefix or not INTERFACES.is_dir():
        raise InputError(
            "this works in a virtual environment that Keelwatch is installed in; elsewhere use `colcon build`"
        )
    if not shutil.which(os.environ.get("CXX", "c++")):
        raise InputError("ROS messages need a C++ compiler: install g++ (build-essential on Debian and Ubuntu)")

    environment = dict(os.environ)
    for name, folder in ("AMENT_PREFIX_PATH", _PREFIX), ("CMAKE_PREFIX_PATH", _PREFIX), ("PATH", _PREFIX / "bin"):
        environment[name] = os.pathsep.join(filter(None, [str(folder), environment.get(name)]))
    command = [
        *(sys.executable, "-m", "colcon", "build", "--merge-install", "--install-base", str(_PREFIX)),
        *("--base-paths", *(str((INTERFACES / package).resolve()) for package in missing)),
        *(
            "--cmake-args",
            "-DBUILD_TESTING=OFF",
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DPython3_EXECUTABLE={sys.executable}",
        ),
        *(f"-DCMAKE_PROJECT_INCLUDE={INTERFACES / 'wheels.cmake'}", f"-DCMAKE_INSTALL_RPATH={_PREFIX / 'lib'}"),
        f"-DPYTHON_INSTALL_DIR={Path(sysconfig.get_path('purelib')).relative_to(_PREFIX)}",
    ]
    print(f"Building {', '.join(missing)}. This takes a minute or two.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        result = subprocess.run(
            command, cwd=scratch, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
    if result.returncode:
        raise InputError(f"colcon failed:\n{result.stdout[-6000:]}")
    for package in missing:
        Path(sysconfig.get_path("purelib"), package, "__init__.py").write_text(_PRELOAD, encoding="utf-8")
    return missing
