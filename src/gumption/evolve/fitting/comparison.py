"""How far a brain is from its examples, as values on its own tape and as kernels that run them."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.examples import DT, KEPT, LARGEST, Examples, spare_names, window_of
from gumption.evolve.fitting.kernel import Kernel
from gumption.lower import Program, Result, lower
from gumption.lower.program import RANDOM_STATE, seeded_states
from gumption.model import Model, Number, Param
from gumption.runtime import kernels
from gumption.support.errors import BrainError, closest
from gumption.tape import Value, schedule
from gumption.tape.copying import Copy
from gumption.tape.demand import operands_of

_RAREST = 0.01  # no miss counts for more than one of an option that is this rare


class Comparison:
    """A model, whose params called `genes` may vary, beside the examples.

    Its loss in a row adds up its outputs' misses: for a number the squared error, and for a flag
    or a choice 1 if it is wrong. Each is divided by that of a guess, so that all count alike.
    """

    def __init__(self, model: Model, genes: Sequence[str], examples: Examples) -> None:
        self.examples, self._names = examples, genes
        of_the_game = [name for name in model.param_values if name in examples.given]
        # The scores that compete for a flag or a choice are found in the explanation.
        needs_scores = bool(genes) and any(_has_options(model, name) for name in examples.wanted)
        self.program = program = lower(
            model, varying=[*genes, *of_the_game], explained=needs_scores
        )
        self.tape = tape = program.builder
        tape.step_limit = np.inf  # what is added is in proportion to a brain that kept to it
        self.genes = [program.params[name] for name in genes]
        self.results = [result for result in program.results if result.name in examples.wanted]
        self.wanted = {result.name: tape.input(f"wanted {result.name}") for result in self.results}
        self.guesses = {r.name: _loss_of_a_guess(r, examples.wanted[r.name]) for r in self.results}
        self.fault = program.fault(self.results, memory=False)
        self.loss = self.total(self.results)

        self._following = following = {slot.before: slot.after for slot in program.memory}
        self._read = read = _reach([self.loss], following)
        self.memory = [slot for slot in program.memory if slot.before in read]
        self.is_play = examples.is_play and bool(self.memory)
        self.has_a_past = program.dt in read or any(s.name not in RANDOM_STATE for s in self.memory)
        self.is_read = self.genes_behind([self.loss])
        self.is_remembered = self.genes_behind(s.after for s in self.memory) & self.is_play
        self._given = self._given_columns(of_the_game)
        self._in_its_row = self._windowed()
        self.columns = [*self._given, *(slot.before for slot in self.memory)]

    def genes_behind(self, values: Iterable[Value]) -> Mask:
        reached = _reach(values, self._following)
        return np.array([gene in reached for gene in self.genes], bool)

    @cached_property
    def bearing(self) -> Mask:
        """For each wanted output, which genes it rests on."""
        return np.array([self.genes_behind([result.value]) for result in self.results])

    def narrowed(self, genes: Floats, is_free: Mask) -> Comparison:
        """The same, with only the free genes, and the others as constants of these values."""
        values, model = dict(zip(self._names, genes.tolist(), strict=True)), self.program.model
        parts = (
            replace(part, value=Number(values[part.name]))
            if isinstance(part, Param) and part.name in values
            else part
            for part in model.parts
        )
        free = list(compress(self._names, is_free))
        return Comparison(replace(model, parts=tuple(parts)), free, self.examples)

    def total(self, results: Sequence[Result]) -> Value:
        loss = self.tape.sum(map(self.miss, results))
        return loss if self.fault is None else self.tape.select(self.fault > 0, np.nan, loss)

    def miss(self, result: Result) -> Value:
        wanted = self.wanted[result.name]
        error = result.value - wanted
        miss = error * error if result.kind == "number" else self.tape.number(~error.equals(0))
        return self.tape.select(wanted.equals(wanted), miss / self.guesses[result.name], 0)

    def _given_columns(self, params: Iterable[str]) -> dict[Value, Floats]:
        program, examples = self.program, self.examples
        names = dict(zip(program.inputs, (p.name for p in program.model.inputs), strict=True))
        names |= {value: str(value.name) for value in program.given}
        names |= {program.params[name]: name for name in params}
        columns = {program.dt: examples.given.get(DT, np.array(0.0))}
        for value, name in names.items():
            if value in self._read and name not in examples.given:
                raise _no_input(name, spare_names(program.model, examples.names))
            columns[value] = examples.given.get(name, np.array(0.0))
        columns = {value: column for value, column in columns.items() if value in self._read}
        return columns | {value: examples.wanted[name] for name, value in self.wanted.items()}

    def _windowed(self) -> Callable[[Value], Value] | None:
        """In a recording, each row reads its own version of the shared lists."""
        given, windows = self.examples.given, {}
        for index, (start, size) in enumerate(map(window_of, self.program.tables)):
            if start in given:
                windows[index] = self.tape.input(start), self.tape.input(size)
                self._given |= zip(windows[index], (given[start], given[size]), strict=True)
        return Copy(self.tape, {}, windows=windows) if windows else None

    def in_its_row(self, values: Iterable[Value]) -> list[Value]:
        """The values as they follow from `columns` and the genes."""
        return list(map(self._in_its_row, values) if self._in_its_row else values)

    def kernel(
        self, outputs: Sequence[Value], others: Sequence[Value] = (), rows: float = np.inf
    ) -> Kernel:
        """One that takes a `table`, and values for the genes and then for `others`.

        If it is to run only a few `rows` in all, it is not compiled.
        """
        genes = [*self.genes, *others]
        return Kernel(self.in_its_row(outputs), self.columns, genes, self.examples.tables, rows)

    def table(self, genes: Floats) -> Floats:
        """A row for each of `columns`. In play, the memory is that which these genes lead to."""
        if self.is_play:
            self.fresh_table[len(self._given) :] = self._played(genes)
        return self.fresh_table

    @cached_property
    def fresh_table(self) -> Floats:
        fresh = _fresh_memory(self.program, self.examples.size)
        columns = [*self._given.values(), *(fresh[slot.name] for slot in self.memory)]
        return np.array([np.broadcast_to(column, self.examples.size) for column in columns])

    @cached_property
    def _set_memory(self) -> Floats:
        """A row for each memory, and a column for each of the examples' `starts`."""
        return np.array([self.examples.memory[slot.name] for slot in self.memory])

    @cached_property
    def _step(self) -> kernels.Single:
        following = self.in_its_row(slot.after for slot in self.memory)
        tape = schedule(following, [*self.genes, *self.columns])
        return kernels.single(tape, native=kernels.has_native_code())

    def _played(self, genes: Floats) -> Floats:
        """The memory before each step."""
        assert self.examples.starts is not None
        width, step, tables = len(self._given), self._step, self.examples.tables
        given, own = array("d", self.fresh_table[:width].T.tobytes()), array("d", genes.tobytes())
        starts = dict(zip(self.examples.starts.tolist(), self._set_memory.T, strict=True))
        memory, played = array("d", [0] * len(self.memory)), array("d")
        for row in range(self.examples.size):
            if row in starts:
                memory = array("d", np.where(starts[row] == KEPT, memory, starts[row]).tobytes())
            played += memory
            memory = step(own + given[row * width : (row + 1) * width] + memory, tables)
        return np.frombuffer(played).reshape(-1, len(self.memory)).T

    def decisions(self, genes: Floats) -> dict[str, Floats]:
        """Each wanted output in each row. It is an error if one that is wanted is no number."""
        values = [result.value for result in self.results]
        code = self.tape.value(0) if self.fault is None else self.fault
        kernel = self.kernel([code, *values], rows=self.examples.size)
        codes, *columns = kernel(self.table(genes), genes)
        where = self.examples.where
        if codes.any():
            row = int(np.flatnonzero(codes)[0])
            cause, place, fix = self.program.faults[int(codes[row]) - 1]
            raise BrainError(f"{where(row)}: {cause}", place, fix)
        decisions = dict(zip(self.wanted, columns, strict=True))
        for name, column in decisions.items():
            is_bad = ~(abs(column) <= LARGEST) & ~np.isnan(self.examples.wanted[name])
            if is_bad.any():
                row = int(is_bad.argmax())
                raise BrainError(
                    f"{where(row)}: the brain gives {column[row]:g} for '{name}', "
                    "so its error is not a number",
                    self.program.model.named[name].place,
                    "If no rule may set it, give it a default. Or look for 0 / 0 and its like.",
                )
        return decisions


