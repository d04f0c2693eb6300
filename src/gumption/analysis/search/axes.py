"""The values that each input of a tape can take, cut wherever a result bends or jumps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from math import floor, inf, isfinite, log10

import numpy as np

from gumption.analysis.search.graph import Floats, Graph, operation
from gumption.tape import Value

_MOST_CUTS = 1024
_CUT_BUDGET = 600_000_000  # nodes × cuts: the cell filter keeps some bits for each such pair
_MOST_LINES = 16
_Line = tuple[float, float]  # scale and offset: a value follows scale × input + offset somewhere


@dataclass(frozen=True)
class Domain:
    """The numbers in low..high, except those strictly between the ends of one of the `holes`."""

    low: float = -inf
    high: float = inf
    is_whole: bool = False
    may_be_nan: bool = False
    holes: tuple[tuple[float, float], ...] = ()  # in ascending order

    def narrowed(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least member from each `low` up, and the greatest from each `high` down."""
        if self.is_whole:
            low, high = np.ceil(low), np.floor(high)
        if self.holes:
            starts, ends = np.array([(-inf, -inf), *self.holes]).T
            under_low, under_high = (np.maximum(starts.searchsorted(x) - 1, 0) for x in (low, high))
            low = np.maximum(low, ends[under_low])
            high = np.where(high < ends[under_high], starts[under_high], high)
        return low, high


