"""Crisp state machines: one state holds, and the first transition that matches is taken."""

from __future__ import annotations

from math import nan

from gumption.lower.chunks import changes_by, write_if, written_by
from gumption.lower.clocks import OWN_CLOCK, SLACK, elapsed, last_value
from gumption.lower.expressions import conditions_of, evaluate, holds
from gumption.lower.scope import Key, Scope
from gumption.lower.trace import Goal, Node, Remark, When
from gumption.lower.variables import index_of
from gumption.model import Name, Number, States, TimeIn, Transition, walk
from gumption.model.expressions import is_draw
from gumption.model.text import rule_text
from gumption.tape import Value


def start(scope: Scope, machine: States) -> None:
    name, first = machine.name, max(machine.states, key=lambda state: state.initial)
    scope.values[name] = scope.remember(name, machine.states.index(first), machine.options).before
    if any(way.after for way in machine.transitions) or TimeIn(Name(name)) in walk(scope.model):
        seconds = elapsed(scope, scope.remember(_clock(machine), -1))
        # The game, or an edit, may have put it in another state since the last step.
        is_same = scope.values[name].equals(last_value(scope, Name(name))[0])
        scope.values[name, OWN_CLOCK] = scope.tape.select(is_same, seconds, 0)


def _clock(machine: States) -> str:
    return f"({machine.name} entered)"


def lower_states(scope: Scope, machine: States) -> Node:
    tape, name = scope.tape, machine.name
    before, seconds = scope.values[name], scope.values.get((name, OWN_CLOCK))
    node = Node("states", machine, name, scope.reached, scope.reached, writes=(name,))
    taken, drawn = tape.constant(False), dict[str, Value]()
    writes: dict[Key, Value] = {}  # one transition is taken, so none sees another's
    for way in machine.transitions:
        tape.origin = way.place
        target = index_of(machine, way.target, way)
        source = target if way.source is None else index_of(machine, way.source, way)
        reached = (~before.equals(source) if way.source is None else before.equals(source)) & ~taken
        child = Node("transition", way, "", reached, reached)
        if way.after is not None and seconds is not None:
            delay = _delay(scope, machine, way, reached, drawn)
            child.fired &= seconds + SLACK >= delay
            child.remark = [When(reached & ~child.fired, ["(", delay - seconds, " s left)"])]
        child.fired &= holds(scope, way.when)
        child.writes, taken = written_by(scope, way.actions), taken | child.fired
        write_if(
            scope, child.fired, changes_by(scope, way.actions) | {name: tape.value(target)}, writes
        )
        if scope.explained:
            child.label = rule_text(way, scope.model.flags)
            child.conditions = conditions_of(scope, None if way.when == Number(1) else way.when)
            child.goals = [Goal(child.fired, "this transition", "be taken")]
        node.children.append(child)
    scope.values.update(writes)
    node.value = scope.memory[name].after = after = scope.values[name]
    for memory, delay in drawn.items():
        scope.memory[memory].after = tape.select(taken, nan, delay)
    if seconds is not None:
        seconds = tape.select(taken, 0, seconds)
        scope.values[name, OWN_CLOCK] = scope.memory[_clock(machine)].after = seconds
    for index, state in enumerate(machine.states if scope.explained else ()):
        was, now = before.equals(index), after.equals(index)
        child = Node("state", state, state.name, was, now, tape.number(now), tape.number(was))
        lasted: Remark = ["holds"] if seconds is None else ["has held for ", seconds, " s"]
        child.remark = [
            When(~now, ["was left"]),
            When(now & taken, ["was entered"]),
            When(~taken, lasted),
        ]
        if index != scope.memory[name].initial:
            noun = f"the state '{state.name}' of '{name}'"
            child.goals = [Goal(now, noun, "be reached", "unreachable")]
        node.children.append(child)
    return node


def _delay(
    scope: Scope, machine: States, way: Transition, reached: Value, drawn: dict[str, Value]
) -> Value:
    """The seconds of `after`. A random delay is drawn once for each stay in the state."""
    assert way.after is not None
    delay = evaluate(scope, way.after)
    if not any(map(is_draw, scope.model.reach(way.after))):
        return delay
    memory = scope.remember(f"({machine.name} {rule_text(way)})", nan)
    is_due = reached & ~memory.before.equals(memory.before)
    return drawn.setdefault(memory.name, scope.tape.select(is_due, delay, memory.before))
