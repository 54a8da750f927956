# From the repository's root:
#   docker build -f docker/Dockerfile -t keelwatch .
#   docker build -f docker/Dockerfile --target test .
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base AS build
COPY docker/packages.sh /usr/local/bin/
RUN packages.sh
WORKDIR /ws
COPY . src/keelwatch
RUN src/keelwatch/docker/build.sh

FROM build AS test
RUN src/keelwatch/docker/entrypoint.sh python -m colcon test --packages-select keelwatch \
    --return-code-on-test-failure --event-handlers console_direct+

FROM build AS vessel
# Any user can run it. Shared memory needs the one that runs the camera's driver.
ENV HOME=/tmp
USER 1000
WORKDIR /data
ENTRYPOINT ["/ws/src/keelwatch/docker/entrypoint.sh"]
# ros2 launch ends its nodes in order on SIGINT, and leaves them behind on SIGTERM.
STOPSIGNAL SIGINT
CMD ["ros2", "launch", "--noninteractive", "keelwatch", "vessel.launch.py"]
