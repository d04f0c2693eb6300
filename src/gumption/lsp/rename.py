"""Renaming. The renamed text is read and lowered, and refused unless it is the same brain."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from gumption.formats.brain.tokens import Token
from gumption.lower import Program, lower
from gumption.lsp.definitions import Definition
from gumption.lsp.index import Index, read_quietly
from gumption.lsp.statements import readable_tokens
from gumption.model import (
    Argument,
    Assign,
    Call,
    Conclusion,
    Field,
    Model,
    Name,
    Option,
    Part,
    TreeNode,
    walk,
)
from gumption.model.text import quoted
from gumption.support.errors import BrainError, Source

_OPTIONS = ("option", "state", "node")


class Refusal(Exception):
    """Why a name cannot be changed."""


def renamable(index: Index, token: Token) -> Definition:
    definition = index.references.get(token)
    if definition is None:
        raise Refusal(f"'{token.text}' is not a name that this brain defines.")
    if definition.kind == "built-in":
        raise Refusal(f"'{definition.name}' is a field that every item has.")
    for each in _with_namesakes(index, definition):
        if each.place.source is not index.source:
            file = Path(each.place.source.path).name
            raise Refusal(f"'{token.text}' is defined in {file}, which this brain uses.")
    if definition.kind == "use" and not any(
        definition in s.introduced.values() for s in index.sections
    ):
        raise Refusal(f"'{definition.name}' is the name of a file. Give it one with 'as'.")
    return definition


def occurrences(index: Index, definition: Definition) -> list[Token]:
    """The tokens that spell the name, alone or before a dot, in the order of the file."""
    family = _with_namesakes(index, definition)
    prefix = definition.name + "."
    tokens = (
        token
        for token, found in index.references.items()
        if found in family
        or (
            definition.kind == "use" and found.owner is definition and token.text.startswith(prefix)
        )
    )
    return sorted(tokens, key=lambda token: (token.line, token.column))


def rename(index: Index, token: Token, new: str, users: Iterable[Index] = ()) -> dict[Token, str]:
    """What to write in place of each token. `users` are the brains that `use` this one."""
    definition = renamable(index, token)
    old, new = definition.name, _plain(new)
    try:
        before = index.program
    except BrainError as error:
        raise Refusal(f"Mend the error on line {error.line} first: {error.cause}.") from None
    if new == old:
        return {}
    _refuse_collision(index, definition, new)
    for user in users:
        _refuse_if_needed(user, definition, new)
    texts, cause = _respelt(index, definition, new), ""
    names = definition.full_name, replace(definition, name=new).full_name
    for always in (False, True):  # a word such as `all` or `x` needs quotes only in some places
        edits = {each: quoted(text, always=always) for each, text in texts.items()}
        try:
            after = lower(read_quietly(_edited(index.source, edits)))
        except BrainError as error:
            cause = f"the brain would not load (line {error.line}: {error.cause})"
            continue
        if _is_renamed(before.model, after.model, *names) and _steps(before) == _steps(after):
            return edits
        cause = "it would change what the brain does"
    raise Refusal(f"'{old}' cannot become '{new}': {cause}.")


def _respelt(index: Index, definition: Definition, new: str) -> dict[Token, str]:
    """Each whole word that has the name in it, with its new text. Quotes go round whole words."""
    wholes = {half: whole for whole, halves in index.halves.items() for half in halves}
    changed = {
        token: new + token.text.removeprefix(definition.name)
        for token in occurrences(index, definition)
    }
    return {
        whole: ".".join(changed.get(half, half.text) for half in index.halves.get(whole, (whole,)))
        for whole in (wholes.get(token, token) for token in changed)
    }


def _plain(typed: str) -> str:
    """The name, whether or not it was typed in quotes."""
    name = typed.strip()
    if name.startswith('"') and [t.length for t in readable_tokens(name, 1)] == [len(name)]:
        name = readable_tokens(name, 1)[0].text
    if not name:
        raise Refusal("A name cannot be empty.")
    return name


def _refuse_collision(index: Index, definition: Definition, new: str) -> None:
    taken: list[dict[str, Definition]] = []
    if definition.kind in _OPTIONS:
        taken = [owner.members for owner in _meeting(index, definition)]
    elif definition.within:
        taken = [index.fields(definition.within)]
    elif owner := definition.owner:
        taken = [owner.arguments if definition.kind == "argument" else owner.members]
    for names in (index.values | index.things, index.runnable, index.functions):
        taken += [names] if names.get(definition.name) is definition else []
    for names in taken:
        if other := names.get(new):
            if other.kind == "built-in":
                raise Refusal(f"'{new}' is a field that every item has.")
            is_here = other.place.source is index.source
            where = f"on line {other.place.line}" if is_here else "in a used file"
            raise Refusal(f"'{new}' is already defined {where}.")


def _refuse_if_needed(user: Index, definition: Definition, new: str) -> None:
    """Inputs and options meet across files by name alone, so the old or new name may count."""
    if definition.kind in ("argument", "item", "chunk", "rules", "net", "brain"):
        return
    for token, found in sorted(user.references.items(), key=lambda item: item[0].line):
        could_meet = definition.kind == "input" or {definition.kind, found.kind} <= {*_OPTIONS}
        if not could_meet and found.place.source is user.source:
            continue
        names = [definition.name, new] if could_meet else [definition.name]
        for name in names:
            if f".{name}." in f".{token.text}.":
                file = Path(user.source.path).name
                raise Refusal(
                    f"{file} uses this brain, and names '{name}' on its line {token.line}."
                )


def _with_namesakes(index: Index, definition: Definition) -> set[Definition]:
    """Choices meet by the names of their options, so those are renamed together."""
    if definition.kind not in _OPTIONS:
        return {definition}
    found = (owner.members.get(definition.name) for owner in _meeting(index, definition))
    return {definition, *(each for each in found if each and each.kind in _OPTIONS)}


def _meeting(index: Index, option: Definition) -> set[Definition]:
    """The option's owner, and all that share options with it by `=`, `==`, `one of` or `run`."""

    def choices(names: list[str]) -> set[Definition]:
        return {each for each in map(index.values.get, names) if each and index.members(each)}

    groups = [
        set(index.with_lenders(owner))
        for owner in (*index.values.values(), *index.runnable.values())
        if owner.borrows
    ]
    if index.model:
        for part in walk(index.model):
            match part:
                case Assign(name, value) | Conclusion(name, Part() as value):
                    names = [name, *_choices(value)]
                case Call("==" | "!=" | "in" | "choose" as function, operands):
                    sides = operands[function == "choose" :]
                    names = [name for side in sides for name in _choices(side)]
                case TreeNode(target=str(target)) if target in index.runnable:
                    arguments = index.runnable[target].arguments.values()
                    for argument, value in zip(arguments, part.arguments, strict=False):
                        groups.append(choices([*argument.borrows, *_choices(value)]))
                    continue
                case _:
                    continue
            groups.append(choices(names))
    met, size = {option.owner} if option.owner else set(), 0
    while size != len(met):
        size = len(met)
        met = met.union(*(group for group in groups if not group.isdisjoint(met)))
    return met


