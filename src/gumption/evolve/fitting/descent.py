"""Least squares, by SciPy's trust-region solver, for the genes that have slopes.

The solver holds a Jacobian of rows × genes. It uses that only through JᵀJ, Jᵀr and rᵀr, so it is
given a square one with the same products, and residuals of (‖r‖, 0, …, 0).
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.examples import Rows
from gumption.evolve.fitting.problem import EXACT, Loss, Problem
from gumption.evolve.fitting.residuals import Residuals

_WORK, _WORK_FOR_A_STEP = 3e11, 3e9
_FEWEST_STEPS, _MOST_STEPS = 5, 300
_PATIENCE, _LEAST_GAIN = 25, 0.01  # steps in which the held-out loss must fall by this share
_PATIENCE_AFTER_A_SAMPLE = 2
_RECENT = 4  # steps in which the fitted loss must fall, unless a net may be crossing a plateau
_ENOUGH_FOR_A_NET = 1e-6  # it never becomes exact, and so would go on and on
_MOST_GENES_FOR_SVD = 300
_STIFFNESS = 0.1  # the residual of two points that meet
_ROWS_FOR_A_GAP = 4  # to close one costs as much as this many wrong rows
_SHARPNESS_RANGE = (-1.0, 6.0)  # of its logarithm, about where it starts
_PROBE, _PROBED_ROWS = 0.03, 512  # of a gene's spread


class _Task(NamedTuple):
    """Some of the residuals, in some rows, and the variables that may change to lessen them."""

    residuals: list[int]
    fitted: Floats
    held_out: Floats
    free: Rows
    low: Floats
    high: Floats


class _Finished(Exception):
    pass


class Descent:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._residuals = problem, problem.residuals
        self._genes = len(problem.space)
        self.has_slope: Mask = self._residuals.has_slope[: self._genes]
        self.has_had_slope = np.zeros(self._genes, bool)  # in some row, at some step

    def improve(self, genes: Floats, is_free: Mask) -> Floats:
        if not is_free.any():
            return genes
        problem, space, residuals = self._problem, self._problem.space, self._residuals
        fitted, held_out = problem.tables(genes)
        sharpnesses = residuals.first_sharpnesses(fitted[:, :_PROBED_ROWS], genes)
        low = np.append(space.low, sharpnesses + _SHARPNESS_RANGE[0])
        high = np.append(space.high, sharpnesses + _SHARPNESS_RANGE[1])
        variables, is_free = np.append(genes, sharpnesses), np.append(is_free, sharpnesses < np.inf)
        for group, places in residuals.groups:
            if (free := places[is_free[places]]).size:
                variables = self._solved(_Task(group, fitted, held_out, free, low, high), variables)
        return variables[: self._genes]

    def _solved(self, task: _Task, start: Floats) -> Floats:
        """A sample of the rows does most of the work, and then all of them finish it."""
        work = _work_for_a_row(self._residuals, task)
        size = max(self._problem.sample_size(work, _WORK_FOR_A_STEP), 8 * len(task.free))
        sample = task._replace(fitted=task.fitted[:, :size], held_out=task.held_out[:, :size])
        variables = self._ran(sample, start, _PATIENCE)
        if size >= task.fitted.shape[1]:
            return variables
        if np.isfinite(self._residuals.loss(task.fitted, variables, task.residuals)):
            return self._ran(task, variables, _PATIENCE_AFTER_A_SAMPLE)
        return self._ran(task, start, _PATIENCE)  # it gives NaN in a row that the sample lacked

    def _ran(self, task: _Task, variables: Floats, patience: int) -> Floats:
        run = _Run(self._problem, task, patience)
        variables = run.solve(variables)
        self.has_had_slope |= run.has_had_slope[: self._genes]
        return variables

    def jumps(self, genes: Floats) -> Mask:
        """Which genes' slopes mislead, because a small change also flips some decisions."""
        problem, space, residuals = self._problem, self._problem.space, self._residuals
        is_rough = np.zeros(self._genes, bool)
        if not (probed := np.flatnonzero(self.has_slope & ~space.is_weight)).size:
            return is_rough
        rows = problem.sample_size(residuals.kernel.cost * len(probed), _WORK_FOR_A_STEP / 10)
        table = problem.tables(genes)[0][:, : max(rows, _PROBED_ROWS)]
        variables = np.append(genes, residuals.first_sharpnesses(table, genes))
        here = residuals.kernel(table, variables)
        negligible = _LEAST_GAIN * np.sum(here**2) + 1e-6 * table.shape[1]
        for gene in probed:
            step = _PROBE * space.spread[gene] * (np.arange(len(variables)) == gene)
            near, above, below = (
                residuals.kernel(table, variables + step * share) for share in (1e-6, 1, -1)
            )
            change = above - below
            surprise = np.nansum((change - 2e6 * (near - here)) ** 2)
            is_rough[gene] = surprise > 0.25 * np.nansum(change**2) + negligible
        return is_rough


