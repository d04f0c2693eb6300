"""A whole model, and ways to look through one or change its parts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, TypeVar, cast, get_type_hints

from gumption.model.expressions import Part, Role
from gumption.model.statements import Chunk, Define, Highest, Network, RuleBlock, States
from gumption.model.trees import Subtree, Tree
from gumption.model.variables import Declaration, FuzzyOutput, Input, Param, Term, Variable
from gumption.support.errors import Source

Statement = Define | RuleBlock | Chunk | States | Highest | Network | Tree | Subtree
Named = Declaration | Define | States | Highest | Tree
Output = Variable | FuzzyOutput | Define | Highest
Termed = Input | Variable | Define | FuzzyOutput
P = TypeVar("P", bound=Part)


@dataclass(frozen=True)
class Model(Part):
    """What a brain is, whichever format it came from. `parts` are in the file's order."""

    name: str
    parts: tuple[Declaration | Statement, ...]

    @property
    def source(self) -> Source | None:
        return self.place.source if self.place else None

    @cached_property
    def named(self) -> dict[str, Named]:
        """Everything that an expression can name."""
        parts = self.parts
        return {name: cast(Named, part) for part in parts for name in own_names(part, "defines")}

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(name for name, part in self.named.items() if is_flag(part))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(part for part in self.parts if isinstance(part, Input))

    @cached_property
    def params(self) -> tuple[Param, ...]:
        return tuple(part for part in self.parts if isinstance(part, Param))

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        return tuple(part for part in self.parts if isinstance(part, Output) and part.is_output)


def options_of(part: Part) -> tuple[str, ...]:
    """The options of a choice or the names of states; empty for anything else."""
    return getattr(part, "options", ())


def terms_of(part: Part) -> tuple[Term, ...]:
    return part.terms if isinstance(part, Termed) else ()


def is_flag(part: Part) -> bool:
    return getattr(part, "kind", None) == "flag"


def own_names(part: Part, role: Role) -> Iterator[str]:
    """The names that the part itself has in this role."""
    kind: type = type(part)
    for field, roles in _roles(kind).items():
        if role in roles:
            names = getattr(part, field)
            yield from (names,) if isinstance(names, str) else names or ()


def names_in(root: Part, role: Role) -> Iterator[str]:
    """The names that the part, or any inside it, has in this role."""
    return (name for part in walk(root) for name in own_names(part, role))


def renamed(root: P, rename: Callable[[str], str]) -> P:
    """A copy in which every name, in any role, has been passed through `rename`."""

    def change(part: Part) -> Part:
        kind: type = type(part)
        names = {field: getattr(part, field) for field in _roles(kind)}
        names = {field: old for field, old in names.items() if old is not None}
        for field, old in names.items():
            names[field] = rename(old) if isinstance(old, str) else tuple(map(rename, old))
        return replace(part, **names) if names else part

    return rewrite(root, change)


@cache
def _roles(kind: type) -> dict[str, tuple[Role, ...]]:
    hints = get_type_hints(kind, include_extras=True)
    return {
        name: hint.__metadata__ for name, hint in hints.items() if hasattr(hint, "__metadata__")
    }


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.name != "place")


def walk(root: Part) -> Iterator[Part]:
    """`root` and every part inside it, parents first, in order."""
    pending: list[Any] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending.extend(reversed(item))
        elif isinstance(item, Part):
            yield item
            kind: type = type(item)
            pending.extend(getattr(item, name) for name in reversed(_field_names(kind)))


def rewrite(root: P, change: Callable[[Part], Part]) -> P:
    """Pass every part through `change`, innermost first. Untouched parts keep their identity."""

    def visit(item: Any) -> Any:
        if isinstance(item, tuple):
            items = tuple(map(visit, item))
            return item if all(a is b for a, b in zip(item, items, strict=True)) else items
        if not isinstance(item, Part):
            return item
        changed = {}
        kind: type = type(item)
        for name in _field_names(kind):
            old = getattr(item, name)
            if (new := visit(old)) is not old:
                changed[name] = new
        return change(replace(item, **changed) if changed else item)

    result: P = visit(root)
    return result
