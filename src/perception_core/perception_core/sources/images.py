"""Image files as frames."""

from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns

from perception_core.decoding import decode_image
from perception_core.errors import FrameError, InputError
from perception_core.frames import Frame

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp")


def list_images(folder: Path) -> list[Path]:
    """In the order that a person would count them: 2.png before 10.png. Hidden files are left out."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    if not files:
        raise InputError(f"{folder} holds no images ({' '.join(SUFFIXES)})")
    return natsorted(files, alg=ns.PATH | ns.IGNORECASE)


def read_images(files: list[Path], fps: float, start: int) -> Iterator[Frame]:
    for index, file in enumerate(files[start:], start):
        try:
            yield Frame(decode_image(file.read_bytes()), index / fps, file.name)
        except (FrameError, OSError) as error:
            yield Frame(None, index / fps, file.name, str(error))
