<?xml version="1.0"?>
<package format="3">
  <name>perception_ros</name>
  <version>0.1.0</version>
  <description>The node base with its ports, and the camera, tracker and overlay nodes.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>perception_core</exec_depend>
  <exec_depend>perception_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
