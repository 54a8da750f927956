<?xml version="1.0"?>
<package format="3">
  <name>perception_training</name>
  <version>0.1.0</version>
  <description>Labelled data, augmentation, the training loop, evaluation and export.</description>
  <maintainer email="maintainers@keelwatch.invalid">Keelwatch maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>perception_core</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
