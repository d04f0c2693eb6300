"""Which items an agent's list holds in a step: those that the game gave, and those it remembers.

Both lie by rising id, so one pass merges them, and no result depends on the order they came in.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from gumption.lower.clocks import SLACK
from gumption.tape import Fill, Pass, Value


@dataclass(frozen=True)
class Ids:
    """An array of rising ids, and how many of its places are in use."""

    array: Value
    count: Value

    def at(self, place: Value) -> Value:
        """The id there, or infinity past the end."""
        tape = place.tape
        return tape.select(place < self.count, tape.element(self.array, place), inf)


class Origin(NamedTuple):
    """An item's place among those given and among those of the last step, or −1."""

    given: Value
    old: Value

    def at(self, place: Value) -> Origin:
        """One item's, if these are arrays."""
        return Origin(*(place.tape.element(array, place) for array in self))


@dataclass(frozen=True)
class Merged:
    count: Value
    origins: Origin  # arrays
    crowded: tuple[Value, Origin] | None = None  # that some had to go, and the origins of the rest

    def origin(self, place: Value) -> Origin:
        if not self.crowded:
            return self.origins.at(place)
        is_crowded, rest = self.crowded
        pairs = zip(rest.at(place), self.origins.at(place), strict=True)
        return Origin(*(place.tape.select(is_crowded, *pair) for pair in pairs))


def matched(given: Ids, old: Ids) -> Merged:
    """Just the given items."""
    return _merged(given, old, given.array.length, None)


def remembered(given: Ids, old: Ids, ages: Value, dt: Value, span: Value) -> Merged:
    """The given items, and old ones whose age stays under `span`. The oldest go to make room."""
    capacity = given.array.length
    everyone = _merged(given, old, 2 * capacity, _Ageing(ages, dt, span))
    is_crowded = everyone.count > capacity
    rest = _without_oldest(everyone, ages, is_crowded, capacity)
    return Merged(dt.tape.min(everyone.count, capacity), everyone.origins, (is_crowded, rest))


class _Ageing(NamedTuple):
    ages: Value
    dt: Value
    span: Value


def _merged(given: Ids, old: Ids, room: int, ageing: _Ageing | None) -> Merged:
    tape = given.count.tape

    def take_lowest_id(turn: Value, variables: list[Value]) -> Pass:
        next_given, next_old, count = variables
        given_id, old_id = given.at(next_given), old.at(next_old)
        is_given, is_old = given_id <= old_id, old_id <= given_id
        stays = is_given
        if ageing:
            age = tape.element(ageing.ages, next_old) + ageing.dt
            stays |= age < ageing.span - SLACK
        origin = tape.select(is_given, next_given, -1), tape.select(is_old, next_old, -1)
        next_given += tape.number(is_given)
        next_old += tape.number(is_old)
        left = given.count - next_given
        if ageing:
            left += old.count - next_old
        # An item that does not stay is written over by the next.
        fills = [Fill(room, count, place) for place in origin]
        return Pass([next_given, next_old, count + tape.number(stays)], fills, turn + 1 + left)

    passes = given.count + old.count if ageing else given.count
    _, _, count, *origins = tape.repeat(passes, 2 * given.array.length, [0, 0, 0], take_lowest_id)
    return Merged(count, Origin(*origins))


def _without_oldest(everyone: Merged, old_ages: Value, is_crowded: Value, capacity: int) -> Origin:
    """The origins of the youngest `capacity`. Of two as old, the higher id goes first."""
    tape, most = is_crowded.tape, 2 * capacity
    count = tape.select(is_crowded, everyone.count, 0)

    def note_age(place: Value, _: list[Value]) -> Pass:
        origin = everyone.origin(place)
        age = tape.max(tape.element(old_ages, origin.old), 0)
        return Pass(fills=[Fill(most, place, tape.select(origin.given >= 0, -1, age))])

    (ages,) = tape.repeat(count, most, [], note_age)

    def is_younger(place: Value, than: list[Value]) -> Value:
        age, (other_age, other_place) = tape.element(ages, place), than
        return (age < other_age) | (age.equals(other_age) & (place < other_place))

    def drop_oldest(_: Value, last_dropped: list[Value]) -> Pass:
        def compare(place: Value, oldest: list[Value]) -> Pass:
            age = tape.element(ages, place)
            is_older = is_younger(place, last_dropped) & (age >= oldest[0])
            return Pass(
                [tape.select(is_older, age, oldest[0]), tape.select(is_older, place, oldest[1])]
            )

        return Pass(tape.repeat(count, most, [-inf, 0], compare))

    last_dropped = tape.repeat(count - capacity, capacity, [inf, inf], drop_oldest)

    def keep(place: Value, variables: list[Value]) -> Pass:
        (kept,), stays = variables, is_younger(place, last_dropped)
        fills = [Fill(capacity + 1, kept, each) for each in everyone.origin(place)]
        return Pass([kept + tape.number(stays)], fills)

    return Origin(*tape.repeat(count, most, [0], keep)[1:])
