"""Blocks of fuzzy rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from gumption.lower import tables
from gumption.lower.accumulation import Accumulator, Consequent
from gumption.lower.expressions import evaluate
from gumption.lower.functions import COMPARISONS
from gumption.lower.norms import hedged
from gumption.lower.points import wrong_size
from gumption.lower.scope import Context, Scope
from gumption.lower.teams import assigned_key
from gumption.lower.terms import term_of
from gumption.lower.trace import Goal, Node
from gumption.lower.validation import check_hedges
from gumption.lower.variables import assign, index_of, read
from gumption.model import Activation, Call, Conclusion, FuzzyOutput, FuzzyRule, RuleBlock, Variable
from gumption.model.points import Sizes
from gumption.model.text import written_rule_text
from gumption.model.vocabulary import AXES
from gumption.support.errors import BrainError
from gumption.tape import Value


def lower_block(scope: Scope, block: RuleBlock) -> Node:
    """Its rules only add to the strengths of terms. The outcome's node is what writes a value."""
    tape, name = scope.tape, "" if block.name == "rules" else block.name
    strengths = [tape.value(0)] * len(block.rules)
    if block.enabled:
        strengths = _fire(scope, _by_coordinate(scope, block) if scope.model.points else block)
    node = Node("rules", block, name, scope.reached, tape.constant(block.enabled))
    node.remark = () if block.enabled else ["disabled"]
    if not scope.explained:
        return node
    for rule, strength in zip(block.rules, strengths, strict=True):
        fired = strength > 0
        goals = [Goal(fired, "this rule", "fire")] if block.enabled else []
        node.children.append(
            Node("rule", rule, written_rule_text(rule), fired, fired, strength, goals=goals)
        )
    return node


def _by_coordinate(scope: Scope, block: RuleBlock) -> RuleBlock:
    """The block, with each conclusion about a point made into one for each of its numbers."""
    sizes = Sizes(scope.model.parts)

    def split(whole: Conclusion) -> Iterator[Conclusion]:
        names, value = scope.model.coordinates(whole.variable), whole.term
        if not names[1:] or value is None or isinstance(value, str):
            yield whole
        elif (size := sizes.of(value)) != len(names):
            raise wrong_size(value, size, len(names))
        else:
            for name, axis in zip(names, AXES, strict=False):
                yield replace(whole, variable=name, term=Call(axis, (value,)))

    rules = (
        replace(rule, conclusions=tuple(each for c in rule.conclusions for each in split(c)))
        for rule in block.rules
    )
    return replace(block, rules=tuple(rules))


def _fire(scope: Scope, block: RuleBlock) -> list[Value]:
    """Conclude what the rules say. If the scope is explained, this returns all their strengths."""
    tape, context = scope.tape, Context(block.conjunction, block.disjunction)

    def strength_of(rule: FuzzyRule) -> Value:
        tape.origin = rule.place
        degree = evaluate(scope, rule.condition, context)
        return tape.max(degree if rule.weight is None else degree * evaluate(scope, rule.weight), 0)

    strengths = []
    if block.activation:
        strengths = _activated(block.activation, [strength_of(rule) for rule in block.rules])
    looked_up = tables.look_up(scope, block, lambda c: _destination(scope, block, c))
    for index, rule in enumerate(block.rules):
        conclusions = [c for k, c in enumerate(rule.conclusions) if (index, k) not in looked_up]
        if conclusions or scope.explained:
            if not block.activation:
                strengths.append(strength_of(rule))
            tape.origin = rule.place
            for conclusion in conclusions:
                _conclude(scope, block, conclusion, strengths[index if block.activation else -1])
    return strengths


def _conclude(scope: Scope, block: RuleBlock, conclusion: Conclusion, strength: Value) -> None:
    tape = scope.tape
    check_hedges((*conclusion.hedges, *conclusion.shape_hedges), conclusion)
    if conclusion.hedges:
        strength = tape.select(strength > 0, tape.max(hedged(strength, conclusion.hedges), 0), 0)
    if conclusion.weight is not None:
        strength = tape.max(strength * evaluate(scope, conclusion.weight), 0)
    if destination := _destination(scope, block, conclusion):
        destination[0].add(destination[1], strength)
    else:
        so_far = read(scope, conclusion.variable, conclusion)
        before = assign(scope, conclusion.variable, tape.max(so_far, strength), conclusion)
        if (key := assigned_key(conclusion.variable)) in before:  # shared, and set only if it fires
            scope.values[key] = tape.select(strength > 0, 1, before[key])


