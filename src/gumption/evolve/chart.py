"""A picture of a run's best, mean and worst scores."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gumption.evolve.generation import Result
from gumption.support.files import StrPath, replacing

_COLOURS = {"best": "#009e73", "mean": "#0072b2", "worst": "#e69f00"}


def format_of(path: StrPath) -> str:
    extension = Path(path).suffix.lower().lstrip(".")
    if extension not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"{path}: a plot's name must end in .png, .svg, .pdf or the like")
    return extension


def draw(history: Sequence[Result], path: StrPath) -> None:
    kind = format_of(path)
    table = np.array(history, dtype=np.float64).reshape(-1, 4)
    generations, *scores = np.where(np.isfinite(table), table, np.nan).T
    figure = Figure(figsize=(7, 3.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.fill_between(generations, scores[2], scores[0], color=_COLOURS["mean"], alpha=0.07, lw=0)
    for (name, colour), values in zip(_COLOURS.items(), scores, strict=True):
        axes.plot(generations, values, color=colour, label=name, marker="." * (len(history) < 30))
    axes.set(xlabel="generation", ylabel="fitness")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    with replacing(path) as stream:
        figure.savefig(stream, format=kind)
