"""How every program stops and fails. Standard library only, so it is in place before the slow imports."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perception_core.addresses import redact
from perception_core.errors import InputError

_STOPS = (signal.SIGINT, signal.SIGTERM)
_signals: list[int] = []


def stop_signal() -> int:
    """The signal that asked this program to stop, or 0. Loops check it between frames, so outputs end whole."""
    return _signals[0] if _signals else 0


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