def _destination(
    scope: Scope, block: RuleBlock, conclusion: Conclusion
) -> tuple[Accumulator, Consequent] | None:
    """Where a conclusion is counted, and as what. A flag needs no count: it is simply raised."""
    part, term = scope.find(conclusion.variable, conclusion), conclusion.term
    place = conclusion.place or scope.tape.origin
    if not isinstance(part, FuzzyOutput | Variable):
        cause = f"rules cannot conclude '{part.name}'"
        raise BrainError(cause, place, "Conclude an output, a memory or a flag.")
    kind = part.kind if isinstance(part, Variable) else "fuzzy"
    if kind == "flag" and term is None:
        return None
    if part.name in scope.settled:
        read_at = scope.settled[part.name]
        line = f", on line {read_at.line}" if read_at else ""
        cause = f"this rule comes after the value of '{part.name}' was used{line}"
        raise BrainError(cause, place, "Move the rule above that.")
    if term is None or kind == "flag" or (kind == "choice" and not isinstance(term, str)):
        wanted = {"flag": "no term", "choice": "an option"}.get(kind, "a term or a number")
        raise BrainError(
            f"a rule for '{part.name}' takes {wanted}", place, "Check its declaration."
        )
    if kind == "choice" and isinstance(term, str):
        consequent = Consequent(scope.tape.value(index_of(part, term, conclusion)))
    elif isinstance(term, str):
        consequent = Consequent(
            term_of(part, term, conclusion), conclusion.shape_hedges, block.implication
        )
    else:
        consequent = Consequent(evaluate(scope, term), expression=term)
    if part.name not in scope.accumulators:
        scope.accumulators[part.name] = Accumulator(part)
    return scope.accumulators[part.name], consequent


def _activated(activation: Activation, strengths: list[Value]) -> list[Value]:
    if not strengths:
        return []
    tape, method = strengths[0].tape, activation.method
    if method == "proportional":
        total = tape.sum(strengths)
        return [tape.select(total > 0, strength / total, 0) for strength in strengths]
    if method == "threshold":
        compare, threshold = COMPARISONS[activation.comparison], tape.value(activation.threshold)
        return [tape.select(compare(s, threshold), s, 0) for s in strengths]
    if method in ("first", "last"):
        order = 1 if method == "first" else -1
        eligible = [(s > 0) & (s >= activation.threshold) for s in strengths]
        chosen = _earliest(eligible[::order], tape.value(activation.count))[::order]
    else:
        ranks = [tape.select(s > 0, s if method == "highest" else -s, -inf) for s in strengths]
        chosen = _best(ranks, activation.count)
    return [tape.select(flag, s, 0) for flag, s in zip(chosen, strengths, strict=True)]


def _earliest(flags: list[Value], room: Value) -> list[Value]:
    """Keep only the first `room` flags that are set."""
    kept = []
    for flag in flags:
        kept.append(flag & (room > 0))
        room = room - room.tape.number(flag)
    return kept


def _best(ranks: list[Value], count: int) -> list[Value]:
    """Flags for the `count` highest ranks, the earlier winning a tie."""
    tape = ranks[0].tape
    if not 0 < count < len(ranks):
        return [tape.constant(count > 0)] * len(ranks)
    podium = [tape.constant(-inf)] * count
    for rank in ranks:
        for position, holder in enumerate(podium):
            podium[position], rank = tape.max(holder, rank), tape.min(holder, rank)
    bar = podium[-1]
    room = tape.sum(tape.number(holder.equals(bar)) for holder in podium)
    ties = _earliest([rank.equals(bar) for rank in ranks], room)
    return [(rank > bar) | tie for rank, tie in zip(ranks, ties, strict=True)]
