"""The table that describes a language, and the entries that most languages share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gumption.tape.operations import APPROXIMATE

# Precedence, from the loosest.
TERNARY, OR, AND, COMPARISON, SUM, PRODUCT, UNARY, ATOM = range(8)


class Form(NamedTuple):
    """How an operation is written. An operand below its `operand_precedence` gets brackets.

    One that the template mentions twice is always worked out beforehand.
    """

    template: str
    precedence: int = ATOM
    operand_precedence: tuple[int, ...] = (TERNARY, TERNARY, TERNARY)


# Operations for which a language may have a better form than the general one.
SPECIAL_CASES = {
    "plain_min": "min",  # neither operand can be NaN
    "plain_max": "max",
    "plain_div": "div",  # the divisor cannot be 0
}
# A language may also have "clamp": min(max(x, low), high) for constant ends that are in order.
CONVERSIONS = (
    "from_degree",  # a number from each kind of field
    "from_number",
    "from_choice",
    "from_counter",
    "to_choice",  # (number, the choice's type)
    "to_index",
)


def infix(symbol: str, precedence: int) -> Form:
    """An operator that groups to the left."""
    return Form(f"{{0}} {symbol} {{1}}", precedence, (precedence, precedence + 1))


def prefix(symbol: str, precedence: int = UNARY) -> Form:
    return Form(f"{symbol}{{0}}", precedence, (ATOM,))


def call(function: str, count: int = 1) -> Form:
    return Form(f"{function}({', '.join(f'{{{k}}}' for k in range(count))})")


def logic(both: str, either: str, negation: Form) -> dict[str, Form]:
    """An `and` inside an `or` is bracketed, as compilers and reviewers prefer."""
    return {
        "and": infix(both, AND),
        "or": Form(f"{{0}} {either} {{1}}", OR, (COMPARISON, COMPARISON)),
        "not": negation,
    }


def maths(spell: Callable[[str], str]) -> dict[str, Form]:
    """The standard library's functions, given how it spells their names."""
    names = (*APPROXIMATE, "abs", "sqrt", "floor", "fmod")
    return {name: call(spell(name), 1 + (name in ("pow", "atan2", "fmod"))) for name in names}


UNCHANGED = Form("{0}", ATOM, (ATOM,))

_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}

C_FAMILY: dict[str, Form] = {
    "add": infix("+", SUM),
    "sub": infix("-", SUM),
    "mul": infix("*", PRODUCT),
    "div": infix("/", PRODUCT),
    "neg": prefix("-"),
    **{op: infix(symbol, COMPARISON) for op, symbol in _COMPARISONS.items()},
    **logic("&&", "||", prefix("!")),
    "select": Form("{0} ? {1} : {2}", TERNARY, (OR, OR, OR)),
    "lookup": Form("{0}[{1}]"),
    **dict.fromkeys(CONVERSIONS, UNCHANGED),
}
CASTS = {
    "from_choice": prefix("(double)"),
    "from_counter": prefix("(double)"),
    "to_choice": Form("({1})(int){0}", UNARY, (ATOM, ATOM)),
    "to_index": prefix("(int)"),
}


class Naming(NamedTuple):
    """How one kind of identifier is spelled. `{brain}` and `{choice}` may stand in the pattern."""

    case: Callable[[list[str]], str]
    pattern: str = "{name}"


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """Templates are for `str.format`. All may use `{brain}`, the brain's name in snake_case."""

    operations: Mapping[str, Form]
    helpers: Mapping[str, str]  # code for the operations that need it
    infinity: str
    nan: str
    types: Mapping[str, str]  # by kind of field or of variable

    locals: Naming
    fields: Naming
    choices: Naming
    options: Naming
    reserved: str  # a regular expression for the names that nothing from a brain may take
    functions: str = ""  # and for those that a field may take, but not a local
    options_are_global: bool = False

    field: str  # {section}, {Section}, {name}
    option: str = "{choice}.{name}"  # and {Brain}
    table: str  # {number}
    constant: str  # a local that is set once: {type}, {name}, {value}
    variable: str
    assignment: str = "{name} = {value};"
    condition: str = "if ({value}) {{"
    loop: str  # {name}, {count}, {last}
    end: str = "}"
    comment: str = "// {text}"
    indent: str = "    "
    continuation: str = ""  # ends a line that goes on in the next

    # A step that is too large for one function is cut into parts.
    max_locals: float = float("inf")
    max_operations: float = float("inf")
    part: str = ""  # a call of one: {number}
    shared: str = ""  # a value that several parts use: {name}, {number}
