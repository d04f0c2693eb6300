"""Scoring many genomes as one crowd. The rows are a loop on the tape, so that takes one call."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.comparison import Comparison
from gumption.evolve.fitting.examples import KEPT, Rows
from gumption.evolve.fitting.kernel import Kernel
from gumption.lower import Result
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.tape import Value
from gumption.tape.copying import Copy

_FAINTEST = 1e-12  # what fades must not become so small that it is slow to multiply


class Population:
    """Scores genomes in these rows. `genes` says which of their values the comparison takes."""

    def __init__(self, comparison: Comparison, genes: Rows, rows: Rows, is_held: Mask) -> None:
        if len(rows) > limits.TABLE_NUMBERS:
            cause = f"{len(rows):,} steps of play are over the limit of {limits.TABLE_NUMBERS:,}"
            raise BrainError(cause, fix="Fit to a part of them.")
        self._kernel, self._genes = _Loop(comparison, rows, is_held).kernel(), genes
        self._held = int(is_held[rows].sum())
        self._fitted = len(rows) - self._held
        self.cost = self._kernel.cost  # of one genome

    def losses(self, genomes: Floats) -> Floats:
        """Rows of the fitted loss, the held-out one, and how soon each genome goes wrong."""
        columns = np.ascontiguousarray(genomes.T[self._genes])
        fitted, held_out, agreement = self._kernel(columns, np.empty(0))
        fitted /= self._fitted
        held_out = held_out / self._held if self._held else fitted
        haste = 1 / (1 + agreement)
        return np.where(np.isnan(fitted + held_out), np.inf, [fitted, held_out, haste])


class _Loop:
    """Takes a genome through some rows, which it reads from tables of the tape."""

    def __init__(self, comparison: Comparison, rows: Rows, is_held: Mask) -> None:
        examples = comparison.examples
        self._comparison, self._tape, self._rows = comparison, comparison.tape, len(rows)
        self._tables = list(examples.tables)
        self._memory = comparison.memory if comparison.is_play else []
        given = comparison.columns[: len(comparison.columns) - len(self._memory)]
        pairs = zip(given, comparison.fresh_table, strict=False)
        self._columns = {value: self._table(column[rows]) for value, column in pairs}
        self._is_held = self._table(is_held[rows].astype(float))

        starts = np.full(len(rows), -1.0)  # each row's place among the examples' starts
        if self._memory and examples.starts is not None:
            starts[examples.starts] = np.arange(len(examples.starts))
        self._starts = self._table(starts)
        self._set_memory = [self._table(examples.memory[slot.name]) for slot in self._memory]

        shares = {r: _fading(comparison, r) for r in comparison.results} if self._memory else {}
        self._pulses = {result: share for result, share in shares.items() if share}
        steady = comparison.total([r for r in comparison.results if r not in self._pulses])
        errors = [result.value - comparison.wanted[result.name] for result in self._pulses]
        self._made = comparison.in_its_row([steady, *errors, *(s.after for s in self._memory)])

    def _table(self, column: Floats) -> Value:
        self._tables.append(column)
        return self._tape.table(len(self._tables) - 1)

    def kernel(self) -> Kernel:
        """From a genome in each column to three totals.

        They are its loss in the fitted rows, that in the held-out ones, and about how many steps
        its agents take before they first go wrong.
        """
        zeros = [0] * (4 + len(self._pulses) + len(self._memory))
        totals = self._tape.loop(self._rows, zeros, self._step)[:3]
        return Kernel(totals, self._comparison.genes, (), self._tables)

    def _step(self, row: Value, variables: list[Value]) -> list[Value]:
        """`trust` is 1 as an agent starts, and falls with each of its misses."""
        tape, pulses = self._tape, len(self._pulses)
        fitted, held_out, agreement, trust, *rest = variables
        *memory, trust = self._restarted(row, rest[pulses:], trust)
        inputs = {value: tape.element(table, row) for value, table in self._columns.items()}
        inputs.update(zip((slot.before for slot in self._memory), memory, strict=True))
        loss, *made = map(Copy(tape, inputs), self._made)

        echoes = []
        for (result, share), echo, error in zip(self._pulses.items(), rest, made, strict=False):
            echoes.append(_flushed(share * echo + tape.select(error.equals(error), error, 0)))
            weight = (1 - share**2) / self._comparison.guesses[result.name]
            loss += echoes[-1] * echoes[-1] * weight
        is_held = tape.element(self._is_held, row) > 0
        own = tape.select(is_held, 0, loss)
        trust = _flushed(trust / (1 + own))
        totals = fitted + own, held_out + tape.select(is_held, loss, 0), agreement + trust
        return [*totals, trust, *echoes, *made[pulses:]]

    def _restarted(self, row: Value, memory: list[Value], trust: Value) -> Sequence[Value]:
        """The memory with what the game set before this row, and then the trust."""
        tape = self._tape
        start = tape.element(self._starts, row)
        new = [tape.element(table, start) for table in self._set_memory]
        merged = [tape.select(n.equals(KEPT), old, n) for n, old in zip(new, memory, strict=True)]
        is_afresh = tape.min(1, *(tape.number(~number.equals(KEPT)) for number in new))
        return tape.guard(start >= 0, [*merged, tape.max(trust, is_afresh)], [*memory, trust])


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
