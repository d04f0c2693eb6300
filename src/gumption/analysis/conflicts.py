"""Fuzzy rules that contradict another, or that another makes pointless."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from math import prod
from typing import NamedTuple

from gumption.analysis.analyser import Analyser
from gumption.analysis.def_use import names_read
from gumption.analysis.findings import Finding, finding, is_own, rule_called
from gumption.lower.accumulation import WEIGHTED
from gumption.model import (
    And,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Input,
    Is,
    Model,
    Number,
    RuleBlock,
    Variable,
)
from gumption.model.expressions import is_draw
from gumption.model.text import expression_text
from gumption.tape import Value

_MOST_VARIABLE_SETS = 64  # that a block's rules test; a table has one
_Clause = tuple[Hashable, ...]  # what it tests, and then the rest of it


class _Consequent(NamedTuple):
    """One conclusion of a rule whose weight is a plain number."""

    rule: FuzzyRule
    clauses: frozenset[_Clause]
    conclusion: Conclusion
    weight: float
    fired: Value


def find_conflicts(analyser: Analyser) -> Iterator[Finding]:
    for node in analyser.program.trace:
        block = node.part
        if not (isinstance(block, RuleBlock) and is_own(analyser.model, block)):
            continue
        if block.enabled and block.activation is None:
            consequents = list(
                _consequents(analyser.model, block, [rule.fired for rule in node.children])
            )
            yield from _contradictions(analyser, consequents)
            yield from _subsumed(analyser.model, block, consequents)


def _consequents(model: Model, block: RuleBlock, firings: list[Value]) -> Iterator[_Consequent]:
    """The consequents of rules whose conditions mean the same wherever in the block they stand."""
    concluded = set(model.numbers_in(block, "writes"))
    for rule, fired in zip(block.rules, firings, strict=True):
        keys = [_key(model, clause, concluded) for clause in _clauses(rule.condition)]
        if len(clauses := frozenset(filter(None, keys))) < len(keys):
            continue
        for conclusion in rule.conclusions:
            factors = [w for w in (rule.weight, conclusion.weight) if w is not None]
            numbers = [factor.value for factor in factors if isinstance(factor, Number)]
            if not conclusion.hedges and len(numbers) == len(factors):
                yield _Consequent(rule, clauses, conclusion, prod(numbers), fired)


def _clauses(condition: Expression) -> list[Expression]:
    if isinstance(condition, And):
        return [clause for operand in condition.operands for clause in _clauses(operand)]
    return [condition]


def _key(model: Model, clause: Expression, concluded: set[str]) -> _Clause | None:
    if isinstance(clause, Is):
        is_fixed = clause.variable not in concluded
        return (clause.variable, clause.term, clause.hedges) if is_fixed else None
    if any(map(is_draw, model.reach(clause))):
        return None
    return (clause, None) if concluded.isdisjoint(names_read(model, clause)) else None


def _contradictions(analyser: Analyser, consequents: list[_Consequent]) -> Iterator[Finding]:
    """One condition with two answers. Unequal weights are allowed, as a way to mix terms."""
    first: dict[Hashable, _Consequent] = {}
    conflicts = []
    for each in consequents:
        name, term = each.conclusion.variable, each.conclusion.term
        other = first.setdefault((each.clauses, name, each.weight), each)
        if other.rule is not each.rule and not _concludes(other.rule, name, term):
            part = analyser.model.named[analyser.model.coordinates(name)[0]]
            if not (isinstance(part, FuzzyOutput) and part.method == "weighted_sum"):
                conflicts.append((each, other))
    goals = [each.fired for each, _ in conflicts]
    for (each, other), goal, verdict in zip(conflicts, goals, analyser.ask(goals), strict=True):
        if verdict.witness is not None:
            message = (
                f"this rule makes '{each.conclusion.variable}' {_answer(each)}, but with the same "
                f"condition {rule_called(other.rule)} makes it {_answer(other)}"
            )
            example = analyser.example(goal, verdict.witness)
            yield finding("contradiction", each.rule, message, example)


def _concludes(rule: FuzzyRule, name: str, term: str | Expression | None) -> bool:
    return any((c.variable, c.term) == (name, term) for c in rule.conclusions)


def _answer(each: _Consequent) -> str:
    term = each.conclusion.term
    return f"'{term}'" if term is None or isinstance(term, str) else expression_text(term)


def _subsumed(model: Model, block: RuleBlock, consequents: list[_Consequent]) -> Iterator[Finding]:
    """Under max, a rule adds nothing to one with the same answer and only some of its clauses."""
    strongest: dict[Hashable, _Consequent] = {}
    variable_sets: dict[frozenset[Hashable], None] = {}
    for each in consequents:
        key = (each.clauses, *_conclusion_key(each))
        if key not in strongest or each.weight > strongest[key].weight:
            strongest[key] = each
        if len(variable_sets) < _MOST_VARIABLE_SETS:
            variable_sets[_variables(each.clauses)] = None
    # Where the block reads what it concludes, it matters which of two rules comes first.
    simple = {id(each.rule) for each in consequents}
    others = (rule for rule in block.rules if id(rule) not in simple)
    read = {name for rule in others for name in names_read(model, rule.condition)}
    subsumers: dict[int, list[_Consequent]] = defaultdict(list)
    for each in consequents:
        name = each.conclusion.variable
        if name in read or not _takes_the_greatest(model, name):
            continue
        own = _variables(each.clauses)
        shorter = [
            some for some in variable_sets if some < own and _only_weakens(model, block, each)
        ]
        for variables in (own, *shorter):
            clauses = frozenset(c for c in each.clauses if c[0] in variables)
            other = strongest.get((clauses, *_conclusion_key(each)))
            if other and other.rule is not each.rule and other.weight >= each.weight > 0:
                subsumers[id(each.rule)].append(other)
                break
    for rule in block.rules:
        if (found := subsumers.get(id(rule))) and len(found) == len(rule.conclusions):
            message = (
                f"this rule adds nothing: {rule_called(found[0].rule)} gives the same answer, "
                "and always at least as strongly"
            )
            yield finding("never-wins", rule, message)


def _conclusion_key(each: _Consequent) -> tuple[Hashable, ...]:
    return each.conclusion.variable, each.conclusion.term, each.conclusion.shape_hedges


def _variables(clauses: frozenset[_Clause]) -> frozenset[Hashable]:
    return frozenset(clause[0] for clause in clauses)


def _only_weakens(model: Model, block: RuleBlock, each: _Consequent) -> bool:
    """Whether a further clause can never strengthen the rule, as a factor above 1 would."""
    if block.conjunction == "min":
        return True
    tested = [model.named.get(c[0]) if isinstance(c[0], str) else None for c in each.clauses]
    return all(
        isinstance(part, Input) and all(t.height <= 1 and t.shape != "function" for t in part.terms)
        for part in tested
    )


def _takes_the_greatest(model: Model, name: str) -> bool:
    part = model.named[model.coordinates(name)[0]]
    if isinstance(part, Variable):
        return part.kind != "number"
    assert isinstance(part, FuzzyOutput)
    if part.combine:
        return part.combine == "max"
    has_points = not part.terms or any(term.shape == "singleton" for term in part.terms)
    return part.aggregate == "max" and part.method not in WEIGHTED and not has_points
