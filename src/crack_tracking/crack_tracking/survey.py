"""A survey's working file. It is SQLite, so a kill or a full disk leaves it as it was at its last save."""

import io
import itertools
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from crack_tracking.atlas import Atlas
from crack_tracking.crack import Crack
from crack_tracking.evidence import Evidence, Moment
from crack_tracking.landmarks import Landmarks
from perception_core.errors import InputError

SURVEY, VERSION = "survey.db", 1
_SAVE_EVERY_S = 2.0
_MOMENT = "serial, part, source, frame, stamp_s, time_s"
# The plus drops the integer type, with which SQLite would scan all the untyped places for each frame.
_PLACES = "places ON places.serial = +frames.serial"
_TABLES = f"""
BEGIN;
CREATE TABLE notes (name PRIMARY KEY, json);
CREATE TABLE frames (serial INTEGER PRIMARY KEY, part, source, frame, stamp_s, time_s, fault, rows, columns, examined);
CREATE INDEX frames_by_place ON frames (part, frame);
CREATE TABLE places (serial, crack, pose, box, PRIMARY KEY (serial, crack)) WITHOUT ROWID;
CREATE TABLE cracks (key INTEGER PRIMARY KEY, json, arrays);
PRAGMA user_version = {VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Row:
    """A frame, with a box for each finding that it shows."""

    moment: Moment
    fault: str
    examined: bool
    cracks: list[tuple[Crack, np.ndarray]]


@contextmanager
def survey_in(folder: Path, method: dict, afresh: bool = False) -> Iterator["Survey"]:
    """The folder's survey or a new one. It is saved if all goes well, and no other program can open it meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / SURVEY
    try:
        database = sqlite3.connect(path, timeout=0)
        try:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            if afresh:
                tables = ("notes", "frames", "places", "cracks")
                database.executescript("".join(f"DROP TABLE IF EXISTS {name};" for name in tables) + _TABLES)
            yield (survey := Survey(database, path, method))
            survey.save()
        finally:
            database.close()
    except sqlite3.Error as error:
        cause = "another program is using it" if "locked" in str(error) else error
        raise InputError(f"{path}: {cause}") from None


