<?xml version="1.0"?>
<package format="3">
  <name>target_fusion</name>
  <version>0.1.0</version>
  <description>One target list from cameras, AIS and radar, and its nodes.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>nmea_msgs</exec_depend>
  <exec_depend>perception_core</exec_depend>
  <exec_depend>perception_msgs</exec_depend>
  <exec_depend>perception_ros</exec_depend>
  <exec_depend>radar_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
