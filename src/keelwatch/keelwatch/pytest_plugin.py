"""The `replay` fixture. pytest finds it wherever Keelwatch is installed, so it imports nothing heavy."""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("keelwatch")
    group.addoption("--update-baselines", action="store_true", help="Write each replay's baseline, and don't compare.")
    group.addoption("--replay-reports", type=Path, help="A folder for the replays' pages. Otherwise a temporary one.")


@pytest.fixture
def replay(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[..., Path]:
    """Runs `keelwatch replay` in a process of its own, and fails the test with its verdict.

    The keywords are its options, and `parameters` is a dict for the nodes. Returns the report's folder.
    """
    reports, played = request.config.getoption("--replay-reports") or tmp_path, []

    def run(bag: str | Path, parameters: dict[str, Any] | None = None, **options: Any) -> Path:
        __tracebackhide__ = True
        played.append(bag)
        folder = Path(
            options.setdefault("report", reports / re.sub(r"\W+", "-", f"{request.node.nodeid}-{len(played)}"))
        )
        if request.config.getoption("--update-baselines") and options.get("expect"):
            options["update"] = options.pop("expect")
        words = [
            f"--{name.replace('_', '-')}={each}"
            for name, value in options.items()
            for each in (value if isinstance(value, list | tuple) else [value])
            if each is not None
        ]
        words += [
            "--ros-args",
            *(word for pair in (parameters or {}).items() for word in ("-p", "{}:={}".format(*pair))),
        ]
        command = [sys.executable, "-m", "keelwatch", "replay", str(Path(bag).absolute()), *words]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            pytest.fail(
                f"keelwatch replay ended with {result.returncode}:\n{result.stdout}{result.stderr}", pytrace=False
            )
        return folder

    return run
