"""Scoring many genomes as one crowd. The rows are a loop on the tape, so that takes one call."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.comparison import Comparison, Kernel
from gumption.evolve.fitting.examples import KEPT, Rows
from gumption.lower import Result
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.tape import Value
from gumption.tape.copying import Copy

_FAINTEST = 1e-12  # what fades must not become so small that it is slow to multiply


class Population:
    """Scores genomes in these rows. `genes` says which of their values the comparison takes."""

    def __init__(
        self, comparison: Comparison, genes: Rows, rows: Rows, is_held: NDArray[np.bool_]
    ) -> None:
        self._kernel, self._genes = _crowd_kernel(comparison, rows, is_held), genes
        self._held = int(is_held[rows].sum())
        self._fitted = len(rows) - self._held
        self.cost = self._kernel.cost  # of one genome

    def losses(self, genomes: Floats) -> Floats:
        """Rows of the fitted loss, the held-out one, and how soon each genome goes wrong."""
        columns = np.ascontiguousarray(genomes.T[self._genes])
        fitted, held_out, agreement = self._kernel(columns, np.empty(0))
        fitted /= self._fitted
        held_out = held_out / self._held if self._held else fitted
        return np.where(
            np.isnan(fitted + held_out), np.inf, [fitted, held_out, 1 / (1 + agreement)]
        )


def _crowd_kernel(comparison: Comparison, rows: Rows, is_held: NDArray[np.bool_]) -> Kernel:
    """From a genome in each column to three totals over these rows.

    They are its loss in the fitted rows, that in the held-out ones, and about how many steps its
    agents take before they first go wrong.
    """
    if len(rows) > limits.TABLE_NUMBERS:
        cause = f"{len(rows):,} steps of play are over the limit of {limits.TABLE_NUMBERS:,}"
        raise BrainError(cause, fix="Fit to a part of them.")
    tape, examples = comparison.tape, comparison.examples
    tables = list(examples.tables)

    def as_table(column: Floats) -> Value:
        tables.append(column)
        return tape.table(len(tables) - 1)

    carried = comparison.memory if comparison.is_play else []
    given = comparison.fresh_table[: len(comparison.columns) - len(carried)].take(rows, 1)
    columns = dict(zip(comparison.columns, map(as_table, given), strict=False))
    starts = np.full(len(rows), -1.0)
    if carried and examples.starts is not None:
        starts[examples.starts] = np.arange(len(examples.starts))
    start_table, held_table = as_table(starts), as_table(is_held[rows].astype(float))
    set_memory = [as_table(examples.memory[slot.name]) for slot in carried]
    fading = {r: share for r in comparison.results if carried and (share := _fading(comparison, r))}
    steady = comparison.total([result for result in comparison.results if result not in fading])
    errors = (result.value - comparison.wanted[result.name] for result in fading)
    steady, *following = comparison.in_its_row([steady, *errors, *(s.after for s in carried)])

    def step(row: Value, variables: list[Value]) -> list[Value]:
        fitted, held_out, agreement, trust, *rest = variables
        echoes, memory = rest[: len(fading)], rest[len(fading) :]
        start = tape.element(start_table, row)
        new = [tape.element(table, start) for table in set_memory]
        chosen = [tape.select(n.equals(KEPT), m, n) for n, m in zip(new, memory, strict=True)]
        is_afresh = tape.min(1, *(tape.number(~number.equals(KEPT)) for number in new))
        chosen.append(tape.max(trust, is_afresh))
        *memory, trust = tape.guard(start >= 0, chosen, [*memory, trust])
        inputs = {value: tape.element(table, row) for value, table in columns.items()}
        copy = Copy(tape, inputs | {s.before: m for s, m in zip(carried, memory, strict=True)})
        loss, is_held = copy(steady), tape.element(held_table, row) > 0
        made = list(map(copy, following))
        for k, ((result, share), error) in enumerate(zip(fading.items(), made, strict=False)):
            echoes[k] = _flushed(share * echoes[k] + tape.select(error.equals(error), error, 0))
            loss += echoes[k] * echoes[k] * ((1 - share**2) / comparison.guesses[result.name])
        own = tape.select(is_held, 0, loss)
        trust = _flushed(trust / (1 + own))
        totals = fitted + own, held_out + tape.select(is_held, loss, 0), agreement + trust
        return [*totals, trust, *echoes, *made[len(fading) :]]

    totals = tape.loop(len(rows), [0] * (4 + len(fading) + len(carried)), step)[:3]
    return Kernel(totals, comparison.genes, (), tables)


def _flushed(x: Value) -> Value:
    return x.tape.select(abs(x) > _FAINTEST, x, 0)


def _fading(comparison: Comparison, result: Result) -> float:
    """For a flag that comes in pulses, the share of its error that echoes in the next step.

    A shot that is a step late would be two misses, and so worse than none. With echoes the two
    nearly cancel. This is van Rossum's distance between trains of spikes.
    """
    is_on = comparison.examples.wanted[result.name] == 1
    onsets = np.flatnonzero(is_on[1:] & ~is_on[:-1])
    if result.kind != "flag" or len(onsets) < 2 or is_on.sum() >= 2 * len(onsets):
        return 0.0
    return float(np.exp(-1 / np.median(np.diff(onsets))))
