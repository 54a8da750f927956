#!/bin/bash
# Builds the workspace in the current folder, as docs/install.md does.
set -eo pipefail
# shellcheck source=/dev/null
source "/opt/ros/$ROS_DISTRO/setup.bash"
PIP_NO_CACHE_DIR=1 make -C src/keelwatch setup
src/keelwatch/.venv/bin/python -m colcon build
