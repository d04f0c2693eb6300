"""Reading inputs, outputs, parameters and memory, with their terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import inf
from typing import Literal

from gumption.formats.brain.blocks import refuse_body
from gumption.formats.brain.expressions import atom, expression
from gumption.formats.brain.headings import Heading, new_name, read_range
from gumption.formats.brain.scope import Scope
from gumption.formats.brain.tokens import Cursor
from gumption.formats.sizes import check_point_count
from gumption.model import Expression, FuzzyOutput, Input, Param, Term, Variable
from gumption.model.vocabulary import SHAPES

_FUZZY_WORDS = ("by", "combine", "aggregate")


def default_combination(method: str) -> str | None:
    """Under the weighted methods every rule counts, even if two name the same value."""
    return None if method.startswith("weighted") else "max"


def read_param(cursor: Cursor, body: Iterator[Cursor]) -> Param:
    cursor.take()
    name = new_name(cursor)
    example = f"Write it like 'param {name.text} = 30 in 0..100'."
    cursor.expect("=", example)
    value = cursor.number()
    low, high = read_range(cursor) if cursor.accept("in") else (-inf, inf)
    cursor.finish(example)
    refuse_body(body, "a param")
    return Param(name.text, value, low, high, place=cursor.place(name))


def read_variable(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], scope: Scope
) -> Input | Variable | FuzzyOutput:
    if heading.kind != "number":
        refuse_body(body, f"a {heading.kind}, which has no terms")
    terms = read_terms(body, scope)
    if heading.keyword == "input":
        return _input(heading, terms)
    said = heading.said
    fuzzy_by_default = terms and heading.keyword == "output" and "crisp" not in said
    if heading.keyword == "stage" or fuzzy_by_default or any(word in said for word in _FUZZY_WORDS):
        allowed = ("range", "default", "clamped", "persists", "keep", *_FUZZY_WORDS)
        heading.only(cursor, allowed, "a fuzzy output")
        return fuzzy_output(heading, terms, heading.methods.get("by", "centroid"))
    return _variable(heading, terms)


def fuzzy_output(heading: Heading, terms: tuple[Term, ...], method: str) -> FuzzyOutput:
    combine = heading.methods.get("combine", default_combination(method))
    return FuzzyOutput(
        heading.name,
        heading.low,
        heading.high,
        terms,
        method,
        combine=None if combine == "none" else combine,
        aggregate=heading.methods.get("aggregate", "max"),
        default=heading.values.get("default"),
        persists="persists" in heading.said or "keep" in heading.said,
        clamped="clamped" in heading.said,
        is_output=heading.keyword == "output",
        place=heading.place,
    )


def _input(heading: Heading, terms: tuple[Term, ...]) -> Input:
    said = heading.said
    bounds: Literal["clamped", "unclamped", "wraps"] = (
        "wraps" if "wraps" in said else "unclamped" if "unclamped" in said else "clamped"
    )
    return Input(
        heading.name,
        heading.kind,
        heading.low,
        heading.high,
        bounds,
        terms,
        heading.options,
        heading.values.get("default", 0.0 if "optional" in said else None),
        place=heading.place,
    )


def _variable(heading: Heading, terms: tuple[Term, ...]) -> Variable:
    keyword, said, kind = heading.keyword, heading.said, heading.kind
    timer = keyword == "timer" or "timer" in said
    persists = timer or keyword in ("memory", "counter") or "persists" in said or "keep" in said
    if keyword == "symbol":
        persists = "default" not in said
        kind = "flag" if kind == "number" and "range" not in said and not terms else kind
    return Variable(
        heading.name,
        kind,
        is_output=keyword == "output",
        low=heading.low,
        high=heading.high,
        clamped="clamped" in said,
        terms=terms,
        options=heading.options,
        initial=heading.values.get("initial"),
        default=heading.values.get("default"),
        persists=persists,
        timer=timer,
        place=heading.place,
    )


def read_terms(body: Iterable[Cursor], scope: Scope) -> tuple[Term, ...]:
    return tuple(read_term(cursor, scope) for cursor in body)


def read_term(cursor: Cursor, scope: Scope) -> Term:
    """`near triangle 0 150 300`, `high = 2 * speed` or `soft function 1 - x height 0.5`."""
    name = cursor.name("the name of a term")
    if cursor.accept("="):
        shape = "singleton"
    elif cursor.token.key in SHAPES:
        shape = cursor.take().key
    else:
        shape = cursor.phrase(f"the shape of the term '{name.text}'", SHAPES)
    if shape in ("singleton", "function"):
        parameters = [expression(cursor, scope, in_function=shape == "function")]
    else:
        parameters = _read_parameters(cursor, scope, shape)
    height = cursor.number("a height").value if cursor.accept("height") else 1.0
    cursor.finish()
    return Term(name.text, shape, tuple(parameters), height, place=cursor.place(name))


def _read_parameters(cursor: Cursor, scope: Scope, shape: str) -> list[Expression]:
    names = SHAPES[shape]
    in_pairs = names[-1] == "..."
    parameters: list[Expression] = []
    first = cursor.token
    place = cursor.place(first)

    def complete() -> bool:
        count = len(parameters)
        return count > 0 and count % 2 == 0 if in_pairs else count == len(names)

    while not cursor.done and not (cursor.token.key == "height" and complete()):
        parameters.append(atom(cursor, scope))
        check_point_count(len(parameters), place)
        cursor.accept(",")
    if not complete():
        wanted = "pairs of" if in_pairs else len(names)
        raise cursor.error(
            f"'{shape}' takes {wanted} values, but has {len(parameters)}",
            f"Write '{shape} {' '.join(names).upper()}'.",
            first,
        )
    return parameters
