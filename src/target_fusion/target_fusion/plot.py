"""An encounter as one picture: each vessel's path, and each target's bearing and range over time."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from target_fusion.chart import Chart, towards
from target_fusion.picture import Picture, Target

_MOST_POINTS, _NAMED, _RAY_M = 100_000, 10, 500.0
_DOTS: dict[str, Any] = {"linestyle": "", "marker": ".", "markersize": 3}
_ID, _TIME, _EAST, _NORTH, _BEARING, _RANGE = range(6)  # Until it is saved, the place is latitude and longitude.


class _Note(NamedTuple):
    quiet: bool
    nearest_m: float
    label: str
    alerts: tuple[str, ...]


class Encounter:
    """However long the log, it keeps at most `_MOST_POINTS`, by leaving out ever more of the seconds."""

    def __init__(self) -> None:
        self._tables: list[np.ndarray] = []  # Own ship comes first in each, with the ID 0.
        self._count, self._points, self._stride = 0, 0, 1
        self._notable: dict[int, _Note] = {}

    def add(self, picture: Picture) -> None:
        self._count += 1
        if (self._count - 1) % self._stride:
            return
        own = Target(0, lat=picture.own.lat, lon=picture.own.lon)
        rows = [(t.id, picture.stamp_s, t.lat, t.lon, t.bearing_deg, t.range_m) for t in (own, *picture.targets)]
        self._tables.append(np.array(rows, float))
        self._points += len(rows)
        if self._points > _MOST_POINTS:
            self._tables, self._stride = self._tables[::2], 2 * self._stride
            self._points = sum(map(len, self._tables))
        for target in picture.targets:
            old = self._notable.get(target.id, _Note(True, np.inf, "", ()))
            alerts, nearest_m = tuple(dict.fromkeys(old.alerts + target.alerts)), target.range_m or np.inf
            self._notable[target.id] = _Note(not alerts, min(old.nearest_m, nearest_m), target.label, alerts)
        self._notable = dict(sorted(self._notable.items(), key=lambda item: item[1])[: 5 * _NAMED])

    def save(self, path: Path) -> None:
        """The scales fit the named targets: those with an alert, and the nearest."""
        table = np.vstack(self._tables)
        table[:, _TIME] -= table[0, _TIME]
        if len(placed := np.flatnonzero(np.isfinite(table[:, _EAST]))):
            places = np.pad(table[placed, _EAST:_BEARING], ((0, 0), (0, 2)))
            table[placed, _EAST:_BEARING] = Chart(*places[0, :2]).states(places)[:, :2]
        figure = Figure((14, 7), layout="constrained")
        axes = figure.subplot_mosaic([["plan", "bearing"], ["plan", "range"]])
        named, own = dict(list(self._notable.items())[:_NAMED]), table[table[:, _ID] == 0]
        _draw(axes, own, color="black", label=" own ship")
        for index, (key, note) in enumerate(named.items()):
            text = " " + note.label.replace("$", r"\$") + f" ({', '.join(note.alerts)})" * (not note.quiet)
            _draw(axes, rows := table[table[:, _ID] == key], color=f"C{index}", label=text)
            rays = rows[np.isnan(rows[:, _RANGE])]
            for ray in rays[:: 1 + len(rays) // 5]:
                start = own[own[:, _TIME] == ray[_TIME]][:1, _EAST:_BEARING]
                ends = np.vstack([start, start + towards(np.radians(ray[_BEARING]), _RAY_M)])
                axes["plan"].plot(*ends.T, ":", color=f"C{index}", linewidth=1)
        _draw(axes, table[~np.isin(table[:, _ID], [0, *named])], color="0.8", zorder=0)
        axes["plan"].set(xlabel="east (m)", ylabel="north (m)", title="Paths end in a dot. A ray is a bearing alone.")
        axes["plan"].set_aspect("equal", "datalim")
        axes["bearing"].set(ylabel="true bearing (°)")
        axes["range"].set(xlabel="time (s)", ylabel="range (m)")
        figure.legend(*axes["plan"].get_legend_handles_labels(), loc="outside right upper", markerscale=3)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)


def _draw(axes: dict[str, Axes], rows: np.ndarray, **style: Any) -> None:
    for name, (x, y) in {"plan": (_EAST, _NORTH), "bearing": (_TIME, _BEARING), "range": (_TIME, _RANGE)}.items():
        if "label" in style:
            axes[name].add_line(Line2D(rows[:, x], rows[:, y], **_DOTS, **style))
            axes[name].autoscale_view()
        else:
            axes[name].add_artist(Line2D(rows[:, x], rows[:, y], **_DOTS, **style))  # It stretches no scale.
    if "label" in style:
        axes["plan"].plot(*rows[-1:, _EAST:_BEARING].T, "o", color=style["color"])