def _no_input(name: str, spare: Sequence[str]) -> BrainError:
    near = closest(name, spare)
    fix = f"Is '{near}' a misspelling of it?" if near else "Add it, or give it a default."
    return BrainError(f"the data has no column for the input '{name}'", fix=fix)


def _fresh_memory(program: Program, size: int) -> dict[str, Floats]:
    """What each separate decision starts with. As in `evaluate`, row k has the seed k."""
    memory = {slot.name: np.array(float(slot.initial)) for slot in program.memory}
    if RANDOM_STATE[0] in memory:
        memory |= zip(RANDOM_STATE, seeded_states(np.arange(size, dtype=np.uint64)), strict=True)
    return memory


def _has_options(model: Model, name: str) -> bool:
    return name in model.flags or bool(getattr(model.named[name], "options", ()))


def _loss_of_a_guess(result: Result, wanted: Floats) -> float:
    """A number's variance, or how often two rows differ in a flag or a choice."""
    known = wanted[~np.isnan(wanted)]
    if result.kind != "number":
        shares = np.unique(known, return_counts=True)[1] / len(known)
        return max(1 - float(shares @ shares), _RAREST)
    variance = float(known.var())
    square = float(known[0] ** 2)
    if variance > 1e-24 * square:
        return variance
    return square or 1.0  # the column is constant


def _reach(values: Iterable[Value], following: Mapping[Value, Value]) -> set[Value]:
    """All that the values are made from, in this step or through memory in any before it."""
    seen = set(pending := list(values))
    while pending:
        value = pending.pop()
        sources = [following[value]] if value in following else operands_of(value)
        new = set(sources) - seen
        seen |= new
        pending += new
    return seen
