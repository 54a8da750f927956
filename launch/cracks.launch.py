"""Inspection video in, one finding for each crack out. List the arguments with --show-args."""

from launch import LaunchDescription

from keelwatch.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("cracks")
