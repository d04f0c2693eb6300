"""Rules that never fire, options that never win and states that are never reached."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import takewhile
from operator import is_not
from typing import NamedTuple

from gumption.analysis.findings import Finding, Kind, finding, is_own, rule_called
from gumption.analysis.search import Graph, Verdict
from gumption.analysis.subject import Subject
from gumption.lower.notes import Concluded, Fired, Scored, Searched, Shifted, Tried
from gumption.lower.votes import strongest
from gumption.model import Part, Variable
from gumption.tape import Value


class _Hope(NamedTuple):
    """Something that should be able to happen, and the words for when it cannot."""

    goal: Value
    kind: Kind
    part: Part
    noun: str
    verb: str
    chunk: Searched | None = None
    tried: Tried | None = None

    @property
    def key(self) -> tuple[int, str]:
        return id(self.part), self.noun


def find_dead(subject: Subject) -> Iterator[Finding]:
    dashed = _dashed(subject)
    if dashed and subject.model.params:  # what another value of a param revives is not dead
        tuned = Subject(subject.model, [param.name for param in subject.model.params])
        still = {hope.key: verdict for hope, verdict in _dashed(tuned)}
        dashed = [(hope, still[hope.key]) for hope, _ in dashed if hope.key in still]
    idle = {id(hope.part) for hope, _ in dashed}
    rules: list[tuple[_Hope, Verdict]] = []
    for hope, verdict in dashed:
        if hope.tried is None:
            yield _plainly(hope, verdict)
        elif hope.chunk and id(hope.chunk.chunk) not in idle:
            rules.append((hope, verdict))
    yield from _with_causes(subject, rules)


def _dashed(subject: Subject) -> list[tuple[_Hope, Verdict]]:
    hopes = [hope for hope in _hopes(subject) if is_own(subject.model, hope.part)]
    return [
        (hope, verdict)
        for hope, verdict in zip(hopes, subject.ask([hope.goal for hope in hopes]), strict=True)
        if verdict.is_never or (verdict.is_open and not subject.is_left_to_chance(hope.goal))
    ]


def _hopes(subject: Subject) -> Iterator[_Hope]:
    for fired in subject.notes(Fired):
        for rule, strength in zip(fired.block.rules, fired.strengths, strict=True):
            yield _Hope(strength > 0, "never-fires", rule, "this rule", "fire")
    for chunk in subject.notes(Searched):
        if chunk.chunk.context:
            noun = f"the chunk '{chunk.chunk.name}'"
            yield _Hope(chunk.active > 0, "never-fires", chunk.chunk, noun, "run")
        for tried in chunk.rules:
            goal = (tried.fired > 0) & _is_decisive(subject, tried)
            yield _Hope(goal, "never-fires", tried.rule, "this rule", "fire", chunk, tried)
    for shifted in subject.notes(Shifted):
        for state, degree in zip(shifted.part.states, shifted.after, strict=True):
            if not state.initial:
                noun = f"the state '{state.name}' of '{shifted.part.name}'"
                yield _Hope(degree > 0, "unreachable", state, noun, "rise above 0")
    for scored in subject.notes(Scored):
        best = strongest(scored.scores)[0]
        for index, score in enumerate(scored.part.scores):
            noun = f"the option '{score.name}' of '{scored.part.name}'"
            yield _Hope(best.equals(index), "never-wins", score, noun, "score highest")
    for concluded in subject.notes(Concluded):
        if isinstance(concluded.part, Variable) and concluded.part.options:
            for index, pull in enumerate(concluded.pulls):
                if pull.strength.constant != 0:
                    noun = f"the option '{pull.label}' of '{concluded.part.name}'"
                    goal = concluded.value.equals(index) & (pull.strength > 0)
                    yield _Hope(goal, "never-wins", concluded.part, noun, "come out strongest")


def _is_decisive(subject: Subject, tried: Tried) -> Value:
    """That no flag in the rule is exactly 0.5, at which both it and its negation hold."""
    degrees = [degree for _, degree in tried.clauses]
    goal = subject.program.builder.constant(True)
    for slot in Graph(degrees).inputs:
        if slot in subject.inputs and subject.inputs[slot].kind == "flag":
            goal &= ~slot.equals(0.5)
    return goal


def _plainly(hope: _Hope, verdict: Verdict) -> Finding:
    if verdict.is_never:
        return finding(hope.kind, hope.part, f"{hope.noun} can never {hope.verb}")
    message = f"{hope.noun} did not {hope.verb} in any of {verdict.trials:,} trials"
    return finding(hope.kind, hope.part, message, certain=False)


def _with_causes(subject: Subject, rules: list[tuple[_Hope, Verdict]]) -> Iterator[Finding]:
    """Tell a crisp rule whose condition fails from one that a rule above always beats."""
    fires, holds = [], []
    for hope, _ in rules:
        assert hope.chunk and hope.tried
        clauses = (degree >= 0.5 for _, degree in hope.tried.clauses)
        holding = reduce(Value.__and__, clauses, hope.chunk.active > 0)
        holds.append(holding & _is_decisive(subject, hope.tried))
        fires.append(hope.tried.fired > 0)
    answers = zip(rules, holds, subject.ask(holds), subject.ask(fires), strict=True)
    for (hope, verdict), holding, held, fired in answers:
        assert hope.chunk
        found = _plainly(hope, verdict)
        if held.is_never:
            found = replace(found, message=f"{found.message}: its condition cannot hold")
        elif held.witness is not None:
            above = list(takewhile(partial(is_not, hope.tried), hope.chunk.rules))
            firings = subject.values_at([tried.fired for tried in above], held.witness)
            winner = next((t.rule for t, f in zip(above, firings, strict=True) if f), None)
            such = f", such as {rule_called(winner)}" if winner and winner.place else ""
            message = f"{found.message}: a rule above it matches first{such}"
            example = subject.example(holding, held.witness)
            found = replace(found, kind="never-wins", message=message, example=example)
        if verdict.is_never and not fired.is_never:
            found = replace(found, message=f"{found.message} (unless a flag is exactly 0.5)")
        yield found
