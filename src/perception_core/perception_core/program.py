"""How every program stops and fails. Standard library only, so it is in place before the slow imports."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from perception_core.addresses import redact
from perception_core.errors import InputError

_STOPS = (signal.SIGINT, signal.SIGTERM)
_signals: list[int] = []
_abandoned: list[Thread] = []


def stop_signal() -> int:
    """The signal that asked this program to stop, or 0. Loops check it between frames, so outputs end whole."""
    return _signals[0] if _signals else 0


def abandon(thread: Thread) -> None:
    """While this thread is stuck in C code, exit without Python's teardown, which would free what it is using."""
    _abandoned[:] = filter(Thread.is_alive, [*_abandoned, thread])


@contextmanager
def program(name: str) -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into `stop_signal`, and an error that the user can mend into one line and status 2."""
    for number in _STOPS:
        signal.signal(number, lambda received, _: _signals.append(received))
    try:
        yield
    except (InputError, OSError) as error:
        print(f"{name}: {redact(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        for number in _STOPS:  # Python drops its handlers on the way out, and launch sends a second signal.
            signal.signal(number, signal.SIG_IGN)
        ending = sys.exc_info()[1] or SystemExit()
        if isinstance(ending, SystemExit) and any(map(Thread.is_alive, _abandoned)):
            sys.stdout.flush()
            os._exit(int(ending.code or 0))
