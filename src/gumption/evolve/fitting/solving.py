"""Least squares and evolution in turns, each on the genes that suit it."""

from __future__ import annotations

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.descent import Descent
from gumption.evolve.fitting.problem import Loss, Problem
from gumption.evolve.fitting.residuals import connected
from gumption.evolve.fitting.search import Search
from gumption.evolve.fitting.tidying import Tidier

_MOST_ROUNDS = 4
_LEAST_GAIN = 0.02  # of the loss, for another round or the other order to be worth it


class Solver:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._floor = problem, problem.floor
        self._descent, self._search = Descent(problem), Search(problem)
        self._is_evolved = problem.comparison.is_read & ~self._descent.has_slope
        self._is_param = problem.space.is_param

    def solve(self) -> Floats:
        problem, start = self._problem, self._problem.space.start
        problem.report("start", problem.loss(start))
        genes, loss = self._in_turns(start)
        # Points may have bent to make up for a wrong cell or threshold, and so have hidden it.
        is_mixed = self._is_evolved.any() and self._descent.has_had_slope.any()
        if is_mixed and loss.fitted > self._floor:
            evolved = self._search.improve(start, self._is_evolved & ~self._descent.has_slope)
            if (evolved != start).any():
                other, own = self._in_turns(evolved)
                if own.held_out < loss.held_out * (1 - _LEAST_GAIN):
                    genes = other
        genes, loss = self._no_worse(Tidier(problem, genes, self._is_evolved).tidied())
        problem.report("rounding", loss)
        return genes

    def _no_worse(self, genes: Floats) -> tuple[Floats, Loss]:
        """Outputs that share no genes with the others are put back, unless they have improved."""
        problem = self._problem
        loss, start = problem.loss(genes), problem.space.start
        for _, is_own in connected(problem.comparison.bearing & (genes != start)):
            undone = np.where(is_own, start, genes)
            old = problem.loss(undone)
            is_worse = loss.held_out > old.held_out + self._floor or loss.fitted >= old.fitted
            if is_worse and problem.space.allows(undone[None])[0]:
                genes, loss = undone, old
        return genes, loss

    @property
    def is_unused(self) -> Mask:
        """Which genes were found to make no difference in any fitted row."""
        search, has_mattered = self._search, self._descent.has_had_slope | self._search.has_mattered
        is_unused: Mask = ~has_mattered & (search.is_tried | ~self._is_evolved)
        return is_unused

    def _in_turns(self, genes: Floats) -> tuple[Floats, Loss]:
        """A stage's work is kept unless the held-out rows say that it has only learnt noise."""
        loss, stages = self._problem.loss(genes), (self._descend, self._evolve)
        luck = 1 + 4 / max(len(self._problem.held_out), 1)
        for turn in range(_MOST_ROUNDS * len(stages)):
            before, trial = loss, stages[turn % len(stages)](genes)
            if (trial != genes).any():
                own = self._problem.loss(trial)
                if own.fitted <= loss.fitted and own.held_out <= loss.held_out * luck + self._floor:
                    genes, loss = trial, own
            has_stalled = not loss.fitted < before.fitted * (1 - _LEAST_GAIN)
            if turn and (has_stalled or loss.fitted <= self._floor):
                break
        return genes, loss

    def _descend(self, genes: Floats) -> Floats:
        descent = self._descent
        genes = descent.improve(genes, descent.has_slope)
        # A param with no slope in any row may yet have one elsewhere in its range.
        self._is_evolved |= self._is_param & descent.has_slope & ~descent.has_had_slope
        if self._problem.fitted_loss(genes) <= self._floor:
            return genes
        if (jumps := descent.jumps(genes)).any():  # they may have held the others back
            self._is_evolved |= jumps
            return descent.improve(genes, descent.has_slope & ~jumps)
        return genes

    def _evolve(self, genes: Floats) -> Floats:
        """Params join in where least squares saw only a part: cross-entropy, or fixed memory."""
        problem = self._problem
        is_partial = not problem.residuals.is_the_loss or problem.comparison.is_remembered.any()
        is_polished = self._is_param & self._descent.has_slope & is_partial
        is_free = self._is_evolved | is_polished
        if problem.fitted_loss(genes) <= self._floor:  # all that is left is to see which matter
            is_free &= ~self._descent.has_had_slope
        return self._search.improve(genes, is_free)
