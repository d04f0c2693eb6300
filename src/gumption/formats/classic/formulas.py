"""The arithmetic of function terms, as fuzzylite and jFuzzyLogic write it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping

from gumption.formats.classic.words import Names, Words, to_number
from gumption.formats.sizes import FORMULA_PARTS, check_size, too_deep, too_many_parts
from gumption.model import Argument, Call, Expression, Name, Number
from gumption.model.vocabulary import FUNCTIONS
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, warn
from gumption.support.words import counted

_WORDS = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w[\w.]*|\*\*|\S")

SAME_NAME = (
    *("abs", "ceil", "floor", "round", "sqrt", "exp", "log", "log10", "min", "max", "fmod"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
)
COMPARING = {"lt": "<", "le": "<=", "eq": "==", "neq": "!=", "ge": ">=", "gt": ">"}
_DERIVED = {
    "log1p": "log(1 + x)",
    "asinh": "log(x + sqrt(x * x + 1))",
    "acosh": "log(x + sqrt(x * x - 1))",
    "atanh": "log((1 + x) / (1 - x)) / 2",
}
_FUNCTIONS = {name: name for name in (*SAME_NAME, *_DERIVED)} | COMPARING
_FUNCTIONS |= {"fabs": "abs", "pow": "^", "ln": "log"}
_FUZZYLITE_FUNCTIONS = Names(_FUNCTIONS)
JFUZZYLOGIC_FUNCTIONS = Names(_FUNCTIONS | {"log": "log10"})
_OWN_FUNCTIONS = Names(_FUNCTIONS | {"clamp": "clamp"})


def read_formula(words: Words, values: Names[Expression], functions: Names[str]) -> Expression:
    """Read as much of `words` as makes one formula over the named `values`."""
    place = words.place()
    formula = _Parser(words, values, functions).either()
    check_size(formula, place)
    return formula


class FuzzyliteFormulas:
    """Reads formulas in which `x` is the term's argument, even if a variable has that name."""

    def __init__(self, variables: Iterable[str]) -> None:
        values: dict[str, Expression] = {name: Name(name) for name in variables}
        self._hides_a_variable = "x" in values
        self._values = Names(values | {"x": Argument()})

    def read(self, words: Words) -> Expression:
        start = words.index
        value = read_formula(words, self._values, _FUZZYLITE_FUNCTIONS)
        if self._hides_a_variable and "x" in words.all[start : words.index]:
            warn(
                "in a formula, fuzzylite takes 'x' as the term's own argument, not the variable",
                words.place(words.all.index("x", start)),
                "If you mean the variable, give it another name.",
            )
        return value

    def read_all(self, place: Place) -> Expression:
        words = Words.at(place, _WORDS)
        value = self.read(words)
        words.expect_end("Join the parts of the formula with an operator.")
        return value


def formula(template: str, **values: Expression | float) -> Expression:
    """An expression of our own. `x` is the term's argument unless it is given."""
    known: Mapping[str, Expression] = {"x": Argument()} | {
        name: Number(value) if isinstance(value, float | int) else value
        for name, value in values.items()
    }
    words = Words(Source("", template), _WORDS, [(1, 0, template)])
    return _Parser(words, Names(known), _OWN_FUNCTIONS, placed=False).either()


def _truth(value: Expression) -> Expression:
    return Call("!=", (value, Number(0.0)))


class _Parser:
    """From loosest to tightest: or, and, + -, * / %, a sign, ^, then ! and ~."""

    def __init__(
        self, words: Words, values: Names[Expression], functions: Names[str], placed: bool = True
    ) -> None:
        self._words = words
        self._values = values
        self._functions = functions
        self._placed = placed
        self._depth = self._operands = 0

    def either(self) -> Expression:
        return self._logic("or", "max", lambda: self._logic("and", "min", self._sum))

    def _logic(self, keyword: str, function: str, read: Callable[[], Expression]) -> Expression:
        operands = [read()]
        while self._words.accept(keyword):
            operands.append(read())
        return operands[0] if len(operands) == 1 else Call(function, tuple(map(_truth, operands)))

    def _sum(self) -> Expression:
        first, rest = self._product(), []
        while self._words.peek() in ("+", "-"):
            rest.append((self._words.take(), self._product()))
        if len(rest) == 1:
            return Call(rest[0][0], (first, rest[0][1]))
        # a + (−b) is exactly a − b, and keeps a long sum flat.
        signed = [value if sign == "+" else Call("-", (value,)) for sign, value in rest]
        return Call("+", (first, *signed)) if rest else first

    def _product(self) -> Expression:
        value = self._signed()
        while self._words.peek() in ("*", "/", "%"):
            operator = self._words.take().replace("%", "fmod")
            value = Call(operator, (value, self._signed()))
        return value

    def _signed(self) -> Expression:
        self._descend()
        words = self._words
        if words.accept("+"):
            value = self._signed()
        elif words.accept("-"):
            start = words.index - 1
            value = self._signed()
            if isinstance(value, Number) and words.index == start + 2:
                value = Number(-value.value, place=self._place(start))
            else:
                value = Call("-", (value,))
        else:
            value = self._atom()
            if words.accept("^", "**"):
                value = Call("^", (value, self._signed()))
        self._depth -= 1
        return value

    def _atom(self) -> Expression:
        words = self._words
        word, start = words.peek(), words.index
        if words.accept("!", "~"):
            self._descend()
            operand = self._atom()
            self._depth -= 1
            return Call("-", (operand,)) if word == "~" else Call("==", (operand, Number(0.0)))
        if words.accept("("):
            inner = self.either()
            words.expect(")", "Close the bracket.")
            return inner
        if not word[:1].isalnum() and word[:1] not in ("_", "."):
            raise words.unexpected("a number, a variable or a function")
        if words.peek(1) == "(":
            return self._call()
        self._operands += 1
        if self._operands > FORMULA_PARTS:
            raise too_many_parts(words.place())
        words.take()
        if (known := self._values.get(word)) is not None:
            return known
        value = math.pi if word.lower() == "pi" else to_number(word)
        if value is None:
            raise self._values.unknown(word, "variable", words.place(start))
        return Number(value, place=self._place(start))

    def _call(self) -> Expression:
        words = self._words
        start = words.index
        if words.peek().lower() == "pi" and words.peek(2) == ")":
            words.index += 3
            return Number(math.pi)
        function = words.choose(self._functions, "function")
        words.take()
        arguments = [self.either()]
        while words.accept(","):
            arguments.append(self.either())
        words.expect(")", "Close the bracket.")
        least, most = FUNCTIONS.get(function, (1, 1))
        if not least <= len(arguments) <= most:
            cause = f"'{words.all[start]}' takes {counted(least, 'value')}"
            fix = "Separate its values with commas."
            raise BrainError(f"{cause}, not {len(arguments)}", words.place(start), fix)
        if function in _DERIVED:
            return formula(_DERIVED[function], x=arguments[0])
        return Call(function, tuple(arguments), place=self._place(start))

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise too_deep(self._words.place())

    def _place(self, start: int) -> Place | None:
        return self._words.since(start) if self._placed else None
