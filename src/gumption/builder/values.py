"""Python values that stand for expressions and declared names, so that operators build a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import NoReturn, Union

from gumption.model import (
    And,
    Call,
    Expression,
    Hedge,
    Is,
    Name,
    Named,
    Not,
    Number,
    Option,
    Or,
    Point,
    Term,
    Termed,
    Tree,
    options_of,
    terms_of,
)
from gumption.model.text import choice_named, expression_text
from gumption.model.vocabulary import HEDGES, SHAPES
from gumption.support import limits
from gumption.support.errors import BrainError, suggest

Operand = Union["Quantity", float, Sequence["Quantity | float"]]
"""A value from the builder, a number, or two or three of those for a point."""
_Operator = Callable[["Quantity", Operand], "Quantity"]


def _operator(sign: str, *, reflected: bool = False) -> _Operator:
    def apply(self: Quantity, other: Operand) -> Quantity:
        return (
            _binary(sign, value_of(other), self)
            if reflected
            else _binary(sign, self, value_of(other))
        )

    return apply


class Quantity:
    """A number, a degree or a point in a brain that is being built.

    Arithmetic and comparisons work as usual, and `&`, `|` and `~` are and, or and not.
    """

    def __init__(self, expression: Expression, depth: int = 0, size: int = 1) -> None:
        if depth > limits.NESTING or size > limits.TAPE_STEPS:
            raise BrainError(
                f"this value is over the limit of {limits.NESTING} levels"
                f" or {limits.TAPE_STEPS:,} operations",
                fix="Give its inner parts names with let().",
            )
        self._expression = expression
        self._depth = depth
        self._size = size

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("^"), _operator("^", reflected=True)
    __and__, __rand__ = _operator("and"), _operator("and", reflected=True)
    __or__, __ror__ = _operator("or"), _operator("or", reflected=True)
    __lt__, __le__, __ge__, __gt__ = (
        _operator("<"),
        _operator("<="),
        _operator(">="),
        _operator(">"),
    )
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]
    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    def __neg__(self) -> Quantity:
        return call("-", [self])

    def __abs__(self) -> Quantity:
        return call("abs", [self])

    def __invert__(self) -> Quantity:
        return compound(Not(self._expression), [self])

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"'{self}' is not true or false until the brain runs: use &, | and ~ for and, or, not,"
            " and put comparisons in brackets"
        )

    def __repr__(self) -> str:
        return expression_text(self._expression)

    @property
    def x(self) -> Quantity:
        """A point's first number."""
        return call(".x", [self])

    @property
    def y(self) -> Quantity:
        """A point's second number."""
        return call(".y", [self])

    @property
    def z(self) -> Quantity:
        """A point3's third number."""
        return call(".z", [self])

    def is_in(self, *values: Operand | str) -> Quantity:
        """Whether it equals one of these values, or of the options with these names."""
        choice = choice_named(self._expression) or str(self)
        listed = [
            Quantity(Option(choice, v)) if isinstance(v, str) else value_of(v) for v in values
        ]
        return call("in", [self, *listed])

    def hedged(self, *hedges: Hedge) -> Quantity:
        """A term or state with hedges before it: names such as "very", or powers."""
        test = self._expression
        if not isinstance(test, Is):
            raise BrainError(f"'{self}' is not a term or a state, so it cannot be hedged")
        for hedge in hedges:
            if hedge not in HEDGES if isinstance(hedge, str) else not 0 < hedge < float("inf"):
                raise BrainError(f"there is no hedge {hedge!r}", fix=suggest(str(hedge), HEDGES))
        return Quantity(Is(test.variable, test.term, (*hedges, *test.hedges)))


@dataclass(frozen=True)
class Assignment:
    """The result `variable = value`."""

    variable: str
    value: Expression
    adds: bool | None = None  # as in `Assign`


def value_of(value: Operand) -> Quantity:
    if isinstance(value, Quantity):
        return value
    if isinstance(value, tuple | list) and len(value) in (2, 3):
        return call("point", list(map(value_of, value)))
    if not isinstance(value, Real):
        fix = 'Use a number, or a value from the builder; an option is written move["flee"].'
        raise BrainError(f"{value!r} is not a value", fix=fix)
    return Quantity(Number(float(value)))


