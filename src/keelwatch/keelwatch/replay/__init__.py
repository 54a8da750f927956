"""Regression tests from bags. Only `player` and `recorder` need ROS."""
