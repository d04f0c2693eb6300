"""Goals of the trace that are never met, such as rules that never fire and unreachable states."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from gumption.analysis.analyser import Analyser
from gumption.analysis.findings import Finding, finding, is_own, rule_called
from gumption.analysis.search import Graph
from gumption.lower.trace import Goal, Node
from gumption.model import Chunk, CrispRule
from gumption.tape import Value

_MOST_RULES_ABOVE = 1024  # later rules of a chunk are examined alone, since the work is quadratic


class _Case(NamedTuple):
    goal: Goal
    node: Node
    above: tuple[Node, ...]  # its ancestors, outermost first

    @property
    def key(self) -> tuple[object, ...]:
        """What stays the same when the model is lowered again."""
        return *(id(node.part) for node in (*self.above, self.node)), self.goal[1:]


def find_dead(analyser: Analyser) -> Iterator[Finding]:
    dead, model = _unsatisfiable(analyser), analyser.model
    if dead and model.params:  # what another value of a param revives is not dead
        tuned = Analyser(model, [param.name for param in model.params])
        still = {case.key for case in _unsatisfiable(tuned)}
        dead = [case for case in dead if case.key in still]
    never_run = {case.node for case in dead if case.goal.verb == "run"}
    idle = {case.node for case in dead}
    # A node of a subtree is dead only if it is so wherever the subtree runs.
    copies = Counter((id(node.part), *goal[1:]) for node in analyser.nodes for goal in node.goals)
    copies.subtract((id(case.node.part), *case.goal[1:]) for case in dead)
    by_chunk = defaultdict(list)
    for case in dead:
        key = (id(case.node.part), *case.goal[1:])
        is_implied = case.node in never_run and case.goal.verb != "run"
        if copies[key] or is_implied or not idle.isdisjoint(case.above):
            continue  # one finding speaks for all below it
        copies[key] = 1
        if isinstance(case.node.part, CrispRule):
            by_chunk[case.above[-1]].append(case)
        else:
            yield _finding(case)
    for chunk, rules in by_chunk.items():
        yield from _with_causes(analyser, chunk, rules)


def _unsatisfiable(analyser: Analyser) -> list[_Case]:
    """Only those with a proof. That trials never met a goal says little of a long play."""
    cases = [
        case
        for node in analyser.program.trace
        for case in _cases(node, ())
        if is_own(analyser.model, case.node.part)
    ]
    goals = [case.goal.flag & _is_decisive(analyser, case.node) for case in cases]
    verdicts = analyser.ask(goals)
    return [case for case, verdict in zip(cases, verdicts, strict=True) if verdict.is_never]


def _cases(node: Node, above: tuple[Node, ...]) -> Iterator[_Case]:
    yield from (_Case(goal, node, above) for goal in node.goals)
    above, count = (*above, node), 0
    any_holds = node.fired.tape.constant(False)
    for child in node.children:
        if not (isinstance(node.part, Chunk) and isinstance(child.part, CrispRule)):
            yield from _cases(child, above)
            continue
        if (count := count + 1) > _MOST_RULES_ABOVE:
            flag = node.fired & _holds(child)
        elif node.part.fire_all and child.conditions:
            flag = child.fired
        else:  # that no rule above holds is implied, but easier to reason about if spelt out
            flag = child.fired & ~any_holds
        yield _Case(child.goals[0]._replace(flag=flag), child, above)
        any_holds |= _holds(child)


def _holds(node: Node) -> Value:
    flags = (condition.degree >= 0.5 for condition in node.conditions)
    return reduce(Value.__and__, flags, node.fired.tape.constant(True))


def _is_decisive(analyser: Analyser, node: Node) -> Value:
    """That no flag in its conditions is exactly 0.5, at which both it and its negation hold."""
    goal = analyser.program.builder.constant(True)
    if node.conditions:
        for slot in Graph([c.degree for c in node.conditions]).inputs:
            if slot in analyser.inputs and analyser.inputs[slot].kind == "flag":
                goal &= ~slot.equals(0.5)
    return goal


def _finding(case: _Case) -> Finding:
    _, noun, verb, kind = case.goal
    return finding(kind, case.node.part, f"{noun} can never {verb}")


def _with_causes(analyser: Analyser, chunk: Node, dead: list[_Case]) -> Iterator[Finding]:
    """Tell a crisp rule whose condition fails from one that a rule above always beats."""
    rules = [child for child in chunk.children if isinstance(child.part, CrispRule)]
    holds = [_holds(c.node) & chunk.fired & _is_decisive(analyser, c.node) for c in dead]
    can_hold = analyser.ask(holds)
    # A rule's goal left out the flags that are exactly 0.5, if it has any. With them it may fire.
    unsure = [c.goal.flag for c in dead if _is_decisive(analyser, c.node).constant is None]
    can_fire = dict(zip(unsure, analyser.ask(unsure), strict=True))
    firings = analyser.values_at([r.fired for r in rules], *(h.witness or {} for h in can_hold))
    held_at = {h: v.witness for h, v in zip(holds, can_hold, strict=True) if v.witness is not None}
    examples = dict(zip(held_at, analyser.examples(list(held_at.items())), strict=True))
    position = {rule: index for index, rule in enumerate(rules)}
    for case, holding, held, winners in zip(dead, holds, can_hold, firings.T, strict=True):
        found = _finding(case)
        cause = ": its condition cannot hold" if held.is_never else ""
        if held.witness is not None:
            if winners[position[case.node]]:
                continue  # it can fire after all
            winner = rules[winners.argmax()].part
            cause = f": a rule above it matches first, such as {rule_called(winner)}"
            found = replace(found, kind="never-wins", example=examples[holding])
        if case.goal.flag in can_fire and not can_fire[case.goal.flag].is_never:
            cause += " (unless a flag is exactly 0.5)"
        yield replace(found, message=found.message + cause)
