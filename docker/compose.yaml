# docker compose -f docker/compose.yaml up vessel    (or jetson)
x-node: &node
  network_mode: host  # DDS finds its peers by multicast, and tells them the addresses of its own interfaces.
  ipc: host  # Processes that share a network but not /dev/shm find each other, and then get nothing.
  user: "${KEELWATCH_UID:-1000}"  # that of the camera's driver, or neither can write to the other's memory
  group_add: [video, dialout]
  restart: unless-stopped
  environment:  # Those without a value are the host's.
    ROS_DOMAIN_ID:
    ROS_AUTOMATIC_DISCOVERY_RANGE:
    ROS_LOCALHOST_ONLY:
    KEELWATCH_SOURCE_PASSWORD:
  volumes:
    - ${KEELWATCH_CONFIG:-../config/vessel.yaml}:/etc/keelwatch.yaml:ro
    - data:/data
  # devices: [/dev/video0, /dev/ttyUSB0]
  logging:
    driver: local  # It rotates.

services:
  vessel:
    <<: *node
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        ROS_DISTRO: ${ROS_DISTRO:-jazzy}
    command: ros2 launch --noninteractive keelwatch vessel.launch.py config:=/etc/keelwatch.yaml

  jetson:
    <<: *node
    profiles: [jetson]
    runtime: nvidia
    build:
      context: ..
      dockerfile: docker/Dockerfile.jetson
      args:
        JETPACK_IMAGE:
    command: >-
      ros2 launch --noninteractive keelwatch vessel.launch.py config:=/etc/keelwatch.yaml device:=tensorrt processes:=one

volumes:
  data:
