"""A picture of a fit: its error by step, and each output beside the data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from gumption.evolve.chart import format_of
from gumption.evolve.checks import Mask
from gumption.evolve.fitting.errors import Outcome, Step
from gumption.support.files import StrPath, replacing

_BEFORE, _AFTER, _FITTED = "#e69f00", "#009e73", "#0072b2"
_MOST_OUTPUTS, _MOST_DOTS, _ACROSS = 8, 1_500, 3


def draw(
    history: Sequence[Step],
    outcomes: Mapping[str, Outcome],
    is_held: Mask,
    path: StrPath,
) -> None:
    kind, panels = format_of(path), 1 + min(len(outcomes), _MOST_OUTPUTS)
    across, down = min(panels, _ACROSS), -(-panels // _ACROSS)
    figure = Figure(figsize=(4.2 * across, 3.6 * down), dpi=110, layout="constrained")
    first, *others = (figure.add_subplot(down, across, k + 1) for k in range(panels))
    _by_step(first, history, is_any_held=bool(is_held.any()))
    for axes, (name, outcome) in zip(others, islice(outcomes.items(), len(others)), strict=True):
        is_known = ~np.isnan(outcome.wanted)
        is_tested = bool((is_known & is_held).any())
        rows = np.flatnonzero(is_known & is_held if is_tested else is_known)
        (_by_option if outcome.options else _by_value)(axes, outcome, rows)
        axes.set_title(f"{name}, in {'held-out' if is_tested else 'fitted'} rows", parse_math=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, markerscale=2)
    with replacing(path) as stream:
        figure.savefig(stream, format=kind)


def _by_step(axes: Axes, history: Sequence[Step], *, is_any_held: bool) -> None:
    errors = np.array([(step.fitted, step.held_out) for step in history]).T
    axes.plot(errors[0], color=_FITTED, label="fitted")
    if is_any_held:
        axes.plot(errors[1], color=_AFTER, label="held out", linestyle="--")
    if (positive := errors[np.isfinite(errors) & (errors > 0)]).size and np.ptp(
        np.log10(positive)
    ) > 1:
        axes.set_yscale("log")
    axes.set(xlabel="step", title="error, where a guess has 1")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", alpha=0.25)


def _by_value(axes: Axes, outcome: Outcome, rows: NDArray[np.intp]) -> None:
    rows = rows[:: 1 + len(rows) // _MOST_DOTS]
    wanted = outcome.wanted[rows]
    axes.plot(*[[wanted.min(), wanted.max()]] * 2, color="0.6", linewidth=0.8)
    axes.scatter(wanted, outcome.before[rows], 6, _BEFORE, alpha=0.6, linewidths=0, label="before")
    axes.scatter(wanted, outcome.after[rows], 6, _AFTER, alpha=0.8, linewidths=0, label="after")
    axes.set(xlabel="wanted", ylabel="decided")


def _by_option(axes: Axes, outcome: Outcome, rows: NDArray[np.intp]) -> None:
    wanted = outcome.wanted[rows].astype(np.intp)
    present, counts = np.unique(wanted, return_counts=True)
    for shift, colour, label in ((-0.2, _BEFORE, "before"), (0.2, _AFTER, "after")):
        wrong = np.bincount(wanted, getattr(outcome, label)[rows] != wanted)[present] / counts
        bars = axes.bar(np.arange(len(present)) + shift, wrong, 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt=lambda share: f"{100 * share:.3g}%", fontsize=7)
    names = [outcome.options[k] for k in present]
    axes.set_xticks(range(len(names)), names, parse_math=False, rotation=25 * (len(names) > 3))
    axes.set(xlabel="wanted", ylabel="wrong")
    axes.margins(y=0.4)
    axes.set_ylim(0, None if axes.dataLim.ymax else 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
