"""A self-contained HTML page of tables, plots and pictures."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import jinja2
import numpy as np
import rich
import rich.box
import rich.table
from matplotlib.figure import Figure
from rich.text import Text


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[object]]

    def cells(self) -> list[list[str]]:
        return [[_cell(value) for value in row] for row in self.rows]

    def print(self) -> None:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
        for name in self.header:
            table.add_column(Text(name), overflow="fold")
        for row in self.cells():
            table.add_row(*map(Text, row))
        rich.print(Text(self.title), table)


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Gallery:
    title: str
    pictures: list[tuple[Figure | np.ndarray, str]] = field(default_factory=list)  # each with its caption


def write_page(path: Path, title: str, tables: list[Table], galleries: list[Gallery]) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("perception_training"), autoescape=True)
    templates.filters["png"] = _png
    page = templates.get_template("page.html").render(title=title, tables=tables, galleries=galleries)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


def _png(picture: Figure | np.ndarray) -> str:
    if isinstance(picture, Figure):
        picture.savefig(file := io.BytesIO(), format="png")
        return base64.b64encode(file.getvalue()).decode()
    return base64.b64encode(cv2.imencode(".png", picture)[1].data).decode()


def new_plot() -> Figure:
    return Figure((5.4, 3.8), layout="constrained")
