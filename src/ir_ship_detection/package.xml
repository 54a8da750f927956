<?xml version="1.0"?>
<package format="3">
  <name>ir_ship_detection</name>
  <version>0.1.0</version>
  <description>YOLOv5-mobile, the thermal sea simulator, the ship detector and its node.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>perception_core</exec_depend>
  <exec_depend>perception_ros</exec_depend>
  <exec_depend>perception_training</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
