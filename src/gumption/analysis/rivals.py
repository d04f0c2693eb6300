"""Fuzzy rules that contradict another, or that another makes pointless."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from math import prod
from typing import NamedTuple

from gumption.analysis.findings import Finding, finding, is_own, rule_called
from gumption.analysis.mentions import names_read
from gumption.analysis.subject import Subject
from gumption.lower.notes import Fired
from gumption.lower.votes import WEIGHTED
from gumption.model import (
    And,
    Call,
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
    walk,
)
from gumption.model.text import expression_text
from gumption.tape import Value

_MOST_LAYOUTS = 64  # sets of variables that a block's rules test; a table has one
_Clause = tuple[Hashable, ...]  # what it tests, and then the rest of it


class _Vote(NamedTuple):
    """One conclusion of a rule whose weight is a plain number."""

    rule: FuzzyRule
    clauses: frozenset[_Clause]
    conclusion: Conclusion
    weight: float
    strength: Value


def find_rivals(subject: Subject) -> Iterator[Finding]:
    for fired in subject.notes(Fired):
        if fired.block.activation is None and is_own(subject.model, fired.block):
            votes = list(_votes(fired))
            yield from _contradictions(subject, votes)
            yield from _covered(subject.model, fired.block, votes)


def _votes(fired: Fired) -> Iterator[_Vote]:
    """The votes of rules whose conditions mean the same wherever in the block they stand."""
    rules = fired.block.rules
    concluded = {conclusion.variable for rule in rules for conclusion in rule.conclusions}
    for rule, strength in zip(rules, fired.strengths, strict=True):
        keys = [_key(clause, concluded) for clause in _clauses(rule.condition)]
        if len(clauses := frozenset(filter(None, keys))) < len(keys):
            continue
        for conclusion in rule.conclusions:
            factors = [w for w in (rule.weight, conclusion.weight) if w is not None]
            numbers = [factor.value for factor in factors if isinstance(factor, Number)]
            if not conclusion.hedges and len(numbers) == len(factors):
                yield _Vote(rule, clauses, conclusion, prod(numbers), strength)


def _clauses(condition: Expression) -> list[Expression]:
    if isinstance(condition, And):
        return [clause for operand in condition.operands for clause in _clauses(operand)]
    return [condition]


def _key(clause: Expression, concluded: set[str]) -> _Clause | None:
    if isinstance(clause, Is):
        is_steady = clause.variable not in concluded
        return (clause.variable, clause.term, clause.hedges) if is_steady else None
    for part in walk(clause):
        if isinstance(part, Call) and part.function in ("random", "chance"):
            return None
    return (clause, None) if concluded.isdisjoint(names_read(clause)) else None


def _contradictions(subject: Subject, votes: list[_Vote]) -> Iterator[Finding]:
    """One condition with two answers. Unequal weights are a way to mix terms, and so are let be."""
    first: dict[Hashable, _Vote] = {}
    clashes = []
    for vote in votes:
        name, term = vote.conclusion.variable, vote.conclusion.term
        other = first.setdefault((vote.clauses, name, vote.weight), vote)
        if other.rule is not vote.rule and not _concludes(other.rule, name, term):
            part = subject.model.named[name]
            if not (isinstance(part, FuzzyOutput) and part.method == "weighted_sum"):
                clashes.append((vote, other))
    goals = [vote.strength > 0 for vote, _ in clashes]
    for (vote, other), goal, verdict in zip(clashes, goals, subject.ask(goals), strict=True):
        if verdict.witness is not None:
            message = (
                f"this rule makes '{vote.conclusion.variable}' {_answer(vote)}, but with the same "
                f"condition {rule_called(other.rule)} makes it {_answer(other)}"
            )
            example = subject.example(goal, verdict.witness)
            yield finding("contradiction", vote.rule, message, example)


def _concludes(rule: FuzzyRule, name: str, term: str | Expression | None) -> bool:
    return any((c.variable, c.term) == (name, term) for c in rule.conclusions)


def _answer(vote: _Vote) -> str:
    term = vote.conclusion.term
    return f"'{term}'" if term is None or isinstance(term, str) else expression_text(term)


def _covered(model: Model, block: RuleBlock, votes: list[_Vote]) -> Iterator[Finding]:
    """Under max, a rule adds nothing to one with the same answer and only some of its clauses."""
    strongest: dict[Hashable, _Vote] = {}
    layouts: dict[frozenset[Hashable], None] = {}
    for vote in votes:
        key = (vote.clauses, *_said(vote))
        if key not in strongest or vote.weight > strongest[key].weight:
            strongest[key] = vote
        if len(layouts) < _MOST_LAYOUTS:
            layouts[_layout(vote.clauses)] = None
    # Where the block reads what it concludes, it matters which of two rules comes first.
    voters = {id(vote.rule) for vote in votes}
    others = (rule for rule in block.rules if id(rule) not in voters)
    read = {name for rule in others for name in names_read(rule.condition)}
    covers: dict[int, list[_Vote]] = defaultdict(list)
    for vote in votes:
        name = vote.conclusion.variable
        if name in read or not _takes_the_greatest(model, name):
            continue
        own = _layout(vote.clauses)
        shorter = [lay for lay in layouts if lay < own and _only_weakens(model, block, vote)]
        for layout in (own, *shorter):
            clauses = frozenset(c for c in vote.clauses if c[0] in layout)
            other = strongest.get((clauses, *_said(vote)))
            if other and other.rule is not vote.rule and other.weight >= vote.weight > 0:
                covers[id(vote.rule)].append(other)
                break
    for rule in block.rules:
        if (found := covers.get(id(rule))) and len(found) == len(rule.conclusions):
            message = (
                f"this rule adds nothing: {rule_called(found[0].rule)} gives the same answer, "
                "and always at least as strongly"
            )
            yield finding("never-wins", rule, message)


def _said(vote: _Vote) -> tuple[Hashable, ...]:
    return vote.conclusion.variable, vote.conclusion.term, vote.conclusion.shape_hedges


def _layout(clauses: frozenset[_Clause]) -> frozenset[Hashable]:
    return frozenset(clause[0] for clause in clauses)


def _only_weakens(model: Model, block: RuleBlock, vote: _Vote) -> bool:
    """Whether a further clause can never strengthen the rule, as a factor above 1 would."""
    if block.conjunction == "min":
        return True
    tested = [model.named.get(c[0]) if isinstance(c[0], str) else None for c in vote.clauses]
    return all(
        isinstance(part, Input) and all(t.height <= 1 and t.shape != "function" for t in part.terms)
        for part in tested
    )


def _takes_the_greatest(model: Model, name: str) -> bool:
    part = model.named[name]
    if isinstance(part, Variable):
        return part.kind != "number"
    assert isinstance(part, FuzzyOutput)
    if part.combine:
        return part.combine == "max"
    has_points = not part.terms or any(term.shape == "singleton" for term in part.terms)
    return part.aggregate == "max" and part.method not in WEIGHTED and not has_points
