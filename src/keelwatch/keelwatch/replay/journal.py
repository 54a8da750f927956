"""What a graph reported, as lines of JSON. A baseline is such a file."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from perception_core.errors import InputError
from perception_core.health import SILENT
from perception_core.jsonl import objects_of
from perception_core.tracking import Tracks
from target_fusion.picture import Picture

VERSION, KIND = 1, "keelwatch baseline"
TRACKS, TARGETS, FINDINGS = "track_states", "targets", "findings"
_OF_TARGET = (
    "id",
    "mmsi",
    "name",
    "sources",
    "alerts",
    "lat",
    "lon",
    "range_m",
    "range_sigma_m",
    "bearing_deg",
    "cpa_m",
)


class Thing(BaseModel, extra="allow", allow_inf_nan=False):
    """A track, a target or a finding."""

    id: int
    box: Annotated[list[float], Field(min_length=4, max_length=4)] | None = None
    mmsi: int | None = None
    alerts: list[str] = []
    sources: list[str] = []
    lat: float | None = None
    lon: float | None = None
    range_m: float | None = None
    range_sigma_m: float | None = None
    bearing_deg: float | None = None
    first_stamp: float | None = None
    length_px: float | None = None


class Entry(BaseModel, allow_inf_nan=False):
    """One message. `frame` counts those of its topic."""

    topic: str
    frame: int
    stamp: float
    faults: list[str] = []
    objects: list[Thing]


def kind_of(topic: str) -> str:
    return topic.rpartition("/")[2]


def things_of(value: Tracks | Picture | list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[str]]:
    """A message's objects, and what says that they may not be all."""
    if isinstance(value, Tracks):
        return objects_of(value.boxes, value.ids.tolist()), [value.fault.partition(":")[0]] * bool(value.fault)
    if isinstance(value, Picture):
        targets = [
            {key: known for key in _OF_TARGET if (known := getattr(each, key)) is not None} for each in value.targets
        ]
        return targets, [
            f"{name} {each.state}" for name, each in value.sensors.items() if each.state in ("stale", "fault")
        ]
    return [
        {"id": each["id"], "first_stamp": each["first_seen"]["stamp"], "length_px": each["length_px"]} for each in value
    ], []


class JournalWriter:
    def __init__(self, file: IO[str], graph: str, topics: list[str]) -> None:
        self._file, self.counts, self.unreadable = file, Counter[str](), 0
        self._last = {topic: (0.0, []) for topic in topics if kind_of(topic) == FINDINGS}  # type: dict[str, tuple[float, Any]]
        file.write(json.dumps({"kind": KIND, "version": VERSION, "graph": graph, "topics": topics}) + "\n")

    def add(self, topic: str, stamp_s: float, value: Any) -> None:
        if topic in self._last:
            self._last[topic] = stamp_s, value
        elif not (isinstance(value, Tracks) and value.fault == SILENT):  # That stands for no frame.
            self._write(topic, stamp_s, value)

    def finish(self) -> None:
        """Of the findings, the last list counts. The closing line shows that the file is whole."""
        for topic, (stamp_s, value) in self._last.items():
            self._write(topic, stamp_s, value)
        self._file.write(json.dumps({"end": self.counts}) + "\n")

    def _write(self, topic: str, stamp_s: float, value: Any) -> None:
        objects, faults = things_of(value)
        line = {
            "topic": topic,
            "frame": self.counts[topic],
            "stamp": round(stamp_s, 6),
            "faults": faults,
            "objects": objects,
        }
        self._file.write(json.dumps(line) + "\n")
        self.counts[topic] += 1
        self.unreadable += faults == ["unreadable"]


@dataclass(frozen=True)
class Journal:
    path: Path
    graph: str
    topics: list[str]

    @classmethod
    def open(cls, path: Path) -> "Journal":
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            try:
                head = json.loads(lines.readline(1 << 16))
                kind, version, journal = head["kind"], head["version"], cls(path, head["graph"], list(head["topics"]))
            except (ValueError, KeyError, TypeError):
                kind = None
        if kind != KIND:
            raise InputError(f"{path} is no baseline. `keelwatch replay --update` writes one, in UTF-8")
        if str(version) != str(VERSION):
            raise InputError(f"{path} is of version {version}, and this release reads {VERSION}: upgrade Keelwatch")
        return journal

    def entries(self, topic: str) -> Iterator[Entry]:
        count = 0
        with self.path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if number == 1 or not line.strip():
                    continue
                try:
                    if "end" in (fields := json.loads(line)):
                        if fields["end"].get(topic, 0) == count:
                            return
                        break
                    if fields["topic"] == topic:
                        count += 1
                        yield Entry.model_validate(fields)
                except (ValidationError, ValueError, KeyError, TypeError, AttributeError):
                    raise InputError(f"{self.path}, line {number}, is damaged: {line.strip()[:80]!r}") from None
        raise InputError(f"{self.path} is cut short, or has lost or gained lines of {topic}")
