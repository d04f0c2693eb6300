"""A table for a number. Its terms are triangles that meet at the marks, so it interpolates.

Least squares alone would put wild values in the cells that few rows reach. So the cells are a mean,
plus a step between each two neighbouring terms, plus the ever smaller products of steps, and ridge
regression draws all but the mean towards 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.drafting.grid import Grid, Marks, Score, between_values, by_cell
from gumption.evolve.fitting.drafting.survey import Column

_PLACES = 7  # that are tried for a mark
_STEP = 0.3  # the usual size of a product of steps, as a share of that of one fewer
_RIDGES = np.geomspace(1e-10, 1e3, 40)[:, None]  # the evidence chooses among them


class Interpolation(Grid):
    most_rows, enough, fewest_marks = 2_000, 1e-4, 0

    def __init__(self, output: Column, inputs: Sequence[Column]) -> None:
        super().__init__(output, inputs)
        self._mean = output.numbers.mean()
        self._wanted = output.numbers - self._mean
        self._places = {
            k: between_values(column.numbers, _PLACES)
            for k, column in enumerate(inputs)
            if column.is_number
        }

    def additions(self, marks: Marks) -> Iterator[tuple[int, float]]:
        return ((k, place) for k, places in self._places.items() for place in places)

    def score(self, marks: Marks) -> Score:
        return self._regression(marks)[0]

    def cells(self, marks: Marks) -> Floats:
        steps = by_cell(self._steps(k, marks[k]) for k in sorted(marks))
        return np.asarray(self._mean + self._regression(marks)[1] @ steps, float)

    def _regression(self, marks: Marks) -> tuple[Score, Floats]:
        """The score and the weights, under the ridge that has the most evidence."""
        features = np.ones((1, self.rows))
        for k in sorted(marks):
            own = self._features(k, marks[k])
            features = (features[:, None] * own).reshape(-1, self.rows)
        sizes, axes = np.linalg.eigh(features @ features.T)
        sizes, along = sizes.clip(min=0), axes.T @ (features @ self._wanted)

        total = self._wanted @ self._wanted
        unexplained = (total - (along**2 / (sizes + _RIDGES)).sum(axis=1)).clip(min=1e-12 * total)
        surprises = (self.rows * np.log(unexplained) + np.log1p(sizes / _RIDGES).sum(axis=1)) / 2
        best = surprises.argmin()
        weights = axes @ (along / (sizes + _RIDGES[best]))
        error = float(np.mean((weights @ features - self._wanted) ** 2))
        return Score(float(surprises[best]), error, error), weights

    def _features(self, k: int, own: tuple[float, ...]) -> Floats:
        """Each of `_steps` in each row of the data."""
        column, steps = self.inputs[k], self._steps(k, own)
        if not column.is_number:
            return steps[:, column.numbers.astype(np.intp)]
        peaks = (column.part.low, *own, column.part.high)
        return np.array([np.interp(column.numbers, peaks, step) for step in steps])

    def _steps(self, k: int, own: tuple[float, ...]) -> Floats:
        """A row of ones, and one for each way in which the terms may differ from their mean."""
        count = self.terms(k, own)
        if self.inputs[k].is_number:
            differences = np.tri(count - 1, count) - 0.5
        else:  # options have no order, so these are orthonormal
            differences = np.linalg.svd(np.eye(count) - 1 / count)[2][:-1]
        return np.vstack([np.ones(count), _STEP * differences])
