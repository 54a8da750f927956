#!/bin/bash
# The system packages of both images.
set -euo pipefail
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends build-essential python3-dev python3-pytest \
  python3-venv "ros-$ROS_DISTRO-"{ros-base,launch-testing-ros,nmea-msgs,radar-msgs,vision-msgs}
rm -rf /var/lib/apt/lists/*
install -d -o 1000 /data
