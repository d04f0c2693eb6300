"""A table for a flag or a choice. Its terms are the stretches between the marks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import lgamma, prod

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.drafting.grid import Grid, Marks, Score, between_values, by_cell
from gumption.evolve.fitting.drafting.survey import Column

_PLACES = 511  # that are tried for a mark
_NEIGHBOUR = 1e-3  # what a row counts for in the next cell, which settles empty cells and ties

_log_gamma = np.vectorize(lgamma, otypes=[float])


class Classification(Grid):
    most_rows, enough, fewest_marks = 20_000, 0.03, 1

    def __init__(self, output: Column, inputs: Sequence[Column]) -> None:
        super().__init__(output, inputs)
        self._wanted, self._options = output.numbers.astype(np.intp), output.option_count
        # Dirichlet's prior: each cell starts with one row, shared out as the whole data is.
        self._prior = (self._counts({})[0] + 1) / (self.rows + self._options)
        self._places = {
            k: np.array(between_values(column.numbers, _PLACES))
            for k, column in enumerate(inputs)
            if column.is_number
        }
        self._stretches = {k: at.searchsorted(inputs[k].numbers) for k, at in self._places.items()}

    def additions(self, marks: Marks) -> Iterator[tuple[int, float]]:
        """For each input, the mark that leaves the cells purest."""
        filled, cells = np.unique(self._cell_of_each_row(marks), return_inverse=True)
        for k, places in self._places.items():
            below = self._tally(
                self._stretches[k] * len(filled) + cells, len(filled) * (len(places) + 1)
            )
            below = below.reshape(-1, len(filled), self._options).cumsum(axis=0)
            purities = _purity(below[:-1]) + _purity(below[-1] - below[:-1])
            yield k, float(places[purities.argmax()])

    def score(self, marks: Marks) -> Score:
        counts, prior = self._counts(marks), self._prior
        counts = counts[counts.any(axis=1)]
        evidence = (_log_gamma(counts + prior) - _log_gamma(prior)).sum()
        evidence -= _log_gamma(counts.sum(axis=1) + 1).sum()
        wrong = self.rows - counts.max(axis=1).sum()
        return Score(-float(evidence), float(self.rows - _purity(counts)), float(wrong))

    def cells(self, marks: Marks) -> Floats:
        nearness = by_cell(self._nearness(k, marks[k]) for k in sorted(marks))
        return np.asarray((nearness @ self._counts(marks)).argmax(axis=1), float)

    def _nearness(self, k: int, own: tuple[float, ...]) -> Floats:
        terms = np.arange(self.terms(k, own))
        apart = abs(terms[:, None] - terms) if self.inputs[k].is_number else terms[:, None] != terms
        return np.asarray((_NEIGHBOUR / self.rows) ** apart, float)

    def _counts(self, marks: Marks) -> NDArray[np.intp]:
        return self._tally(self._cell_of_each_row(marks), prod(self.shape(marks)))

    def _tally(self, groups: NDArray[np.intp], size: int) -> NDArray[np.intp]:
        """For each group of rows, how many want each option."""
        counts = np.bincount(groups * self._options + self._wanted, minlength=size * self._options)
        return counts.reshape(size, self._options)

    def _cell_of_each_row(self, marks: Marks) -> NDArray[np.intp]:
        cells = np.zeros(self.rows, np.intp)
        for k in sorted(marks):
            column = self.inputs[k]
            terms = (
                np.searchsorted(marks[k], column.numbers) if column.is_number else column.numbers
            )
            cells = cells * self.terms(k, marks[k]) + terms.astype(np.intp)
        return cells


def _purity(counts: NDArray[np.intp]) -> Floats:
    """The rows of some cells, less their Gini impurity. The last axes are cells and options."""
    squares, rows = np.einsum("...i,...i", counts, counts), np.einsum("...i->...", counts)
    purity: Floats = (squares / np.maximum(rows, 1)).sum(axis=-1)
    return purity
