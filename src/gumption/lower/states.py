"""Fuzzy state machines."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from gumption.lower.expressions import evaluate
from gumption.lower.scope import Scope
from gumption.lower.trace import Goal, Node, When
from gumption.lower.variables import index_of
from gumption.model import Number, State, States, Transition
from gumption.support.errors import BrainError
from gumption.tape import Value

_FASTEST = 1e100  # an infinite rate means "at once", and must not make ∞ / ∞


class _Exit(NamedTuple):
    transition: Transition
    target: str
    flow: Value


class _Flow(NamedTuple):
    transition: Transition
    source: str
    amount: Value


def start(scope: Scope, machine: States) -> None:
    for state in machine.states:
        if state.degree is None:
            degree = scope.remember(f"{machine.name}.{state.name}", state.initial).before
            scope.values[machine.name, state.name] = scope.tape.clamp(degree, 0, 1)


def lower_states(scope: Scope, machine: States) -> Node:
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
    node = Node("states", machine, name, scope.reached, scope.reached, writes=(name,))
    if scope.explained:
        for each in machine.states:
            now = scope.values[name, each.name]
            node.children.append(_state_node(machine, each, before.get(each.name, now), now))
        for transition, source, amount in flows:
            part, label = replace(transition, source=source), f"{source} -> {transition.target}"
            moved, remark = amount > 0, ("moved ", amount)
            node.children.append(Node("flow", part, label, moved, moved, amount, remark=remark))
    return node


def _state_node(machine: States, state: State, before: Value, after: Value) -> Node:
    """Its degree is the one after the step, and its value the one before."""
    node = Node("state", state, state.name, after.tape.constant(True), after > 0, after, before)
    node.remark = [after, When(~after.equals(before), [" (was ", before, ")"])]
    if not state.initial:
        noun = f"the state '{state.name}' of '{machine.name}'"
        node.goals = [Goal(node.fired, noun, "rise above 0", "unreachable")]
    return node


def _exits(scope: Scope, machine: States, states: list[str]) -> dict[str, list[_Exit]]:
    tape, ways = scope.tape, []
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
        elif transition.rate != Number(1.0):
            cause = f"'{machine.name}' is 'by max-min', where a rate has no effect"
            scope.refuse(cause, transition.place, "Remove the rate, or else 'by max-min'.")
        ways.append(_Exit(transition, target, flow))
    # An `any` costs every other state one operation, and another unless its flow is shared.
    from_any = [flow for each, _, flow in ways if each.source is None and flow.constant != 0]
    varying = {flow for flow in from_any if flow.constant is None}
    tape.origin = machine.place
    tape.check_room((len(states) - 1) * (len(from_any) + max(len(varying) - 1, 0)))
    exits = defaultdict(list)
    for way in ways:
        source = way.transition.source
        for start in [s for s in states if s != way.target] if source is None else [source]:
            exits[start].append(way)
    return exits


def _flow(
    before: dict[str, Value], exits: dict[str, list[_Exit]], dt: Value
) -> tuple[dict[str, Value], list[_Flow]]:
    tape, after, flows = dt.tape, dict(before), []
    for source, ways in exits.items():
        total = tape.sum(way.flow for way in ways)
        given = before[source] * tape.clamp(1 - tape.exp(-total * dt), 0, 1)
        after[source] -= given
        for way in ways:
            amount = given * tape.clamp(way.flow / total, 0, 1) if len(ways) > 1 else given
            after[way.target] += amount
            flows.append(_Flow(way.transition, source, amount))
    return after, flows


def _max_min(
    before: dict[str, Value], exits: dict[str, list[_Exit]]
) -> tuple[dict[str, Value], list[_Flow]]:
    after, flows = {}, []
    for state, degree in before.items():
        leaving = [way.flow for way in exits[state] if way.target != state]
        after[state] = degree.tape.min(degree, 1 - degree.tape.max(0, *leaving))
    for source, degree in before.items():
        for way in exits[source]:
            amount = degree.tape.min(degree, way.flow)
            after[way.target] = degree.tape.max(after[way.target], amount)
            flows.append(_Flow(way.transition, source, amount))
    return after, flows
