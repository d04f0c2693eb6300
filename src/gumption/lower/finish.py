"""The end of a step: outputs are settled, clocks advance and memory is handed on."""

from __future__ import annotations

from math import isinf

from gumption.lower.defuzzify import Outline
from gumption.lower.expressions import clock_now, degree_in, fuzzy_set, read, settle, shares_of
from gumption.lower.notes import Drawn, Measured
from gumption.lower.program import Program, Result
from gumption.lower.scope import Scope, winner_of
from gumption.lower.votes import WEIGHTED
from gumption.model import (
    Chunk,
    CrispRule,
    Define,
    FuzzyOutput,
    Input,
    Named,
    States,
    Variable,
    options_of,
)


def finish(scope: Scope) -> Program:
    model = scope.model
    for part in model.named.values():
        if not _stays_fuzzy(part):
            settle(scope, part, part)
    for part in model.named.values():
        scope.tape.origin = part.place
        _hand_on(scope, part)
        if isinstance(part, Input | Variable | Define | FuzzyOutput):
            _describe(scope, part)
    wound: set[str] = set()
    while waiting := [clock for clock in scope.clocks if clock not in wound]:
        for clock in waiting:  # a clock's subject may start further clocks
            scope.memory[clock].after = clock_now(scope, clock, scope.clocks[clock])
        wound.update(waiting)
    results = {
        name: _result(scope, part) for name, part in model.named.items() if not _stays_fuzzy(part)
    }
    events = {name: result for name, result in results.items() if result.kind != "number"}
    return Program(
        model,
        scope.tape,
        scope.inputs,
        scope.dt,
        scope.params,
        tuple(scope.memory.values()),
        tuple(results[part.name] for part in model.outputs),
        _winners(scope, [part for part in model.parts if isinstance(part, Chunk)]) | events,
        tuple(scope.notes),
    )


def _stays_fuzzy(part: Named) -> bool:
    """A stage with no range has no value of its own, unless something has asked for one."""
    if not isinstance(part, FuzzyOutput) or part.is_output or part.persists:
        return False
    return isinf(part.high - part.low)


def _hand_on(scope: Scope, part: Named) -> None:
    if isinstance(part, Variable | FuzzyOutput) and part.name in scope.memory:
        scope.memory[part.name].after = scope.values[part.name]


def _describe(scope: Scope, part: Input | Variable | Define | FuzzyOutput) -> None:
    """Note the final value and its terms. This also checks the terms that no rule used."""
    x = scope.tape.input("x")
    curves = {term.name: fuzzy_set(scope, term).degree(x) for term in part.terms}
    if not scope.explained:
        return
    outline = None
    if isinstance(part, FuzzyOutput):
        shares = shares_of(scope, part.name)
        if shares and part.method not in WEIGHTED:
            outline = Outline(shares, part.aggregate, part.low, part.high).height_at(x)
    else:
        value = scope.values[part.name]
        scope.note(Measured(part, value, [degree_in(scope, part, t, value) for t in part.terms]))
    scope.note(Drawn(part.name, x, curves, outline))


def _result(scope: Scope, part: Named) -> Result:
    value = read(scope, part.name, part) if isinstance(part, States) else scope.values[part.name]
    if options := options_of(part):
        return Result(part.name, "choice", options, value)
    if isinstance(part, Input | Variable | Define) and part.kind == "flag":
        return Result(part.name, "flag", (), scope.tape.number(value >= 0.5))
    return Result(part.name, "number", (), value)


def _winners(scope: Scope, chunks: list[Chunk]) -> dict[str, Result]:
    winners: dict[str, Result] = {}
    for chunk in chunks:
        winners |= _winners(scope, [item for item in chunk.items if isinstance(item, Chunk)])
        if not chunk.fire_all:
            count = sum(isinstance(item, CrispRule) for item in chunk.items)
            numbers = tuple(map(str, range(count + 1)))
            winners[chunk.name] = Result(
                chunk.name, "choice", numbers, scope.values[winner_of(chunk)]
            )
    return winners
