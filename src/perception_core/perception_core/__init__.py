"""Frames, enhancement, boxes, model cards, inference and tracking, all without ROS."""