class Axis:
    """A domain with its break points. Its cells are those points and the intervals between."""

    def __init__(self, domain: Domain, cuts: Iterable[float], most: int = _MOST_CUTS) -> None:
        self.domain = domain
        low, high = domain.low, domain.high
        marks = np.array([*cuts, low, high, *chain(*domain.holes)], dtype=float)
        if domain.is_whole:
            marks = np.round(marks)
        marks = np.unique(marks[np.isfinite(marks) & (marks >= low) & (marks <= high)])
        if len(marks) > most:
            marks = marks[np.linspace(0, len(marks) - 1, most).astype(int)]
        self.cuts: Floats = marks if len(marks) else np.zeros(1)

    @cached_property
    def cells(self) -> tuple[Floats, Floats, Floats]:
        """The least, the greatest and a round value of each cell, in ascending order."""
        cuts, margin = self.cuts.tolist(), self._margin
        round_values = [
            _round_value_between(a, b)
            for a, b in pairwise([cuts[0] - margin, *cuts, cuts[-1] + margin])
        ]
        low, high, points = (np.empty(2 * len(cuts) + 1) for _ in range(3))
        low[1::2] = high[1::2] = points[1::2] = cuts
        low[::2] = [self.domain.low, *np.nextafter(self.cuts, inf)]
        high[::2] = [*np.nextafter(self.cuts, -inf), self.domain.high]
        points[::2] = np.round(round_values) if self.domain.is_whole else round_values
        low, high = self.domain.narrowed(low, high)
        kept = low <= high
        points = self.domain.narrowed(points, points)[0]
        return low[kept], high[kept], np.clip(points[kept], low[kept], high[kept])

    @property
    def points(self) -> Floats:
        """One value from each cell."""
        return self.cells[2]

    @property
    def _margin(self) -> float:
        return max(float(self.cuts[-1]) / 2 - float(self.cuts[0]) / 2, 2.0)

    def finite(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Intervals with each infinite side brought in to a little past the last break point."""
        bottom, top = np.minimum(high, self.cuts[0]), np.maximum(low, self.cuts[-1])
        return (
            np.where(np.isinf(low), bottom - np.maximum(self._margin, abs(bottom)), low),
            np.where(np.isinf(high), top + np.maximum(self._margin, abs(top)), high),
        )

    def draw(self, low: Floats, high: Floats, random: np.random.Generator) -> Floats:
        """A value from each interval: as often one of `points` as any other."""
        first, stop = self.points.searchsorted(low), self.points.searchsorted(high, "right")
        fraction, coin = random.random((2, len(low)))
        listed = self.points.take((first + fraction * (stop - first)).astype(int), mode="clip")
        left, right = self.finite(low, high)
        anywhere = np.clip(left * (1 - fraction) + right * fraction, low, high)
        if self.domain.is_whole:
            anywhere = np.round(anywhere)
        anywhere = self.domain.narrowed(anywhere, anywhere)[0]
        values = np.where((stop > first) & (coin < 0.5), listed, anywhere)
        return np.where(self.domain.may_be_nan & (coin > 0.9), np.nan, values)


def _round_value_between(a: float, b: float) -> float:
    """A number with few digits, near the middle."""
    middle, quarter = a / 2 + b / 2, b / 4 - a / 4
    return round(middle, -floor(log10(quarter))) + 0.0 if 0 < quarter < 1e300 else middle


def axes_of(graph: Graph, domains: Mapping[Value, Domain]) -> list[Axis]:
    """An axis for each input, cut where a linear function of it meets a constant."""
    exact: list[set[float]] = [set() for _ in graph.inputs]
    solved: list[set[float]] = [set() for _ in graph.inputs]
    lines: dict[Value, list[_Line]] = {slot: [(1.0, 0.0)] for slot in graph.inputs}
    for node in graph.nodes:
        if node in lines or (index := graph.sole_input(node)) is None:
            continue
        op, operands = operation(node)
        followed = [line for operand in operands for line in lines.get(operand, ())]
        for level in _levels(op, operands):
            for scale, offset in followed:
                if (scale, offset) == (1, 0):
                    exact[index].add(level)
                elif scale:
                    solved[index].add(_solution(scale, offset, level))
        lines[node] = list(dict.fromkeys(_propagated(op, operands, followed)))[:_MOST_LINES]
    axes, most = (
        [],
        min(max(_CUT_BUDGET // (1 + len(graph.nodes) * len(graph.inputs)), 16), _MOST_CUTS),
    )
    for slot, known, rounded in zip(graph.inputs, exact, solved, strict=True):
        to_nine_digits = {f"{cut:.9g}" for cut in known}
        extra = (cut for cut in rounded if f"{cut:.9g}" not in to_nine_digits)
        axes.append(Axis(domains[slot], [*known, *extra], most))
    return axes


def _levels(op: str, operands: tuple[Value, ...]) -> list[float]:
    """The values of a varying operand at which this operation bends, flips or passes zero."""
    if op == "abs":
        return [0.0]
    if op not in ("lt", "le", "eq", "min", "max", "sub"):
        return []
    tables = [level for side in operands if side.op == "lookup" for level in side.data.tolist()]
    return tables + [side.data for side in operands if side.op == "constant"]


def _solution(scale: float, offset: float, level: float) -> float:
    """Where a line has this level, less the noise of the arithmetic."""
    size = max(abs(level), abs(offset)) / abs(scale)
    cut = (level - offset) / scale
    return round(cut, 12 - floor(log10(size))) + 0.0 if 0 < size < 1e300 and isfinite(cut) else cut


def _propagated(op: str, operands: tuple[Value, ...], lines: list[_Line]) -> list[_Line]:
    """The lines that a result follows, given those of its operands."""
    mirrored = [(-scale, -offset) for scale, offset in lines]
    match op, [operand.constant for operand in operands]:
        case "min" | "max" | "select", _:
            return lines
        case "neg", _:
            return mirrored
        case "abs", _:
            return lines + mirrored
        case ("add", [float(c), None] | [None, float(c)]):
            return [(scale, offset + c) for scale, offset in lines]
        case "sub", [None, float(c)]:
            return [(scale, offset - c) for scale, offset in lines]
        case "sub", [float(c), None]:
            return [(scale, offset + c) for scale, offset in mirrored]
        case ("mul", [float(c), None] | [None, float(c)]):
            return [(scale * c, offset * c) for scale, offset in lines]
        case "div", [None, float(c)] if c:
            return [(scale / c, offset / c) for scale, offset in lines]
    return []
