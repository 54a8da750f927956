"""The targets that have a position: one filter for each vessel, which all its sensors feed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np
from scipy.spatial import KDTree

from target_fusion import kalman
from target_fusion.assignment import assigned
from target_fusion.chart import on_chart, polar
from target_fusion.kalman import Measurements
from target_fusion.registry import AIS

MAX_TARGETS = 10_000
ROW = np.dtype(
    [
        ("serial", int),  # rising, and never shown
        ("id", int),  # 0 until it is first published
        ("x", float, 4),
        ("P", float, (4, 4)),
        ("bias", float, (2, 2)),  # the last echo's covariance, which averaging doesn't remove
        ("ais_s", float),  # the stamps of the last reports
        ("echo_s", float),
        ("score", float),  # the log odds that plots are of a vessel
        ("confirmed", bool),
        ("tracked", bool),  # by a sensor that gives identities
        ("mmsi", int),
        ("length_m", float),
        ("beam_m", float),
        ("heading", float),
        ("reported_m_s", float),
    ]
)
_AIS_FACTS = ["ais_s", "mmsi", "length_m", "beam_m", "heading", "reported_m_s"]
_BLANK = np.array((0, 0, 0, 0, 0, -np.inf, -np.inf, 0, False, False, -1, *[np.nan] * 4), ROW)

AIS_LEADS_S = 12.0  # While its AIS is this fresh, a vessel is shown by that alone.
_HELD_S = 6.0  # A sensor that has just reported a target has no second track on it.
_GATE, _MERGING, _SURPRISE, _PARTING = 16.0, 9.0, 18.0, 20.0  # squared distances
_NEW_TARGETS_PER_M2 = 1e-8
_SPEED_SIGMA, _VECTOR_SIGMA = 5.0, 1.0  # of a new target, and between two sensors' vectors of one vessel
_ECHO_AGILITY = 0.3
_RENUMBERED_M = 500.0  # A radar track that jumps farther is another ship.


class World:
    """All rows hold at `now_s`. A sensor's own identities link its reports to rows for as long as they agree."""

    def __init__(self, ais_memory_s: float, echo_memory_s: float) -> None:
        self._ais_memory_s, self._echo_memory_s = ais_memory_s, echo_memory_s
        self.rows, self.now_s, self.refused = np.empty(0, ROW), 0.0, 0
        self._serial = 0
        self._links: dict[str, dict[Hashable, int]] = defaultdict(dict)  # sensor, its key: serial
        self.heard: dict[str, dict[int, float]] = defaultdict(dict)  # sensor, serial: stamp

    def advance(self, now_s: float) -> None:
        rows, elapsed_s, self.now_s = self.rows, np.array(now_s - self.now_s), now_s
        rows["x"], rows["P"] = kalman.predicted(rows["x"], rows["P"], elapsed_s, self._agility(rows))

    def _agility(self, rows: np.ndarray) -> np.ndarray:
        """A vessel that says it lies still mostly stays so, for the three minutes until it says it again."""
        by_ais = 0.002 + 0.006 * polar(rows["x"][:, 2:])[1]
        return np.where(rows["echo_s"] > rows["ais_s"] + AIS_LEADS_S, _ECHO_AGILITY, by_ais)

    def rows_of(self, serials: Iterable[int]) -> np.ndarray:
        """-1 for one that is gone."""
        wanted, there = np.fromiter(serials, int), np.append(self.rows["serial"], -1)
        found = np.searchsorted(there[:-1], wanted)
        return np.where((there[found] == wanted) & (wanted >= 0), found, -1)

    def take_tracks(self, new: Measurements, whole_scan: bool = False) -> None:
        assert new.keys is not None
        links, heard = self._links[new.sensor], self.heard[new.sensor]
        if whole_scan:
            links = self._links[new.sensor] = {key: links[key] for key in new.keys if key in links}
        serials = [links.get(key, -1) for key in new.keys]
        rows = self.rows_of(serials)
        overtaken = new.stamps_s < [heard.get(serial, -np.inf) for serial in serials]
        linked = np.flatnonzero((rows >= 0) & ~overtaken)
        for index in linked[self._misfits(new, linked, rows[linked], 2)[0] > _PARTING]:
            if self._part(new, index, rows[index]):
                del links[new.keys[index]]
                rows[index] = -1
        if len(loose := np.flatnonzero((rows < 0) & ~overtaken)):
            free = np.ones(len(self.rows) + 1, bool)
            free[self.rows_of(self._held(new.sensor))] = free[rows] = False
            rows[loose] = self.assign(new, loose, np.flatnonzero(free[:-1]), _NEW_TARGETS_PER_M2, _GATE)[0]
            taken = set(self.rows["serial"][rows[loose][rows[loose] >= 0]].tolist())
            links = self._links[new.sensor] = {key: serial for key, serial in links.items() if serial not in taken}
        indices, rows = self.absorb(new, np.flatnonzero(~overtaken), rows[~overtaken], _SURPRISE)
        self.rows["confirmed"][rows] = self.rows["tracked"][rows] = True
        links |= zip([new.keys[index] for index in indices], self.rows["serial"][rows].tolist(), strict=True)

    def lose(self, sensor: str, key: Hashable) -> None:
        """The sensor has given up this track."""
        if (row := self.rows_of([self._links[sensor].pop(key, -1)])[0]) >= 0:
            self._unhear(row, [sensor])

    def keep_alive(self, sensor: str, key: Hashable, stamp_s: float) -> None:
        """The sensor still has this track, though it can't be placed."""
        if (row := self.rows_of([self._links[sensor].get(key, -1)])[0]) >= 0:
            self.heard[sensor][self.rows["serial"][row]] = self.rows["echo_s"][row] = stamp_s

    def shift(self, own_xy: np.ndarray, change: np.ndarray) -> None:
        """Own ship has left the chart or come onto it, and takes along what only its own sensors hold."""
        by_ais = self.rows["mmsi"] >= 0
        along = ~by_ais & (on_chart(self.rows["x"]) == on_chart(own_xy))
        self.rows["x"][along] += change
        self.rows["P"][along] += np.diag([0, 0, 1, 1]) * _SPEED_SIGMA**2
        for row in np.flatnonzero(by_ais & np.isfinite(self.rows["echo_s"])).tolist():
            self._unhear(row, self.heard.keys() - {AIS})

    def tidy(self) -> None:
        """Drop what no sensor has any more, and merge what has turned out to be one vessel."""
        rows = self.rows
        silent = self.now_s - rows["ais_s"] > self._ais_memory_s
        rows[_AIS_FACTS][silent] = _BLANK[_AIS_FACTS]
        self.keep(~silent | (self.now_s - rows["echo_s"] <= self._echo_memory_s))
        self._merge()
        there = set(self.rows["serial"].tolist())
        for sensor, heard in self.heard.items():
            oldest_s = self.now_s - (self._ais_memory_s if sensor == AIS else self._echo_memory_s)
            heard = self.heard[sensor] = {
                serial: at for serial, at in heard.items() if at >= oldest_s and serial in there
            }
            self._links[sensor] = {key: serial for key, serial in self._links[sensor].items() if serial in heard}

    def keep(self, kept: np.ndarray) -> None:
        self.rows = self.rows if kept.all() else self.rows[kept]

    def _held(self, sensor: str) -> set[int]:
        oldest_s, heard = -np.inf if sensor == AIS else self.now_s - _HELD_S, self.heard[sensor]
        return {serial for serial in self._links[sensor].values() if heard.get(serial, -np.inf) > oldest_s}

    def _unhear(self, row: int, sensors: Iterable[str]) -> None:
        serial = self.rows["serial"][row]
        for sensor in sensors:
            if self.heard[sensor].pop(serial, None) is not None:
                self._links[sensor] = {key: other for key, other in self._links[sensor].items() if other != serial}
        echoes = (heard.get(serial, -np.inf) for sensor, heard in self.heard.items() if sensor != AIS)
        self.rows["echo_s"][row] = max(echoes, default=-np.inf)

    def _part(self, new: Measurements, index: int, row: int) -> bool:
        """A report disagrees with its row. AIS keeps the row and sheds the echoes. Returns whether the report goes."""
        if new.sensor == AIS:
            self._unhear(row, self.heard.keys() - {AIS})
            return False
        serial, jump_m = self.rows["serial"][row], polar(new.states[index, :2] - self.rows["x"][row, :2])[1]
        if jump_m < _RENUMBERED_M and sum(serial in heard for heard in self.heard.values()) == 1:
            return False
        del self.heard[new.sensor][serial]
        self._unhear(row, [])
        return True

    def _allowance(self, rows: np.ndarray) -> np.ndarray:
        """What two sensors may differ by on one vessel: they see other parts of it, and it may have turned since."""
        led = rows["echo_s"] < rows["ais_s"] + AIS_LEADS_S
        unseen_s = self.now_s - np.where(led, rows["ais_s"], rows["echo_s"])
        turned_m = np.minimum(0.25 * unseen_s, 0.3 * polar(rows["x"][:, 2:])[1]) * unseen_s
        hull_m = np.nan_to_num(0.3 * rows["length_m"], nan=15) * (rows["mmsi"] >= 0)
        variances = np.column_stack([turned_m**2 + hull_m**2, _VECTOR_SIGMA**2 + (turned_m / (unseen_s + 1)) ** 2])
        return (rows["tracked"][:, None] * variances).repeat(2, axis=1)[:, None] * np.eye(4)

    def _misfits(
        self, new: Measurements, indices: np.ndarray, rows: np.ndarray, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For pairs of a report and a row: the squared distance in the first `size` numbers, and its covariance."""
        old = self.rows[rows]
        x, P = kalman.predicted(old["x"], old["P"], new.stamps_s[indices] - self.now_s, self._agility(old))
        S = P + new.covariances[indices] + self._allowance(old)
        if new.sensor == AIS:
            hull_m = np.nan_to_num(0.3 * new.facts["length_m"][indices], nan=15) * (old["mmsi"] < 0)
            S[:, :2, :2] += old["bias"] + hull_m[:, None, None] ** 2 * np.eye(2)
        return kalman.distances((new.states[indices] - x)[:, :size], S[:, :size, :size]), S

    def assign(
        self, new: Measurements, indices: np.ndarray, rows: np.ndarray, density: float | np.ndarray, gate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each report, one of `rows` or -1, and the log odds of that against a `density` of other causes."""
        if not len(indices) or not len(rows):
            return np.full(len(indices), -1), np.zeros(len(indices))
        lag_s = self.now_s - new.stamps_s[indices, None]
        xy = new.states[indices, :2] + lag_s * new.states[indices, 2:]
        near = KDTree(self.rows["x"][rows, :2]).query(xy, [*range(1, min(len(rows), 8) + 1)])[1]
        first, second = np.repeat(np.arange(len(indices)), near.shape[1]), near.ravel()
        misfits, S = self._misfits(new, indices[first], rows[second], 4)
        likelihood = -misfits / 2 - np.log(2 * np.pi * np.sqrt(np.linalg.det(S[:, :2, :2])))
        columns, second = np.unique(second, return_inverse=True)
        gains = np.zeros((len(indices), len(columns)))
        gains[first, second] = (likelihood - np.log(np.broadcast_to(density, len(indices)))[first]) * (misfits < gate)
        chosen = assigned(gains)
        return np.where(chosen >= 0, rows[columns[chosen]], -1), gains[np.arange(len(indices)), chosen]

    def absorb(
        self, new: Measurements, indices: np.ndarray, rows: np.ndarray, surprise: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Correct each report's row, or start one. Returns the reports that there was room for, and their rows."""
        by_ais, old = new.sensor == AIS, rows >= 0
        moving = old.copy()
        moving[old] = by_ais or self.now_s - self.rows["ais_s"][rows[old]] > AIS_LEADS_S
        if moving.any():
            at, report = rows[moving], indices[moving]
            self.rows["x"][at], self.rows["P"][at] = kalman.corrected(
                *(self.rows["x"][at], self.rows["P"][at]),
                *(new.states[report], new.covariances[report], self.now_s - new.stamps_s[report]),
                self._agility(self.rows[at]),
                surprise,
            )
        if not old.all():
            room = old | (np.cumsum(~old) <= MAX_TARGETS - len(self.rows))
            self.refused += int((~room).sum())
            indices, rows, old = indices[room], rows[room], old[room]
            rows[~old] = self._begin(new, indices[~old])
        stamps_s, clock = new.stamps_s[indices], self.rows["ais_s" if by_ais else "echo_s"]
        clock[rows] = np.maximum(clock[rows], stamps_s)
        for name, values in (new.facts if by_ais else {"bias": new.covariances[:, :2, :2]}).items():
            self.rows[name][rows] = values[indices]
        self.heard[new.sensor] |= zip(self.rows["serial"][rows].tolist(), stamps_s.tolist(), strict=True)
        return indices, rows

    def _begin(self, new: Measurements, indices: np.ndarray) -> np.ndarray:
        born = np.repeat(_BLANK, len(indices))
        born["serial"], born["x"] = self._serial + np.arange(len(born)), new.states[indices]
        born["P"] = new.covariances[indices]
        born["P"][born["P"][:, 2, 2] >= kalman.UNKNOWN, 2:, 2:] = _SPEED_SIGMA**2 * np.eye(2)
        lag_s = self.now_s - new.stamps_s[indices]
        born["x"], born["P"] = kalman.predicted(born["x"], born["P"], lag_s, self._agility(born))
        self.rows, self._serial = np.concatenate([self.rows, born]), self._serial + len(born)
        return np.arange(len(self.rows) - len(born), len(self.rows))

    def _merge(self) -> None:
        """Two targets that move as one are one, unless a sensor tells them apart. The older ID stays."""
        rows = self.rows
        echoes = np.flatnonzero((rows["mmsi"] < 0) & rows["confirmed"])
        if not len(echoes) or len(rows) < 2:
            return
        near = KDTree(rows["x"][:, :2]).query(rows["x"][echoes, :2], min(len(rows), 4))[1]
        first, second = np.repeat(echoes, near.shape[1]), near.ravel()
        a, b = rows[first], rows[second]
        S = a["P"] + b["P"] + self._allowance(a) + self._allowance(b)
        S[:, :2, :2] += (a["bias"] + b["bias"]) * (a["tracked"] | b["tracked"])[:, None, None]
        misfits = kalman.distances(a["x"] - b["x"], S)
        close = np.flatnonzero((first != second) & b["confirmed"] & (misfits < _MERGING))
        held, kept = [self._held(sensor) for sensor in self.heard] if len(close) else [], np.ones(len(rows), bool)
        used: set[int] = set()
        for pair in close[np.argsort(misfits[close])]:
            gone, heir = (int(rows["serial"][row]) for row in (first[pair], second[pair]))
            if used & {gone, heir} or any(gone in each and heir in each for each in held):
                continue
            used |= {gone, heir}
            kept[first[pair]] = False
            self._inherit(rows[second[pair]], rows[first[pair]])
        self.keep(kept)

    def _inherit(self, heir: np.void, gone: np.void) -> None:
        heir["id"] = min(filter(None, (heir["id"], gone["id"])), default=0)
        heir["bias"] = gone["bias"] if gone["echo_s"] > heir["echo_s"] else heir["bias"]
        for name in "echo_s", "score", "tracked":
            heir[name] = max(heir[name], gone[name])
        old, new = int(gone["serial"]), int(heir["serial"])
        for sensor, heard in self.heard.items():
            if heard.get(old, -np.inf) > heard.get(new, -np.inf):
                heard[new] = heard.pop(old)
                links = self._links[sensor].items()
                self._links[sensor] = {key: new if to == old else to for key, to in links if to != new}
