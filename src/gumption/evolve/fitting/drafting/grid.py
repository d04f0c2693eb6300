"""Choosing a small table for some data: its inputs, where their terms lie, and its cells.

The table grows a term at a time, wherever that best explains the data, until no more is worth its
cells. Tables are compared by their Bayesian evidence, which charges for cells that fit only noise.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import log, prod
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.drafting.survey import Column

MOST_TERMS = 5
_MOST_CELLS = 64
_LEAST_GAIN = 0.08  # of the error that is left, for the table to grow
_SURPRISE_OF_A_CELL = 0.5  # since people have to read it
_MOST_PAIRED = 20  # inputs that are also tried two at a time

Marks = dict[int, tuple[float, ...]]
"""By the index of each input of the table, the places inside its range where its terms change."""


class Score(NamedTuple):
    surprise: float  # −log of the evidence
    error: float  # which every useful term lessens
    loss: float  # which only a term that changes a decision lessens


class Grid(ABC):
    most_rows: ClassVar[int]  # that a draft needs
    enough: ClassVar[float]  # the share of the error that may be left, since fitting moves marks
    fewest_marks: ClassVar[int]  # with which a number has two terms

    def __init__(self, output: Column, inputs: Sequence[Column]) -> None:
        self.output, self.inputs, self.rows = output, inputs, len(output.numbers)

    @abstractmethod
    def score(self, marks: Marks) -> Score: ...

    @abstractmethod
    def cells(self, marks: Marks) -> Floats:
        """Each one's number or option's index. The last of the inputs changes fastest."""

    @abstractmethod
    def additions(self, marks: Marks) -> Iterable[tuple[int, float]]:
        """New marks that are worth trying, each with its input."""

    def grown(self) -> Marks:
        """It is empty if no input tells much."""
        marks: Marks = {}
        negligible = self.enough * self.score(marks).error
        while self.score(marks).error > negligible:
            larger = self._best(marks, self._larger(marks), _LEAST_GAIN)
            larger = larger or self._best(marks, self._with_pairs(marks), _LEAST_GAIN)
            if not (larger or marks):  # a weak table is better than none
                larger = self._best(marks, self._larger(marks), 0)
            if not larger:
                break
            marks = larger
        return self._pruned(marks)

    def _best(self, marks: Marks, larger: Iterable[Marks], least_gain: float) -> Marks | None:
        """The one with the most evidence for its size, of those that are worth their cells."""
        tried = [(self.score(m), m) for m in larger if prod(self.shape(m)) <= _MOST_CELLS]
        now, luck = self.score(marks), log(len(tried) or 1)  # that the best of so many may have
        worthy = [
            (score.surprise + _SURPRISE_OF_A_CELL * prod(self.shape(other)), other)
            for score, other in tried
            if score.surprise + luck < now.surprise and score.error < now.error * (1 - least_gain)
        ]
        return min(worthy, key=itemgetter(0))[1] if worthy else None

    def _pruned(self, marks: Marks) -> Marks:
        """Without the terms that later ones have made needless."""
        guess, loss = self.score({}).loss, self.score(marks).loss
        if loss >= guess:
            return {}
        allowed = min(loss * _LEAST_GAIN / 2, (guess - loss) * _LEAST_GAIN / 2)
        most = max(loss + allowed, self.enough * guess)
        while smaller := [m for m in self._smaller(marks) if self.score(m).loss <= most]:
            marks = min(smaller, key=lambda m: self.score(m).loss)
        return marks

    def _larger(self, marks: Marks) -> Iterator[Marks]:
        for k, column in enumerate(self.inputs):
            if k not in marks and not (column.is_number and self.fewest_marks):
                yield marks | {k: ()}
        for k, place in self.additions(marks):
            own = marks.get(k, ())
            if self.terms(k, own) < MOST_TERMS and place not in own:
                yield marks | {k: tuple(sorted((*own, place)))}

    def _with_pairs(self, marks: Marks) -> Iterator[Marks]:
        """Two inputs may tell much together and nothing apart, as in a product."""
        unused = [k for k in range(len(self.inputs)) if k not in marks][:_MOST_PAIRED]
        first_marks = {
            k: between_values(self.inputs[k].numbers, self.fewest_marks)
            if self.inputs[k].is_number
            else ()
            for k in unused
        }
        for pair in combinations(unused, 2):
            yield marks | {k: first_marks[k] for k in pair}

    def _smaller(self, marks: Marks) -> Iterator[Marks]:
        for k, own in marks.items():
            if len(marks) > 1:
                yield {other: places for other, places in marks.items() if other != k}
            if len(own) > self.fewest_marks:
                yield from (marks | {k: own[:j] + own[j + 1 :]} for j in range(len(own)))

    def terms(self, k: int, own: tuple[float, ...]) -> int:
        column = self.inputs[k]
        return len(own) + 2 - self.fewest_marks if column.is_number else column.option_count

    def shape(self, marks: Marks) -> list[int]:
        return [self.terms(k, marks[k]) for k in sorted(marks)]


def by_cell(matrices: Iterable[Floats]) -> Floats:
    """From a matrix over each input's terms, one over the table's cells."""
    product: NDArray[Any] = np.ones((1, 1))
    for matrix in matrices:
        product = np.kron(product, matrix)
    return product


def between_values(numbers: Floats, count: int) -> tuple[float, ...]:
    """Up to this many even quantiles, each moved to halfway from one of the values to the next."""
    values = np.unique(numbers)
    middles = (values[:-1] + values[1:]) / 2
    if len(middles) > count:
        quantiles = np.sort(numbers)[np.arange(1, count + 1) * len(numbers) // (count + 1)]
        below = np.searchsorted(values, quantiles).clip(max=len(middles) - 1)
        middles = middles[np.unique(below)]
    return tuple(middles.tolist())
