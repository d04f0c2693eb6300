"""One fit: the brain's genes, its examples, and how well any values of the genes do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.comparison import Comparison
from gumption.evolve.fitting.crowd import Population
from gumption.evolve.fitting.examples import Rows
from gumption.evolve.fitting.kernel import Kernel
from gumption.evolve.fitting.residuals import Residuals
from gumption.evolve.fitting.space import Space
from gumption.model import FuzzyOutput

EXACT = 1e-14  # a loss that is only rounding

# Work is counted in operations of the tape, and not in seconds, so that a fit can be repeated.
_WORK_FOR_A_GENOME = 3e7
_FEWEST_ROWS, _MOST_ROWS = 256, 20_000  # in a sample
_MOST_INEXACT = 1e-7
_SLOW_ROW = 10_000  # operations


class Loss(NamedTuple):
    """Means over rows. With none held out, both are of the fitted ones."""

    fitted: float
    held_out: float


class Problem:
    def __init__(
        self,
        space: Space,
        comparison: Comparison,
        is_held: Mask,
        seed: int,
        report: Callable[[str, Loss], None],
        decisions: Mapping[str, Floats],
    ) -> None:
        """`decisions` are those of the brain as it is written."""
        self.space, self.comparison, self.seed, self.report = space, comparison, seed, report
        self.residuals, self._is_held = Residuals(comparison), is_held
        shuffled = np.random.default_rng(seed).permutation(len(is_held))  # so any start is a sample
        self.fitted, self.held_out = shuffled[~is_held[shuffled]], shuffled[is_held[shuffled]]
        self.floor = max(2 * self._inexactness(decisions), 100 * EXACT)  # too small to matter

    def chance_gain(self, *, is_scanned: bool) -> float:
        """The share of the loss that one gene may gain by fitting noise.

        That is two standard errors, or more if it is the best of many values that were tried.
        """
        rows = len(self.fitted)
        return float(2 * np.log(1 + rows) / rows) if is_scanned else 4 / rows

    def sample_size(self, work_for_a_row: float, work: float) -> int:
        return int(np.clip(work / work_for_a_row, _FEWEST_ROWS, _MOST_ROWS))

    def tables(self, genes: Floats) -> tuple[Floats, Floats]:
        """The fitted rows and the held-out ones."""
        return self._split(genes) if self.comparison.is_play else self._fixed_tables

    @cached_property
    def _fixed_tables(self) -> tuple[Floats, Floats]:
        return self._split(self.space.start)

    def _split(self, genes: Floats) -> tuple[Floats, Floats]:
        table = self.comparison.table(genes)
        fitted = table.take(self.fitted, 1)
        return fitted, table.take(self.held_out, 1) if len(self.held_out) else fitted

    def loss(self, genes: Floats, rows: int | None = None) -> Loss:
        """In the first few `rows`, or in all."""
        if self.comparison.is_play:
            return Loss(*self._whole_population.losses(genes[None])[:2, 0].tolist())
        return Loss(*(self._mean(table[:, :rows], genes) for table in self._fixed_tables))

    def fitted_loss(self, genes: Floats, rows: int | None = None) -> float:
        if self.comparison.is_play:
            return self.loss(genes).fitted
        return self._mean(self._fixed_tables[0][:, :rows], genes)

    def stakes(self, genes: Floats) -> Floats:
        """For each gene, the share of the fitted loss that is in the outputs which rest on it."""
        comparison = self.comparison
        if comparison.bearing.all():
            return np.ones(len(genes))
        table = self.tables(genes)[0][:, :_MOST_ROWS]
        kernel = comparison.kernel([*map(comparison.miss, comparison.results)], rows=table.shape[1])
        losses = np.nansum(kernel(table, genes), axis=1)
        stakes: Floats = losses @ comparison.bearing / (losses.sum() or 1)
        return stakes

    def _inexactness(self, decisions: Mapping[str, Floats]) -> float:
        """The loss against the brain's own decisions. It is not 0 if moving terms are sampled."""
        comparison, start = self.comparison, self.space.start
        if not any(isinstance(part, FuzzyOutput) for part in comparison.program.model.all_parts):
            return 0.0
        rows = self.fitted[:_FEWEST_ROWS]
        table = comparison.table(start).take(rows, 1)
        for result in comparison.results:
            own = decisions[result.name][rows] if result.kind == "number" else np.nan
            table[comparison.columns.index(comparison.wanted[result.name])] = own
        return min(self._mean(table, start), _MOST_INEXACT)

    def _mean(self, table: Floats, genes: Floats) -> float:
        found = self._row_kernel(table, genes)
        mean = float((found**2 if self.residuals.is_the_loss else found).sum()) / table.shape[1]
        return mean if mean == mean else np.inf

    @cached_property
    def _row_kernel(self) -> Kernel:
        if self.residuals.is_the_loss:
            return self.residuals.kernel
        return self.comparison.kernel([self.comparison.loss])

    def population(self, genes: Floats, is_free: Mask) -> Population:
        """For genomes that differ from these genes only in the free ones.

        An output's terms are sampled if they can move, so it may pay to compile the others in.
        """
        if is_free.all() or self.residuals.kernel.cost < _SLOW_ROW:
            return self._whole_population
        comparison = self.comparison.narrowed(genes, is_free)
        return self._population(comparison, np.flatnonzero(is_free))

    @cached_property
    def _whole_population(self) -> Population:
        return self._population(self.comparison, np.arange(len(self.space)))

    def _population(self, comparison: Comparison, genes: Rows) -> Population:
        """Unless this is play, it is scored on a sample."""
        size = self.sample_size(comparison.kernel([comparison.loss]).cost, _WORK_FOR_A_GENOME)
        sample = np.concatenate([self.fitted[:size], self.held_out[: size // 4]])
        rows = np.arange(len(self._is_held)) if self.comparison.is_play else sample
        return Population(comparison, genes, rows, self._is_held)
