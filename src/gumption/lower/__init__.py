"""From a model to the tape. Each kind of statement has a module here, and no evaluator anywhere."""

from __future__ import annotations

from collections.abc import Collection

from gumption.lower import chunks, networks, rules, states
from gumption.lower.expressions import evaluate
from gumption.lower.finish import finish
from gumption.lower.program import Memory, Program, Result
from gumption.lower.scope import Scope
from gumption.lower.validation import validate
from gumption.model import Chunk, Define, Highest, Model, Network, RuleBlock, States
from gumption.support.errors import BrainError

__all__ = ["Memory", "Program", "Result", "lower"]


def lower(model: Model, *, varying: Collection[str] = (), explained: bool = False) -> Program:
    """One step of the brain, or a `BrainError` at the first part that makes no sense.

    The `varying` params become inputs of the tape and the rest constants. An `explained` program
    gives the same results, and has notes of the values in between.
    """
    validate(model)
    scope = Scope(model, varying, explained)
    try:
        for part in model.parts:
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
        return finish(scope)
    except RecursionError:
        raise BrainError(
            "values here depend on one another too deeply",
            scope.tape.origin,
            "Work some of them out first with 'let'.",
        ) from None
