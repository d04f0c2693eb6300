"""Arithmetic on points, which are tuples of two or three of the tape's numbers."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.lower.functions import FUNCTIONS
from gumption.model import Call, Expression, Name
from gumption.model.points import KIND_NAMES
from gumption.model.text import expression_text
from gumption.model.vocabulary import AXES
from gumption.support.errors import BrainError
from gumption.tape import Value

Coordinates = tuple[Value, ...]
"""Any value: a point's numbers, or one number alone."""

_FARTHEST = 1e150  # so that infinity has a direction: the square of this does not overflow

# The arguments that stay plain numbers when the others are points.
_NUMBERS = {"+": (), "-": (), "/": (1,), "choose": (0,), "lerp": (2,), "clamp": (1, 2)}
_NUMBERS["wrap"] = _NUMBERS["clamp"]


def check_size(expression: Expression, value: Coordinates, size: int) -> Coordinates:
    if len(value) != size:
        raise wrong_size(expression, len(value), size)
    return value


def wrong_size(expression: Expression, found: int, size: int) -> BrainError:
    text = expression_text(expression)
    whole = text if isinstance(expression, Name) or text.endswith(")") else f"({text})"
    if size == 1:
        fix = f"Use one number of it, such as {whole}.x or length({text})."
    elif found == 1:
        fix = f"Make one with brackets, as in ({text}{', 0' * (size - 1)})."
    else:
        fix = f"Write ({whole}.x, {whole}.y{', 0' * (size - 2)})."
    cause = f"'{text}' is a {KIND_NAMES[found]}, but a {KIND_NAMES[size]} belongs here"
    return BrainError(cause, expression.place, fix)


def _sized(call: Call, arguments: Sequence[Coordinates], sizes: Sequence[int]) -> list[Coordinates]:
    return list(map(check_size, call.arguments, arguments, sizes))


def by_coordinate(call: Call, arguments: Sequence[Coordinates]) -> Coordinates:
    """One of the functions of numbers, which some also apply to each coordinate of points."""
    positions = range(len(arguments))
    first = next((k for k in positions if len(arguments[k]) > 1), None)
    if first is None:
        return (FUNCTIONS[call.function](*(value for (value,) in arguments)),)
    scaled = [k for k in positions if k != first]
    numbers = scaled if call.function == "*" else _NUMBERS.get(call.function, positions)
    size = next((len(arguments[k]) for k in positions[first:] if k not in numbers), 1)
    _sized(call, arguments, [1 if k in numbers else size for k in positions])
    spread = (value * (size // len(value)) for value in arguments)
    return tuple(map(FUNCTIONS[call.function], *spread))


def geometry(call: Call, arguments: Sequence[Coordinates]) -> Coordinates:
    """One of `vocabulary.POINT_FUNCTIONS`."""
    function = call.function
    if function == "point":
        return tuple(value for (value,) in _sized(call, arguments, [1] * len(arguments)))
    size = max(len(arguments[0]), 3 if function == ".z" else 2)
    first, *others = _sized(call, arguments[:2], [size, size])
    tape = first[0].tape
    if function in AXES:
        return (first[AXES.index(function)],)
    if function == "dot":
        return (tape.sum(map(FUNCTIONS["*"], first, others[0])),)
    offset = tuple(b - a for a, b in zip(first, others[0], strict=True)) if others else first
    if function == "bearing":
        x, y = offset[:2]
        for facing in arguments[2:]:
            ahead_x, ahead_y = check_size(call.arguments[2], facing, max(len(facing), 2))[:2]
            x, y = ahead_x * x + ahead_y * y, ahead_x * y - ahead_y * x
        # A negative zero would make 0° into 180°, or 180° into −180°.
        y, x = (tape.select(value.equals(0), 0, value) for value in (y, x))
        return (FUNCTIONS["degrees"](FUNCTIONS["atan2"](y, x)),)
    if function == "direction":
        offset = tuple(tape.min(_FARTHEST, tape.max(-_FARTHEST, value)) for value in offset)
        length = FUNCTIONS["hypot"](*offset)
        return tuple(tape.select(length.equals(0), 0, value / length) for value in offset)
    return (FUNCTIONS["hypot"](*offset),)