def expression_of(value: Operand) -> Expression:
    return value_of(value)._expression


def compound(expression: Expression, inner: Sequence[Quantity]) -> Quantity:
    depth = max((value._depth for value in inner), default=0)
    return Quantity(expression, depth + 1, 1 + sum(value._size for value in inner))


def call(function: str, arguments: Sequence[Quantity]) -> Quantity:
    return compound(Call(function, tuple(map(expression_of, arguments))), arguments)


def _binary(sign: str, left: Quantity, right: Quantity) -> Quantity:
    """Chains such as a + b − c + … stay flat, however long they grow."""
    chain: tuple[Expression, ...] = ()
    match sign, left._expression:
        case ("and", And(operands)) | ("or", Or(operands)) | ("*", Call("*", operands)):
            chain = operands
        case "+" | "-", Call("+", operands):
            chain, right, sign = operands, -right if sign == "-" else right, "+"
        case "+" | "-", Call("-", (first, second)):
            chain = (first, Call("-", (second,)))
            right, sign = -right if sign == "-" else right, "+"
    operands = (*(chain or (left._expression,)), right._expression)
    joined = (
        And(operands) if sign == "and" else Or(operands) if sign == "or" else Call(sign, operands)
    )
    depth = max(left._depth + (not chain), right._depth + 1)
    return Quantity(joined, depth, left._size + right._size + 1)


class NamedQuantity(Quantity):
    """An input, output or other named value. `it["near"]` is the degree of a term or option."""

    def __init__(self, part: Named | Point, *, is_shared: bool = False) -> None:
        super().__init__(Name(part.name))
        self._part, self._is_shared = part, is_shared

    def term(
        self, name: str, shape: str, *values: Quantity | float, height: float = 1.0
    ) -> Quantity:
        """Add a fuzzy set, such as `term("near", "triangle", 0, 150, 300)`; give its degree."""
        part = self._part
        if not isinstance(part, Termed) or getattr(part, "kind", "number") != "number":
            raise BrainError(f"'{part.name}' cannot have terms", fix="Only a number can have them.")
        self._part = replace(part, terms=(*part.terms, new_term(name, shape, values, height)))
        return Quantity(Is(part.name, name))

    def __getitem__(self, label: str) -> Quantity:
        part = self._part
        labels = options_of(part) or [term.name for term in terms_of(part)]
        if label not in labels and not isinstance(part, Tree):  # whose nodes may be still to come
            cause = f"'{part.name}' has no term or option {label!r}"
            raise BrainError(cause, fix=suggest(str(label), labels))
        return Quantity(Is(part.name, label))

    def set(self, value: Operand | str) -> Assignment:
        """The result of giving it a value, or the option of this name."""
        name = self._part.name
        if not isinstance(value, str):
            return Assignment(name, expression_of(value), False if self._is_shared else None)
        option_index(name, options_of(self._part), value)
        return Assignment(name, Option(name, value))

    def add(self, change: Operand) -> Assignment:
        """The result `it += change`. The changes that a team makes to shared memory add up."""
        return Assignment(self._part.name, expression_of(call("+", [self, value_of(change)])), True)


def option_index(name: str, options: tuple[str, ...], option: str) -> int:
    if option not in options:
        fix = suggest(option, options) if options else "Give it a number."
        raise BrainError(f"'{name}' has no option '{option}'", fix=fix)
    return options.index(option)


def new_term(
    name: str, shape: str, values: tuple[Quantity | float, ...], height: float = 1.0
) -> Term:
    if shape not in SHAPES:
        raise BrainError(f"there is no shape called {shape!r}", fix=suggest(str(shape), SHAPES))
    if shape in ("singleton", "function") and len(values) != 1:
        raise BrainError(f"the {shape} '{name}' takes one value, not {len(values)}")
    return Term(name, shape, tuple(map(expression_of, values)), height)
