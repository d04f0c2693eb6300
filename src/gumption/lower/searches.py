"""Finding one item of a list: the best, the next in turn, or the one with an id."""

from __future__ import annotations

from collections.abc import Callable

from gumption.lower.scope import Chosen, Items, Key, Scope
from gumption.model import Part, States
from gumption.support import limits
from gumption.support.errors import BrainError, suggest
from gumption.tape import Operand, Pass, Value

_HALVINGS = limits.TABLE_NUMBERS.bit_length()


def list_called(scope: Scope, name: str, user: Part) -> Items:
    if name in scope.lists:
        return scope.lists[name]
    place, lists = user.place or scope.tape.origin, scope.model.lists
    if name not in lists:
        fix = suggest(name, lists) if lists else f"Declare it with 'each {name} up to 8'."
        raise BrainError(f"there is no list called '{name}'", place, fix)
    if scope.frame.owner is lists[name]:
        cause = f"the items of '{name}' cannot look at each other while they are worked out"
        raise BrainError(cause, place, "Do this below the list, in a 'let' or a 'pick'.")
    raise BrainError(f"'{name}' is read before it is worked out", place, "Move the list higher.")


def best(scope: Scope, items: Items, score: Callable[[], Value]) -> list[Value]:
    """The place of the item with the highest score above −inf, or −1; and that score."""

    def score_at(place: Value) -> Value:
        with scope.at_item(items, place):
            return score()

    return scope.tape.search(items.count, items.most, score_at)


def next_after(scope: Scope, items: Items, item_id: Value, is_wanted: Callable[[], Value]) -> Value:
    """The place of the wanted item with the lowest id above this one, or −1."""
    tape = scope.tape
    start = first_at_least(items.ids, item_id + 1, 0, items.count)

    def look(turn: Value, _: list[Value]) -> Pass:
        with scope.at_item(items, start + turn):
            is_found = is_wanted()
        found = tape.select(is_found, start + turn, -1)
        return Pass([found], passes=tape.select(is_found, 0, items.count - start))

    return tape.repeat(items.count - start, items.most, [-1], look)[0]


def place_of(items: Items, item_id: Value) -> Value:
    """Where the item with this id is, or −1."""
    tape = item_id.tape
    if items.part.capacity is not None:  # few enough that looking at each is quicker

        def compare(place: Value, variables: list[Value]) -> Pass:
            return Pass([tape.select(is_at(items, place, item_id), place, variables[0])])

        return tape.repeat(items.count, items.most, [-1], compare)[0]
    place = first_at_least(items.ids, item_id, 0, items.count)
    return tape.select(is_at(items, place, item_id), place, -1)


def is_at(items: Items, place: Value, item_id: Value) -> Value:
    return (
        (place >= 0) & (place < items.count) & place.tape.element(items.ids, place).equals(item_id)
    )


def first_at_least(rising: Value, number: Value, start: Operand, end: Value) -> Value:
    """By bisection: the first place from `start` that holds `number` or more, or else `end`."""
    tape = number.tape

    def halve(turn: Value, ends: list[Value]) -> Pass:
        middle = tape.floor((ends[0] + ends[1]) / 2)
        is_below = tape.element(rising, middle) < number
        low, high = (
            tape.select(is_below, middle + 1, ends[0]),
            tape.select(is_below, ends[1], middle),
        )
        return Pass([low, high], passes=turn + 1 + tape.number(low < high))

    return tape.repeat(tape.number(end > start), _HALVINGS, [start, end], halve)[0]


def chosen(scope: Scope, items: Items, place: Value) -> Chosen:
    """The item there. At −1 there is none: its id is −1, and its fields 0 or their first option."""
    tape, is_found, name = scope.tape, place >= 0, items.part.name
    blanks: dict[Key, float] = {f"{name}.id": -1}
    blanks |= {
        (part.name, part.options[0]): 1 for part in items.part.parts if isinstance(part, States)
    }
    fields = items.fields(tape.max(place, 0))
    return Chosen(
        is_found, {k: tape.select(is_found, v, blanks.get(k, 0)) for k, v in fields.items()}
    )
