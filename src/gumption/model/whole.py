"""A whole model, and ways to look through one or change its parts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, TypeVar

from gumption.model.expressions import Part
from gumption.model.statements import Chunk, Define, Highest, Network, RuleBlock, Statement, States
from gumption.model.variables import Declaration, FuzzyOutput, Input, Param, Variable
from gumption.support.errors import Source

Named = Declaration | Define | States | Highest
Output = Variable | FuzzyOutput | Define | Highest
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
        return {
            part.name: part
            for part in self.parts
            if not isinstance(part, RuleBlock | Chunk | Network)
        }

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(part for part in self.parts if isinstance(part, Input))

    @cached_property
    def params(self) -> tuple[Param, ...]:
        return tuple(part for part in self.parts if isinstance(part, Param))

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        return tuple(part for part in self.parts if isinstance(part, Output) and part.is_output)


def options_of(part: Named) -> tuple[str, ...]:
    """The options of a choice or the names of states; empty for anything else."""
    match part:
        case Input() | Variable():
            return part.options
        case Highest():
            return tuple(score.name for score in part.scores)
        case States():
            return tuple(state.name for state in part.states)
    return ()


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
