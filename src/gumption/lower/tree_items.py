"""The nodes that take an item or a place: `for` and `claim`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import NamedTuple

from gumption.lower import searches, teams
from gumption.lower.expressions import evaluate, holds
from gumption.lower.picks import score_of
from gumption.lower.program import BIDDING, HOLDING, ActionMemory, Memory
from gumption.lower.scope import Chosen, Items, Key, Scope
from gumption.lower.trace import Item, Remark, When
from gumption.lower.tree_layout import Instance
from gumption.model import Action, Field, names_in, options_of, walk
from gumption.tape import Operand, Pass, Value

Body = Callable[[Value], tuple[Value, Value]]  # ticks it where the flag holds: success, failure
ResumedBody = Callable[[Value, Value], tuple[Value, Value]]  # where the second does, it then stops


class Outcome(NamedTuple):
    success: Value
    failure: Value
    found: Value  # an item or a free place
    remark: Remark


class Bodies(NamedTuple):
    """The ways to tick the body of a `for`. The last two draw the same random numbers."""

    resumed: ResumedBody
    fresh: Body
    unrecorded: Body  # fresh, and left out of the trace


def item_key(node: Instance) -> str:
    return f"({node.name} item)"


def for_each(scope: Scope, node: Instance, go: Value, resumed: Value, bodies: Bodies) -> Outcome:
    """Carry on with the last step's item, and once that is over or gone, start on the next."""
    tape, items, key = scope.tape, _list_of(scope, node), item_key(node)
    success = failure = tape.constant(False)
    last, moves_on = tape.value(-1), go
    if node.first < node.end:
        last = tape.select(resumed, scope.memory[key].before, -1)
        place = _place_if(scope, go & resumed, lambda: searches.place_of(items, last))
        success, failure = _carry_on(scope, node, items, place, go & resumed, bodies.resumed)
        moves_on = go & (success | (place < 0)) & ~failure

    def first_to_stay() -> Value:
        place = _next(scope, node, items, last)
        return _skip_ahead(scope, node, items, place, bodies) if node.may_succeed_at_once else place

    place = _place_if(scope, moves_on, first_to_stay)
    with _named(scope, node, items, place) as item_id:
        success, fresh_failure = bodies.fresh(place >= 0)
    if key in scope.values:
        _write(scope, place >= 0, key, item_id)
    is_over, shown = moves_on & (place < 0), tape.select(place >= 0, item_id, last)
    remark = [
        When(shown >= 0, ["(", Item(items.part.name, shown), ")"]),
        When(shown < 0, ["(no item)"]),
    ]
    failure |= fresh_failure | (is_over & ~resumed)
    return Outcome(success | (is_over & resumed), failure, place >= 0, remark)


def _next(scope: Scope, node: Instance, items: Items, after: Value) -> Value:
    condition = node.part.condition
    always = scope.tape.constant(True)
    return searches.next_after(
        scope, items, after, lambda: always if condition is None else holds(scope, condition)
    )


def _skip_ahead(scope: Scope, node: Instance, items: Items, first: Value, bodies: Bodies) -> Value:
    """Run the body in a loop while it succeeds at once, and return the place where that ends.

    The pass that ends it writes nothing. The caller runs that item, so that the trace has it.
    """
    tape = scope.tape

    def one_item(place: Value, start: dict[Key, Value]) -> tuple[Value, dict[Key, Value]]:
        """The place to go on to, or −1, and all values by then."""
        with scope.discarded():
            scope.values.update(start)
            with _named(scope, node, items, place) as item_id:
                success, _ = bodies.unrecorded(tape.constant(True))
            return _place_if(
                scope, success, lambda: _next(scope, node, items, item_id)
            ), scope.values

    _, after = one_item(tape.max(first, 0), {})  # only to learn what it writes
    keys = [key for key, value in scope.values.items() if after[key] is not value]

    def one_pass(turn: Value, variables: list[Value]) -> Pass:
        following, values = one_item(variables[0], dict(zip(keys, variables[1:], strict=True)))
        goes_on, changed = following >= 0, [following, *(values[key] for key in keys)]
        carried = [tape.select(goes_on, *pair) for pair in zip(changed, variables, strict=True)]
        return Pass(carried, passes=turn + 1 + tape.number(goes_on))

    initial = [first, *(scope.values[key] for key in keys)]
    place, *written = tape.repeat(tape.number(first >= 0), items.most, initial, one_pass)
    scope.values.update(zip(keys, written, strict=True))
    return place


def claim(scope: Scope, node: Instance, go: Value, resumed: Value, body: ResumedBody) -> Outcome:
    """Run the body if the team has granted the last bid, and else bid, which is `found`."""
    assert node.part.source is not None
    memory = scope.claims[node.part.source][node.name]
    is_holder = go & resumed & memory.state.before.equals(HOLDING)
    starts, score = go & ~is_holder, node.part.amount
    if memory.item is None or memory.place is None:
        success, failure = body(is_holder, scope.tape.constant(False))
        bids = starts & teams.has_free_place(scope, node.part)
        bid = scope.tape.max(0 if score is None else evaluate(scope, score), -inf)
        remark: Remark = [
            When(is_holder, ["(holds a place)"]),
            When(bids, ["(bids ", bid, ")"]),
            When(starts & ~bids, ["(no place is free)"]),
        ]
    else:
        items, held = _list_of(scope, node), memory.item.before
        place = _held_place(scope, items, is_holder, memory.item, memory.place)
        success, failure = _carry_on(scope, node, items, place, is_holder, body)
        failure |= is_holder & (place < 0) & ~success
        wanted, bid = _best_free(scope, node, items, starts)
        bids, wanted_id = wanted >= 0, scope.tape.element(items.ids, wanted)
        _write(scope, go, memory.place.name, scope.tape.select(bids, wanted, place))
        _write(scope, bids, memory.item.name, wanted_id)
        rival = _taken_rival(scope, node, items, starts, bid) if scope.explained else ()
        remark = [
            When(place >= 0, ["(holds ", Item(items.part.name, held), ")"]),
            When(is_holder & (place < 0), ["(", Item(items.part.name, held), " has gone)"]),
            When(bids, ["(bids ", bid, " for ", Item(items.part.name, wanted_id), *rival, ")"]),
            When(starts & ~bids, ["(no item is free", *rival, ")"]),
        ]
    _write(scope, bids, memory.state.name, BIDDING)
    _write(scope, bids, memory.bid.name, bid)
    return Outcome(success, failure | (starts & ~bids), bids, remark)


