"""Points as plain numbers: declaring their coordinates, and finding which values are points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, assert_never, cast

from gumption.model.expressions import (
    Aggregate,
    And,
    Argument,
    Call,
    Expression,
    Field,
    FunctionCall,
    Is,
    Name,
    Not,
    Number,
    Option,
    Or,
    TimeIn,
)
from gumption.model.lists import Each, ItemPart
from gumption.model.model import Statement, with_items
from gumption.model.statements import Define, Point
from gumption.model.variables import Declaration, Function, FuzzyOutput, Input, Param, Variable
from gumption.model.vocabulary import AXES, GIVING_POINTS
from gumption.support.errors import BrainError

Parts = list[Declaration | Statement]
Coordinate = TypeVar("Coordinate", bound=Input | Param | Variable | FuzzyOutput | Define)

KIND_NAMES = {1: "number", 2: "point", 3: "point3"}  # by size


def coordinate_names(name: str, size: int) -> tuple[str, ...]:
    return tuple(name + axis for axis in AXES[:size])


def declared_point(numbers: Sequence[Coordinate], value: Expression | None = None) -> Parts:
    """A point and its coordinates, from a declaration for each that has the point's own name."""
    first = numbers[0]
    names = coordinate_names(first.name, len(numbers))
    coordinates = (replace(part, name=name) for part, name in zip(numbers, names, strict=True))
    return [Point(first.name, names, value, place=first.place), *coordinates]


def defined_point(part: Define, size: int) -> Parts:
    """The parts for a `let` or an `output` whose value is a point."""
    if part.terms or part.kind == "flag":
        cause = f"'{part.name}' is a {KIND_NAMES[size]}, so it cannot be a flag or have terms"
        raise BrainError(cause, part.place, "Use one number of it, such as its length(...).")
    whole = (Name(part.name, place=part.place),)
    numbers = [replace(part, value=Call(axis, whole, place=part.place)) for axis in AXES[:size]]
    return declared_point(numbers, part.value)


def with_defined_points(parts: Sequence[Declaration | Statement]) -> Parts:
    """The parts, with each `Define` whose value turns out to be a point made into one."""
    sizes = Sizes(parts)
    for part in with_items(parts):  # `previous` can look at a later one
        if isinstance(part, Define):
            sizes.define(part)
    return _with_points(parts, sizes)


def _with_points(parts: Sequence[Declaration | Statement], sizes: Sizes) -> Parts:
    result = Parts()
    for part in parts:
        if isinstance(part, Define) and (size := sizes.define(part)) > 1:
            result += defined_point(part, size)
        elif isinstance(part, Each):
            inner = cast(list[ItemPart], _with_points(part.parts, sizes))
            result.append(replace(part, parts=tuple(inner)))
        else:
            result.append(part)
    return result


class Sizes:
    """How many numbers a value has: 1, or a point's 2 or 3. Mistakes are left to lowering."""

    def __init__(self, parts: Iterable[Declaration | Statement]) -> None:
        self._names: dict[str, int] = {}
        self._functions: dict[str, Function] = {}
        self._results: dict[tuple[object, ...], int] = {}
        for part in with_items(parts):
            if isinstance(part, Point):
                self._names[part.name] = len(part.coordinates)
            elif isinstance(part, Function):
                self._functions[part.name] = part

    def define(self, part: Define) -> int:
        try:
            size = self._names[part.name] = self.of(part.value)
        except RecursionError:  # which lowering reports
            return 1
        return size

    def of(self, expression: Expression, arguments: Mapping[str, int] = {}) -> int:
        match expression:
            case Name(name):
                return self._names.get(name, 1)
            case Argument(name):
                return arguments.get(name, 1)
            case Call("point", operands):
                return min(len(operands), len(AXES))
            case Call(function, operands):
                given = operands if function in GIVING_POINTS else ()
                return max([self.of(operand, arguments) for operand in given], default=1)
            case FunctionCall(name, operands):
                sizes = [self.of(operand, arguments) for operand in operands]
                if (key := (name, *sizes)) not in self._results and name in self._functions:
                    called, self._results[key] = self._functions[name], 1  # in case it recurses
                    named = dict(zip(called.parameters, sizes, strict=False))
                    self._results[key] = self.of(called.value, named)
                return self._results.get(key, 1)
            case Field(value=value) | Aggregate(value=value):
                return 1 if value is None else self.of(value, arguments)
            case Number() | Option() | Is() | Not() | And() | Or() | TimeIn():
                return 1
            case _:
                assert_never(expression)
