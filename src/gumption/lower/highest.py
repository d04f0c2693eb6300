"""Choices by the highest score, known in games as utility AI."""

from __future__ import annotations

from math import inf

from gumption.lower.accumulation import pick, strongest
from gumption.lower.clocks import SLACK
from gumption.lower.expressions import conditions_of, evaluate, holds
from gumption.lower.faults import Fault, may_be_nan
from gumption.lower.ranking import Ranking
from gumption.lower.scope import Scope
from gumption.lower.trace import Goal, Node, When
from gumption.model import Highest
from gumption.model.statements import NO_OPTION
from gumption.tape import Value


def start(scope: Scope, choice: Highest) -> None:
    last = scope.remember(choice.name, -1, choice.options).before
    scope.values[choice.name] = scope.tape.max(last, 0)


def lower_highest(scope: Scope, choice: Highest) -> Node:
    tape, name, memory = scope.tape, choice.name, scope.memory[choice.name]
    always, scores, allowed, usable = tape.constant(True), [], [], []
    for score in choice.scores:
        tape.origin = score.place
        allowed.append(holds(scope, score.when) if score.when else always)
        value = evaluate(scope, score.value)
        usable.append(allowed[-1] & value.equals(value) if may_be_nan(value) else allowed[-1])
        scores.append(tape.max(value, -inf).named(f"{name} {score.name}"))  # NaN never wins
    tape.origin = choice.place
    current, is_free = memory.before, memory.before < 0  # of `margin` and `hold`
    if all(score.when for score in choice.scores):
        allowed = usable
    if any(score.when for score in choice.scores):
        leader, best = Ranking(scores, tape.value(-1)).best(allowed)
        is_free = ~scope.any(current.equals(k) & flag for k, flag in enumerate(allowed))
        spare = choice.options.index(NO_OPTION) if NO_OPTION in choice.options else 0
        leader = tape.select(leader < 0, spare, leader)
    else:
        leader, best = strongest(scores)
    chosen, may_change = leader, always
    if choice.margin is not None or choice.hold is not None:
        lead = best - pick(current, scores)
        margin = 0.0 if choice.margin is None else evaluate(scope, choice.margin)
        overtakes = (lead > 0) & (lead + SLACK >= margin)  # 0.6 must count as 0.1 above 0.5
        if choice.hold is not None:
            clock = scope.remember(f"({name} held for)", 0)
            held = clock.before + scope.dt
            may_change = is_free | (held + SLACK >= evaluate(scope, choice.hold))
        changes = is_free | (may_change & overtakes)
        if choice.hold is not None:
            clock.after = tape.select(changes, 0, held)
        chosen = tape.select(changes, leader, current)
    chosen = _unless_all_nan(scope, choice, chosen, usable)
    scope.values[name] = memory.after = chosen.named(name)
    node = Node("highest", choice, name, always, may_change, value=chosen, writes=(name,))
    if scope.explained:
        is_behind = pick(chosen, scores) < best
        node.remark = [
            When(~scope.any(allowed), ["every option is out"]),
            When(~is_behind & scope.any(allowed), ["the highest score"]),
            When(is_behind & ~may_change, ["held for its minimum time"]),
            When(is_behind & may_change, ["no rival leads by the margin"]),
        ]
        for index, (score, value) in enumerate(zip(choice.scores, scores, strict=True)):
            child = Node("score", score, score.name, always, chosen.equals(index), value)
            noun = f"the option '{score.name}' of '{name}'"
            child.conditions = conditions_of(scope, score.when)
            child.remark = ["scores ", value, When(~allowed[index], [", but is out"])]
            child.goals = [Goal(leader.equals(index), noun, "score highest", "never-wins")]
            node.children.append(child)
    return node


def _unless_all_nan(scope: Scope, choice: Highest, chosen: Value, usable: list[Value]) -> Value:
    if all(score.when for score in choice.scores) or any(flag.constant for flag in usable):
        return chosen
    cause = f"every score of '{choice.name}' is NaN, as from 0 / 0 or sqrt(-1), so none is highest"
    fix = "Add an option for that case, such as 'idle = 0'."
    return scope.unless(~scope.any(usable), chosen, Fault(cause, choice.place, fix))
