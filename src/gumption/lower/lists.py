"""`each`: statements that run once for each item of a list, with memory that follows its id.

They are lowered once, in a loop over the items that fills an array for each field. An explained
step has a copy for each place instead, so that each item has a trace. A shared list has no arrays:
its statements are lowered again wherever an item is read, so that one not reached costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from math import inf
from typing import NamedTuple

from gumption.lower import clocks, items, results, searches, variables
from gumption.lower.expressions import evaluate
from gumption.lower.faults import Fault
from gumption.lower.program import ItemList, Memory
from gumption.lower.scope import Fields, Items, Key, Recall, Scope
from gumption.lower.trace import Node
from gumption.model import Each, ItemPart
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.tape import Fill, Pass, Value

RunParts = Callable[[Scope, tuple[ItemPart, ...]], None]


class _Item(NamedTuple):
    """What the statements made of one item."""

    fields: Fields
    memory: dict[str, Value]  # for the next step
    trace: list[Node]
    faults: list[Fault]
    fault: Value  # 0, or the number from 1 of one of them


def lower_each(scope: Scope, each: Each, run: RunParts) -> Node:
    node = Node("each", each, each.name, scope.reached, scope.reached)
    if each.capacity is None:
        _share(scope, each, run)
    else:
        node.children = _OwnList(scope, each, run).lower()
    node.value = scope.lists[each.name].count
    return node


def _run_item(
    scope: Scope,
    each: Each,
    run: RunParts,
    read_fields: Callable[[], dict[str, Value]],
    recall: Recall,
    depth: int = 0,
) -> _Item:
    position = scope.position
    with scope.inside(each, recall):
        given = read_fields()
        for part in (*each.built_in, *each.inputs):
            scope.values[part.name] = variables.bounded(part, given[part.name]).named(part.name)
        scope.item_ids = (scope.values[f"{each.name}.id"],)
        scope.position = scope.model.all_parts.index(each) + 1 + len(each.built_in)
        run(scope, each.parts)
        readings, faults, fault = results.finish_item(scope, each, depth)
        fields = {key: value for key, value in scope.values.items() if scope.is_field(key, each)}
        memory = {name: kept.after for name, kept in scope.memory.items()}
        item = _Item(fields, memory, [*readings, *scope.trace], faults, fault)
    scope.position = position
    return item


class _OwnList:
    """A list of one agent's own, with up to `capacity` items."""

    def __init__(self, scope: Scope, each: Each, run: RunParts) -> None:
        assert each.capacity is not None
        self._scope, self._tape, self._each, self._run = scope, scope.tape, each, run
        self._capacity, self._id, self._age = each.capacity, f"{each.name}.id", f"{each.name}.age"
        self._first_given = len(scope.given)
        count = self._give(f"({each.name} count)")
        self._given = {
            name: self._tape.array([self._give(self._name_at(name, k)) for k in self._places])
            for name in (self._id, *(part.name for part in each.inputs))
        }
        self._given_ids = items.Ids(self._given[self._id], self._whole(count))
        self._kept: dict[str, tuple[Memory, ...]] = {}
        self._old: dict[str, Value] = {}  # the arrays of those
        self._first_table = len(scope.tables)
        is_claimed = each.name in scope.model.claimed
        self._held = [scope.table(f"{each.name}.{n}") for n in ("held", "starts") if is_claimed]

    def lower(self) -> list[Node]:
        scope, tape, each = self._scope, self._tape, self._each
        count = self._given_ids.count if each.span is None else self._merged.count
        nodes: list[Node] = []
        fields, memory = self._one_by_one(count, nodes) if scope.explained else self._looped(count)
        for name, array in memory.items():
            for place, kept in enumerate(self._kept[name]):
                kept.after = tape.element(array, place)
        if self._kept:
            self._count.after = count

        def fields_at(place: Value) -> Fields:
            return {key: self._read(source, place) for key, source in fields.items()}

        scope.lists[each.name] = Items(each, count, self._capacity, fields[self._id], fields_at)
        tables = range(self._first_table, self._first_table + len(self._held))
        counted = self._count if self._kept else None
        scope.item_lists[each.name] = ItemList(each, self._first_given, counted, self._kept, tables)
        return nodes

    @property
    def _places(self) -> range:
        return range(self._capacity)

    def _give(self, name: str) -> Value:
        self._scope.given.append(self._tape.input(name))
        return self._scope.given[-1]

    def _name_at(self, name: str, place: int) -> str:
        """Such as `enemy[2].age`, or `enemy[2](time in enemy.present)`."""
        return f"{self._each.name}[{place}]{name.removeprefix(self._each.name)}"

    def _whole(self, count: Value) -> Value:
        return self._tape.floor(self._tape.clamp(count, 0, self._capacity))

    def _read(self, source: Value, place: Value) -> Value:
        """A field that is the same for all items needs no array."""
        if not source.length:
            return source
        value = self._tape.element(source, place)
        return (
            clocks.as_duration(self._scope, value) if self._scope.is_duration.get(source) else value
        )

    # Memory. A list has none until something asks for it.

    @cached_property
    def _count(self) -> Memory:
        with self._scope.outside_items():
            return self._scope.remember(f"({self._each.name} count)", 0)

    def _remembered(self, name: str, initial: float, options: tuple[str, ...] = ()) -> Value:
        """The array of one memory, as the last step left it."""
        if name not in self._kept:
            count, scope = self._count, self._scope
            with scope.outside_items():
                kept = [
                    scope.remember(self._name_at(name, k), initial, options) for k in self._places
                ]
            for place, memory in enumerate(kept):
                memory.place = count, place
            self._kept[name] = tuple(kept)
            self._old[name] = self._tape.array([memory.before for memory in kept])
        return self._old[name]

    @cached_property
    def _merged(self) -> items.Merged:
        scope, span = self._scope, self._each.span
        old = items.Ids(self._remembered(self._id, -1), self._whole(self._count.before))
        if span is None:
            return items.matched(self._given_ids, old)
        # An edit that adds `remembered for` finds old items with no inputs. At this age they go.
        ages = self._remembered(self._age, inf)
        return items.remembered(self._given_ids, old, ages, scope.dt, evaluate(scope, span))

    # The statements.

    def _item(self, place: Value) -> _Item:
        tape = self._tape

        def recall(name: str, initial: float, options: tuple[str, ...]) -> Value:
            old = self._merged.origin(place).old
            kept = tape.element(self._remembered(name, initial, options), old)
            return tape.select(old >= 0, kept, initial)

        def read_fields() -> dict[str, Value]:
            fields = self._just_given(place) if self._each.span is None else self._latest(place)
            return fields | {f"{self._each.name}.taken": self._is_taken(fields[self._id])}

        item = _run_item(self._scope, self._each, self._run, read_fields, recall, place.depth)
        # An input is kept as the statements saw it, so that one array serves for both.
        item.memory.update({name: item.fields[name] for name in self._given if name in self._kept})
        return item

    def _just_given(self, place: Value) -> dict[str, Value]:
        tape = self._tape
        fields = {name: tape.element(array, place) for name, array in self._given.items()}
        return fields | {f"{self._each.name}.present": tape.value(1), self._age: tape.value(0)}

    def _latest(self, place: Value) -> dict[str, Value]:
        """The inputs that the game gave in this step, or else the last that it gave."""
        scope, tape, (given, old) = self._scope, self._tape, self._merged.origin(place)
        is_present, fields = given >= 0, {}
        starts = {part.name: (part.default or 0, part.options) for part in self._each.inputs}
        for name, array in self._given.items():
            last = tape.element(self._remembered(name, *starts.get(name, (-1, ()))), old)
            fields[name] = tape.select(is_present, tape.element(array, given), last)
        age = tape.select(is_present, 0, tape.element(self._old[self._age], old) + scope.dt)
        fields[self._age] = scope.remember(self._age, inf).after = clocks.as_duration(scope, age)
        return fields | {f"{self._each.name}.present": tape.number(is_present)}

    def _is_taken(self, item_id: Value) -> Value:
        tape = self._tape
        if not self._held:
            return tape.value(0)
        (held, starts), team = self._held, self._scope.team
        start, end = tape.element(starts, team), tape.element(starts, team + 1)
        place = searches.first_at_least(held, item_id, start, end)
        return tape.number((place < end) & tape.element(held, place).equals(item_id))

    def _looped(self, count: Value) -> tuple[Fields, dict[str, Value]]:
        """The array of each field and of each memory."""
        scope, tape = self._scope, self._tape
        found: list[tuple[_Item, list[Value]]] = []

        def one_item(place: Value, variables: list[Value]) -> Pass:
            item = self._item(place)
            varying = (value for value in item.fields.values() if value.depth)
            stored = list(dict.fromkeys([*item.memory.values(), item.fields[self._id], *varying]))
            found.append((item, stored))
            fills = [Fill(self._capacity, place, value) for value in stored]
            return Pass([tape.max(variables[0], item.fault)], fills)

        fault, *filled = tape.repeat(count, self._capacity, [0], one_item)
        ((item, stored),) = found
        arrays = dict(zip(stored, filled, strict=True))
        for value, array in arrays.items():
            scope.is_duration[array] = clocks.is_duration(scope, value)
            array.name = value.name
        scope.faults += ((each, fault.equals(code)) for code, each in enumerate(item.faults, 1))
        fields = {key: arrays[v] if v.depth else v for key, v in item.fields.items()}
        is_given = self._each.span is None
        fields[self._id] = self._given_ids.array if is_given else arrays[item.fields[self._id]]
        return fields, {name: arrays[value] for name, value in item.memory.items()}

    def _one_by_one(self, count: Value, nodes: list[Node]) -> tuple[Fields, dict[str, Value]]:
        """The same as `_looped`, with a node for each place."""
        scope, tape, found = self._scope, self._tape, []
        reached = scope.reached
        for place in self._places:
            scope.reached = in_use = place < count
            found.append(item := self._item(tape.value(place)))
            node = Node("item", self._each, self._each.name, in_use, in_use, children=item.trace)
            node.value = item.fields[self._id]
            nodes.append(node)
        scope.reached = reached
        fields = {key: tape.array([item.fields[key] for item in found]) for key in found[0].fields}
        for key, array in fields.items():
            scope.is_duration[array] = clocks.is_duration(scope, found[0].fields[key])
        memory = {name: tape.array([i.memory[name] for i in found]) for name in found[0].memory}
        return fields, memory


