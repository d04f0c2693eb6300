"""Reading expressions, by precedence climbing."""

from __future__ import annotations

from itertools import pairwise
from math import pi

from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import CONSTANTS, Cursor, Token
from gumption.model import (
    And,
    Argument,
    Call,
    Expression,
    Hedge,
    Is,
    Name,
    Not,
    Number,
    Option,
    Or,
    TimeIn,
    walk,
)
from gumption.model.vocabulary import COMPARISONS, FUNCTIONS, HEDGES
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER = range(8)
_LEVELS = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%", _PRODUCT),
    "^": _POWER,
}
_CONNECTIVES = frozenset(("and", "or", "then", "with", "is"))


def expression(cursor: Cursor, symbols: SymbolTable, *, in_function: bool = False) -> Expression:
    return _Parser(cursor, symbols, in_function).whole(_OR)


def arithmetic(cursor: Cursor, symbols: SymbolTable) -> Expression:
    """An expression that stops at `and`, `or` or a comparison."""
    return _Parser(cursor, symbols).whole(_SUM)


def atom(cursor: Cursor, symbols: SymbolTable) -> Expression:
    """One of a row of values: a number, a name or an expression in brackets."""
    if cursor.at_number:
        number = cursor.number()
        cursor.refuse_decimal_comma()
        return number
    first = cursor.token
    if first.key == "-" and first.touches(cursor.peek()) and cursor.peek().key not in ("-", "+"):
        cursor.take()
        return Call("-", (atom(cursor, symbols),), place=cursor.since(first))
    if cursor.accept("("):
        value = expression(cursor, symbols)
        cursor.expect(")")
        return value
    if first.kind != "name":
        raise cursor.expected("a number or a name", "Put arithmetic in brackets here.")
    return _Parser(cursor, symbols).name(cursor.take())


def value_for(variable: str, cursor: Cursor, symbols: SymbolTable) -> Expression:
    """An expression in which the options of `variable` may stand bare."""
    stands_alone = cursor.peek().kind == "end" or cursor.peek().key == ","
    if (
        stands_alone
        and cursor.token.kind == "name"
        and cursor.token.text in symbols[variable].options
    ):
        token = cursor.take()
        return Option(variable, token.text, place=cursor.place(token))
    return symbols.as_option(variable, expression(cursor, symbols))


def hedges(cursor: Cursor, *, before_term: bool = True) -> tuple[Hedge, ...]:
    """Words such as `not very`. One with nothing after it is a term of that name."""
    found: list[Hedge] = []
    while cursor.token.key in HEDGES or cursor.token.key == "power":
        after = cursor.peek()
        if cursor.token.key == "power":
            if after.kind != "number":
                break
            cursor.take()
            found.append(cursor.number().value)
        elif before_term and (after.kind == "end" or after.key in (*_CONNECTIVES, ",", ")")):
            break
        else:
            found.append(cursor.take().key)
        if len(found) > limits.NESTING:
            raise _too_deep(cursor.place(cursor.token))
    return tuple(found)


def check_repeatable(value: Expression) -> None:
    """Shorthand that uses a value twice must not double a random draw, nor itself be doubled."""
    seen = set()
    for part in walk(value):
        if isinstance(part, Call) and part.function in ("random", "chance"):
            cause = "this random number would be used more than once"
            raise BrainError(cause, part.place, "Give it a name with 'let'.")
        if id(part) in seen and isinstance(part, Call | And | Or | Not | TimeIn):
            cause = "this is in the middle of two chains of comparisons"
            raise BrainError(cause, part.place, "Give it a name with 'let'.")
        seen.add(id(part))


def _too_deep(place: Place | None) -> BrainError:
    return BrainError(
        f"this is nested over the limit of {limits.NESTING} levels",
        place,
        "Give its inner parts names with 'let'.",
    )


def _operands(value: Expression) -> tuple[Expression, ...]:
    match value:
        case And(operands) | Or(operands) | Call(_, operands):
            return operands
        case Not(operand) | TimeIn(operand):
            return (operand,)
    return ()


