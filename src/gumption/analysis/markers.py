"""A copy of a model that also reports whether any rule fired for each variable."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.model import (
    Assign,
    Chunk,
    Conclusion,
    CrispRule,
    FuzzyOutput,
    FuzzyRule,
    Model,
    Network,
    Number,
    RuleBlock,
    Variable,
)

_ONE = Number(1.0)


class Marked:
    """Each rule for a watched variable also sets a marker, an extra output that starts at 0.

    Watched are the variables that fuzzy rules conclude, flags aside, and the numbers that are NaN
    unless a chunk sets them.
    """

    def __init__(self, model: Model) -> None:
        concluded = {
            conclusion.variable
            for block in model.parts
            if isinstance(block, RuleBlock) and block.enabled
            for rule in block.rules
            for conclusion in rule.conclusions
        }
        driven = {name for net in model.parts if isinstance(net, Network) for name in net.outputs}
        self.watched = {
            part.name: part
            for part in model.named.values()
            if isinstance(part, Variable | FuzzyOutput) and part.name not in driven
            if _needs_a_rule(part, is_concluded=part.name in concluded)
        }
        markers = [
            Variable(marker, is_output=True, default=0.0)
            for name in self.watched
            for marker in markers_of(name)
        ]
        self.model = replace(model, parts=(*map(self._marking, model.parts), *markers))

    def _marking(self, part: Any) -> Any:
        match part:
            case RuleBlock():
                return replace(part, rules=tuple(map(self._marking, part.rules)), table=None)
            case Chunk():
                return replace(part, items=tuple(map(self._marking, part.items)))
            case FuzzyRule(condition, conclusions, weight):
                votes = [
                    Conclusion(markers_of(c.variable)[0], _ONE, c.hedges, c.weight)
                    for c in conclusions
                    if c.variable in self.watched
                ]
                return FuzzyRule(condition, (*conclusions, *votes), weight, place=part.place)
            case CrispRule(actions=actions):
                names = [action.variable for action in actions if action.variable in self.watched]
                marks = (Assign(markers_of(name)[1], _ONE) for name in names)
                return replace(part, actions=(*actions, *marks))
        return part


def _needs_a_rule(part: Variable | FuzzyOutput, *, is_concluded: bool) -> bool:
    if isinstance(part, FuzzyOutput) or is_concluded:
        return is_concluded and (isinstance(part, FuzzyOutput) or part.kind != "flag")
    return part.kind == "number" and part.default is None and not (part.persists or part.timer)


def markers_of(name: str) -> tuple[str, str]:
    """Fuzzy and crisp rules have one each, since no fuzzy rule may follow a crisp write."""
    return f"({name} concluded)", f"({name} assigned)"


def is_gap(results: Mapping[str, NDArray[Any]], name: str) -> NDArray[np.bool_]:
    """The rows of a marked brain's results in which no rule fired for `name`."""
    concluded, assigned = (results[marker] for marker in markers_of(name))
    return np.asarray((concluded == 0) & (assigned == 0))
