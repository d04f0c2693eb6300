"""A brain under examination: its tape and trace, and all that the tape's inputs can be."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf, isfinite, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.findings import Example
from gumption.analysis.memory import memory_domains
from gumption.analysis.search import Domain, Graph, Verdict, run, solve
from gumption.lower import lower
from gumption.lower.trace import each_node
from gumption.model import Aggregate, Call, Each, Input, Model, Name, Param, Part, rewrite
from gumption.tape import Value

_MOST_PLACES = 4
_EXAMPLES_AT_ONCE = 256  # every goal is run on the rows of all


class Analyser:
    def __init__(self, model: Model, varying: Collection[str] = ()) -> None:
        self.original = model
        self.model = model = _with_few_places(model)
        self.program = lower(model, varying=varying, explained=True, in_range=True)
        self.inputs = dict(zip(self.program.inputs, map(_unwrapped, model.inputs), strict=True))
        self.nodes = list(each_node(self.program.trace))

    def ask(self, goals: Sequence[Value]) -> list[Verdict]:
        """Whether each flag can be true in some step. A witness may need memory that no run has."""
        return solve(goals, self.domains) if goals else []  # finding the domains is work

    @cached_property
    def domains(self) -> dict[Value, Domain]:
        program = self.program
        domains = {slot: domain_of(part) for slot, part in self.inputs.items()}
        domains[program.dt] = Domain(0, nextafter(inf, 0))
        domains |= dict.fromkeys(program.given, Domain(0, inf, is_whole=True))  # counts and ids
        for listed in program.lists.values():
            if listed.given is not None and (capacity := listed.part.capacity):
                count, *slots = program.given[listed.given :]
                domains[count] = Domain(0, capacity, is_whole=True)
                fields = [part for part in listed.part.inputs for _ in range(capacity)]
                domains.update(zip(slots[capacity:], map(domain_of, fields), strict=False))
        for name, slot in program.params.items():
            param = self.model.named[name]
            assert isinstance(param, Param)
            domains[slot] = Domain(param.low, param.high)
        return domains | memory_domains(program, domains)

    def reads_lists(self, value: Value) -> bool:
        given = set(self.program.given)
        return any(node in given or node.op == "table" for node in Graph([value]).nodes)

    def values_at(self, values: Sequence[Value], *rows: Mapping[Value, float]) -> NDArray[Any]:
        """Run the tape, for a column of results to each row. What a row lacks is as usual."""
        columns = {
            slot: np.array([row.get(slot, usual) for row in rows])
            for slot, usual in self.usual_row.items()
        }
        return run(values, columns, len(rows))

    def example(self, goal: Value, witness: Mapping[Value, float]) -> Example | None:
        """Inputs like a witness's for which `goal` holds in a plain call, if it does."""
        return self.examples([(goal, witness)])[0]

    def examples(
        self, cases: Sequence[tuple[Value, Mapping[Value, float]]]
    ) -> list[Example | None]:
        """`example` for each goal and witness, with one run of the tape for many."""
        found: list[Example | None] = []
        for start in range(0, len(cases), _EXAMPLES_AT_ONCE):
            goals, witnesses = zip(*cases[start : start + _EXAMPLES_AT_ONCE], strict=True)
            graph, rows = Graph(goals), []
            slots = [slot for slot in graph.inputs if slot in self.inputs]
            for goal, witness in zip(goals, witnesses, strict=True):
                row = {s: witness[s] for s in slots if graph.support[s] & graph.support[goal]}
                flags = {s: float(row[s] >= 0.5) for s in row if self.inputs[s].kind == "flag"}
                rows += [row | flags, row]  # plainly true or false, if that will do
            for k, holds in enumerate(self.values_at(goals, *rows)):
                fit = (t for t in (2 * k, 2 * k + 1) if holds[t])
                finite = (rows[t] for t in fit if all(map(isfinite, rows[t].values())))
                found.append(next(map(self.named, finite), None))
        return found

    def named(self, row: Mapping[Value, float]) -> Example:
        whole = {**self.usual_row, **row}
        return {part.name: _shown(part, whole[slot]) for slot, part in self.inputs.items()}

    @cached_property
    def usual_row(self) -> dict[Value, float]:
        program = self.program
        fresh = program.fresh_memory(np.zeros(1, np.uint64))[:, 0].tolist()
        params = [self.domains[slot].low for slot in program.params.values()]
        no_items = [0.0] * len(program.given)
        usual = [*map(usual_value, self.model.inputs), *no_items, 0.0, *params, *fresh]
        return dict(zip(program.row, usual, strict=True))


def _with_few_places(model: Model) -> Model:
    """Every place of a list is examined, and all are alike, so a few stand for many.

    What is proved must hold for any number of items, so a count gains a term that nothing bounds.
    """
    large = {name for name, each in model.lists.items() if (each.capacity or 0) > _MOST_PLACES}

    def change(part: Part) -> Part:
        if isinstance(part, Each) and part.name in large:
            return replace(part, capacity=_MOST_PLACES)
        if isinstance(part, Aggregate) and part.function == "count" and part.source in large:
            return Call("+", (part, Aggregate("sum", part.source, Name(f"{part.source}.id"))))
        return part

    return rewrite(model, change) if large else model


def usual_value(part: Input) -> float:
    """An input's default, or else false, its first option or the middle of its range."""
    if part.default is not None:
        return part.default
    if part.kind == "number" and isfinite(part.high - part.low):
        return part.low / 2 + part.high / 2
    return min(max(0.0, part.low), part.high)


def domain_of(part: Input) -> Domain:
    if part.kind == "number":
        return Domain() if part.bounds == "unclamped" else Domain(part.low, part.high)
    return Domain(0, len(part.options) - 1, is_whole=True) if part.options else Domain(0, 1)


def _unwrapped(part: Input) -> Input:
    """Within its range, an angle that wraps is a plain number, and easier to reason about."""
    if part.bounds != "wraps":
        return part
    return replace(part, bounds="clamped", high=nextafter(part.high, -inf))


def _shown(part: Input, number: float) -> float | bool | str:
    if part.options:
        return part.options[int(number)]
    return bool(number) if part.kind == "flag" and number in (0, 1) else float(number)
