"""The table that describes a language, and the entries that most languages share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gumption.export.formatting import decimal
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
    "unfit_number": "is_nan",  # the game has not set it, or has set it to something else
    "unfit_degree": "is_nan",
    "lookup_record": "lookup",
    "to_place": "to_index",  # of a number that is whole already
    "put": "lookup",
    "item": "lookup",  # of a list
    "room": "length",  # of an array, where "length" is of a list
    "given_degree": "given_number",
}
# A language may also have "clamp": min(max(x, low), high) for constant ends that are in order.
# One whose fields can hold anything has "option_index"(what was given, the input's name), which is
# −1 for what is no option, and may have "from_input", which then converts every kind of input.
# One that allocates has "new_numbers" and "new_ints", which make zeros, and "new_list"(item type).
# Where calls are slow, what `portable.text` asks for may be an operation of the same name.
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


def comparison(symbol: str) -> Form:
    return Form(f"{{0}} {symbol} {{1}}", COMPARISON, (SUM, SUM))


def prefix(symbol: str, precedence: int = UNARY) -> Form:
    return Form(f"{symbol}{{0}}", precedence, (ATOM,))


def call(function: str, count: int = 1) -> Form:
    return Form(f"{function}({', '.join(f'{{{k}}}' for k in range(count))})")


def logic(both: str, either: str, negation: Form) -> dict[str, Form]:
    """An `and` inside an `or` is bracketed, as compilers and reviewers prefer."""
    return {
        **dict.fromkeys(("and", "and_then"), infix(both, AND)),
        **dict.fromkeys(("or", "or_else"), Form(f"{{0}} {either} {{1}}", OR, (COMPARISON,) * 2)),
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
    "floor_div": infix("/", PRODUCT),
    "mod": infix("%", PRODUCT),
    "neg": prefix("-"),
    **{op: comparison(symbol) for op, symbol in _COMPARISONS.items()},
    **logic("&&", "||", prefix("!")),
    "select": Form("{0} ? {1} : {2}", TERNARY, (OR, OR, OR)),
    "lookup": Form("{0}[{1}]"),
    "member": Form("{0}.{1}", ATOM, (ATOM, ATOM)),
    "unfit_choice": Form("{0} < 0", COMPARISON),  # (the field, how many options there are)
    "item_field": Form("{0}.{1}", ATOM, (ATOM, ATOM)),
    # An item's field as a number. Where it may hold anything: NaN, or −1, for what is unfit.
    "or_default": UNCHANGED,
    "given_number": UNCHANGED,
    "given_choice": prefix("(int)"),  # (the field, its key among the inputs' options)
    **dict.fromkeys(CONVERSIONS, UNCHANGED),
}
CASTS = {
    "from_choice": prefix("(double)"),
    "from_counter": prefix("(double)"),
    "to_choice": Form("({1})(int){0}", UNARY, (ATOM, ATOM)),
    "to_index": prefix("(int)"),
    "unfit_choice": Form("(int){0} < 0 || (int){0} >= {1}", OR),
}


def utf16_escapes(char: str) -> str:
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in units.split())


def byte_escapes(spec: str) -> Callable[[str], str]:
    return lambda char: "".join(f"\\{byte:{spec}}" for byte in char.encode(errors="replace"))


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
    literal: Callable[[float], str] = decimal  # of a finite number
    no_option: str = '""'  # an input that is a choice, until the game sets it: {choice}
    escapes: Callable[[str], str] = utf16_escapes  # for a character in a string
    # By kind of field or of variable; and of "int", "str" and "None". The type of a "record" or an
    # "array" is made from its name or its element's, unless "ints", "floats" or "records" has one.
    # That of a "list" is made from its items'.
    types: Mapping[str, str]

    locals: Naming
    fields: Naming
    choices: Naming
    options: Naming
    keywords: str  # a regular expression for the names that nothing may take
    reserved: str  # for those that nothing from a brain may take
    members: str = ""  # and for those that a field may take, but not a local or a choice
    options_are_global: bool = False
    has_free_keys: bool = False  # the fields of items and of arguments may be any word

    field: str  # {section}, {Section}, {name}
    option: str = "{choice}.{name}"  # and {Brain}
    table: str  # {number}
    constant: str  # a local that is set once: {type}, {name}, {value}
    variable: str
    assignment: str = "{name} = {value};"
    condition: str = "if ({value}) {{"
    loop: str  # {name}, {start}, {stop}, {last}
    refusal: str  # ends a step with an error: {message}
    success: str = "return;"  # ends a step early, without one
    checked: str = ""  # a local that a value is put in for its checks, where fields are slow
    first_index: int = 0
    first_pass: str = "0"  # of a loop in the step
    end: str = "}"
    comment: str = "// {text}"
    indent: str = "    "
    continuation: str = ""  # ends a line that goes on in the next

    # A language that can tell whether the game has set a param needs no `pinned` section.
    is_pinned: str = ""  # {name}
    pin: str = ""  # {name}, {value}

    # For the portable routines. A declaration may use {type}, {name} and {declarator}.
    private: str = "_"  # before the name of each routine, record and constant
    routines: Naming
    records: Naming
    constants: Naming
    declarator: str = "{type} {name}"
    function: str  # and {parameters}, or just their {names}
    local: str = "{declarator} = {value};"
    fixed_local: str = ""  # one that is set once, if that is written otherwise
    else_if: str = "}} else if ({value}) {{"
    otherwise: str = "} else {"
    repeat: str = "while ({value}) {{"
    countdown: str
    next_pass: str = "continue;"
    pass_end: str = ""  # the label that `next_pass` needs: both may use {depth}
    terminator: str = ";"
    record_field: str = ""
    field_value: str = "{name}: {value}"
    record_literal: str = "{{ {fields} }}"
    # These are for `formatting.fill`.
    record: str = ""  # its declaration: $name, $fields
    record_constant: str  # $name, $type, $items
    arrays: Mapping[object, str]  # likewise, by the element's type, or else for "any"
    no_array: str = ""  # if it has no empty ones

    # A step that is too large for one function is cut into parts.
    max_locals: float = float("inf")
    max_operations: float = float("inf")
    part: str = ""  # a call of one: {number}
    shared: str = ""  # a value that several parts use: {name}, {number}