class _Run:
    """One call of the solver. It keeps the last step that did about the best on held-out rows."""

    def __init__(self, problem: Problem, task: _Task, patience: int) -> None:
        self._problem, self._space, self._task = problem, problem.space, task
        self._residuals, self._rows = problem.residuals, task.fitted.shape[1]
        work = _work_for_a_row(self._residuals, task) * self._rows + len(task.free) ** 3
        self._steps = int(np.clip(_WORK / work, _FEWEST_STEPS, _MOST_STEPS))
        self._patience = patience
        self._is_net = np.isin(task.free, np.flatnonzero(self._space.is_weight)).any()
        self._fitted: list[float] = []  # the loss after each step
        self._held_out: list[float] = []  # the least so far
        self._units = np.ones(len(task.low))
        self._units[: len(self._space)] = self._space.spread
        self.has_had_slope = np.zeros(len(task.low), bool)

    def solve(self, variables: Floats) -> Floats:
        """The solver's variables are in spreads and start at 1, so its first step is about one."""
        from scipy.optimize import least_squares  # slow to import, and thresholds do without it

        task, free = self._task, self._task.free
        self._first = self._kept = variables
        start = np.ones(len(free))
        bounds = [1 + ((ends - variables) / self._units)[free] for ends in (task.low, task.high)]
        with suppress(_Finished), np.errstate(all="ignore"):
            least_squares(
                self._norm,
                start,
                self._jacobian,
                bounds,
                x_scale=1.0 if self._is_net else "jac",
                ftol=None,
                xtol=1e-10,
                gtol=None,
                max_nfev=4 * self._steps,
                tr_solver="exact" if len(free) <= _MOST_GENES_FOR_SVD else "lsmr",
            )
        return np.where(self.has_had_slope, self._kept.clip(task.low, task.high), variables)

    def _variables(self, x: Floats) -> Floats:
        variables, free = self._first.copy(), self._task.free
        variables[free] += (x - 1) * self._units[free]
        return variables

    def _springs(self, variables: Floats) -> Floats:
        """Residuals for the gaps between points that keep their order, each with its derivatives.

        A stiff one acts only when the points are about to meet. Under cross-entropy a weak one
        holds the gap, or else terms would turn crisp to do what the sharpness is there for.
        """
        space, pairs = self._space, np.arange(len(self._space.below))
        gaps = variables[space.above] - variables[space.below]
        springs = [(_STIFFNESS * (gaps < space.margins), space.margins)]
        if self._task.free[-1] >= len(space):  # a sharpness
            first = space.start[space.above] - space.start[space.below]
            springs.append((np.full(len(pairs), np.sqrt(_ROWS_FOR_A_GAP / self._rows)), first))
        found = np.zeros((len(springs), len(pairs), 1 + len(variables)))
        for rows, (stiffness, length) in zip(found, springs, strict=True):
            rows[:, 0] = stiffness * (1 - gaps / length)
            rows[pairs, 1 + space.below] = stiffness / length
            rows[pairs, 1 + space.above] = -stiffness / length
        return found.reshape(-1, 1 + len(variables))

    def _norm(self, x: Floats) -> Floats:
        variables, found = self._variables(x), np.zeros(1 + len(x))
        springs = self._springs(variables)[:, 0]
        loss = self._residuals.loss(self._task.fitted, variables, self._task.residuals)
        is_proper = self._space.loads(variables[None])[0]
        found[0] = np.sqrt(loss + springs @ springs) if is_proper else np.inf
        if not (self._fitted or np.isfinite(found[0])):  # it began by stepping off a bound
            raise _Finished
        return found

    def _jacobian(self, x: Floats) -> Floats:
        """The solver asks for this just where it has taken a step."""
        variables, task = self._variables(x), self._task
        matrix = self._residuals.normal_matrix(task.fitted, variables, task.residuals)
        self.has_had_slope |= matrix.diagonal()[1:] * self._units**2 > EXACT**2
        self._note(variables, float(matrix[0, 0]))
        springs = self._springs(variables)
        matrix += springs.T @ springs
        at, units = np.append(0, 1 + task.free), np.append(1, self._units[task.free])
        matrix = matrix[np.ix_(at, at)] * np.outer(units, units)
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-14 * len(matrix)) + 1e-200)
        # The first column of this factor of [r J]ᵀ[r J] is (‖r‖, 0, …, 0).
        factor: Floats = np.linalg.cholesky(matrix, upper=True)
        return factor[:, 1:]

    def _note(self, variables: Floats, fitted: float) -> None:
        task, residuals, space = self._task, self._residuals, self._space
        held_out = residuals.loss(task.held_out, variables, task.residuals)
        self._fitted.append(fitted)
        self._held_out.append(min([held_out, *self._held_out[-1:]]))
        genes = variables[: len(space)].clip(space.low, space.high)
        luck = max(_LEAST_GAIN, 4 / task.held_out.shape[1])
        if held_out <= self._held_out[-1] * (1 + luck) and space.allows(genes[None])[0]:
            self._kept = variables
        is_whole = residuals.is_the_loss and len(residuals.groups) == 1
        shown = Loss(fitted, held_out) if is_whole else self._problem.loss(genes, self._rows)
        self._problem.report("least squares", shown)
        if self._is_finished():
            raise _Finished

    def _is_finished(self) -> bool:
        losses = self._fitted
        if len(losses) > self._steps or losses[-1] < (
            _ENOUGH_FOR_A_NET if self._is_net else EXACT**2
        ):
            return True
        gains = -np.diff(losses[-3:])
        if len(gains) == 2 and gains[1] > 1.5 * gains[0]:  # it is speeding up, from far away
            return False
        # To fit one more row perfectly would gain 1 / rows of the loss, which means nothing.
        least_gain = min(1 / self._rows, _LEAST_GAIN)
        if _has_stalled(losses, _PATIENCE if self._is_net else _RECENT, least_gain):
            return True
        return _has_stalled(self._held_out, self._patience, _LEAST_GAIN)


def _work_for_a_row(residuals: Residuals, task: _Task) -> float:
    return residuals.with_slopes.cost + len(task.free) ** 2 / 4


def _has_stalled(losses: list[float], steps: int, least_gain: float) -> bool:
    return len(losses) > steps and losses[-1] > losses[-1 - steps] * (1 - least_gain)
