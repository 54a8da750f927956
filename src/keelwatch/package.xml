<?xml version="1.0"?>
<package format="3">
  <name>keelwatch</name>
  <version>0.1.0</version>
  <description>Graphs, launch files and the command line.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>crack_tracking</exec_depend>
  <exec_depend>ir_ship_detection</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>perception_core</exec_depend>
  <exec_depend>perception_ros</exec_depend>
  <exec_depend>perception_training</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>target_fusion</exec_depend>

  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
