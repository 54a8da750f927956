"""Thermal video, AIS and radar in, one list of targets out. List the arguments with --show-args."""

from launch import LaunchDescription

from keelwatch.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("vessel")
