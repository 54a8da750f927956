"""Long loops that show their progress and can be stopped."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

from perception_core.program import stop_signal

T = TypeVar("T")


def progress(items: Iterable[T], task: str, total: int | None = None) -> Iterator[T]:
    """`items`, with a bar on a terminal. A stop signal ends the program between two of them."""
    console = Console(stderr=True)
    for count, item in enumerate(track(items, escape(task), total, console=console, disable=not console.is_terminal)):
        if stop_signal():
            print(f"{task}: stopped after {count}", file=sys.stderr)
            sys.exit(128 + stop_signal())
        yield item
