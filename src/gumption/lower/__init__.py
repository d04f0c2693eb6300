"""From a model to the tape. Each kind of statement has a module here, and no evaluator anywhere."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import assert_never

from gumption.lower import (
    actions,
    chunks,
    crisp_states,
    highest,
    lists,
    networks,
    picks,
    rules,
    states,
    teams,
    tree_memory,
    trees,
    variables,
)
from gumption.lower.choices import choice_of
from gumption.lower.expressions import evaluate, evaluate_any, keep_test
from gumption.lower.program import Memory, Program, Result
from gumption.lower.results import finish
from gumption.lower.scope import Scope
from gumption.lower.trace import Node
from gumption.lower.validation import validate
from gumption.model import (
    Action,
    Chunk,
    Declaration,
    Define,
    Each,
    Function,
    FuzzyOutput,
    Highest,
    Input,
    Model,
    Network,
    Options,
    Param,
    Pick,
    Point,
    RuleBlock,
    Slot,
    Statement,
    States,
    Subtree,
    Tree,
    Variable,
)
from gumption.model.model import with_items
from gumption.support.errors import BrainError
from gumption.support.garbage import collector_paused
from gumption.tape import TapeBuilder

__all__ = ["Memory", "Program", "Result", "lower"]


@collector_paused()
def lower(
    model: Model,
    *,
    varying: Collection[str] = (),
    explained: bool = False,
    in_range: bool = False,
    keeps_flags: bool = False,
) -> Program:
    """One step of the brain, or a `BrainError` at the first part that makes no sense.

    The `varying` params become inputs of the tape and the rest constants. An `explained` program
    gives the same results, and its trace has every detail. `in_range` promises that no input that
    wraps is outside its range, which makes the tape easier to reason about. `keeps_flags` is the
    `TapeBuilder`'s.
    """
    validate(model)
    scope = Scope(model, varying, explained, TapeBuilder(keeps_flags=keeps_flags), evaluate)
    try:
        variables.read_inputs(scope, in_range=in_range)
        _run_all(scope, model.parts)
        return finish(scope)
    except RecursionError:
        raise BrainError(
            "values here depend on one another too deeply",
            scope.tape.origin,
            "Work some of them out first with 'let'.",
        ) from None


def _run_all(scope: Scope, parts: Sequence[Declaration | Statement]) -> None:
    for part in parts:
        scope.tape.origin = part.place
        _start(scope, part)
    for part in parts:
        scope.tape.origin = part.place
        if node := _run(scope, part):
            scope.trace.append(node)
        scope.position += len(with_items([part]))


def _start(scope: Scope, part: Declaration | Statement) -> None:
    """Give a name the value that it has as the step begins, if it can be read by then."""
    match part:
        case Param() | Variable() | FuzzyOutput():
            variables.start(scope, part)
        case States():
            (crisp_states if part.crisp else states).start(scope, part)
        case Tree() | Subtree():
            tree_memory.start(scope, part)
        case Action():
            actions.start(scope, part, lambda: tree_memory.is_acting(scope, part))
        case Highest():
            highest.start(scope, part)
        case Slot():
            teams.start_slot(scope, part)
        case Input() | Function() | Point() | Define() | RuleBlock() | Chunk() | Network():
            pass
        case Each() | Pick() | Options():
            pass
        case _:
            assert_never(part)


def _run(scope: Scope, part: Declaration | Statement) -> Node | None:
    match part:
        case Define():
            variables.define(scope, part, evaluate(scope, part.value))
            scope.choices[part.name] = choice_of(scope, part.value)
            keep_test(scope, part)
            return None
        case Point():
            if part.value is not None:
                variables.define_point(scope, part, evaluate_any(scope, part.value))
            return None
        case RuleBlock():
            return rules.lower_block(scope, part)
        case Chunk():
            return chunks.lower_chunk(scope, part)
        case States(crisp=True):
            return crisp_states.lower_states(scope, part)
        case Tree():
            return trees.lower_tree(scope, part)
        case States():
            return states.lower_states(scope, part)
        case Highest():
            return highest.lower_highest(scope, part)
        case Network():
            return networks.lower_network(scope, part)
        case Each():
            return lists.lower_each(scope, part, _run_all)
        case Pick():
            return picks.lower_pick(scope, part)
        case Input() | Param() | Variable() | FuzzyOutput() | Function() | Subtree() | Slot():
            return None
        case Options() | Action():
            return None
        case _:
            assert_never(part)
