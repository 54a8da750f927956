<?xml version="1.0"?>
<package format="3">
  <name>crack_tracking</name>
  <version>0.1.0</version>
  <description>RetinaNet, the crack simulator, findings, the report and their nodes.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>perception_core</exec_depend>
  <exec_depend>perception_msgs</exec_depend>
  <exec_depend>perception_ros</exec_depend>
  <exec_depend>perception_training</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
