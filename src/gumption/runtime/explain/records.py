"""The trace's nodes as a record for each kind of statement, for programs that want one by name.

A value is None where it rests on a sensor that was not read.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from gumption.lower.variables import method_of
from gumption.model import (
    Chunk,
    FuzzyOutput,
    Highest,
    Network,
    RuleBlock,
    States,
    Transition,
    Variable,
)
from gumption.model.text import expression_text
from gumption.runtime.explain.trace import Status, TraceNode, is_fuzzy, part_of

Degree = float | None


@dataclass(frozen=True)
class Record:
    kind: ClassVar[str]
    path: str | None = field(default=None, kw_only=True, repr=False)
    line: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Reading(Record):
    """An input after clamping, or another named value as the step ends, with its terms' degrees."""

    name: str
    value: float | str | None
    degrees: dict[str, Degree]


@dataclass(frozen=True)
class FiredRule(Record):
    kind = "rule"
    block: str
    index: int  # in its block, from 0
    text: str
    strength: float


@dataclass(frozen=True)
class TermStrength:
    """The strength of one term, option or value, and its position if the method gives it one."""

    term: str
    strength: Degree
    position: float | None


@dataclass(frozen=True)
class Outcome(Record):
    """How fuzzy rules settled a variable. If nothing was `found`, its value is a default."""

    kind = "outcome"
    name: str
    method: str
    pulls: tuple[TermStrength, ...]
    found: bool
    value: float | str | None


@dataclass(frozen=True)
class RuleRecord(Record):
    """A crisp rule. One that failed has the first clause that did not hold as its `reason`."""

    text: str
    status: Status
    reason: str | None
    degree: Degree  # of the reason


@dataclass(frozen=True)
class ChunkRecord(Record):
    kind = "chunk"
    name: str
    depth: int  # how many chunks it is inside
    context: str | None
    searched: bool
    rules: tuple[RuleRecord, ...]

    @property
    def winner(self) -> RuleRecord | None:
        """The first rule that fired."""
        return next((rule for rule in self.rules if rule.status == "fired"), None)


@dataclass(frozen=True)
class Flow(Record):
    source: str
    target: str
    amount: Degree


@dataclass(frozen=True)
class StatesRecord(Record):
    kind = "states"
    name: str
    before: dict[str, Degree]
    after: dict[str, Degree]
    flows: tuple[Flow, ...]


@dataclass(frozen=True)
class HighestRecord(Record):
    """A choice by score. If the best is not chosen, `kept_by` says what kept the old one."""

    kind = "contest"
    name: str
    scores: dict[str, Degree]
    chosen: str | None
    kept_by: Literal["hold", "margin"] | None


@dataclass(frozen=True)
class NetworkRecord(Record):
    kind = "network"
    name: str
    layers: tuple[tuple[Degree, ...], ...]  # the inputs first


Step = FiredRule | Outcome | ChunkRecord | StatesRecord | HighestRecord | NetworkRecord


def reading(node: TraceNode) -> Reading:
    return Reading(node.label, node.value, _degrees(node.children), **_at(node))


def records_of(node: TraceNode, depth: int = 0) -> Iterator[Step]:
    """Only the kinds above have records. The rest are read from the trace itself."""
    part, name, children = part_of(node), node.label, node.children
    if isinstance(part, RuleBlock):
        for rule in children:
            if rule.degree:
                yield FiredRule(part.name, rule.index, rule.label, rule.degree, **_at(rule))
    elif isinstance(part, FuzzyOutput | Variable):
        terms = tuple(TermStrength(term.label, term.degree, _number(term)) for term in children)
        yield Outcome(name, method_of(part), terms, node.status == "fired", node.value, **_at(node))
    elif isinstance(part, Chunk):
        rules = tuple(_rule(child) for child in children if child.kind == "rule")
        context = expression_text(part.context) if part.context else None
        yield ChunkRecord(name, depth, context, node.status == "fired", rules, **_at(node))
        yield from (record for child in children for record in records_of(child, depth + 1))
    elif isinstance(part, States):
        states = tuple(child for child in children if child.kind == "state")
        before = {state.label: _number(state) for state in states}
        held = max(before, key=lambda state: before[state] or 0)
        flows = tuple(
            Flow(way.source or held, way.target, _amount(child), **_at(child))
            for child in children
            if isinstance(way := part_of(child), Transition)
        )
        yield StatesRecord(name, before, _degrees(states), flows, **_at(node))
    elif isinstance(part, Highest):
        scores, chosen = _degrees(children), node.value if isinstance(node.value, str) else None
        own = scores[chosen] if chosen else None
        is_behind = own is not None and any(s is not None and s > own for s in scores.values())
        keeper: Literal["hold", "margin"] = "margin" if node.status == "fired" else "hold"
        yield HighestRecord(name, scores, chosen, keeper if is_behind else None, **_at(node))
    elif isinstance(part, Network):
        layers = tuple(tuple(map(_number, layer.children)) for layer in children)
        yield NetworkRecord(name, layers, **_at(node))


def _amount(node: TraceNode) -> Degree:
    return node.degree if is_fuzzy(node) else float(node.status == "fired")


def _rule(node: TraceNode) -> RuleRecord:
    clause, degree = node._failing or (None, None)
    reason = None if clause is None else expression_text(clause)
    return RuleRecord(node.label, node.status, reason, degree, **_at(node))


def _degrees(nodes: tuple[TraceNode, ...]) -> dict[str, Degree]:
    return {node.label: node.degree for node in nodes}


def _number(node: TraceNode) -> float | None:
    return None if isinstance(node.value, str) else node.value


def _at(node: TraceNode) -> dict[str, Any]:
    return {"path": node.path, "line": node.line}
