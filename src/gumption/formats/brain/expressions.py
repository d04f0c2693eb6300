"""Reading expressions, by precedence climbing."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise
from math import pi

from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import CONSTANTS, Cursor, Token
from gumption.model import (
    Aggregate,
    And,
    Argument,
    Call,
    Expression,
    Field,
    FunctionCall,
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
from gumption.model.text import choice_named
from gumption.model.vocabulary import AGGREGATES, AXES, COMPARISONS, HEDGES, NAMED_CALLS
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
_UNCLOSED = {"=": "To compare, write '=='.", ",": "A point has two or three numbers."}
_NOT_FUNCTIONS = {
    **dict.fromkeys(("point", "point3"), "A point needs only its brackets, as in (3, 4)."),
    "len": "Use 'count' for a list, or 'length' for a point.",
    "all": "Write it like 'not any(enemy where not enemy.present)'.",
}
_CONNECTIVES = frozenset(("and", "or", "then", "with", "is"))


def expression(cursor: Cursor, symbols: SymbolTable, *, in_function: bool = False) -> Expression:
    return _Parser(cursor, symbols, in_function).whole(_OR)


def function_body(cursor: Cursor, symbols: SymbolTable, parameters: Collection[str]) -> Expression:
    return _Parser(cursor, symbols, parameters=parameters).whole(_OR)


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
        if id(part) in seen and isinstance(
            part, Call | FunctionCall | And | Or | Not | TimeIn | Aggregate
        ):
            cause = "this is the middle value of nested chained comparisons, such as 0 < x < 5"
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
        case And(operands) | Or(operands) | Call(_, operands) | FunctionCall(_, operands):
            return operands
        case Not(operand) | TimeIn(operand):
            return (operand,)
        case Aggregate(value=inner, condition=condition):
            return tuple(part for part in (inner, condition) if part is not None)
    return ()


class _Parser:
    def __init__(
        self,
        cursor: Cursor,
        symbols: SymbolTable,
        in_function: bool = False,
        parameters: Collection[str] = (),
    ) -> None:
        self.parameters = parameters or symbols.parameters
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
        while (found := _LEVELS.get(cursor.token.key, -1)) >= level or (
            level <= _COMPARISON and self.at_in()
        ):
            if found < 0:
                left = self.membership(left, first)
                continue
            signs, operands = [], [left]
            while _LEVELS.get(cursor.token.key) == found:
                signs.append(cursor.take().key)
                operands.append(self.climb(_SIGN if found == _POWER else found + 1))
            left = self.joined(found, signs, operands, cursor.since(first))
        self.depth -= 1
        return left

    def at_in(self) -> bool:
        return self.cursor.peek(int(self.cursor.token.key == "not")).key == "in"

    def membership(self, subject: Expression, first: Token) -> Expression:
        """`task in (search, look)`, or `not in`."""
        cursor = self.cursor
        is_negated = cursor.accept("not")
        cursor.take()
        cursor.expect("(", "List the values in brackets, as in 'task in (search, look)'.")
        choice = choice_named(subject) or ""
        listed = [self.symbols.as_option(choice, value) for value in self.listed()]
        if not listed:
            raise cursor.error("this list is empty", "Put values in the brackets.", first)
        test = Call("in", (subject, *listed), place=cursor.since(first))
        return Not(test, place=test.place) if is_negated else test

    def listed(self, fix: str = "Put commas between the values.") -> list[Expression]:
        """What follows an opening bracket."""
        cursor = self.cursor
        values = [] if cursor.token.key == ")" else [self.climb(_OR)]
        while cursor.accept(","):
            values.append(self.climb(_OR))
        cursor.expect(")", fix)
        return values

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
            one, other = choice_named(left), choice_named(right)
            right_options = () if other is None else self.symbols[other].options
            if one is not None and self.symbols[one].options and one not in right_options:
                right = self.symbols.as_option(one, right)
            elif other is not None:
                left = self.symbols.as_option(other, left)
        return Call(sign, (left, right), place=place)

    def operand(self) -> Expression:
        cursor, first = self.cursor, self.cursor.token
        if cursor.at_number and not (first.kind == "sign" and cursor.peek(2).key == "^"):
            return cursor.number()
        if first.kind == "name" and first.key not in _CONNECTIVES:
            return self.coordinate(self.word(cursor.take()), first)
        if cursor.accept("("):
            values = [self.climb(_OR)]
            while len(values) < len(AXES) and cursor.accept(","):
                values.append(self.climb(_OR))
            cursor.expect(")", _UNCLOSED.get(cursor.token.key))
            point = Call("point", tuple(values), place=cursor.since(first))
            return self.coordinate(point if values[1:] else values[0], first)
        if cursor.accept("-"):
            return Call("-", (self.climb(_SIGN),), place=cursor.since(first))
        if cursor.accept("+"):
            return self.climb(_SIGN)
        raise cursor.expected("a value", "Put a number, a name or a condition here.")

    def coordinate(self, value: Expression, first: Token) -> Expression:
        if self.cursor.token.key not in AXES:
            return value
        return Call(self.cursor.take().key, (value,), place=self.cursor.since(first))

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
            _, name = self.symbols.in_list(choice.text)
            if name not in self.symbols.option_lists:
                self.symbols.require(name, cursor.place(choice))
            return Option(name, first.text, place=cursor.since(first))
        return self.name(first)

    def name(self, token: Token) -> Expression:
        place = self.cursor.place(token)
        if self.in_function and token.key == "x":
            return Argument(place=place)
        if token.text in self.parameters:
            typed = self.symbols.parameters.get(token.text)
            return Argument(token.text, typed.choice if typed else None, place=place)
        if token.text[-2:] in AXES and token.text[:-2] in self.parameters:
            return Call(token.text[-2:], (Argument(token.text[:-2], place=place),), place=place)
        item, name = self.symbols.in_list(token.text)
        if item is not None:
            source = self.symbols.items[item]
            if name == f"{source}.found" and name not in self.symbols.declared:
                return Field(item, source, place=place)
            self.symbols.read(name, place)
            return Field(item, source, Name(name, place=place), place=place)
        if token.text not in self.symbols.declared:
            if token.key == "dt":
                return Name("dt", place=place)
            if token.key == "pi":
                return Number(pi, place=place)
            self.symbols.read(token.text, place)
        return Name(token.text, place=place)

    def degree(self, variable: Token) -> Expression:
        cursor = self.cursor
        if (typed := self.symbols.parameters.get(variable.text)) and typed.choice:
            cursor.take()
            sign = "!=" if cursor.accept("not") else "=="
            option = cursor.name(f"an option of '{typed.choice}'")
            sides = (
                self.name(variable),
                Option(typed.choice, option.text, place=cursor.place(option)),
            )
            return Call(sign, sides, place=cursor.since(variable))
        if variable.text in self.parameters:
            cause = f"'{variable.text}' is an argument, so it has no terms or options"
            raise cursor.error(cause, "Pass the function the degree itself.", variable)
        cursor.take()
        words = hedges(cursor)
        if cursor.token.kind != "name" or cursor.token.key in _CONNECTIVES:
            fix = "To compare with a number, write '=='." if cursor.at_number else "Name one here."
            raise cursor.expected(f"a term or option of '{variable.text}'", fix)
        term = cursor.take()
        place = cursor.since(variable)
        is_truth = term.key in ("true", "false") and words in ((), ("not",))
        item, name = self.symbols.in_list(variable.text)
        if is_truth and self.symbols[name].is_flag:
            flag = self.name(variable)
            return flag if bool(CONSTANTS[term.key]) != bool(words) else Not(flag, place=place)
        self.symbols.read(name, cursor.place(variable))
        test = Is(name, term.text, words, place=place)
        return test if item is None else Field(item, self.symbols.items[item], test, place=place)

    def call(self, function: Token) -> Expression:
        cursor, own = self.cursor, self.symbols.functions
        if function.text not in own and function.key in AGGREGATES and self.at_aggregate(function):
            return self.aggregate(function)
        if function.key not in NAMED_CALLS and function.text not in own:
            raise cursor.error(
                f"there is no function called '{function.text}'",
                _NOT_FUNCTIONS.get(function.key)
                or suggest(function.text, (*NAMED_CALLS, *sorted(own))),
                function,
            )
        cursor.take()
        arguments = tuple(self.listed("Put commas between the arguments."))
        if function.text in own:
            return FunctionCall(function.text, arguments, place=cursor.since(function))
        return Call(function.key, arguments, place=cursor.since(function))

    def at_aggregate(self, function: Token) -> bool:
        """`min` and `max` also compare plain numbers, and then have a comma and no `for`."""
        if function.key not in NAMED_CALLS:
            return True
        depth = 0
        for ahead in range(len(self.cursor.tokens) - self.cursor.position):
            key = self.cursor.peek(ahead).key
            depth += (key == "(") - (key == ")")
            if not depth or (depth == 1 and key == ","):
                return not depth and bool(self.symbols.lists)
            if depth == 1 and key == "for" and self.cursor.peek(ahead + 1).kind == "name":
                return self.cursor.peek(ahead + 2).key in (")", "where", "in", "if")
        return False

    def aggregate(self, function: Token) -> Aggregate:
        cursor, value = self.cursor, None
        example = f"Write it like '{function.key}({AGGREGATES[function.key]})'."
        cursor.take()
        if function.key not in ("count", "any"):
            value = self.climb(_OR)
            cursor.expect("for", example)
        source = cursor.name("the name of a list")
        lists = self.symbols.lists
        is_field = source.text not in lists and source.text.partition(".")[0] in lists
        if is_field or cursor.token.key == "in":
            raise cursor.error("only the name of a list can stand here", example, source)
        if source.text not in self.symbols.slots:
            self.symbols.require_list(source.text, cursor.place(source))
        condition = self.climb(_OR) if cursor.accept("where") else None
        cursor.expect(")", "Write 'where' for 'if'." if cursor.token.key == "if" else example)
        return Aggregate(function.key, source.text, value, condition, place=cursor.since(function))


def _product(factors: list[Expression], place: Place) -> Expression:
    return factors[0] if len(factors) == 1 else Call("*", tuple(factors), place=place)
