"""NMEA over UDP, TCP and serial lines, and from a log at its own pace."""

import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import serial

from perception_core.errors import InputError
from perception_core.program import abandon
from target_fusion.logs import read_log
from target_fusion.nmea import MAX_LINE

_POLL_S, _RECONNECT_S, _DEAD_S = 0.2, 1.0, 10.0
_KEPT, _USUAL_BAUD = 20_000, 38400
_FORMS = "udp://:PORT, tcp://HOST:PORT, /dev/ttyUSB0@BAUD or a log file"


def endpoint(address: str) -> tuple[str, int]:
    """Without a host, it is this computer alone."""
    try:
        parts = urlsplit(address)
        if parts.port and not parts.path.strip("/"):
            return parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        pass
    raise InputError(f"{address} needs a port from 1 to 65535, as in {address.partition(':')[0]}://127.0.0.1:10110")


def udp_socket(address: str) -> tuple[socket.socket, tuple]:
    try:
        family, kind, _, _, target = socket.getaddrinfo(*endpoint(address), type=socket.SOCK_DGRAM)[0]
    except OSError as error:
        raise InputError(f"{address}: {error.strerror}") from None
    return socket.socket(family, kind), target


class Wire:
    """Reads on a thread, and stamps each line by `now_s` as it arrives. A port that fails is opened again for ever."""

    def __init__(self, address: str, now_s: Callable[[], float], ready: Callable[[], bool]) -> None:
        self.address, self._now_s, self._ready = address, now_s, ready
        self.lines: deque[tuple[float, str]] = deque(maxlen=_KEPT)
        self.fault, self._closed = "", threading.Event()
        self._thread = threading.Thread(target=self._run, args=[self._reader(address)], daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2 * _POLL_S)
        abandon(self._thread)

    def _reader(self, address: str) -> Callable[[], Iterator[bytes]]:
        """A mistake in the address fails the start."""
        device, _, baud = address.partition("@")
        if address.startswith("udp://"):
            listener, local = udp_socket(address)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 21)
            try:
                listener.bind(local)
            except OSError as error:
                listener.close()
                raise InputError(f"{address}: {error.strerror}") from None
            return partial(self._datagrams, listener)
        if address.startswith("tcp://"):
            return partial(self._stream, endpoint(address))
        if Path(address).expanduser().is_file():
            return partial(self._play, read_log(Path(address).expanduser())[0])
        if (device.startswith("/dev/") or Path(device).is_char_device()) and re.fullmatch(r"([1-9]\d{2,6})?", baud):
            return partial(self._serial, device, int(baud or _USUAL_BAUD))
        raise InputError(f"{address} is no NMEA port. Give {_FORMS}")

    def _run(self, read: Callable[[], Iterator[bytes]]) -> None:
        while not self._closed.is_set():
            rest = b""
            try:
                for data in read():
                    *lines, rest = re.split(rb"[\r\n]+", rest[-MAX_LINE:] + data)
                    stamp_s, self.fault = self._now_s(), ""
                    self.lines.extend((stamp_s, line.decode("ascii", "replace")) for line in lines if line)
                self.fault = "it has ended"
            except (OSError, ValueError) as error:
                self.fault = str(error)
            self._closed.wait(_RECONNECT_S)

    def _datagrams(self, listener: socket.socket) -> Iterator[bytes]:
        with listener:
            yield from (data + b"\n" for data in self._received(listener, float("inf")))

    def _stream(self, server: tuple[str, int]) -> Iterator[bytes]:
        with socket.create_connection(server, 2) as connection:
            self.fault = ""
            yield from self._received(connection, _DEAD_S)

    def _received(self, source: socket.socket, patience_s: float) -> Iterator[bytes]:
        """A cut cable closes no connection, so one that is long silent is made anew."""
        source.settimeout(_POLL_S)
        heard_at = time.monotonic()
        while not self._closed.is_set() and time.monotonic() - heard_at < patience_s:
            try:
                data = source.recv(1 << 16)
            except TimeoutError:
                continue
            if not data and source.type == socket.SOCK_STREAM:
                return
            heard_at = time.monotonic()
            yield data

    def _serial(self, device: str, baud: int) -> Iterator[bytes]:
        with serial.Serial(device, baud, timeout=_POLL_S) as port:
            while not self._closed.is_set():
                yield port.read(max(port.in_waiting, 1))

    def _play(self, lines: Iterator[tuple[float, str]]) -> Iterator[bytes]:
        """Tags are left out, since their times would make each report as old as the log."""
        while not self._ready() and not self._closed.wait(0.05):
            pass
        last_s, due = None, time.monotonic()
        for stamp_s, line in lines:
            due += min(max(stamp_s - (stamp_s if last_s is None else last_s), 0), 60)
            if self._closed.wait(due - time.monotonic()):
                return
            last_s = stamp_s
            yield re.sub(r"\\[^\\]*\\", "", line).encode("ascii", "replace") + b"\n"
