"""Choosing a small table for some data: its inputs, where their terms lie, and its cells.

The table grows a term at a time, wherever that lessens the squared error most, until no more is
worth its cells. For a number, terms are triangles that meet at knots, so the table interpolates.
For a flag or a choice they are stretches between cuts, so it classifies.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import prod

import numpy as np

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.survey import Column

MOST_TERMS = 5
_MOST_CELLS = 64
_LEAST_GAIN = 0.1  # of the error that is left, for the table to grow
_MOST_PAIRED = 20  # inputs that are also tried two at a time
_RIDGE = 1e-3  # in rows: a cell that no row reaches is drawn to the mean

Marks = dict[int, tuple[float, ...]]
"""By the index of each input of the table, its knots or cuts inside its range."""


class Grid:
    def __init__(
        self, output: Column, inputs: Sequence[Column], ranges: Sequence[tuple[float, float]]
    ) -> None:
        self._inputs, self._ranges, self._rows = inputs, ranges, len(output.numbers)
        self.is_smooth = output.part.kind == "number"
        self._wanted = output.numbers[:, None] if self.is_smooth else _indicators(output)
        self._mean = self._wanted.mean(axis=0)
        # The share of the variance that may be left, since fitting will move the marks.
        self._enough, places = (1e-4, 7) if self.is_smooth else (0.03, 63)
        shares = np.arange(1, places + 1) / (places + 1)
        self._places = [_between_values(column.numbers, shares) for column in inputs]

    def grown(self) -> Marks:
        marks: Marks = {}
        error = variance = self._error(marks)
        while error > self._enough * variance:
            found = self._best(marks, error, self._larger(marks))
            if not (found := found or self._best(marks, error, self._with_pairs(marks))):
                break
            marks, error = found, self._error(found)
        most = max(error / (1 - _LEAST_GAIN / 2), self._enough * variance)
        while smaller := [m for m in self._smaller(marks) if self._error(m) <= most]:
            marks = min(smaller, key=self._error)  # a later term has made this one needless
        return marks

    def _smaller(self, marks: Marks) -> Iterator[Marks]:
        for k, own in marks.items():
            if len(marks) > 1:
                yield {other: at for other, at in marks.items() if other != k}
            if self._terms(k, own) > 2:
                yield from (marks | {k: own[:j] + own[j + 1 :]} for j in range(len(own)))

    def _best(self, marks: Marks, error: float, larger: Iterator[Marks]) -> Marks | None:
        """The one with the best Bayesian information criterion, if it is worth its cells."""
        best, least = None, 0.0
        for other in larger:
            if self._cells(other) <= min(_MOST_CELLS, self._rows / 2):
                ratio = max(self._error(other) / error, 1e-9)
                added = (self._cells(other) - self._cells(marks)) * self._wanted.shape[1] + 1
                score = self._rows * np.log(ratio) + added * np.log(self._rows)
                if ratio < 1 - _LEAST_GAIN and score < least:
                    best, least = other, score
        return best

    def _larger(self, marks: Marks) -> Iterator[Marks]:
        for k, column in enumerate(self._inputs):
            is_number, own = column.part.kind == "number", marks.get(k, ())
            if k not in marks and (self.is_smooth or not is_number):
                yield marks | {k: ()}
            if is_number and self._terms(k, own) < MOST_TERMS:
                yield from (marks | {k: tuple(sorted({*own, at}))} for at in self._places[k])

    def _with_pairs(self, marks: Marks) -> Iterator[Marks]:
        """Two inputs may tell much together and nothing apart, as in a product."""
        unused = [k for k in range(len(self._inputs)) if k not in marks][:_MOST_PAIRED]
        for pair in combinations(unused, 2):
            middles = {k: self._places[k][len(self._places[k]) // 2 :][:1] for k in pair}
            is_cut = {k: self._inputs[k].part.kind == "number" and not self.is_smooth for k in pair}
            yield marks | {k: middles[k] if is_cut[k] else () for k in pair}

    def _terms(self, k: int, own: tuple[float, ...]) -> int:
        part = self._inputs[k].part
        return len(own) + 1 + self.is_smooth if part.kind == "number" else len(part.options) or 2

    def _cells(self, marks: Marks) -> int:
        return prod(self._terms(k, own) for k, own in marks.items())

    def _degrees(self, k: int, own: tuple[float, ...]) -> Floats:
        """A column for each of the input's terms."""
        column, (low, high) = self._inputs[k], self._ranges[k]
        if column.part.kind != "number":
            return _indicators(column)
        tops = np.eye(self._terms(k, own))
        if not self.is_smooth:
            return np.asarray(tops[np.searchsorted(own, column.numbers)])
        knots = (low, *own, high)
        return np.column_stack([np.interp(column.numbers, knots, top) for top in tops])

    def _strengths(self, marks: Marks) -> Floats:
        strengths = np.ones((self._rows, 1))
        for k in sorted(marks):
            degrees = self._degrees(k, marks[k])
            strengths = (strengths[:, :, None] * degrees[:, None]).reshape(self._rows, -1)
        return strengths

    def _solved(self, strengths: Floats) -> Floats:
        normal = strengths.T @ strengths + _RIDGE * np.eye(strengths.shape[1])
        found = np.linalg.solve(normal, strengths.T @ (self._wanted - self._mean))
        return np.asarray(found + self._mean, float)

    def _error(self, marks: Marks) -> float:
        strengths = self._strengths(marks)
        return float(((strengths @ self._solved(strengths) - self._wanted) ** 2).mean())

    def cells(self, marks: Marks) -> Floats:
        """Each one's number or option's index. The last of the inputs changes fastest."""
        values = self._solved(self._strengths(marks))
        return values[:, 0] if self.is_smooth else values.argmax(axis=1).astype(float)


def _indicators(column: Column) -> Floats:
    return np.eye(len(column.part.options) or 2)[column.numbers.astype(np.intp)]


def _between_values(numbers: Floats, shares: Floats) -> tuple[float, ...]:
    """About these quantiles, each halfway from one of the values to the next."""
    values = np.unique(numbers)
    if len(values) < 2:
        return ()
    below = np.searchsorted(values, np.quantile(numbers, shares, method="lower"))
    below = np.unique(below.clip(max=len(values) - 2))
    return tuple(((values[below] + values[below + 1]) / 2).tolist())
