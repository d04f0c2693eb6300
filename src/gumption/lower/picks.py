"""`pick`: the item of a list with the highest score."""

from __future__ import annotations

from math import inf

from gumption.lower import searches
from gumption.lower.clocks import SLACK
from gumption.lower.expressions import conditions_of, evaluate, holds
from gumption.lower.scope import Items, Scope
from gumption.lower.trace import Node, Remark, When
from gumption.model import Expression, Pick
from gumption.tape import Value

_ITEMS_SHOWN = 5  # the best of a shared list, in an explanation


def score_of(scope: Scope, score: Expression, condition: Expression | None) -> Value:
    """That of the item at hand, or −inf if it cannot win."""
    value = evaluate(scope, score)
    return value if condition is None else scope.tape.select(holds(scope, condition), value, -inf)


def lower_pick(scope: Scope, pick: Pick) -> Node:
    tape, items = scope.tape, searches.list_called(scope, pick.source, pick)
    leader, best = searches.best(scope, items, lambda: score_of(scope, pick.score, pick.condition))
    place, may_change = leader, tape.constant(True)
    if pick.margin is not None or pick.hold is not None:
        place, may_change = _unless_kept(scope, pick, items, leader, best)
    scope.chosen[pick.name] = chosen = searches.chosen(scope, items, place)
    item_id = chosen.fields[f"{pick.source}.id"].named(f"{pick.name}.id")
    if _last_id(pick) in scope.memory:
        scope.memory[_last_id(pick)].after = item_id
    node = Node("pick", pick, pick.name, scope.reached, chosen.found, value=item_id)
    if scope.explained:
        is_behind = _score_at(scope, pick, items, place) < best
        node.remark = [
            When(items.count.equals(0), [f"'{pick.source}' has no items"]),
            When(~chosen.found & (items.count > 0), ["no item can win"]),
            When(chosen.found & ~is_behind, ["the highest score"]),
            When(is_behind & ~may_change, ["held for its minimum time"]),
            When(is_behind & may_change, ["no rival leads by the margin"]),
        ]
        winning = _score_at(scope, pick, items, place)
        for shown in _places_shown(scope, pick, items, place):
            node.children.append(_item_node(scope, pick, items, shown, place, winning, may_change))
    return node


def _last_id(pick: Pick) -> str:
    return f"({pick.name} id)"


def _score_at(scope: Scope, pick: Pick, items: Items, place: Value) -> Value:
    tape = scope.tape
    with scope.at_item(items, tape.max(place, 0)):
        score = score_of(scope, pick.score, pick.condition)
    return tape.max(tape.select(place >= 0, score, -inf), -inf)  # NaN never wins


def _unless_kept(
    scope: Scope, pick: Pick, items: Items, leader: Value, best: Value
) -> tuple[Value, Value]:
    """The place of the last step's item or of the leader, and whether `hold` allows a change."""
    tape = scope.tape
    current = searches.place_of(items, scope.remember(_last_id(pick), -1).before)
    score = _score_at(scope, pick, items, current)
    lead, is_dropped = best - score, ~(score > -inf)
    margin = 0.0 if pick.margin is None else evaluate(scope, pick.margin)
    overtakes, may_change = (lead > 0) & (lead + SLACK >= margin), tape.constant(True)
    if pick.hold is not None:
        clock = scope.remember(f"({pick.name} held for)", 0)
        held = clock.before + scope.dt
        may_change = held + SLACK >= evaluate(scope, pick.hold)
        clock.after = tape.select(is_dropped | (may_change & overtakes), 0, held)
    return tape.select(is_dropped | (may_change & overtakes), leader, current), may_change


def _places_shown(scope: Scope, pick: Pick, items: Items, chosen: Value) -> list[Value]:
    """Every place in use, or for a shared list the chosen item and its best rivals. Or −1."""
    tape = scope.tape
    if items.part.capacity is not None:
        return [tape.select(k < items.count, k, -1) for k in range(items.part.capacity)]
    places = [chosen]

    def rival_score(place: Value) -> Value:
        is_shown = scope.any(place.equals(shown) for shown in places)
        return tape.select(is_shown, -inf, _score_at(scope, pick, items, place))

    while len(places) < _ITEMS_SHOWN:
        places.append(tape.search(items.count, items.most, rival_score)[0])
    return places


def _item_node(
    scope: Scope,
    pick: Pick,
    items: Items,
    place: Value,
    chosen: Value,
    winning: Value,
    may_change: Value,
) -> Node:
    tape, is_shown = scope.tape, place >= 0
    node = Node("item", pick, pick.source, is_shown, is_shown & place.equals(chosen))
    with scope.at_item(items, tape.max(place, 0)):
        node.value, node.degree = scope.item_ids[-1], evaluate(scope, pick.score)
        node.conditions = conditions_of(scope, pick.condition)
        is_wanted = tape.constant(True) if pick.condition is None else holds(scope, pick.condition)
    score, lead = node.degree, node.degree - winning
    is_kept = winning < _score_at(scope, pick, items, place)
    lost: Remark = [
        When(~(score > -inf), [", which never wins"]),
        When((score > -inf) & (score < winning), [", which is ", -lead, " behind"]),
        When((score > -inf) & score.equals(winning), [", which only ties"]),
        When(is_kept & ~may_change, [", but the choice is still held"]),
        When(is_kept & may_change, [", which leads by only ", lead]),
    ]
    node.remark = ["scores ", score, When(is_wanted & ~node.fired, lost)]
    return node
