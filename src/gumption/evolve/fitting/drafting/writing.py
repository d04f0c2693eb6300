"""A first brain for a table of examples: named terms on the inputs that matter, and one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from math import ceil, floor, log10

import numpy as np

from gumption import Brain, loads
from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.drafting.classification import Classification
from gumption.evolve.fitting.drafting.grid import Grid, Marks
from gumption.evolve.fitting.drafting.interpolation import Interpolation
from gumption.evolve.fitting.drafting.survey import Column, Survey
from gumption.evolve.fitting.threads import one_thread
from gumption.formats.brain.formatting import aligned
from gumption.model import Input
from gumption.model.text import number_text, quoted
from gumption.support.errors import BrainError

_MOST_LISTED = 10  # of the columns that were left out
_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("lowest", "low", "high", "highest"),
    5: ("lowest", "low", "medium", "high", "highest"),
}


def drafted(survey: Survey, is_held: Mask, seed: int) -> Brain:
    """It does not look at the held-out rows, but for their ranges."""
    output = survey.output
    kind = Interpolation if output.is_number else Classification
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~is_held))[: kind.most_rows]
    if not np.ptp(output.numbers[rows]):
        cause = f"'{output.part.name}' is the same in every row that is fitted"
        raise BrainError(cause, fix="Add rows in which it has other values.")
    inputs = [
        Column(_with_range(column.part, column.numbers), column.numbers[rows])
        for column in survey.inputs
        if np.ptp(column.numbers[rows])
    ]
    with one_thread():
        grid = kind(Column(output.part, output.numbers[rows]), inputs)
        if not (marks := grid.grown()):
            raise BrainError(
                f"no other column tells much of '{output.part.name}'",
                fix="Add more rows, or the columns that it depends on.",
            )
        return loads("\n".join([*_heading(survey, grid, marks), *_body(output, grid, marks), ""]))


def _heading(survey: Survey, grid: Grid, marks: Marks) -> Iterator[str]:
    yield f"# Drafted from {len(survey.output.numbers):,} rows of data."
    unused = [quoted(column.part.name) for k, column in enumerate(grid.inputs) if k not in marks]
    if len(unused) > _MOST_LISTED:
        unused[_MOST_LISTED - 1 :] = [f"and {len(unused) - _MOST_LISTED + 1:,} more"]
    if unused:
        yield f"# These told too little to be worth more rules: {', '.join(unused)}."
    if survey.recorded_brain:  # so that it can be fitted to the recording, and replay it
        yield from ("", f"brain {quoted(survey.recorded_brain)}")


def _body(output: Column, grid: Grid, marks: Marks) -> Iterator[str]:
    axes, labels = [], list[Sequence[str]]()
    for k in sorted(marks):
        part = grid.inputs[k].part
        yield from ("", f"input {_declaration(part)}")
        axes.append(quoted(part.name))
        if part.kind == "number":
            outline = _triangles if output.is_number else _stretches
            shapes = list(outline(marks[k], part.low, part.high))
            labels.append(_NAMES[len(shapes)])
            terms = zip(labels[-1], shapes, strict=True)
            yield from aligned([("", *term) for term in terms])
        else:
            labels.append([*map(quoted, part.options)] or ["false", "true"])

    cells = grid.cells(marks)
    part = _with_range(output.part, np.append(output.numbers, cells))
    if output.is_number:
        texts = [_short(value, (part.high - part.low) / 1000) for value in cells]
    else:
        options = [*map(quoted, part.options)] or ["-", "true"]
        texts = [options[int(index)] for index in cells]
    norm = " and by product" if output.is_number and len(axes) > 1 else ""
    yield from ("", f"output {_declaration(part)}")
    yield from ("", f"table {quoted(part.name)} from {', '.join(axes)}{norm}")
    yield from _table(labels, texts)


def _declaration(part: Input) -> str:
    name = quoted(part.name)
    if part.kind == "number":
        return f"{name} {number_text(part.low)}..{number_text(part.high)}"
    if part.options:
        return f"{name} one of {', '.join(map(quoted, part.options))}"
    return f"{name} flag"


def _with_range(part: Input, numbers: Floats) -> Input:
    """Round numbers that lie just outside these."""
    low, high = float(numbers.min()), float(numbers.max())
    power = floor(log10((high - low) / 5))
    ticks = floor(low / 10.0**power + 1e-6), ceil(high / 10.0**power - 1e-6)
    return replace(part, low=float(f"{ticks[0]}e{power}"), high=float(f"{ticks[1]}e{power}"))


def _short(value: float, within: float) -> str:
    return number_text(round(float(value), -floor(log10(within))) + 0.0)


def _triangles(knots: Sequence[float], low: float, high: float) -> Iterator[str]:
    within = min(b - a for a, b in pairwise((low, *knots, high))) / 10
    points = [number_text(low), *(_short(knot, within) for knot in knots), number_text(high)]
    yield f"ramp {points[1]} {points[0]}"
    yield from (f"triangle {' '.join(points[k : k + 3])}" for k in range(len(knots)))
    yield f"ramp {points[-2]} {points[-1]}"


def _stretches(cuts: Sequence[float], low: float, high: float) -> Iterator[str]:
    """Neighbours cross at a cut."""
    gaps = np.diff((low, *cuts, high))
    reaches = np.minimum(gaps[:-1], gaps[1:]) / 3
    edges = [
        [_short(cut + side * reach, reach / 10) for side in (-1, 1)]
        for cut, reach in zip(cuts, reaches, strict=True)
    ]
    yield f"ramp {edges[0][1]} {edges[0][0]}"
    yield from (f"trapezoid {' '.join(rise + fall)}" for rise, fall in pairwise(edges))
    yield f"ramp {' '.join(edges[-1])}"


def _table(labels: Sequence[Sequence[str]], cells: Sequence[str]) -> list[str]:
    *down, across = labels
    if down:
        rows = [("", *[""] * len(down), *across)]
        for k, names in enumerate(product(*down)):
            rows.append(("", *names, *cells[k * len(across) : (k + 1) * len(across)]))
    else:
        rows = [("", *pair) for pair in zip(across, cells, strict=True)]
    return aligned(rows)
