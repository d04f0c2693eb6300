"""Rules that never fire, options that never win and states that are never reached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from gumption.analysis.findings import Finding, Kind, finding, is_own, rule_called
from gumption.analysis.search import Graph, Verdict
from gumption.analysis.subject import Subject
from gumption.lower.notes import Concluded, Fired, Scored, Searched, Shifted, Tried
from gumption.lower.votes import strongest
from gumption.model import Part, Variable
from gumption.tape import Value

_MOST_RIVALS = 1024  # later rules of a chunk are examined alone, since the work is quadratic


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
    by_chunk = defaultdict(list)
    for hope, verdict in dashed:
        if hope.chunk is None:
            yield _plainly(hope, verdict)
        elif id(hope.chunk.chunk) not in idle:
            by_chunk[id(hope.chunk)].append((hope, verdict))
    for chunk in subject.notes(Searched):
        if id(chunk) in by_chunk:
            yield from _with_causes(subject, chunk, by_chunk[id(chunk)])


def _dashed(subject: Subject) -> list[tuple[_Hope, Verdict]]:
    hopes = [hope for hope in _hopes(subject) if is_own(subject.model, hope.part)]
    goals = [h.goal & _is_decisive(subject, h.tried) if h.tried else h.goal for h in hopes]
    return [
        (hope, verdict)
        for hope, verdict in zip(hopes, subject.ask(goals), strict=True)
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
        above = subject.program.builder.constant(False)
        for position, tried in enumerate(chunk.rules):
            if position >= _MOST_RIVALS:
                goal = (chunk.active > 0) & _holds(tried)
            elif chunk.chunk.fire_all and tried.clauses:
                goal = tried.fired > 0
            else:  # that no rule above holds is implied, but easier to reason about if spelt out
                goal = (tried.fired > 0) & ~above
            yield _Hope(goal, "never-fires", tried.rule, "this rule", "fire", chunk, tried)
            above |= _holds(tried)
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


def _holds(tried: Tried) -> Value:
    flags = (degree >= 0.5 for _, degree in tried.clauses)
    return reduce(Value.__and__, flags, tried.fired.tape.constant(True))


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


def _with_causes(
    subject: Subject, chunk: Searched, rules: list[tuple[_Hope, Verdict]]
) -> Iterator[Finding]:
    """Tell a crisp rule whose condition fails from one that a rule above always beats."""
    tries = [hope.tried for hope, _ in rules if hope.tried]
    holds = [_holds(tried) & (chunk.active > 0) & _is_decisive(subject, tried) for tried in tries]
    helds, fireds = subject.ask(holds), subject.ask([hope.goal for hope, _ in rules])
    firings = subject.values_at([t.fired for t in chunk.rules], *(h.witness or {} for h in helds))
    position = {id(tried): index for index, tried in enumerate(chunk.rules)}
    for (hope, verdict), holding, held, fired, winners in zip(
        rules, holds, helds, fireds, firings.T, strict=True
    ):
        found, cause = _plainly(hope, verdict), ": its condition cannot hold" * held.is_never
        if held.witness is not None:
            rival = chunk.rules[winners.argmax()].rule
            if winners[position[id(hope.tried)]]:
                continue  # it can fire after all
            cause = f": a rule above it matches first, such as {rule_called(rival)}"
            found = replace(
                found, kind="never-wins", example=subject.example(holding, held.witness)
            )
        if verdict.is_never and not fired.is_never:
            cause += " (unless a flag is exactly 0.5)"
        yield replace(found, message=found.message + cause)
