"""Outputs that take the place of earlier results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, keep_partial: bool = True) -> Iterator[Path]:
    """The file to write. One that is at `path` stays whole until then, and for good if the disk fails.

    Without `keep_partial`, any error leaves it as it was.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_file() and (keep_partial or path.exists()):
        yield path
        return
    path = path.resolve()
    fresh = path.with_name(f".{path.stem}.new{path.suffix}")
    try:
        yield fresh
    except BaseException as error:
        if isinstance(error, OSError) or not keep_partial:
            fresh.unlink(missing_ok=True)
        raise
    finally:
        if fresh.exists():
            fresh.replace(path)
