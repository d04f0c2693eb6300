"""From a model to the tape. Each kind of statement has a module here, and no evaluator anywhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from gumption.lower import chunks, networks, rules, states
from gumption.lower.expressions import evaluate
from gumption.lower.finish import finish
from gumption.lower.program import Memory, Program, Result
from gumption.lower.scope import Scope
from gumption.lower.validation import validate
from gumption.model import (
    Chunk,
    CrispRule,
    Define,
    Highest,
    Model,
    Network,
    Part,
    RuleBlock,
    States,
    Variable,
)
from gumption.support.errors import BrainError

__all__ = ["Memory", "Program", "Result", "lower"]


def lower(model: Model, *, varying: Collection[str] = (), explained: bool = False) -> Program:
    """One step of the brain, or a `BrainError` at the first part that makes no sense.

    The `varying` params become inputs of the tape and the rest constants. An `explained` program
    gives the same results, and has notes of the values in between.
    """
    validate(model)
    scope = Scope(model, varying, explained)
    finished_by = _finished_by(model)
    scope.unfinished.update(*finished_by.values())
    try:
        for index, part in enumerate(model.parts):
            scope.tape.origin = part.place
            match part:
                case Define():
                    scope.define(part, evaluate(scope, part.value))
                case RuleBlock() if part.enabled:
                    rules.lower_block(scope, part)
                case Chunk():
                    chunks.lower_chunk(scope, part)
                case States():
                    states.lower_states(scope, part)
                case Highest():
                    states.lower_highest(scope, part)
                case Network():
                    networks.lower_network(scope, part)
            scope.unfinished -= finished_by[index]
        return finish(scope)
    except RecursionError:
        raise BrainError(
            "values here depend on one another too deeply",
            scope.tape.origin,
            "Work some of them out first with 'let'.",
        ) from None


def _finished_by(model: Model) -> dict[int, set[str]]:
    """By a part's index, the names that it is the last to write. Memory is good at any time."""
    last = {name: index for index, part in enumerate(model.parts) for name in _written(part)}
    finished = defaultdict(set)
    for name, index in last.items():
        named = model.named.get(name)
        if not (isinstance(named, Variable) and named.persists):
            finished[index].add(name)
    return finished


def _written(part: Part) -> Iterator[str]:
    match part:
        case Define() | States() | Highest():
            yield part.name
        case Network():
            yield from part.outputs
        case RuleBlock():
            yield from (result.variable for rule in part.rules for result in rule.conclusions)
        case CrispRule():
            yield from (action.variable for action in part.actions)
        case Chunk():
            yield from (name for item in part.items for name in _written(item))
