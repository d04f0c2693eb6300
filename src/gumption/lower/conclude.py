"""Giving a variable the value that fuzzy rules have concluded, or its default if none fired."""

from __future__ import annotations

from math import nan

from gumption.lower.defuzzify import Answer, Share, defuzzify
from gumption.lower.defuzzify.weighted import position_of
from gumption.lower.notes import Concluded, Pull
from gumption.lower.scope import Key, Scope
from gumption.lower.votes import WEIGHTED, strongest
from gumption.model import FuzzyOutput, Variable
from gumption.tape import Value


def conclude(scope: Scope, part: FuzzyOutput | Variable, shares: list[Share]) -> None:
    tape = scope.tape
    if isinstance(part, FuzzyOutput):
        answer, pulls = _defuzzified(scope, part, shares)
    elif part.kind == "number":
        blend = FuzzyOutput(part.name, part.low, part.high, method="weighted_average")
        answer, pulls = _defuzzified(scope, blend, shares)
    else:
        answer, pulls = _elected(scope, part, shares)
    for key, fallback in _fallbacks(scope, part).items():
        value = tape.select(answer.found, answer.value, fallback)
        if part.clamped:  # in this order a NaN default stays NaN
            value = tape.min(part.high, tape.max(part.low, value))
        scope.set_everywhere(key, value.named(part.name))
    scope.note(Concluded(part, pulls, tape.number(answer.found), scope.values[part.name]))


def _fallbacks(scope: Scope, part: FuzzyOutput | Variable) -> dict[Key, Value]:
    if isinstance(part, Variable):
        return {key: scope.values[key] for key in scope.keys_of(part)}
    fallback = scope.tape.value(nan if part.default is None else part.default)
    if part.persists:
        last = scope.memory[part.name].before
        fallback = scope.tape.select(last.equals(last), last, fallback)
    return {part.name: fallback}


def _defuzzified(scope: Scope, part: FuzzyOutput, shares: list[Share]) -> tuple[Answer, list[Pull]]:
    if not shares:
        return Answer(scope.tape.constant(nan), scope.tape.constant(False)), []
    answer, pulls = defuzzify(part, shares), []
    for share in shares if scope.explained else ():
        is_placed = part.method in WEIGHTED or share.set.is_singleton
        position = position_of(share, part.low, part.high) if is_placed else None
        label = " ".join([*map(str, share.set.hedges), share.set.term.name])
        pulls.append(Pull(label, share.strength, position))
    return answer, pulls


def _elected(scope: Scope, part: Variable, shares: list[Share]) -> tuple[Answer, list[Pull]]:
    strengths = [scope.tape.constant(0.0)] * len(part.options)
    for share in shares:
        strengths[int(share.set.parameters[0].data)] = share.strength
    index, strength = strongest(strengths)
    pulls = [Pull(*pair, None) for pair in zip(part.options, strengths, strict=True)]
    return Answer(index, strength > 0), pulls
