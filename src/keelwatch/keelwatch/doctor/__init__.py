"""`keelwatch doctor`: what is wrong, and how to mend it."""

from collections.abc import Iterable
from pathlib import Path

from keelwatch.doctor import install
from keelwatch.doctor.notes import FAULT, Note


def examine(config: Path | None, model: str, device: str, namespace: str, seconds: float) -> bool:
    """Prints each finding as it comes. Returns whether all is well."""
    ros = _shown(install.ros())
    well = [
        ros,
        (libraries := _shown(install.libraries())) and _shown(install.models(config, model, device)),
        libraries,
    ]
    well.append(dds := _shown(install.network()))
    if ros and dds and seconds:
        from keelwatch.doctor.running import graph

        well.append(_shown(graph(namespace, seconds)))
    return all(well)


def _shown(notes: Iterable[Note]) -> bool:
    levels = set()
    for note in notes:
        print(note, flush=True)
        levels.add(note.level)
    return FAULT not in levels
