"""Where frames come from, other than a topic."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from perception_core.addresses import redact
from perception_core.errors import InputError
from perception_core.frames import Frame
from perception_core.sources import images


@dataclass(frozen=True)
class Recording:
    """Frames in order. If some that the file declares are missing, `frames` ends with an InputError."""

    frames: Iterator[Frame]
    length: int | None = None
    stills: bool = False  # image files, whose stamps are made up


def is_live(source: str) -> bool:
    """A camera that is unplugged counts too, so that a node which starts without it waits for it."""
    return "://" in source or Path(source).is_char_device() or bool(re.match(r"/dev/(video\d|v4l/)", source))


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in (".bag", ".db3", ".mcap")
    if (path / "metadata.yaml").exists():
        return True
    # A recorder that was killed leaves only its numbered files, as does a ROS 1 recorder that splits.
    parts = [re.fullmatch(r"(.*)_\d+\.(bag|db3|mcap)(-wal|-shm)?", file.name) for file in path.glob("[!.]*")]
    return all(parts) and len({part[1] for part in parts if part}) == 1


def recorded(source: str | Path) -> Path:
    """The path of a recording, which exists."""
    if is_live(str(source)):
        raise InputError(f"{redact(str(source))} is a live camera, not a recording: use `keelwatch run` with --source")
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{source}: no such file or folder")
    return path


def open_recording(
    source: str | Path,
    fps: float = 30.0,
    topic: str | None = None,
    colour: bool = False,
    start: tuple[int, float] = (0, 0.0),
) -> Recording:
    """An image, a folder of images (taken to be `fps` apart), a video, or a bag.

    Without `colour`, frames may come as grey. `start` is the number and stamp of the first frame wanted.
    """
    path = recorded(source)
    # PyAV and rosbags are slow to import, so only the one that is needed is.
    if is_bag(path):
        from perception_core.sources.bag import open_bag

        return Recording(*open_bag(path, topic, colour, start[0]))
    if path.is_dir() or path.suffix.lower() in images.SUFFIXES:
        files = images.list_images(path) if path.is_dir() else [path]
        return Recording(images.read_images(files, fps, start[0]), len(files), stills=True)
    from perception_core.sources.video import open_video

    return Recording(*open_video(path, fps, colour, start[1]))


def ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Decodes on a thread of its own while the frame before is worked on."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, frames, None) for _ in range(2))
        while frame := coming.popleft().result():
            coming.append(pool.submit(next, frames, None))
            yield frame
