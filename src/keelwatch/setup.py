from glob import glob

from setuptools import find_packages, setup

NAME = "keelwatch"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    entry_points={
        "console_scripts": [f"keelwatch = {NAME}.__main__:main"],
        "pytest11": [f"{NAME} = {NAME}.pytest_plugin"],
    },
    extras_require={"test": ["pytest"]},
)