def _choices(value: Part) -> Iterator[str]:
    match value:
        case Name(name) | Option(name) | Field(value=Name(name)) | Argument(choice=str(name)):
            yield name
        case Call("choose" | "previous" as function, operands):
            for operand in operands[function == "choose" :]:
                yield from _choices(operand)


def _edited(source: Source, edits: dict[Token, str]) -> Source:
    lines = list(source.lines)
    for token, text in reversed(edits.items()):
        line, start = lines[token.line - 1], token.column - 1
        lines[token.line - 1] = line[:start] + text + line[start + token.length :]
    return replace(source, text="\n".join(lines))


def _is_renamed(before: Model, after: Model, old: str, new: str) -> bool:
    """Whether the models differ in nothing but `new` for `old`."""
    pending: list[tuple[Any, Any]] = [(before, after), (before.tests, after.tests)]
    while pending:
        one, other = pending.pop()
        if type(one) is not type(other):
            return False
        if isinstance(one, Part):
            names = (field.name for field in fields(one) if field.compare)
            pending += ((getattr(one, name), getattr(other, name)) for name in names)
        elif isinstance(one, tuple):
            if len(one) != len(other):
                return False
            pending += zip(one, other, strict=True)
        elif repr(one) != repr(other):  # since NaN equals nothing
            if not isinstance(one, str) or not f"{one}.".startswith(f"{old}."):
                return False
            if other != new + one.removeprefix(old):
                return False
    return True


def _steps(program: Program) -> list[object]:
    """The arithmetic of a step, without its names."""
    ends = [*(result.value for result in program.results), *(m.after for m in program.memory)]
    seen, pending = {}, list(ends)
    while pending:
        if (value := pending.pop()).id not in seen:
            seen[value.id] = (value.op, repr(value.constant), [arg.id for arg in value.args])
            pending += value.args
    return [seen, [value.id for value in ends]]
