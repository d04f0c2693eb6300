"""A first brain for a table of examples: named terms on the inputs that matter, and one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import ceil, floor, log10
from typing import Any

import numpy as np

from gumption import Brain, loads
from gumption.evolve.checks import Floats
from gumption.evolve.fitting.examples import held_out
from gumption.evolve.fitting.grid import Grid
from gumption.evolve.fitting.result import aligned
from gumption.evolve.fitting.survey import Column
from gumption.model import Input
from gumption.model.text import number_text, quoted
from gumption.support.errors import BrainError

_MOST_ROWS = 2_000  # a draft needs no more
_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("lowest", "low", "high", "highest"),
    5: ("lowest", "low", "medium", "high", "highest"),
}


def drafted(columns: Sequence[Column], holdout: Any, seed: int) -> Brain:
    """For the first of the columns, from the others. It does not look at the held-out rows."""
    is_held = held_out(len(columns[0].numbers), holdout, seed)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~is_held))[:_MOST_ROWS]
    if not rows.size:
        raise BrainError("the data has no rows", fix="Give each column a row for each example.")
    varied = [column for column in columns[1:] if np.ptp(column.numbers)]
    output, *inputs = (Column(part, numbers[rows]) for part, numbers in (columns[0], *varied))
    ranges = [_range_of(column.numbers) for column in varied]
    grid = Grid(output, inputs, ranges)
    if not (marks := grid.grown()):
        raise BrainError(
            f"no other column tells much of '{output.part.name}'",
            fix="Add more rows, or the columns that it depends on.",
        )

    lines, labels = [f"# Drafted from {len(is_held):,} rows of data."], []
    if unused := [quoted(c.part.name) for k, c in enumerate(inputs) if k not in marks]:
        lines.append(f"# These told too little to be worth more rules: {', '.join(unused)}.")
    for k in sorted(marks):
        part = inputs[k].part
        lines += ["", f"input {_declaration(part, ranges[k])}"]
        if part.kind == "number":
            shapes = list((_triangles if grid.is_smooth else _stretches)(marks[k], *ranges[k]))
            labels.append(_NAMES[len(shapes)])
            lines += aligned([("", *term) for term in zip(labels[-1], shapes, strict=True)], "<<<")
        else:
            labels.append(tuple(map(quoted, part.options)) or ("false", "true"))
    cells, part = grid.cells(marks), output.part
    extent = _range_of(np.append(columns[0].numbers, cells))
    axes = ", ".join(quoted(inputs[k].part.name) for k in sorted(marks))
    norm = " and by product" if grid.is_smooth and len(marks) > 1 else ""
    lines += ["", f"output {_declaration(part, extent)}"]
    lines += ["", f"table {quoted(part.name)} from {axes}{norm}"]
    if grid.is_smooth:
        texts = [_short(value, (extent[1] - extent[0]) / 1000) for value in cells]
    else:
        texts = [(tuple(map(quoted, part.options)) or ("-", "true"))[int(k)] for k in cells]
    return loads("\n".join([*lines, *_table(labels, texts), ""]))


def _declaration(part: Input, extent: tuple[float, float]) -> str:
    kinds = {
        "number": "..".join(map(number_text, extent)),
        "flag": "flag",
        "choice": f"one of {', '.join(map(quoted, part.options))}",
    }
    return f"{quoted(part.name)} {kinds[part.kind]}"


def _range_of(numbers: Floats) -> tuple[float, float]:
    low, high = float(numbers.min()), float(numbers.max())
    power = floor(log10((high - low) / 5 or 1))
    ends = floor(low / 10.0**power + 1e-9), ceil(high / 10.0**power - 1e-9)
    return float(f"{ends[0]}e{power}"), float(f"{ends[1]}e{power}")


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
    rows = [("", *[""] * len(down), *across)]
    for k, names in enumerate(product(*down)):
        rows.append(("", *names, *cells[k * len(across) : (k + 1) * len(across)]))
    if not down:
        rows = [("", *pair) for pair in zip(across, cells, strict=True)]
    return aligned(rows, "<" * len(rows[0]))
