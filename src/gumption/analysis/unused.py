"""Names, terms and options that play no part in any decision."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.analysis.def_use import DefUse
from gumption.analysis.findings import Finding, finding, is_own
from gumption.model import (
    Action,
    Argument,
    Field,
    FunctionCall,
    FuzzyOutput,
    Input,
    Model,
    Named,
    Output,
    Param,
    States,
    Subtree,
    Tree,
    TreeNode,
    Variable,
    options_of,
    terms_of,
    walk,
)


def find_unused(model: Model, def_use: DefUse) -> Iterator[Finding]:
    called = {part.target for part in walk(model) if isinstance(part, TreeNode)}
    for target in model.parts:
        if isinstance(target, Subtree | Action) and is_own(model, target):
            yield from _target(target, called)
    used = {part.function for part in walk(model) if isinstance(part, FunctionCall)}
    for function in model.functions.values():
        if function.name not in used and is_own(model, function):
            yield finding("unused", function, f"nothing calls the function '{function.name}'")
    aliases = {_prefix(part) for part in model.named.values() if not is_own(model, part)}
    yield from _picks_and_slots(model)
    built_in = {part.name for each in model.lists.values() for part in each.built_in}
    for part in (part for name, part in model.named.items() if name not in built_in):
        if part.name in model.point_of:  # one number stands for the point, if it has any use
            point = model.points[model.point_of[part.name]]
            if part.name != point.coordinates[0]:
                continue
            part = replace(part, name=point.name)
        has_actions = isinstance(part, States) and any(
            transition.actions for transition in part.transitions
        )
        if has_actions or isinstance(part, Tree) or not is_own(model, part):
            continue
        is_output = isinstance(part, Output) and part.is_output
        is_settable = isinstance(part, Variable | FuzzyOutput)
        if not is_output and part.name not in def_use.read:
            yield finding("unused", part, f"nothing reads {_noun(part)}'{part.name}'")
        elif is_output and is_settable and part.name not in def_use.written:
            yield finding("unused", part, f"no rule sets the output '{part.name}'")
        elif _is_plain_memory(part) and part.name not in def_use.written:
            yield finding("unused", part, f"no rule sets the memory '{part.name}'")
        else:
            yield from _terms(model, part, def_use)
            # The input of a used brain may always be given the same option.
            if isinstance(part, Variable) and _prefix(part) not in aliases:
                yield from _options(model, part, def_use)


def _picks_and_slots(model: Model) -> Iterator[Finding]:
    read = {part.item for part in walk(model) if isinstance(part, Field)} if model.picks else ()
    for pick in model.picks.values():
        if pick.name not in read and is_own(model, pick):
            yield finding("unused", pick, f"nothing reads the pick '{pick.name}'")
    for slot in model.slots.values():
        if slot.name not in model.claimed and is_own(model, slot):
            yield finding("unused", slot, f"nothing claims the slot '{slot.name}'")


def _target(target: Subtree | Action, called: set[str | None]) -> Iterator[Finding]:
    if target.name not in called:
        noun = "action" if isinstance(target, Action) else "subtree"
        yield finding("unused", target, f"nothing runs the {noun} '{target.name}'")
    read = {part.name for part in walk(target) if isinstance(part, Argument)}
    if not isinstance(target, Subtree):
        return
    for parameter in target.parameters:
        if parameter.name not in read:
            yield finding("unused", parameter, f"nothing reads the argument '{parameter.name}'")


def find_single_options(model: Model) -> Iterator[Finding]:
    for part in model.named.values():
        is_choice = not isinstance(part, Tree) and (not isinstance(part, States) or part.crisp)
        if is_choice and len(options := options_of(part)) == 1 and is_own(model, part):
            message = f"'{part.name}' has only the option '{options[0]}', so it never changes"
            yield finding("one-option", part, message)


def _prefix(part: Named) -> str:
    return part.name.rpartition(".")[0]


def _is_plain_memory(part: Named) -> bool:
    return isinstance(part, Variable) and part.persists and not part.timer


def _noun(part: Named) -> str:
    return {Input: "the input ", Param: "the param ", States: "the states "}.get(type(part), "")


def _terms(model: Model, part: Named, def_use: DefUse) -> Iterator[Finding]:
    for term in terms_of(part):
        key = (part.name, term.name)
        if key not in def_use.tested and key not in def_use.given and is_own(model, term):
            message = f"no rule uses the term '{term.name}' of '{part.name}'"
            yield finding("unused", term if term.place else part, message)


def _options(model: Model, part: Variable, def_use: DefUse) -> Iterator[Finding]:
    # Choices with one list of options share a type, as a weapon and its backup do.
    same_type = [
        other.name
        for other in (model.named.values() if part.options else ())
        if isinstance(other, Variable) and other.options == part.options
    ]
    start = next(index for index in (part.initial, part.default, 0) if index is not None)
    defaults = [start] if part.persists else [start, part.default or 0]
    for index, option in enumerate(part.options):
        # That excuses a spare option, but not one that a condition waits for.
        owners = [part.name] if (part.name, option) in def_use.tested else same_type
        if index not in defaults and not any(
            name in def_use.computed or (name, option) in def_use.given for name in owners
        ):
            yield finding("unused", part, f"no rule chooses the option '{option}' of '{part.name}'")