def _share(scope: Scope, each: Each, run: RunParts) -> None:
    tape, first_table, name = scope.tape, len(scope.tables), each.name
    tables = {n: scope.table(n) for n in (f"{name}.id", *(part.name for part in each.inputs))}
    taken = scope.table(f"{name}.taken") if name in scope.model.claimed else None
    count = tape.size(tables[f"{name}.id"])

    def recall(memory: str, initial: float, options: tuple[str, ...]) -> Value:
        cause = f"'{name}' is shared, so its items have no memory, and this needs some"
        fix = "Give each agent a list of its own, with 'up to' in place of 'shared'."
        raise BrainError(cause, tape.origin, fix)

    def item_at(place: Value) -> _Item:
        def read_fields() -> dict[str, Value]:
            fields = {field: tape.element(table, place) for field, table in tables.items()}
            held = 0 if taken is None else tape.element(taken, scope.team * count + place)
            constants = {f"{name}.present": 1, f"{name}.age": 0, f"{name}.taken": held}
            return fields | {field: tape.value(value) for field, value in constants.items()}

        return _run_item(scope, each, run, read_fields, recall)

    # This finds its mistakes, and works out all that it reads of the brain.
    for fault in item_at(tape.value(0)).faults:
        fix = "In a shared list, give a 'default' to whatever rules may leave without a value."
        raise BrainError("no rule may give this a value, and it has no default", fault.place, fix)
    values: dict[Key, Value] = dict(scope.values)

    def fields_at(place: Value) -> Fields:
        """As the statements would have made them where they stand."""
        now, scope.values = (scope.values, tape.origin), values
        fields = item_at(place).fields
        scope.values, tape.origin = now
        return fields

    scope.lists[name] = Items(each, count, limits.SHARED_ITEMS, tables[f"{name}.id"], fields_at)
    scope.item_lists[name] = ItemList(each, None, None, {}, range(first_table, len(scope.tables)))
