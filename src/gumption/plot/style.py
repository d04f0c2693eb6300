"""The look that all panels share, and the layout of a sheet of them."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gumption.support.errors import warn
from gumption.support.files import StrPath, replacing

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#333333")
GREY = "#666666"
MAX_LEGEND_ENTRIES = 16

_DASHES = ("-", "--", ":", "-.")
_MIN_WIDTH = 6.5  # inches
_SETTINGS = {
    "text.parse_math": False,  # names are the user's own, dollar signs and all
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.4,
    "hatch.linewidth": 0.6,
}


class Margins(NamedTuple):
    """Inches around a panel, for its title, labels and legend."""

    left: float
    right: float
    top: float
    bottom: float


@dataclass(frozen=True)
class Section:
    """A titled group of panels of one size in inches. With no `width`, each spans the sheet."""

    title: str
    panels: Sequence[Callable[[Axes], None]]
    width: float | None
    height: float
    margins: Margins

    @property
    def across(self) -> int:
        return 1 if self.width is None else 2 if len(self.panels) == 4 else min(len(self.panels), 3)

    @property
    def cell(self) -> tuple[float, float]:
        left, right, top, bottom = self.margins
        return left + (self.width or _MIN_WIDTH) + right, top + self.height + bottom

    @property
    def rows(self) -> int:
        return ceil(len(self.panels) / self.across)


def label_width(names: Iterable[str]) -> float:
    """About how many inches the longest of some labels takes."""
    return 0.072 * max((len(label(name)) for name in names), default=0)


def line_style(index: int) -> dict[str, Any]:
    turn, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "linewidth": 1.8}


def label(name: str) -> str:
    """A name, cut to a length that leaves room for the picture."""
    text = "".join(char if char.isprintable() else " " for char in name)
    return text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}"


def legend(axes: Axes, handles: Sequence[Artist], names: Iterable[str]) -> None:
    # Matplotlib drops a label that starts with an underscore.
    labels = [f" {label(name)}" for name in names]
    if len(labels) <= MAX_LEGEND_ENTRIES:
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.2)


def truncated(title: str, items: Sequence[Any], most: int) -> tuple[str, Sequence[Any]]:
    more = f" (the first {most} of {len(items)})" if len(items) > most else ""
    return title + more, items[:most]


def draw_sheet(sections: Sequence[Section], path: StrPath | None) -> Figure:
    """With no file to write, the figure is pyplot's, so that a notebook or `show()` finds it."""
    width = max(section.across * section.cell[0] for section in sections)
    titles = [
        textwrap.fill(section.title, int(10 * width), max_lines=2, placeholder=" …")
        for section in sections
    ]
    headings = [0.45 + 0.2 * title.count("\n") for title in titles]
    height = sum(headings) + sum(section.rows * section.cell[1] for section in sections)
    with matplotlib.style.context(["default", _SETTINGS]):
        new_figure = Figure if path else import_module("matplotlib.pyplot").figure
        figure: Figure = new_figure(figsize=(width, height), dpi=110)
        top = height
        for section, title, heading in zip(sections, titles, headings, strict=True):
            figure.text(0.1 / width, (top - 0.15) / height, title, size=12, weight="bold", va="top")
            _draw_panels(figure, section, top - heading)
            top -= heading + section.rows * section.cell[1]
        if path:
            _write(figure, Path(path))
    return figure


def _draw_panels(figure: Figure, section: Section, top: float) -> None:
    (width, height), margins = figure.get_size_inches(), section.margins
    wide = section.width or width - margins.left - margins.right
    for index, draw in enumerate(section.panels):
        row, column = divmod(index, section.across)
        left = column * section.cell[0] + margins.left
        bottom = top - (row + 1) * section.cell[1] + margins.bottom
        draw(
            figure.add_axes((left / width, bottom / height, wide / width, section.height / height))
        )


def _write(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().lstrip(".")
    with warnings.catch_warnings(record=True, action="always") as caught, replacing(path) as stream:
        figure.savefig(stream, format=kind, bbox_inches="tight", pad_inches=0.15)
    if kind != "svg" and any("missing from" in str(record.message) for record in caught or ()):
        warn("the font lacks some letters of these names", fix="Save the picture as .svg.")
