"""Numbers whose squares add up to a loss that has slopes, and their normal equations.

A number's is its error. A flag's or a choice's is the root of its cross-entropy, where the chance
of each option is a softmax of the degrees or scores that compete. Scores have no natural unit, so
each such output has a sharpness that is fitted along with the genes, and then thrown away.
"""

from __future__ import annotations

from functools import cached_property
from math import inf

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.comparison import Comparison
from gumption.evolve.fitting.examples import Rows
from gumption.evolve.fitting.kernel import Kernel
from gumption.lower import Program, Result
from gumption.lower.trace import each_node
from gumption.tape import Value
from gumption.tape.derivative import gradients

_NUMBERS_AT_ONCE = 2**19  # of the Jacobian, whatever the number of rows
_SLIPS = 0.02  # the least chance of any answer, so that a few wrong labels do not rule the fit
_SUREST = 100.0  # log-odds, far from overflow
_MOST_GROUPS = 4  # each runs the kernels of all
_ROOT_FLOOR = 1e-12  # a square root has no slope at 0


class Residuals:
    """Its variables are the genes, and then the logarithm of each sharpness."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, tape = comparison, comparison.tape
        self.sharpnesses: list[Value] = []
        self._leads: list[Value] = []  # of the wanted option over its best rival
        self._values = []
        for result in comparison.results:
            wanted = comparison.wanted[result.name]
            residual = self._residual(result, wanted) / np.sqrt(comparison.guesses[result.name])
            self._values.append(tape.select(wanted.equals(wanted), residual, 0))
        if comparison.fault is not None:
            self._values.append(tape.select(comparison.fault > 0, np.nan, 0))
        pairs = zip(comparison.genes, comparison.is_remembered, strict=True)
        varied = [*(gene for gene, is_remembered in pairs if not is_remembered), *self.sharpnesses]
        self._gradients = gradients(self._values, varied)
        variables = [*comparison.genes, *self.sharpnesses]
        place = {variable: k for k, variable in enumerate(variables)}
        self.places = [np.array([place[v] for v in found], np.intp) for found in self._gradients]
        self.has_slope = np.isin(np.arange(len(variables)), np.concatenate(self.places))

    def _residual(self, result: Result, wanted: Value) -> Value:
        tape = wanted.tape
        if result.kind == "number":
            return result.value - wanted
        scores = _scores(self._comparison.program, result)
        if not gradients([tape.sum(scores)], self._comparison.genes)[0]:
            return tape.number(~result.value.equals(wanted))
        own = tape.sum(tape.select(wanted.equals(k), score, 0) for k, score in enumerate(scores))
        rivals = [tape.select(wanted.equals(k), -inf, s - own) for k, s in enumerate(scores)]
        self._leads.append(tape.select(wanted.equals(wanted), tape.max(*rivals), np.nan))
        self.sharpnesses.append(tape.input(f"sharpness of {result.name}"))
        sharpness = tape.exp(self.sharpnesses[-1])
        odds = tape.sum(tape.exp(tape.clamp(sharpness * lead, -inf, _SUREST)) for lead in rivals)
        chance = _SLIPS + (1 - _SLIPS) / (1 + odds)
        return tape.sqrt(_ROOT_FLOOR - tape.log(chance))

    def first_sharpnesses(self, table: Floats, genes: Floats) -> Floats:
        """Such that the usual lead makes an option likely, but far from sure."""
        if not self._leads:
            return np.empty(0)
        leads = np.nan_to_num(self._lead_kernel(table, genes), posinf=0, neginf=0)
        usual = np.sqrt((leads**2).mean(axis=1))
        found: Floats = np.log(2 / np.where(usual > 0, usual, 1))
        return found

    @cached_property
    def _lead_kernel(self) -> Kernel:
        return self._comparison.kernel(self._leads)

    @cached_property
    def kernel(self) -> Kernel:
        return self._comparison.kernel(self._values, self.sharpnesses)

    @property
    def is_the_loss(self) -> bool:
        """Whether its squares add up to the comparison's own loss, and not to a softer one."""
        return not self.sharpnesses

    @cached_property
    def with_slopes(self) -> Kernel:
        """Each residual, followed by its derivatives by the variables in its `places`."""
        pairs = zip(self._values, self._gradients, strict=True)
        outputs = [number for value, found in pairs for number in (value, *found.values())]
        return self._comparison.kernel(outputs, self.sharpnesses)

    @cached_property
    def groups(self) -> list[tuple[list[int], Rows]]:
        """Residuals that share variables, with those. Each group is best solved by itself."""
        uses = np.array([np.isin(np.arange(len(self.has_slope)), own) for own in self.places])
        groups = connected(uses)
        if len(groups) > _MOST_GROUPS:
            return [(list(range(len(self.places))), np.flatnonzero(self.has_slope))]
        flat = np.flatnonzero(~uses.any(axis=1)).tolist()
        return [(members + flat, np.flatnonzero(is_used)) for members, is_used in groups]

    def loss(self, table: Floats, variables: Floats, group: list[int]) -> float:
        residuals = self.kernel(table, variables)
        total = float(np.einsum("ij,ij->i", residuals, residuals)[group].sum())
        return total / int(table.shape[1]) if total == total else inf

    def normal_matrix(self, table: Floats, variables: Floats, group: list[int]) -> Floats:
        """AᵀA / rows, where A is the residuals and then their Jacobian. A is never held whole."""
        matrix = np.zeros((1 + len(variables),) * 2)
        size = max(_NUMBERS_AT_ONCE // self.with_slopes.outputs, 256)
        ends = np.cumsum([1 + len(places) for places in self.places])
        for first in range(0, table.shape[1], size):
            blocks = np.split(self.with_slopes(table[:, first : first + size], variables), ends)
            for k in group:
                block, at = blocks[k], np.append(0, 1 + self.places[k])
                if not np.isfinite(product := block @ block.T).all():  # as at the tip of a root
                    block = np.nan_to_num(block, posinf=0, neginf=0).clip(-1e100, 1e100)
                    product = block @ block.T
                matrix[np.ix_(at, at)] += product
        matrix /= table.shape[1]
        return matrix


def connected(uses: Mask) -> list[tuple[list[int], Mask]]:
    """The groups of rows that use some of the same columns, each with all those columns."""
    groups: list[tuple[list[int], Mask]] = []
    for row in np.flatnonzero(uses.any(axis=1)).tolist():
        joined = [member for rows, used in groups if (used & uses[row]).any() for member in rows]
        groups = [group for group in groups if group[0][0] not in joined]
        groups.append(([row, *joined], np.logical_or.reduce(uses[[row, *joined]])))
    return groups


def _scores(program: Program, result: Result) -> list[Value]:
    """The numbers of which the highest gives a flag or a choice its value, so far as any do."""
    tape = program.builder
    if result.kind == "flag":
        degrees = (node.value for node in program.readings if node.label == result.name)
        return [tape.value(0.5), *(degree for degree in degrees if degree is not None)]
    for node in each_node(program.trace):
        if node.value is result.value and node.kind in ("highest", "outcome"):
            scores = []
            for child in node.children:
                score = tape.value(0) if child.degree is None else child.degree
                for condition in child.conditions:
                    score = tape.select(condition.degree >= 0.5, score, -inf)
                scores.append(score)
            return scores
    return []
