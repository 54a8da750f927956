<?xml version="1.0"?>
<package format="3">
  <name>perception_core</name>
  <version>0.1.0</version>
  <description>Frames, enhancement, boxes, model cards, inference and tracking, without ROS.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries are those of pyproject.toml. rosdep has no keys for several of them. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