class _Parser:
    def __init__(self, cursor: Cursor, symbols: SymbolTable, in_function: bool = False) -> None:
        self.cursor = cursor
        self.symbols = symbols
        self.in_function = in_function
        self.depth = 0

    def whole(self, level: int) -> Expression:
        start = self.cursor.position
        value = self.climb(level)
        if self.cursor.position - start > limits.NESTING:  # a / b / c nests without brackets
            layer = [value]
            for _ in range(limits.NESTING + 1):
                layer = list({id(p): p for part in layer for p in _operands(part)}.values())
            if layer:
                raise _too_deep(value.place)
        return value

    def climb(self, level: int) -> Expression:
        """Read operators that bind at least as tightly as `level`."""
        cursor, first = self.cursor, self.cursor.token
        self.depth += 1
        if self.depth > 2 * limits.NESTING + 2:  # an operator and its brackets make one level
            raise _too_deep(cursor.place(first))
        left = self.operand()
        while (found := _LEVELS.get(cursor.token.key, -1)) >= level:
            signs, operands = [], [left]
            while _LEVELS.get(cursor.token.key) == found:
                signs.append(cursor.take().key)
                operands.append(self.climb(_SIGN if found == _POWER else found + 1))
            left = self.joined(found, signs, operands, cursor.since(first))
        self.depth -= 1
        return left

    def joined(
        self, level: int, signs: list[str], operands: list[Expression], place: Place
    ) -> Expression:
        if level in (_OR, _AND):
            return (Or if level == _OR else And)(tuple(operands), place=place)
        if level == _COMPARISON:
            for middle in operands[1:-1]:
                check_repeatable(middle)
            pairs = zip(signs, pairwise(operands), strict=True)
            tests = tuple(self.comparison(sign, *pair, place) for sign, pair in pairs)
            return tests[0] if len(tests) == 1 else And(tests, place=place)
        if len(signs) == 1:
            return Call(signs[0], tuple(operands), place=place)
        rest = zip(signs, operands[1:], strict=True)
        if level == _SUM:  # a − b is exactly a + (−b), so a long sum stays flat
            terms = (x if sign == "+" else Call("-", (x,), place=x.place) for sign, x in rest)
            return Call("+", (operands[0], *terms), place=place)
        factors = operands[:1]
        for sign, operand in rest:
            if sign == "*":
                factors.append(operand)
            else:
                factors = [Call(sign, (_product(factors, place), operand), place=place)]
        return _product(factors, place)

    def comparison(self, sign: str, left: Expression, right: Expression, place: Place) -> Call:
        if sign in ("==", "!="):
            right_options = self.symbols[right.name].options if isinstance(right, Name) else ()
            is_choice = isinstance(left, Name) and self.symbols[left.name].options
            if isinstance(left, Name) and is_choice and left.name not in right_options:
                right = self.symbols.as_option(left.name, right)
            elif isinstance(right, Name):
                left = self.symbols.as_option(right.name, left)
        return Call(sign, (left, right), place=place)

    def operand(self) -> Expression:
        cursor, first = self.cursor, self.cursor.token
        if cursor.at_number and not (first.kind == "sign" and cursor.peek(2).key == "^"):
            return cursor.number()
        if first.kind == "name" and first.key not in _CONNECTIVES:
            return self.word(cursor.take())
        if cursor.accept("("):
            value = self.climb(_OR)
            cursor.expect(")", "To compare, write '=='." if cursor.token.key == "=" else None)
            return value
        if cursor.accept("-"):
            return Call("-", (self.climb(_SIGN),), place=cursor.since(first))
        if cursor.accept("+"):
            return self.climb(_SIGN)
        raise cursor.expected("a value", "Put a number, a name or a condition here.")

    def word(self, first: Token) -> Expression:
        cursor, following = self.cursor, self.cursor.token.key
        if first.key == "not":
            return Not(self.climb(_NOT), place=cursor.since(first))
        if following == "is":
            return self.degree(first)
        if following == "(":
            return self.call(first)
        if following == "in" and first.key == "time":
            cursor.take()
            return TimeIn(self.climb(_POWER + 1), place=cursor.since(first))
        if cursor.accept("of"):
            choice = cursor.name("the name of a choice")
            self.symbols.require(choice.text, cursor.place(choice))
            return Option(choice.text, first.text, place=cursor.since(first))
        return self.name(first)

    def name(self, token: Token) -> Expression:
        place = self.cursor.place(token)
        if self.in_function and token.key == "x":
            return Argument(place=place)
        if token.text not in self.symbols.declared:
            if token.key == "dt":
                return Name("dt", place=place)
            if token.key == "pi":
                return Number(pi, place=place)
            self.symbols.read(token.text, place)
        return Name(token.text, place=place)

    def degree(self, variable: Token) -> Expression:
        cursor = self.cursor
        cursor.take()
        words = hedges(cursor)
        if cursor.token.kind != "name" or cursor.token.key in _CONNECTIVES:
            fix = "To compare with a number, write '=='." if cursor.at_number else "Name one here."
            raise cursor.expected(f"a term or option of '{variable.text}'", fix)
        term = cursor.take()
        place = cursor.since(variable)
        is_truth = term.key in ("true", "false") and words in ((), ("not",))
        if is_truth and self.symbols[variable.text].is_flag:
            flag = self.name(variable)
            return flag if bool(CONSTANTS[term.key]) != bool(words) else Not(flag, place=place)
        self.symbols.read(variable.text, cursor.place(variable))
        return Is(variable.text, term.text, words, place=place)

    def call(self, function: Token) -> Call:
        cursor = self.cursor
        if function.key not in FUNCTIONS:
            raise cursor.error(
                f"there is no function called '{function.text}'",
                suggest(function.text, (name for name in FUNCTIONS if name.isidentifier())),
                function,
            )
        cursor.take()
        arguments = [] if cursor.token.key == ")" else [self.climb(_OR)]
        while cursor.accept(","):
            arguments.append(self.climb(_OR))
        cursor.expect(")", "Put commas between the arguments.")
        return Call(function.key, tuple(arguments), place=cursor.since(function))


def _product(factors: list[Expression], place: Place) -> Expression:
    return factors[0] if len(factors) == 1 else Call("*", tuple(factors), place=place)
