"""Thermal frames in, tracked ships out. List the arguments with --show-args."""

from launch import LaunchDescription

from keelwatch.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("ships")
