"""The look that all panels share, and the layout of a sheet of them."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gumption.support.errors import warn
from gumption.support.files import StrPath, replacing

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#333333")
GREY = "#666666"

_DASHES = ("-", "--", ":", "-.")
_PANEL_INCHES = 4.4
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


@dataclass(frozen=True)
class Section:
    """A titled group of panels. Those of a `wide` one are stacked, and share their x axis."""

    title: str
    panels: Sequence[Callable[[Axes], None]]
    inches: float  # the height of a row
    wide: bool = False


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
    if len(labels) <= 12:
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.2)


def first_few(title: str, items: Sequence[Any], most: int) -> tuple[str, Sequence[Any]]:
    more = f" (the first {most} of {len(items)})" if len(items) > most else ""
    return title + more, items[:most]


def save_sheet(sections: Sequence[Section], path: StrPath) -> None:
    counts = [len(section.panels) for section in sections if not section.wide]
    across = 2 if max(counts, default=4) == 4 else min(max(counts), 3)
    across = max(across, 2) if any(section.wide for section in sections) else across
    shapes = [
        (len(s.panels), 1) if s.wide else (ceil(len(s.panels) / across), across) for s in sections
    ]
    heights = [0.6 + rows * s.inches for s, (rows, _) in zip(sections, shapes, strict=True)]
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure((0.6 + across * _PANEL_INCHES, sum(heights)), 110, layout="constrained")
        parts = figure.subfigures(len(sections), height_ratios=heights, squeeze=False)
        for section, shape, part in zip(sections, shapes, parts.flat, strict=True):
            title = textwrap.fill(section.title, 48 * across, max_lines=2, placeholder=" …")
            part.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
            grid = part.subplots(*shape, sharex=section.wide, squeeze=False).ravel()
            for draw, axes in zip(section.panels, grid, strict=False):
                draw(axes)
            for axes in grid[len(section.panels) :]:
                axes.remove()
        _write(figure, Path(path))


def _write(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().lstrip(".")
    with warnings.catch_warnings(record=True, action="always") as caught, replacing(path) as stream:
        figure.savefig(stream, format=kind)
    if kind != "svg" and any("missing from" in str(record.message) for record in caught or ()):
        warn("the font lacks some letters of these names", fix="Save the picture as .svg.")
