"""Chunks of crisp rules."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.lower.expressions import conditions_of, evaluate_any, evaluate_for, holds
from gumption.lower.points import check_size
from gumption.lower.scope import Key, Scope
from gumption.lower.trace import Goal, Node, When
from gumption.lower.variables import assign
from gumption.model import Assign, Call, Chunk, CrispRule
from gumption.model.text import definition_text, expression_text, rule_text
from gumption.tape import Value

_RULES_IN_A_GROUP = 32


def lower_chunk(scope: Scope, chunk: Chunk) -> Node:
    keys = [key(inner) for inner in _chunks_in(chunk) for key in (_winner, _matched)]
    scope.values.update(dict.fromkeys(keys, scope.tape.constant(0.0)))
    node = _search(scope, chunk)
    pending = [node]
    for inner in pending:
        if isinstance(inner.part, Chunk):
            pending += inner.children
            del scope.values[_matched(inner.part)]
            winner = scope.values.pop(_winner(inner.part))
            inner.winner = None if inner.part.fire_all else winner
    return node


def _chunks_in(chunk: Chunk) -> list[Chunk]:
    return [
        chunk,
        *(c for item in chunk.items if isinstance(item, Chunk) for c in _chunks_in(item)),
    ]


def _winner(chunk: Chunk) -> Key:
    """For the number of the rule that fired, or 0. Chunks may share a name, or have none."""
    return chunk.name, id(chunk)


def _matched(chunk: Chunk) -> Key:
    """For whether any rule fired. The winner tells that too, but past 127 it is no byte."""
    return chunk.name, ~id(chunk)


def _search(scope: Scope, chunk: Chunk) -> Node:
    scope.tape.origin = chunk.place
    node = Node("chunk", chunk, chunk.name, scope.reached, scope.reached)
    if chunk.context is None:
        node.children = _items(scope, chunk)
        return node
    node.conditions = conditions_of(scope, chunk.context)
    with scope.only_if(holds(scope, chunk.context)):
        node.fired, node.children = scope.reached, _items(scope, chunk)
    if scope.explained:
        context = expression_text(chunk.context)
        node.remark = [
            When(node.fired, ["because ", context]),
            When(~node.fired, ["was not searched: it needs ", context]),
        ]
        node.goals = [Goal(node.fired, f"the chunk '{chunk.name}'", "run")]
    return node


def _items(scope: Scope, chunk: Chunk) -> list[Node]:
    nodes, count = [], 0
    for group in _groups(chunk):
        matched = scope.values[_matched(chunk)] > 0
        if isinstance(group, Chunk):
            nodes.append(_search(scope, group))
            continue
        if chunk.fire_all or not count:
            nodes += _rules(scope, chunk, group, matched, count)
        else:
            with scope.only_if(~matched):
                nodes += _rules(scope, chunk, group, scope.tape.constant(False), count)
        count += len(group)
    return nodes


def _groups(chunk: Chunk) -> list[Chunk | list[CrispRule]]:
    """Its nested chunks, and its rules in groups that can be skipped once one has matched."""
    groups: list[Chunk | list[CrispRule]] = []
    for item in chunk.items:
        if isinstance(item, Chunk):
            groups.append(item)
        elif groups and isinstance(groups[-1], list) and len(groups[-1]) < _RULES_IN_A_GROUP:
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def _rules(
    scope: Scope, chunk: Chunk, rules: list[CrispRule], matched: Value, above: int
) -> list[Node]:
    tape, nodes = scope.tape, []
    # Only one rule of a first-match chunk fires, so none need wait for the writes of those above.
    writes: dict[Key, Value] = {}
    common, first_match = _written_by_all(scope, chunk, rules), dict[Key, Value]()
    for number, rule in enumerate(rules, above + 1):
        tape.origin = rule.place
        reached = tape.constant(True) if chunk.fire_all and rule.condition else ~matched
        condition = holds(scope, rule.condition) if rule.condition else tape.constant(True)
        fires, matched_above, matched = reached & condition, matched, matched | condition
        node = Node("rule", rule, "", scope.reached & reached, scope.reached & fires)
        node.writes = written_by(scope, rule.actions)
        if scope.explained:
            node.label = definition_text(chunk, scope.model) or rule_text(rule, scope.model.flags)
            node.conditions = conditions_of(scope, rule.condition)
            node.goals = [Goal(node.fired, "this rule", "fire")]
        nodes.append(node)
        changes = changes_by(scope, rule.actions) | {_winner(chunk): tape.value(number)}
        for key in common:
            own = changes.pop(key)
            first_match[key] = tape.select(matched_above, first_match.get(key, own), own)
        write_if(scope, fires, changes, scope.values if chunk.fire_all else writes)
    write_if(scope, matched, first_match, writes)
    scope.values.update(writes | {_matched(chunk): tape.number(matched)})
    return nodes


def _written_by_all(scope: Scope, chunk: Chunk, rules: list[CrispRule]) -> list[Key]:
    """What every rule writes needs no flag for each rule's firing, which halves the operations.

    Exports and traces need those flags anyway, to show each rule.
    """
    if chunk.fire_all or scope.explained or scope.tape.keeps_flags:
        return []
    first, *others = (written_by(scope, rule.actions) for rule in rules)
    names = [name for name in dict.fromkeys(first) if all(name in other for other in others)]
    return [*names, _winner(chunk)]


def written_by(scope: Scope, actions: Sequence[Assign]) -> tuple[str, ...]:
    return tuple(name for action in actions for name in scope.model.coordinates(action.variable))


def changes_by(scope: Scope, actions: Sequence[Assign]) -> dict[Key, Value]:
    """What the actions would write. Each sees those before it; the scope is left as it was."""
    before: dict[Key, Value] = {}
    for action in actions:
        names = scope.model.coordinates(action.variable)
        if names[1:]:
            values = check_size(action.value, evaluate_any(scope, action.value), len(names))
        else:
            values = (evaluate_for(scope, scope.model.named.get(action.variable), action.value),)
        changes = _added_by(scope, action) or [None] * len(names)
        for name, value, change in zip(names, values, changes, strict=True):
            before = assign(scope, name, value, action, change) | before
    written = {key: scope.values[key] for key in before}
    scope.values.update(before)
    return written


def _added_by(scope: Scope, action: Assign) -> list[Value | None]:
    """What `+=` or `-=` adds to each number of shared memory."""
    match action:
        case Assign(_, Call(sign, (_, change)), adds=True):
            return [-each if sign == "-" else each for each in evaluate_any(scope, change)]
    return []


def write_if(
    scope: Scope, flag: Value, changes: dict[Key, Value], writes: dict[Key, Value]
) -> None:
    """Add to `writes` the changes that are made where `flag` is true."""
    for key, value in changes.items():
        writes[key] = scope.tape.select(flag, value, writes.get(key, scope.values[key]))
        if isinstance(key, str):
            writes[key].named(key)
