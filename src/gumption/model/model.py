"""A whole model, and ways to look through one or change its parts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, TypeVar, cast, get_args, get_type_hints

from gumption.model.expressions import Aggregate, Field, FunctionCall, Number, Part, Role, is_draw
from gumption.model.lists import Each, Pick, Slot
from gumption.model.statements import Chunk, Define, Highest, Network, Point, RuleBlock, States
from gumption.model.testing import Never, Scenario
from gumption.model.trees import Subtree, Tree, TreeNode
from gumption.model.variables import (
    Action,
    Declaration,
    Function,
    FuzzyOutput,
    Input,
    Options,
    Param,
    Parameter,
    Term,
    Variable,
)
from gumption.support.errors import Source

Statement = (
    Define | Point | RuleBlock | Chunk | States | Highest | Network | Tree | Subtree
    | Each | Pick | Slot
)  # fmt: skip
Named = Input | Param | Variable | FuzzyOutput | Define | States | Highest | Tree
Output = Variable | FuzzyOutput | Define | Highest
Termed = Input | Variable | Define | FuzzyOutput
P = TypeVar("P", bound=Part)

_NOUNS = {
    Action: "action",
    Chunk: "chunk",
    Define: "computed value",
    Each: "list",
    Function: "function",
    FuzzyOutput: "fuzzy output",
    Highest: "scored choice",
    Network: "network",
    Options: "list of options",
    Pick: "pick",
    Point: "point",
    RuleBlock: "fuzzy rules",
    Slot: "slot",
    States: "state machine",
    Tree: "behaviour tree",
}


@dataclass(frozen=True)
class Model(Part):
    """What a brain is, whichever format it came from. `parts` are in the file's order.

    One that an earlier release stored is `lenient`. It carries on as it did where today's release
    would refuse it or stop a step.
    """

    name: str
    parts: tuple[Declaration | Statement, ...]
    lenient: bool = field(default=False, compare=False, repr=False)
    tests: tuple[Scenario | Never, ...] = field(default=(), compare=False)  # `walk` passes them by

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"lenient": True, **state})

    @property
    def source(self) -> Source | None:
        return self.place.source if self.place else None

    @cached_property
    def all_parts(self) -> tuple[Declaration | Statement, ...]:
        """`parts`, with each list followed by the fields that all items have, and its own parts."""
        return with_items(self.parts)

    @cached_property
    def lists(self) -> dict[str, Each]:
        return {part.name: part for part in self.parts if isinstance(part, Each)}

    @cached_property
    def list_of(self) -> dict[str, Each]:
        """The list that each field belongs to, for numbers and points alike."""
        return {
            part.name: each
            for each in self.lists.values()
            for part in (*each.built_in, *each.parts)
            if isinstance(part, Named | Point)
        }

    @cached_property
    def picks(self) -> dict[str, Pick]:
        return {part.name: part for part in self.parts if isinstance(part, Pick)}

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return {part.name: part for part in self.parts if isinstance(part, Slot)}

    @cached_property
    def claimed(self) -> frozenset[str]:
        """The slots and lists that a `claim` names."""
        trees = (part for part in self.parts if isinstance(part, Tree | Subtree))
        nodes = (part for tree in trees for part in walk(tree) if isinstance(part, TreeNode))
        return frozenset(node.source or "" for node in nodes if node.keyword == "claim")

    def lists_needed(self, root: Part) -> set[str]:
        """The lists of which an expression needs one item at hand, since it reads bare fields."""
        if not self.lists:
            return set()
        called = {part.function for part in self.reach(root) if isinstance(part, FunctionCall)}
        pending: list[tuple[Any, frozenset[str]]] = [(root, frozenset())]
        pending += ((self.functions[name].value, frozenset()) for name in called)
        needed = set()
        while pending:
            item, gone_over = pending.pop()
            if isinstance(item, tuple):
                pending += ((inner, gone_over) for inner in item)
            elif isinstance(item, Part) and not isinstance(item, Field):
                names = (name for name in own_names(item, "reads") if name in self.list_of)
                needed |= {self.list_of[name].name for name in names} - gone_over
                if isinstance(item, Aggregate):
                    gone_over |= {item.source}
                kind: type = type(item)
                pending.append((_contents(kind)(item), gone_over))
        return needed

    @cached_property
    def named(self) -> dict[str, Named]:
        """Every number, flag and choice that an expression can name, with the fields of items."""
        parts = self.all_parts
        return {name: cast(Named, part) for part in parts for name in own_names(part, "defines")}

    @cached_property
    def names_read(self) -> frozenset[str]:
        return frozenset(self.numbers_in(self, "reads"))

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
    def param_values(self) -> dict[str, float]:
        return {p.name: p.value.value for p in self.params if isinstance(p.value, Number)}

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        return tuple(part for part in self.parts if isinstance(part, Output) and part.is_output)

    @cached_property
    def points(self) -> dict[str, Point]:
        """Their coordinates, and not they, are among `named`, `inputs`, `params` and `outputs`."""
        return {part.name: part for part in self.all_parts if isinstance(part, Point)}

    @cached_property
    def point_of(self) -> dict[str, str]:
        """The name of the point that each coordinate belongs to."""
        return {name: point.name for point in self.points.values() for name in point.coordinates}

    def coordinates(self, name: str) -> tuple[str, ...]:
        """The names of a point's numbers; for any other name, itself alone."""
        return self.points[name].coordinates if name in self.points else (name,)

    def grouped(self, names: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The names in order, each with its `coordinates`. A point stands for all of its own."""
        given, groups = dict.fromkeys(names), dict[str, tuple[str, ...]]()
        for name in given:
            members = self.coordinates(whole := self.point_of.get(name, name))
            groups |= {whole: members} if all(m in given for m in members) else {name: (name,)}
        return groups

    @cached_property
    def actions(self) -> dict[str, Action]:
        return {part.name: part for part in self.parts if isinstance(part, Action)}

    @cached_property
    def option_lists(self) -> dict[str, Options]:
        return {part.name: part for part in self.parts if isinstance(part, Options)}

    def options_of_parameter(self, parameter: Parameter) -> tuple[str, ...]:
        return () if parameter.choice is None else self.option_lists[parameter.choice].options

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {part.name: part for part in self.parts if isinstance(part, Function)}

    @cached_property
    def random_functions(self) -> frozenset[str]:
        callers, found = defaultdict[str, list[str]](list), set[str]()
        for name, function in self.functions.items():
            for part in walk(function):
                if isinstance(part, FunctionCall):
                    callers[part.function].append(name)
                elif is_draw(part):
                    found.add(name)
        pending = list(found)
        while pending:
            new = set(callers[pending.pop()]) - found
            found |= new
            pending += new
        return frozenset(found)

    def reach(self, root: Part) -> Iterator[Part]:
        """`walk`, and then once through each function that is called, directly or not."""
        roots, seen = [root], set()
        for each in roots:
            for part in walk(each):
                yield part
                name = part.function if isinstance(part, FunctionCall) else None
                if name in self.functions and name not in seen:
                    seen.add(name)
                    roots.append(self.functions[name].value)

    def numbers_in(self, root: Part, role: Role) -> Iterator[str]:
        """`names_in`, through the functions that it calls, and with coordinates for points."""
        names = (name for part in self.reach(root) for name in own_names(part, role))
        return (number for name in names for number in self.coordinates(name))


def with_items(parts: Iterable[Declaration | Statement]) -> tuple[Declaration | Statement, ...]:
    whole: list[Declaration | Statement] = []
    for part in parts:
        whole += (part, *part.built_in, *part.parts) if isinstance(part, Each) else (part,)
    return tuple(whole)


def noun_phrase(part: Declaration | Statement) -> str:
    """What a message calls it, such as "the network 'driver'"."""
    noun = _NOUNS.get(type(part), "statement")
    return f"the {noun} '{part.name}'" if part.name else f"the {noun}"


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
    for member, roles in _roles(kind).items():
        if role in roles:
            names = getattr(part, member)
            yield from (names,) if isinstance(names, str) else names or ()


def names_in(root: Part, role: Role) -> Iterator[str]:
    """The names that the part, or any inside it, has in this role."""
    return (name for part in walk(root) for name in own_names(part, role))


def renamed(root: P, rename: Callable[[str], str]) -> P:
    """A copy in which every name, in any role, has been passed through `rename`."""

    def change(part: Part) -> Part:
        kind: type = type(part)
        names = {member: getattr(part, member) for member in _roles(kind)}
        names = {member: old for member, old in names.items() if old is not None}
        for member, old in names.items():
            names[member] = rename(old) if isinstance(old, str) else tuple(map(rename, old))
        return replace(part, **names) if names else part

    return rewrite(root, change)


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


@cache
def _roles(kind: type) -> dict[str, tuple[Role, ...]]:
    hints = _hints(kind)
    return {
        name: hint.__metadata__ for name, hint in hints.items() if hasattr(hint, "__metadata__")
    }


@cache
def _inner_fields(kind: type) -> tuple[str, ...]:
    """Those that can hold parts, less a model's tests."""
    hints = _hints(kind)
    return tuple(name for name, hint in hints.items() if _holds_parts(hint) and name != "tests")


def _holds_parts(hint: object) -> bool:
    if arguments := get_args(hint):
        return any(map(_holds_parts, arguments))
    return isinstance(hint, type) and issubclass(hint, Part)


@cache
def _contents(kind: type) -> Callable[[Part], object]:
    """Gets the only inner field of a part, or else a tuple of them all."""
    names = _inner_fields(kind)
    return attrgetter(*names) if names else lambda _: None


def walk(root: Part) -> Iterator[Part]:
    """`root` and every part inside it, parents first, in order."""
    pending: list[Any] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, Part):
            yield item
            kind: type = type(item)
            item = _contents(kind)(item)
            if isinstance(item, Part):
                pending.append(item)
        if isinstance(item, tuple):
            pending += item[::-1]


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
        for name in _inner_fields(kind):
            old = getattr(item, name)
            if (new := visit(old)) is not old:
                changed[name] = new
        return change(replace(item, **changed) if changed else item)

    result: P = visit(root)
    return result
