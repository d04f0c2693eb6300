"""Chunks of crisp rules."""

from __future__ import annotations

from gumption.lower.expressions import evaluate, holds, settle
from gumption.lower.notes import Searched, Tried
from gumption.lower.scope import Key, Scope, winner_of
from gumption.model import And, Chunk, CrispRule, Part, Variable
from gumption.support.errors import BrainError
from gumption.tape import Value

_RULES_A_STRETCH = 32


def lower_chunk(scope: Scope, chunk: Chunk) -> None:
    _reset_winners(scope, chunk)
    start = len(scope.notes)
    _search(scope, chunk, scope.tape.constant(True), 0)
    # Fuzzy results that its rules read are explained before the chunk, not in the middle of it.
    scope.notes[start:] = sorted(scope.notes[start:], key=lambda note: isinstance(note, Searched))


def _reset_winners(scope: Scope, chunk: Chunk) -> None:
    scope.values[winner_of(chunk)] = scope.tape.constant(0.0)
    for item in chunk.items:
        if isinstance(item, Chunk):
            _reset_winners(scope, item)


def _search(scope: Scope, chunk: Chunk, active: Value, depth: int) -> None:
    tape = scope.tape
    tape.origin = chunk.place
    if chunk.context is None:
        _run_items(scope, chunk, active, depth)
    else:
        context = holds(scope, chunk.context)
        with scope.only_if(context):
            _run_items(scope, chunk, active & context, depth)


def _run_items(scope: Scope, chunk: Chunk, active: Value, depth: int) -> None:
    tape = scope.tape
    tried: list[Tried] = []
    scope.note(Searched(chunk, depth, tape.number(active), tried))
    for piece in _pieces(chunk):
        matched = scope.values[winner_of(chunk)] > 0
        if isinstance(piece, Chunk):
            _search(scope, piece, active, depth + 1)
        elif chunk.fire_all or not tried:
            _try_rules(scope, chunk, piece, active, matched, tried)
        else:
            with scope.only_if(~matched):
                _try_rules(scope, chunk, piece, active & ~matched, tape.constant(False), tried)


def _pieces(chunk: Chunk) -> list[Chunk | list[CrispRule]]:
    """Its nested chunks, and its rules in stretches that can be skipped once one has matched."""
    pieces: list[Chunk | list[CrispRule]] = []
    for item in chunk.items:
        if isinstance(item, Chunk):
            pieces.append(item)
        elif pieces and isinstance(pieces[-1], list) and len(pieces[-1]) < _RULES_A_STRETCH:
            pieces[-1].append(item)
        else:
            pieces.append([item])
    return pieces


def _try_rules(
    scope: Scope,
    chunk: Chunk,
    rules: list[CrispRule],
    active: Value,
    matched: Value,
    tried: list[Tried],
) -> None:
    tape = scope.tape
    # Only one rule of a first-match chunk fires, so none need wait for the writes of those above.
    writes: dict[Key, Value] = {}
    for rule in rules:
        tape.origin = rule.place
        reached = tape.constant(True) if chunk.fire_all and rule.condition else ~matched
        condition = holds(scope, rule.condition) if rule.condition else tape.constant(True)
        fires, matched = reached & condition, matched | condition
        tried.append(_tried(scope, rule, active & reached, active & fires))
        changes = _changes(scope, rule)
        changes[winner_of(chunk)] = tape.value(len(tried))
        for key, value in changes.items():
            writes[key] = tape.select(fires, value, writes.get(key, scope.values[key]))
            if isinstance(key, str):
                writes[key].named(key)
        if chunk.fire_all:
            _flush(scope, writes)
    _flush(scope, writes)


def _flush(scope: Scope, writes: dict[Key, Value]) -> None:
    scope.values.update(writes)
    writes.clear()


def _changes(scope: Scope, rule: CrispRule) -> dict[Key, Value]:
    """What the rule would write. Each action sees those before it; the scope is left as it was."""
    before: dict[Key, Value] = {}
    for action in rule.actions:
        value = evaluate(scope, action.value)
        before = assign(scope, action.variable, value, action) | before
    changes = {key: scope.values[key] for key in before}
    scope.values.update(before)
    return changes


def assign(scope: Scope, name: str, value: Value, user: Part) -> dict[Key, Value]:
    """Write a variable, and return what was overwritten."""
    tape, part = scope.tape, scope.find(name, user)
    if not isinstance(part, Variable):
        fix = "Only flags, memory, and outputs with no terms and no formula can be set."
        raise BrainError(f"'{name}' cannot be set here", user.place or tape.origin, fix)
    settle(scope, part, user)
    if part.kind == "flag":
        value = tape.clamp(value, 0, 1)
    elif part.kind == "choice":
        value = tape.floor(tape.clamp(value, 0, len(part.options) - 1))
    elif part.clamped:
        value = tape.clamp(value, part.low, part.high)
    before = {key: scope.values[key] for key in scope.keys_of(part)}
    scope.values.update(dict.fromkeys(before, value.named(name)))
    return before


def _tried(scope: Scope, rule: CrispRule, reached: Value, fired: Value) -> Tried:
    condition, clauses = rule.condition, []
    if scope.explained and condition:
        operands = condition.operands if isinstance(condition, And) else (condition,)
        clauses = [(operand, evaluate(scope, operand)) for operand in operands]
    return Tried(rule, scope.tape.number(reached), scope.tape.number(fired), clauses)
