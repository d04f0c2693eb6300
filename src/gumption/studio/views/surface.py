"""One output over any two inputs, with everything else as it is in one decision."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.model import Input, Model, options_of
from gumption.pictures.ranges import drawn_range
from gumption.runtime.brain import Brain
from gumption.studio import messages
from gumption.studio.live.replay import Moment
from gumption.studio.live.sweep import inputs_behind, sweep

_SIDE = 81  # samples along a number
_SHADES = 32
_MOST_ITEMS = 1000  # each sample may go over them all
_NO_VALUE = -1


class Axes(NamedTuple):
    x: str
    y: str | None  # None for a brain with one input
    output: str


def axes_for(brain: Brain, moment: Moment, wish: Axes | None) -> Axes | None:
    """What was asked for if the brain has it, or else the inputs that are likely to show most."""
    items = sum(len(moment.items(name).ids) for name in brain.model.lists)
    if not (brain.model.inputs and brain.outputs) or items > _MOST_ITEMS:
        return None
    outputs = [part.name for part in brain.model.outputs]
    output = wish.output if wish and wish.output in outputs else outputs[0]
    behind = inputs_behind(brain, output)
    ranked = sorted(
        brain.model.inputs, key=lambda p: (p.name not in behind, not p.terms, p.kind != "number")
    )
    inputs = [part.name for part in ranked]
    x = wish.x if wish and wish.x in inputs else inputs[0]
    inputs.remove(x)
    return Axes(x, wish.y if wish and wish.y in inputs else next(iter(inputs), None), output)


def describe_surface(brain: Brain, moment: Moment, axes: Axes) -> messages.Surface:
    model = brain.model
    inputs = {part.name: part for part in model.inputs}
    xs = _samples(inputs[axes.x], model)
    ys = _samples(inputs[axes.y], model) if axes.y else np.zeros(1)
    columns = {axes.x: np.tile(xs, len(ys))}
    if axes.y:
        columns[axes.y] = np.repeat(ys, len(xs))
    values, gaps = sweep(brain, moment, columns, axes.output)
    known = np.isfinite(values)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0.0, 0.0)
    output = model.named[axes.output]
    if not (options_of(output) or getattr(output, "kind", None) == "flag"):
        with np.errstate(all="ignore"):
            is_flat = high - low <= 1e-9 * abs(high)
            fractions = np.full(values.shape, 0.5) if is_flat else (values - low) / (high - low)
            values = np.minimum(np.nan_to_num(fractions) * _SHADES, _SHADES - 1)
    return messages.Surface(
        x=axes.x,
        y=axes.y,
        output=axes.output,
        columns=len(xs),
        rows=len(ys),
        low=float(low),
        high=float(high),
        levels=_SHADES,
        shades=_runs(np.where(known, values, _NO_VALUE).astype(int), len(xs)),
        gaps=[run for run in _runs(gaps.astype(int), len(xs)) if run[2]],
    )


def _samples(part: Input, model: Model) -> NDArray[np.float64]:
    """Each option, or even steps that include both ends, where gaps so often are."""
    if part.kind != "number":
        return np.arange(len(part.options) or 2, dtype=float)
    return np.linspace(*drawn_range(part, model), _SIDE)


def _runs(cells: NDArray[np.int_], width: int) -> list[list[int]]:
    """(first cell, length, value) for each stretch of one value within a row."""
    begins = np.diff(cells, prepend=cells[0]) != 0
    begins[::width] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(cells))
    runs: list[list[int]] = np.column_stack([starts, lengths, cells[starts]]).tolist()
    return runs
