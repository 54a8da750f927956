from setuptools import find_packages, setup

NAME = "perception_ros"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    package_data={NAME: ["fastdds.xml"]},
    entry_points={
        "console_scripts": [f"{node} = {NAME}.executables:{node}" for node in ("camera", "tracker", "overlay")]
    },
)