class Survey:
    def __init__(self, database: sqlite3.Connection, path: Path, method: dict) -> None:
        self._database, self.folder, self._saved_at = database, path.parent, time.monotonic()
        if not (version := database.execute("PRAGMA user_version").fetchone()[0]):
            database.executescript(_TABLES)
        elif version != VERSION:
            raise InputError(f"{path} has format version {version}, and this release reads {VERSION}")
        self.notes = {name: json.loads(text) for name, text in database.execute("SELECT * FROM notes")}
        self.next_serial: int = database.execute("SELECT coalesce(max(serial) + 1, 0) FROM frames").fetchone()[0]
        earlier = self.notes.get("method", method) if self.next_serial else method
        if changed := [name for name in method if method[name] != earlier.get(name)]:
            raise InputError(
                f"{path.parent} holds a survey with another {' and '.join(changed)}. "
                "Name a new folder, or examine it afresh with --overwrite, which keeps the reviews"
            )
        self.notes["method"] = method
        # By name, each video, bag or folder: what it is, whether it is done, and what went wrong with it.
        self.parts: dict[str, dict] = self.notes.setdefault("parts", {})

    def load_atlas(self, threshold: float, confirm_hits: int, ids: Iterator[int] | None) -> Atlas:
        rows = self._database.execute("SELECT * FROM cracks ORDER BY key")
        cracks = {key: _unpack(text, arrays) for key, text, arrays in rows}
        ids = ids or itertools.count(self.notes.get("last_id", 0) + 1)
        self.atlas = Atlas(threshold, confirm_hits, ids, cracks, self.notes.get("next_key", 0))
        return self.atlas

    def add_frame(self, moment: Moment, fault: str, shape: tuple[int, ...], examined: bool) -> None:
        row = (*vars(moment).values(), fault, *shape, examined)
        self._database.execute(f"INSERT INTO frames VALUES ({', '.join('?' * len(row))})", row)
        self.next_serial = moment.serial + 1

    def enlist(self, name: str, fingerprint: str) -> None:
        self.parts.setdefault(name, {"fingerprint": fingerprint, "complete": False, "fault": "", "damage": ""})

    def place(self, serial: int, key: int, pose: np.ndarray | None, box: np.ndarray | None = None) -> None:
        """Where a crack lies in a frame. `box` is the tracker's, in the paper's profile."""
        query = """INSERT INTO places VALUES (?, ?, ?, ?)
            ON CONFLICT (serial, crack) DO UPDATE SET pose = excluded.pose, box = coalesce(excluded.box, box)"""
        numbers = (None if each is None else each.astype("<f8").tobytes() for each in (pose, box))
        self._database.execute(query, (serial, key, *numbers))

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self.save()

    def save(self) -> None:
        atlas, database = self.atlas, self._database
        for key in atlas.changed | {crack.key for crack in atlas.near}:
            if key in atlas.cracks:
                database.execute("INSERT OR REPLACE INTO cracks VALUES (?, ?, ?)", (key, *_pack(atlas.cracks[key])))
            else:
                database.execute("DELETE FROM cracks WHERE key = ?", [key])
        last_id = max([self.notes.get("last_id", 0), *(max([c.id, *c.former_ids]) for c in atlas.cracks.values())])
        self.notes |= {"next_key": atlas.next_key, "last_id": last_id}
        notes = [(name, json.dumps(value)) for name, value in self.notes.items()]
        database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", notes)
        database.commit()
        atlas.changed.clear()
        self._saved_at = time.monotonic()

    def last_of(self, part: str) -> Moment | None:
        query = f"SELECT {_MOMENT} FROM frames WHERE part = ? ORDER BY frame DESC LIMIT 1"
        return next((Moment(*row) for row in self._database.execute(query, [part])), None)

    def rows(self) -> Iterator[Row]:
        """With hindsight: each frame shows all that the survey came to know of a crack, under its final ID."""
        charts = self._charts()
        query = f"SELECT frames.*, crack, pose, box FROM frames LEFT JOIN {_PLACES} ORDER BY frames.serial"
        for frame, places in itertools.groupby(self._database.execute(query), lambda row: row[:-3]):
            *moment, fault, rows, columns, examined = frame
            shown: dict[int, tuple[Crack, np.ndarray]] = {}
            tracked = self.notes["method"]["merge"] == "boxes" and moment[-1] is not None
            for *_, key, pose, box in places:
                if key in charts and (box or not tracked) and (crack := charts[key][0]).id not in shown:
                    xyxy = (
                        np.frombuffer(box, "<f8") if box else crack.box((rows, columns), _pose(pose) @ charts[key][1])
                    )
                    shown |= {} if xyxy is None else {crack.id: (crack, xyxy)}
            yield Row(Moment(*moment), fault, bool(examined), [shown[number] for number in sorted(shown)])

    def points_at(self, part: str, source: str, frame: int) -> Iterator[tuple[Crack, np.ndarray, tuple[int, int]]]:
        """Where each finding lies in one frame, and that frame's shape. A photograph goes by its name."""
        charts = self._charts()
        query = f"""SELECT crack, pose, rows, columns FROM frames JOIN {_PLACES}
            WHERE part = ? AND source = ? AND (frame = ? OR time_s IS NULL)"""
        for key, pose, rows, columns in self._database.execute(query, (part, source, frame)).fetchall():
            if key in charts and pose:
                yield charts[key][0], charts[key][0].placed(_pose(pose) @ charts[key][1]), (rows, columns)

    def _charts(self) -> dict[int, tuple[Crack, np.ndarray]]:
        """For each key that became part of a finding: that finding, and the map from its chart to the key's."""
        findings = self.atlas.findings()
        return {key: (c, onto) for c in findings for key, onto in {c.key: np.eye(3), **c.absorbed}.items()}


def _pose(data: bytes) -> np.ndarray:
    return np.frombuffer(data, "<f8").reshape(3, 3)


def _pack(crack: Crack) -> tuple[str, bytes]:
    assert crack.evidence
    fields, evidence = dict(vars(crack)), asdict(crack.evidence)
    arrays = {"points": fields.pop("points")}
    arrays |= {name: np.frombuffer(evidence.pop(name), np.uint8) for name in ("close", "wide")}
    for index, (landmarks, _) in enumerate(crack.views):
        arrays |= {f"xy{index}": landmarks.xy, f"descriptors{index}": landmarks.descriptors}
    fields |= {"first": vars(crack.first), "last": vars(crack.last), "evidence": evidence}
    fields["views"] = [pose for _, pose in crack.views]
    np.savez(file := io.BytesIO(), **arrays)
    return json.dumps(fields, default=lambda value: value.tolist()), file.getvalue()


def _unpack(text: str, data: bytes) -> Crack:
    fields, arrays = json.loads(text), np.load(io.BytesIO(data))
    pictures = {name: arrays[name].tobytes() for name in ("close", "wide")}
    fields |= {
        "first": Moment(**fields["first"]),
        "last": Moment(**fields["last"]),
        "pose": fields["pose"] and np.array(fields["pose"]),
        "points": arrays["points"],
        "evidence": Evidence(**fields["evidence"] | pictures | {"moment": Moment(**fields["evidence"]["moment"])}),
        "views": [
            (Landmarks(arrays[f"xy{index}"], arrays[f"descriptors{index}"]), np.array(pose))
            for index, pose in enumerate(fields["views"])
        ],
        "absorbed": {int(key): np.array(onto) for key, onto in fields["absorbed"].items()},
    }
    return Crack(**fields)