def _carry_on(
    scope: Scope, node: Instance, items: Items, place: Value, is_due: Value, body: ResumedBody
) -> tuple[Value, Value]:
    """Tick a running body if its item is still there.

    A game often removes an item as it finishes the action that used it up. That answer must not be
    lost, so the body then has one last turn.
    """
    statuses = (scope.actions[action.name].status.before for action in _actions_in(node))
    is_last_turn = is_due & (place < 0) & scope.any(s > ActionMemory.RUNNING for s in statuses)
    with _named(scope, node, items, place):
        return body((place >= 0) | is_last_turn, is_last_turn)


def _actions_in(node: Instance) -> list[Action]:
    return [each.target for each in node.each() if isinstance(each.target, Action)]


def _with_last_values(scope: Scope, node: Instance, chosen: Chosen) -> Chosen:
    """For a body's last turn: the fields that it reads keep their values once the item has gone."""
    parts = (p for p in walk(node.part) if isinstance(p, Field) and p.item == node.part.item)
    read = {name for part in parts for name in names_in(part, "reads")}
    read |= {number for name in read for number in scope.model.coordinates(name)}
    fields = dict(chosen.fields)
    for key, value in fields.items():
        words = (key,) if isinstance(key, str) else key
        if words[0] in read:
            name = f"({node.name} {' '.join(map(str, words))})"
            if name not in scope.memory:
                options = options_of(scope.model.named[key]) if key in scope.model.named else ()
                scope.keep(scope.remember(name, 0, options))
            _write(scope, chosen.found, name, value)
            fields[key] = scope.values[name]
    return Chosen(scope.tape.constant(True), fields)


def _held_place(scope: Scope, items: Items, is_holder: Value, item: Memory, hint: Memory) -> Value:
    """Where the held item is, or −1. It is usually where it was, and needs no search."""
    tape = scope.tape

    def find() -> Value:
        place = tape.floor(hint.before)
        is_there = searches.is_at(items, place, item.before)
        moved = _place_if(scope, ~is_there, lambda: searches.place_of(items, item.before))
        return tape.select(is_there, place, moved)

    return _place_if(scope, is_holder, find)


def _best_free(scope: Scope, node: Instance, items: Items, starts: Value) -> list[Value]:
    """The place of the best item that nobody holds, or −1, and its score."""
    tape, part = scope.tape, node.part

    def score() -> Value:
        assert part.amount is not None
        is_taken = scope.values[f"{items.part.name}.taken"] > 0
        return tape.select(is_taken, -inf, score_of(scope, part.amount, part.condition))

    with tape.unshared():
        found = searches.best(scope, items, score)
    return tape.guard(starts, found, [tape.value(-1), tape.value(-inf)])


def _taken_rival(scope: Scope, node: Instance, items: Items, starts: Value, bid: Value) -> Remark:
    """Names the item that it would have bid for, had no teammate held it."""
    tape, score = scope.tape, node.part.amount
    assert score is not None
    with tape.unshared():
        found = searches.best(scope, items, lambda: score_of(scope, score, node.part.condition))
    place, best = tape.guard(starts, found, [tape.value(-1), tape.value(-inf)])
    rival = Item(items.part.name, tape.element(items.ids, place))
    return [When(best > bid, ["; ", rival, " scores ", best, ", but is taken"])]


def _list_of(scope: Scope, node: Instance) -> Items:
    assert node.part.source is not None
    return searches.list_called(scope, node.part.source, node.part)


def _place_if(scope: Scope, flag: Value, find: Callable[[], Value]) -> Value:
    """A place that is looked for only where `flag` is true, and else is −1."""
    key = "(place)", id(find)
    scope.values[key] = scope.tape.value(-1)
    with scope.only_if(flag):
        place = find()
        scope.values[key] = place
    return scope.values.pop(key)


def _write(scope: Scope, flag: Value, key: str, value: Operand) -> None:
    scope.values[key] = scope.tape.select(flag, value, scope.values[key]).named(key)


@contextmanager
def _named(scope: Scope, node: Instance, items: Items, place: Value) -> Iterator[Value]:
    """In the block, the node's name for its item is the one at this place. It gives the id."""
    assert node.part.item is not None
    chosen = searches.chosen(scope, items, place)
    outer, item_id = (scope.chosen, scope.item_ids), chosen.fields[f"{items.part.name}.id"]
    if _actions_in(node):
        chosen = _with_last_values(scope, node, chosen)
    scope.chosen = scope.chosen | {node.part.item: chosen}
    if node.part.keyword == "for":  # which may run several items in one step
        scope.item_ids += (item_id,)
    yield item_id
    scope.chosen, scope.item_ids = outer
