"""Crisp actions that a later one always undoes, before anything has read what they set."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gumption.analysis.findings import Finding, finding, is_own, rule_called
from gumption.analysis.mentions import names_read
from gumption.analysis.subject import Subject
from gumption.lower.notes import Searched, Tried
from gumption.model import Assign, Chunk, Model, Part, Term, walk
from gumption.tape import Value


class _Write(NamedTuple):
    """An action, linked to the later writes to its variable that come before any read."""

    tried: Tried
    action: Assign
    later: _Write | None
    any_fires: Value  # this one or one of those


def find_overwritten(subject: Subject) -> Iterator[Finding]:
    writes = [w for w in _Backwards(subject).writes if is_own(subject.model, w.tried.rule)]
    lasts = subject.ask([(w.tried.fired > 0) & ~w.later.any_fires for w in writes if w.later])
    undone = [write for write, verdict in zip(writes, lasts, strict=True) if verdict.is_never]
    goals = [write.tried.fired > 0 for write in undone]
    for write, goal, verdict in zip(undone, goals, subject.ask(goals), strict=True):
        if verdict.witness is None:
            continue  # it never fires, and is reported as that
        rivals = list(_chain(write.later))
        firings = subject.values_at([rival.tried.fired for rival in rivals], verdict.witness)
        rival = rivals[int(firings.argmax())]
        is_same_rule = rival.tried is write.tried
        by = "its own later action" if is_same_rule else rule_called(rival.tried.rule)
        such = "by" if is_same_rule or len(rivals) == 1 else "for example by"
        yield finding(
            "never-wins" if rival.action.value == write.action.value else "contradiction",
            write.tried.rule,
            f"what this rule gives '{write.action.variable}' is always overwritten, {such} {by}",
            subject.example(goal, verdict.witness),
        )


def _chain(write: _Write | None) -> Iterator[_Write]:
    while write:
        yield write
        write = write.later


class _Backwards:
    """Goes through a model from its end, and gathers the `writes` that have later rivals."""

    def __init__(self, subject: Subject) -> None:
        self.writes: list[_Write] = []
        self._tried = {id(t.rule): t for note in subject.notes(Searched) for t in note.rules}
        self._pending: dict[str, _Write] = {}
        if self._tried:
            self._unseen = _read_by_terms(subject.model)
            for part in reversed(subject.model.parts):
                self._visit(part)

    def _visit(self, part: Part) -> None:
        if not isinstance(part, Chunk):
            self._forget(part)
            return
        # The rules of a first-match chunk exclude one another, so only what follows is a rival.
        following = dict(self._pending)
        for item in reversed(part.items):
            if isinstance(item, Chunk):
                self._visit(item)
                following = dict(self._pending)
                continue
            tried, acted_on = self._tried[id(item)], set[str]()
            for action in reversed(item.actions):
                self._note(
                    tried, action, part.fire_all or action.variable in {*following, *acted_on}
                )
                acted_on.add(action.variable)
                self._forget(action.value)
            if item.condition:
                self._forget(item.condition)
        if part.context:
            self._forget(part.context)

    def _note(self, tried: Tried, action: Assign, has_rivals: bool) -> None:
        later, fires = self._pending.get(action.variable), tried.fired > 0
        write = _Write(tried, action, later, fires | later.any_fires if later else fires)
        self._pending[action.variable] = write
        if later and has_rivals and action.variable not in self._unseen:
            self.writes.append(write)

    def _forget(self, reader: Part) -> None:
        for name in names_read(reader) if self._pending else ():
            self._pending.pop(name, None)


def _read_by_terms(model: Model) -> set[str]:
    """A term that moves reads its values wherever it is used."""
    terms = (term for part in model.named.values() for term in walk(part) if isinstance(term, Term))
    return {name for term in terms for name in names_read(term)}
