"""Fuzzy state machines, and choices by the highest score."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from gumption.lower.expressions import evaluate, index_of
from gumption.lower.notes import Flow, Scored, Shifted
from gumption.lower.scope import Scope
from gumption.lower.votes import pick, strongest
from gumption.model import Highest, States, Transition
from gumption.support.errors import BrainError
from gumption.tape import Value

_SLACK = 1e-9  # thirty steps of 1/60 s must count as half a second, and 0.6 as 0.1 above 0.5
_FASTEST = 1e100  # an infinite rate means "at once", and must not make ∞ / ∞


class _Exit(NamedTuple):
    transition: Transition
    target: str
    flow: Value


def lower_states(scope: Scope, machine: States) -> None:
    tape, name = scope.tape, machine.name
    before = {s.name: scope.values[name, s.name] for s in machine.states if s.degree is None}
    exits = _exits(scope, machine, list(before))
    tape.origin = machine.place
    after, flows = _max_min(before, exits) if machine.max_min else _flow(before, exits, scope.dt)
    for state, degree in after.items():
        degree = tape.clamp(degree, 0, 1).named(f"{name} {state}")
        scope.values[name, state] = scope.memory[f"{name}.{state}"].after = degree
    for formula in machine.states:
        if formula.degree is not None:
            degree = tape.clamp(evaluate(scope, formula.degree), 0, 1)
            scope.values[name, formula.name] = degree.named(f"{name} {formula.name}")
    now = {state.name: scope.values[name, state.name] for state in machine.states}
    scope.note(Shifted(machine, list((now | before).values()), list(now.values()), flows))


def _exits(scope: Scope, machine: States, states: list[str]) -> dict[str, list[_Exit]]:
    tape, exits = scope.tape, defaultdict(list)
    for transition in machine.transitions:
        tape.origin = transition.place
        source, target = transition.source, transition.target
        for end in (target,) if source is None else (source, target):
            if machine.states[index_of(machine, end, transition)].degree is not None:
                cause = f"the degree of '{end}' is a formula, so nothing can flow to or from it"
                raise BrainError(cause, transition.place, "Remove the formula or the transition.")
        flow = tape.clamp(evaluate(scope, transition.when), 0, 1)
        if not machine.max_min:
            flow = flow * tape.clamp(evaluate(scope, transition.rate), 0, _FASTEST)
        for start in [s for s in states if s != target] if source is None else [source]:
            exits[start].append(_Exit(transition, target, flow))
    return exits


def _flow(
    before: dict[str, Value], exits: dict[str, list[_Exit]], dt: Value
) -> tuple[dict[str, Value], list[Flow]]:
    tape, after, flows = dt.tape, dict(before), []
    for source, ways in exits.items():
        total = tape.sum(way.flow for way in ways)
        given = before[source] * tape.clamp(1 - tape.exp(-total * dt), 0, 1)
        after[source] -= given
        for way in ways:
            amount = given * tape.clamp(way.flow / total, 0, 1) if len(ways) > 1 else given
            after[way.target] += amount
            flows.append(Flow(way.transition, source, amount))
    return after, flows


def _max_min(
    before: dict[str, Value], exits: dict[str, list[_Exit]]
) -> tuple[dict[str, Value], list[Flow]]:
    after, flows = {}, []
    for state, degree in before.items():
        leaving = [way.flow for way in exits[state] if way.target != state]
        after[state] = degree.tape.min(degree, 1 - degree.tape.max(0, *leaving))
    for source, degree in before.items():
        for way in exits[source]:
            amount = degree.tape.min(degree, way.flow)
            after[way.target] = degree.tape.max(after[way.target], amount)
            flows.append(Flow(way.transition, source, amount))
    return after, flows


def lower_highest(scope: Scope, choice: Highest) -> None:
    tape, memory = scope.tape, scope.memory[choice.name]
    scores = []
    for score in choice.scores:
        tape.origin = score.place
        value = tape.max(evaluate(scope, score.value), -float("inf"))  # NaN never wins
        scores.append(value.named(f"{choice.name} {score.name}"))
    tape.origin = choice.place
    chosen, best = strongest(scores)
    may_change = tape.constant(True)
    if choice.margin is not None or choice.hold is not None:
        current, is_first = memory.before, memory.before < 0
        lead = best - pick(current, scores)
        margin = 0.0 if choice.margin is None else evaluate(scope, choice.margin)
        overtakes = (lead > 0) & (lead + _SLACK >= margin)
        if choice.hold is not None:
            clock = scope.remember(f"({choice.name} held for)", 0)
            held = clock.before + scope.dt
            may_change = is_first | (held + _SLACK >= evaluate(scope, choice.hold))
        changes = is_first | (may_change & overtakes)
        if choice.hold is not None:
            clock.after = tape.select(changes, 0, held)
        chosen = tape.select(changes, chosen, current)
    scope.values[choice.name] = memory.after = chosen.named(choice.name)
    scope.note(Scored(choice, scores, chosen, tape.number(may_change)))
