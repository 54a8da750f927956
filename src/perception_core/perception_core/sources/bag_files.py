"""Opens as much of a bag as there is: its files may be missing, cut short, or without metadata.yaml."""

import mmap
import struct
from pathlib import Path
from typing import Any

from natsort import natsorted
from rosbags import rosbag1, rosbag2

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # its kind and length
_FOOTER = _RECORD.pack(2, 20) + bytes(20) + _MAGIC  # of a file without a summary


def open_readers(path: Path) -> tuple[list[Any], list[str]]:
    """The readers, in order of time, and what is wrong with the bag."""
    faults, readers = [], []
    if (path / "metadata.yaml").exists():
        try:
            return [_opened(rosbag2.Reader(path))], []
        except Exception as error:  # rosbags lets the errors of each storage library through.
            faults.append(str(error))
    files = [file for file in path.iterdir() if file.suffix in (".bag", ".db3", ".mcap")] if path.is_dir() else [path]
    for file in natsorted(files):
        try:
            if unfinished := _Unfinished.of(file):
                faults.append(f"{file.name} was never finished")
            kind: Any = rosbag1 if file.suffix.lower() == ".bag" else rosbag2
            readers.append(_opened(kind.Reader(unfinished or file)))
        except Exception as error:
            faults.append(f"{file.name}: {error}")
    return readers, faults


def stored_connections(reader: Any) -> list[Any]:
    """rosbags skips a topic in silence if metadata.yaml gives it another QoS than the file does, so ask the files."""
    files = getattr(getattr(reader, "storage", None), "storages", [reader])
    return [connection for file in files for connection in file.connections]


def _opened(reader: Any) -> Any:
    reader.open()
    return reader


class _Unfinished:
    """Stands for the path of an MCAP file without an end, and reads as if it ended after its last whole record."""

    suffix = ".mcap"

    def __init__(self, file: Path) -> None:
        self._file, self.exists, self.is_dir = file, file.exists, file.is_dir

    @classmethod
    def of(cls, file: Path) -> "_Unfinished | None":
        if file.suffix != cls.suffix or file.stat().st_size < len(_MAGIC + _FOOTER):
            return None
        with file.open("rb") as stored:
            stored.seek(-len(_MAGIC), 2)
            return None if stored.read() == _MAGIC else cls(file)

    def open(self, _: str) -> mmap.mmap:
        last = self._file.stat().st_size - len(_FOOTER)
        with self._file.open("rb") as stored:
            end = stored.seek(len(_MAGIC))
            while (record := _RECORD.unpack(stored.read(_RECORD.size)))[0] and end + _RECORD.size + record[1] <= last:
                end = stored.seek(record[1], 1)
            view = mmap.mmap(stored.fileno(), end + len(_FOOTER), access=mmap.ACCESS_COPY)  # The file stays as it is.
        view[end:] = _FOOTER
        return view
