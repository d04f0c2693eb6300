"""Reading state machines, fuzzy and crisp."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.chunks import read_actions
from gumption.formats.brain.declarations import new_name
from gumption.formats.brain.expressions import check_repeatable, expression
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import Expression, Number, State, States, Transition


def is_transition(cursor: Cursor) -> bool:
    return cursor.peek().key in ("->", ",")


def read_states(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> States:
    cursor.take()
    name = new_name(cursor)
    crisp = cursor.accept("crisp")
    max_min = not crisp and cursor.accept("by")
    if max_min and not cursor.accept("max_min"):
        cursor.expect("max", "Write 'by max-min'.")
        cursor.accept("-")
        cursor.expect("min", "Write 'by max-min'.")
    cursor.finish("Only 'crisp' or 'by max-min' can follow the name.")
    states: list[State] = []
    transitions: list[Transition] = []
    starts: dict[int, float | None] = {}
    for line in body:
        if is_transition(line):
            transitions += read_transitions(line, symbols)
            continue
        state = line.name("the name of a state")
        degree = expression(line, symbols) if line.accept("=") else None
        if degree is None and line.accept("start"):
            starts[len(states)] = None if line.done else line.number("a degree").value
        line.finish("Write 'calm', 'calm start', 'calm = ...' or 'calm -> alert when ...'.")
        states.append(State(state.text, 0.0, degree, place=line.place(state)))
    if not states:
        raise cursor.error(f"'{name.text}' has no states", "List them below, one a line.", name)
    started = _with_initial_degrees(states, starts)
    return States(name.text, started, tuple(transitions), max_min, crisp, place=cursor.place(name))


def _with_initial_degrees(
    states: list[State], starts: dict[int, float | None]
) -> tuple[State, ...]:
    """States marked with a bare `start` share what the others leave; by default, the first."""
    if not starts:
        starts = dict.fromkeys([i for i, state in enumerate(states) if state.degree is None][:1])
    given = [degree for degree in starts.values() if degree is not None]
    for index, degree in starts.items():
        if degree is None:
            degree = max(0.0, 1 - sum(given)) / (len(starts) - len(given))
        states[index] = replace(states[index], initial=degree)
    return tuple(states)


def read_transitions(cursor: Cursor, symbols: SymbolTable) -> list[Transition]:
    """`calm, alert -> afraid when threat rate 3` is one transition for each source."""
    first = cursor.token
    sources = cursor.names("the name of a state")
    cursor.expect("->", "Give each state a line of its own.")
    target = cursor.name("the name of a state").text
    clauses: dict[str, Expression] = {}
    while (word := cursor.token.key) in ("when", "rate", "after") and word not in clauses:
        cursor.take()
        clauses[word] = expression(cursor, symbols)
    actions = read_actions(cursor, symbols) if cursor.accept("then") else ()
    cursor.finish(
        "Write it like 'calm -> alert when seen rate 2' or 'aim -> idle after 1 then fire'."
    )
    place = cursor.since(first)
    when, rate = (clauses.get(word, Number(1.0)) for word in ("when", "rate"))
    if len(sources) > 1:
        check_repeatable(when)
        check_repeatable(rate)
    for _ in sources:
        symbols.count_rule(place)
    way = Transition(None, target, when, rate, clauses.get("after"), actions, place=place)
    return [way if source.key == "any" else replace(way, source=source.text) for source in sources]
