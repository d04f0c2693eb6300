"""Reading values that are worked out where they stand: `=`, `highest`, `blend` and `sum`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.blocks import refuse_body
from gumption.formats.brain.declarations import fuzzy_output, read_terms
from gumption.formats.brain.expressions import arithmetic, expression
from gumption.formats.brain.headings import Heading, refuse_too_many
from gumption.formats.brain.scope import Scope
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    Assign,
    Chunk,
    Conclusion,
    CrispRule,
    Declaration,
    Define,
    Expression,
    FuzzyRule,
    Highest,
    Number,
    RuleBlock,
    Score,
    Statement,
    Variable,
)
from gumption.support.errors import Place


def is_definition(heading: Heading) -> bool:
    defined = any(word in heading.said for word in ("=", "highest", "blend", "sum"))
    return heading.keyword == "let" or (heading.keyword == "output" and defined)


def read_definition(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], scope: Scope
) -> list[Declaration | Statement]:
    if "highest" in heading.said:
        return [_highest(heading, cursor, body, scope)]
    if "=" in heading.said:
        return _define(heading, cursor, body, scope)
    if "blend" in heading.said or "sum" in heading.said:
        return _blend(heading, cursor, body, scope)
    raise cursor.expected("'='", f"Write it like 'let {heading.name} = 2 * speed'.")


def defined_choice(
    name: str, options: tuple[str, ...], value: Expression, place: Place | None, is_output: bool
) -> list[Declaration | Statement]:
    """A `Define` is always a number, so a choice takes a variable and a rule."""
    rule = CrispRule(Number(1.0), (Assign(name, value, place=place),), place=place)
    return [
        Variable(name, "choice", is_output, options=options, place=place),
        Chunk(name, (rule,), place=place),
    ]


def _define(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], scope: Scope
) -> list[Declaration | Statement]:
    heading.only(cursor, ("flag", "range", "="), "a value given with '='")
    value = expression(cursor, scope)
    cursor.finish("To compare, write '=='." if cursor.token.key == "=" else None)
    is_output = heading.keyword == "output"
    if options := scope[heading.name].options:
        refuse_body(body, "a choice, which has no terms")
        return defined_choice(heading.name, options, value, heading.place, is_output)
    define = Define(
        heading.name,
        value,
        is_output,
        "flag" if heading.kind == "flag" else "number",
        heading.low,
        heading.high,
        read_terms(body, scope),
        place=heading.place,
    )
    return [define]


def _highest(heading: Heading, cursor: Cursor, body: Iterator[Cursor], scope: Scope) -> Highest:
    heading.only(cursor, ("highest",), "the highest of some scores")
    settings: dict[str, Expression] = {}
    while (word := cursor.token.key) in ("margin", "hold") and word not in settings:
        cursor.take()
        settings[word] = arithmetic(cursor, scope)
        cursor.accept(",")
    cursor.finish("Only a 'margin' and a 'hold' can follow 'highest'.")
    scores = []
    for line in body:
        name = line.name("the name of an option")
        line.expect("=", f"Write its score like '{name.text} = distance is near'.")
        scores.append(Score(name.text, expression(line, scope), place=line.place(name)))
        line.finish()
        refuse_too_many(line, len(scores), "options")
    if not scores:
        raise cursor.error(
            f"'{heading.name}' has no scores", "Indent lines like 'rifle = distance is far' below."
        )
    return Highest(
        heading.name,
        tuple(scores),
        settings.get("margin"),
        settings.get("hold"),
        heading.keyword == "output",
        place=heading.place,
    )


def _blend(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], scope: Scope
) -> list[Declaration | Statement]:
    allowed = ("range", "default", "clamped", "persists", "keep", "blend", "sum")
    heading.only(cursor, allowed, "a blend or a sum")
    output = fuzzy_output(heading, (), "weighted_average")
    if "sum" in heading.said:
        output = replace(output, method="weighted_sum", default=heading.values.get("default", 0.0))
    rules = []
    for line in body:
        first = line.token
        value = arithmetic(line, scope)
        line.expect("when", "Write each line like '7 when mood is afraid'.")
        condition = expression(line, scope)
        line.finish()
        place = line.since(first)
        scope.count_rule(place)
        conclusion = Conclusion(heading.name, value, place=value.place)
        rules.append(FuzzyRule(condition, (conclusion,), place=place))
    return [output, RuleBlock(heading.name, tuple(rules), place=heading.place)]
