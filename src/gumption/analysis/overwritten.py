"""Crisp actions that a later one always undoes, before anything has read what they set."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gumption.analysis.analyser import Analyser
from gumption.analysis.def_use import names_read
from gumption.analysis.findings import Finding, finding, is_own, rule_called
from gumption.lower.trace import Node
from gumption.model import Assign, Chunk, CrispRule, Model, Part, Term, walk
from gumption.tape import Value


class _Write(NamedTuple):
    """An action, linked to the later writes to its variable that come before any read."""

    rule: Node
    action: Assign
    later: _Write | None
    any_fires: Value  # this one or one of those


def find_overwritten(analyser: Analyser) -> Iterator[Finding]:
    writes = [w for w in _BackwardScan(analyser).writes if is_own(analyser.model, w.rule.part)]
    lasts = analyser.ask([w.rule.fired & ~w.later.any_fires for w in writes if w.later])
    undone = [write for write, verdict in zip(writes, lasts, strict=True) if verdict.is_never]
    goals = [write.rule.fired for write in undone]
    for write, goal, verdict in zip(undone, goals, analyser.ask(goals), strict=True):
        if verdict.witness is None:
            continue  # it never fires, and is reported as that
        others = list(_chain(write.later))
        firings = analyser.values_at([other.rule.fired for other in others], verdict.witness)
        other = others[int(firings.argmax())]
        is_same_rule = other.rule is write.rule
        by = "its own later action" if is_same_rule else rule_called(other.rule.part)
        such = "by" if is_same_rule or len(others) == 1 else "for example by"
        yield finding(
            "never-wins" if other.action.value == write.action.value else "contradiction",
            write.rule.part,
            f"what this rule gives '{write.action.variable}' is always overwritten, {such} {by}",
            analyser.example(goal, verdict.witness),
        )


def _chain(write: _Write | None) -> Iterator[_Write]:
    while write:
        yield write
        write = write.later


class _BackwardScan:
    """Goes through a model from its end, and gathers the `writes` that have later writes."""

    def __init__(self, analyser: Analyser) -> None:
        self.writes: list[_Write] = []
        self._rules = {id(n.part): n for n in analyser.nodes if isinstance(n.part, CrispRule)}
        self._pending: dict[str, _Write] = {}
        self._model = analyser.model
        if self._rules:
            self._always_live = _read_by_terms(analyser.model)
            for part in reversed(analyser.model.parts):
                self._visit(part)

    def _visit(self, part: Part) -> None:
        if not isinstance(part, Chunk):
            self._mark_read(part)
            return
        # First-match rules exclude one another, so only what follows their chunk undoes a write.
        following = dict(self._pending)
        for item in reversed(part.items):
            if isinstance(item, Chunk):
                self._visit(item)
                following = dict(self._pending)
                continue
            rule, acted_on = self._rules[id(item)], set[str]()
            for action in reversed(item.actions):
                self._add(rule, action, part.fire_all or action.variable in {*following, *acted_on})
                acted_on.add(action.variable)
                self._mark_read(action.value)
            if item.condition:
                self._mark_read(item.condition)
        if part.context:
            self._mark_read(part.context)

    def _add(self, rule: Node, action: Assign, can_be_undone: bool) -> None:
        later, fires = self._pending.get(action.variable), rule.fired
        write = _Write(rule, action, later, fires | later.any_fires if later else fires)
        self._pending[action.variable] = write
        if later and can_be_undone and action.variable not in self._always_live:
            self.writes.append(write)

    def _mark_read(self, reader: Part) -> None:
        if not self._pending:
            return
        for name in names_read(self._model, reader):
            self._pending.pop(name, None)
            self._pending.pop(self._model.point_of.get(name, name), None)


def _read_by_terms(model: Model) -> set[str]:
    """A term that moves reads its values wherever it is used."""
    terms = (term for part in model.named.values() for term in walk(part) if isinstance(term, Term))
    names = {name for term in terms for name in names_read(model, term)}
    return names | {model.point_of[name] for name in names & model.point_of.keys()}
