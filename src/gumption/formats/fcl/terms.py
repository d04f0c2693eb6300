"""FCL's terms, and the range that a variable takes from them when it declares none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite

from gumption.formats.classic.formulas import (
    JFUZZYLOGIC_FUNCTIONS,
    FuzzyliteFormulas,
    formula,
    read_formula,
)
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, constants, make_term
from gumption.formats.classic.words import SIGNS, Names, Words, quoted, to_number
from gumption.formats.fcl.keywords import JFUZZYLOGIC_SHAPES, SHAPES
from gumption.formats.fcl.parser import WordRange
from gumption.formats.sizes import check_point_count
from gumption.model import Call, Expression, Name, Number, Term
from gumption.support.errors import BrainError, Place, warn

_POINT_FIX = "Write a point as (2.5, 1), with a decimal point."
_FFLL_SHAPES = {3: ("triangle", [0, 1, 0]), 4: ("trapezoid", [0, 1, 1, 0])}


class TermReader:
    def __init__(
        self, words: Words, dialect: str | None, variables: Sequence[str], inputs: Sequence[str]
    ) -> None:
        self._words = words
        self._dialect = dialect
        self._inputs = inputs
        self._variables: Names[Expression] = Names({name: Name(name) for name in variables})
        self._formulas = FuzzyliteFormulas(variables)

    def read(self, span: WordRange, *, of_output: bool) -> Term:
        words = self._words
        words.index = span.stop
        place = words.since(span.keyword + 1)
        words.index = span.start
        term = self._term(words.all[span.keyword + 1], span, place, of_output)
        if words.index != span.stop:
            raise words.unexpected("';'", "End the term here; write numbers with a decimal point.")
        return term

    def _term(self, name: str, span: WordRange, place: Place, of_output: bool) -> Term:
        words = self._words
        if words.peek() == "(":
            values = self._points()
            if words.index < span.stop and self._dialect == "fuzzylite":
                values.append(words.number())
            term = make_term(name, ("points", ()), values, place, may_have_height=True)
            return _as_in_ffll(term) if self._dialect == "ffll" else term
        if (
            span.stop - span.start == 1
            or words.peek() in SIGNS
            or to_number(words.peek()) is not None
        ):
            return Term(name, "singleton", (self._value(),), place=place)
        own = FUZZYLITE_SHAPES if self._dialect == "fuzzylite" else JFUZZYLOGIC_SHAPES
        shapes = own if own.get(words.peek()) else SHAPES
        is_fuzzylites = shapes is not JFUZZYLOGIC_SHAPES and bool(
            FUZZYLITE_SHAPES.get(words.peek())
        )
        layout = words.choose(shapes, "shape")
        if layout[0] == "function" and is_fuzzylites:
            degree = self._formulas.read(words)
            return Term(name, "function", (degree,), place=place)
        if layout[0] == "function":
            position = read_formula(words, self._variables, JFUZZYLOGIC_FUNCTIONS)
            return Term(name, "singleton", (position,), place=place)
        if layout[0] == "singletons":
            return _singletons(name, self._points(), place, of_output)
        values = self._points() if layout[0] == "points" and words.peek() == "(" else []
        values = values or self._parameters(span)
        term = make_term(
            name, layout, values, place, inputs=self._inputs, may_have_height=is_fuzzylites
        )
        if term.shape == "cosine" and not is_fuzzylites:
            centre, half = term.parameters
            width = Number(2 * half.value) if isinstance(half, Number) else formula("2*x", x=half)
            return replace(term, parameters=(centre, width))
        return term

    def _points(self) -> list[Expression]:
        words, values, place = self._words, [], self._words.place()
        while words.accept("("):
            values.append(self._value())
            words.expect(",", _POINT_FIX)
            values.append(self._value())
            words.expect(")", _POINT_FIX)
            check_point_count(len(values), place)
            words.accept(",")
        return values

    def _parameters(self, span: WordRange) -> list[Expression]:
        words, values = self._words, []
        bracketed = words.accept("(")
        while words.index < span.stop and words.peek() != ")":
            values.append(self._value())
            if bracketed:
                words.accept(",")
        if bracketed:
            words.expect(")", "Close the bracket.")
        return values

    def _value(self) -> Expression:
        words = self._words
        word = words.peek()
        if not (word[:1].isalpha() or word[:1] == "_") or to_number(word) is not None:
            return words.number()
        known = self._variables.get(word)
        if not isinstance(known, Name):
            cause = f"{quoted(word)} is neither a number nor a variable"
            raise BrainError(cause, words.place(), "Write a number, or declare it in VAR_INPUT.")
        words.take()
        return replace(known, place=words.place(words.index - 1))


def _singletons(name: str, points: list[Expression], place: Place, of_output: bool) -> Term:
    if len(points) == 2 and points[1] == Number(1.0):
        return Term(name, "singleton", (points[0],), place=place)
    if of_output or not points:
        cause = f"{quoted(name)} must be a single spike of degree 1 to be concluded"
        raise BrainError(cause, place, "Give each spike a term of its own, and weight its rules.")
    pairs = zip(points[::2], points[1::2], strict=True)
    singletons = [formula("eq(x, at) * degree", at=at, degree=degree) for at, degree in pairs]
    return Term(name, "function", (Call("max", (Number(0.0), *singletons)),), place=place)


def _as_in_ffll(term: Term) -> Term:
    """FFLL tells a shape by its number of points, and reads degrees only on an S-curve."""
    xs, degrees = term.parameters[::2], term.parameters[1::2]
    if len(xs) == 1:
        return replace(term, shape="singleton", parameters=xs)
    if len(xs) == 7:
        return replace(term, shape="spline")
    if len(xs) not in _FFLL_SHAPES:
        return term
    shape, implied = _FFLL_SHAPES[len(xs)]
    if list(degrees) != [Number(degree) for degree in implied]:
        cause = f"FFLL takes any {len(xs)} points as a {shape}, whatever their degrees"
        warn(cause, term.place, f"Write the degrees as {implied}, or use the dialect 'iec'.")
    return replace(term, shape=shape, parameters=xs)


def span_of(terms: Sequence[Term]) -> tuple[float, float]:
    """The range that jFuzzyLogic gives these terms. If all of them move, low is above high."""
    xs = [x for term in terms for x in _extent(term) if isfinite(x)]
    return min(xs, default=inf), max(xs, default=-inf)


def _extent(term: Term) -> list[float]:
    match term.shape, constants(term):
        case "gaussian", [centre, deviation]:
            return [centre - 4 * deviation, centre + 4 * deviation]
        case "gaussian_product", [left, rise, right, fall]:
            return [left - 4 * rise, right + 4 * fall]
        case "bell", [centre, width, slope] if slope > 0.01:
            reach = width * 999 ** (0.5 / slope)  # to a degree of 0.001
            return [centre - reach, centre + reach]
        case "sigmoid" | "sigmoid_difference" | "sigmoid_product", [*values]:
            pairs = zip(values[::2], values[1::2], strict=True)
            return [centre + side / gain for centre, gain in pairs if gain for side in (-9, 9)]
        case "cosine" | "spike", [centre, width]:
            return [centre - width / 2, centre + width / 2]
        case "points" | "spline", _:
            return [x.value for x in term.parameters[::2] if isinstance(x, Number)]
        case "function" | "bell" | "gaussian" | "gaussian_product" | "cosine" | "spike", _:
            return []
        case "sigmoid" | "sigmoid_difference" | "sigmoid_product", _:
            return []
    return [x.value for x in term.parameters if isinstance(x, Number)]
