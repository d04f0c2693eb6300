"""`count`, `any`, `sum`, `mean`, `min` and `max` over the items of a list."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from gumption.lower import searches, teams
from gumption.lower.points import Coordinates, check_size
from gumption.lower.scope import Items, Scope
from gumption.model import Aggregate, Expression
from gumption.model.vocabulary import AXES
from gumption.tape import Pass, Value

Evaluate = Callable[[Expression], Coordinates]


def lower_aggregate(scope: Scope, aggregate: Aggregate, evaluate: Evaluate) -> Coordinates:
    if aggregate.source in scope.model.slots:
        return (teams.places_held(scope, aggregate),)
    tape, function = scope.tape, aggregate.function
    items = searches.list_called(scope, aggregate.source, aggregate)

    def number(expression: Expression | None) -> Value:
        return (
            tape.value(1)
            if expression is None
            else check_size(expression, evaluate(expression), 1)[0]
        )

    def is_wanted() -> Value:
        return number(aggregate.condition) >= 0.5

    def highest(score: Callable[[], Value]) -> Value:
        return searches.best(scope, items, lambda: tape.select(is_wanted(), score(), -inf))[1]

    if function == "any":
        return (tape.max(searches.best(scope, items, lambda: number(aggregate.condition))[1], 0),)
    if function == "max":
        return (highest(lambda: number(aggregate.value)),)
    if function == "min":
        return (-highest(lambda: -number(aggregate.value)),)
    if function == "count" and aggregate.condition is None:
        return (items.count,)
    value = aggregate.value
    count, totals = _totals(
        scope, items, is_wanted, lambda: () if value is None else evaluate(value)
    )
    if function == "count":
        return (count,)
    return totals if function == "sum" else tuple(total / tape.max(count, 1) for total in totals)


def _totals(
    scope: Scope, items: Items, is_wanted: Callable[[], Value], value: Callable[[], Coordinates]
) -> tuple[Value, Coordinates]:
    """How many items are wanted, and the sum of their values by rising id."""
    tape, sizes = scope.tape, []

    def add(place: Value, totals: list[Value]) -> Pass:
        with scope.at_item(items, place):
            counts, terms = is_wanted(), (tape.value(1), *value())
        sizes.append(len(terms))
        added = [
            tape.select(counts, total + x, total) for total, x in zip(totals, terms, strict=False)
        ]
        return Pass([*added, *totals[len(added) :]])

    totals = tape.repeat(items.count, items.most, [0] * (1 + len(AXES)), add)
    return totals[0], tuple(totals[1 : sizes[0]])
