"""Reading one agent's inputs from Python's objects: numbers, options, points and lists."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from gumption.native import cpython as py
from gumption.native.builder import (
    INLINE,
    Function,
    Value,
    Variable,
    clear,
    continue_,
    function,
    if_,
    local,
    range_,
    require,
    return_,
    select,
)
from gumption.native.cpython import is_null
from gumption.native.jit import compile_once
from gumption.native.layout import (
    BOOL,
    FLOAT,
    INT,
    OBJECT,
    Array,
    Record,
    Signature,
    Struct,
)
from gumption.portable.items import give

_ID = sys.intern("id")

NUMBERS = Array(FLOAT)
# An input's numbers are at `start`. Those of an item's field are counted from its list's ids.
INPUT = Struct(name=OBJECT, options=OBJECT, start=INT, size=INT, defaults=NUMBERS)
LIST = Struct(
    name=OBJECT,
    start=INT,
    capacity=INT,
    fields=INPUT,
    field_count=INT,
    width=INT,
    suspects=INPUT,
    suspect_count=INT,
)
READ_LISTS = Signature(INT, LIST, INT, OBJECT, NUMBERS)


class Parameter(NamedTuple):
    name: str
    options: Mapping[object, float] | None  # a dict, for a choice
    defaults: Sequence[float]  # one, or one for each number of a point; NaN if it must be given
    capacity: int = 0  # for a list, which has no defaults and comes after the other inputs
    fields: Sequence[Parameter] = ()
    suspects: Sequence[str] = ()  # spare names in an item that Python must look at

    @property
    def width(self) -> int:
        """How many numbers an item has, apart from its id."""
        return sum(len(field.defaults) for field in self.fields)

    @property
    def length(self) -> int:
        """How many numbers of a row it takes."""
        return 1 + self.capacity * (1 + self.width) if self.capacity else len(self.defaults)


def input_table(parameters: Sequence[Parameter]) -> Record:
    starts = accumulate((each.length for each in parameters), initial=0)
    return INPUT.table(
        {
            "name": sys.intern(each.name),  # a dict then finds it without comparing letters
            "options": each.options,
            "start": start,
            "size": len(each.defaults),
            "defaults": array("d", each.defaults),
        }
        for each, start in zip(parameters, starts, strict=False)
    )


def list_table(lists: Sequence[Parameter], start: int) -> Record:
    starts = accumulate((each.length for each in lists), initial=start)
    return LIST.table(
        {
            "name": sys.intern(each.name),
            "start": first,
            "capacity": each.capacity,
            "fields": input_table(each.fields),
            "field_count": len(each.fields),
            "width": each.width,
            "suspects": input_table([Parameter(name, None, ()) for name in each.suspects]),
            "suspect_count": len(each.suspects),
        }
        for each, first in zip(lists, starts, strict=False)
    )


@function(BOOL, OBJECT, INPUT, NUMBERS, attributes=INLINE)
def read(given: Value, input: Value, row: Value) -> Value:
    """Put an input's numbers in the row, unless Python must decide. An error may then be set."""
    numbers = row.at(input.start)
    with if_(input.size > 1, seldom=True):
        return_(py.read_point(given, input.size, numbers))
    with if_(~is_null(input.options), seldom=True):
        index = py.dict_item(input.options, given)
        require(~is_null(index))
        numbers[0] = py.float_in(index)
        return_(True)
    numbers[0] = number = py.number(given)
    return ~number.is_nan()


def take_default(input: Value, row: Value) -> None:
    py.clear_error()
    for axis in range_(input.size):
        row[input.start + axis] = default = input.defaults[axis]
        require(~default.is_nan())


def _member(item: Value, is_dict: Value, name: Value) -> Value:
    """What a dict or another object has under a name, or null. It lasts to the end of the block."""
    found = Variable(OBJECT, None)
    with if_(is_dict):
        found.set(py.dict_item(item, name))
    attribute = py.attribute_if(~is_dict, item, name)
    return select(is_dict, found, attribute)


@function(BOOL, LIST, OBJECT, NUMBERS, NUMBERS, Array(INT), attributes=INLINE)
def _read_item(each: Value, item: Value, given: Value, numbers: Value, with_ids: Value) -> bool:
    """Put an item in its place among a list's `given` numbers, by way of `numbers`."""
    is_dict, found, absent = py.is_exactly(item, dict), Variable(INT, 0), Variable(INT, 0)
    with if_(~is_dict):
        require(~py.is_mapping(item))
    py.held_if(~is_dict, item)
    item_id, named_id = Variable(FLOAT, given[0]), _member(item, is_dict, py.known(_ID))
    with if_(~is_null(named_id)):
        item_id.set(py.number(named_id))
        with_ids[0] = with_ids[0] + 1
        found.set(1)
    for k in range_(each.field_count):
        field = each.fields.at(k)
        value = _member(item, is_dict, field.name)
        with if_(is_null(value), seldom=True):
            take_default(field, numbers)
            absent.set(absent + 1)
            continue_()
        require(read(value, field, numbers))
        found.set(found + 1)
    with if_(is_dict), if_(py.dict_size(item) != found, seldom=True):
        require(absent == 0)  # a spare name might be a misspelling
        for k in range_(each.suspect_count):
            require(is_null(py.dict_item(item, each.suspects.at(k).name)))
    require(is_dict | (found > 0))

    from gumption.native.routines import native  # which brains without lists need not load
    from gumption.portable import reader

    capacity, width, failed = each.capacity, each.width, local(Array(BOOL))
    failed[0], length = False, (width + 1) * capacity + 1
    place = native(reader.routine(give))(failed, given, length, capacity, width, item_id)
    require(~failed[0] & (place >= 0))
    for k in range_(width):
        given[(k + 1) * capacity + 1 + place] = numbers[k]
    return True


@function(INT, LIST, INT, OBJECT, NUMBERS)
def read_lists(lists: Value, count: Value, named: Value, row: Value) -> Value:
    """Fill in each list from a list or tuple of dicts, or of objects with those attributes.

    It returns 0 if Python must decide, and else 1 + how many were left out, and so are empty.
    """
    room, result = Variable(INT, 0), Variable(INT, 1)
    for k in range_(count):
        room.set(room + lists.at(k).width)
    numbers, with_ids = local(NUMBERS, room), local(Array(INT))
    for k in range_(count):
        each = lists.at(k)
        sequence, given = py.dict_item(named, each.name), row.at(each.start)
        clear(given, (each.width + 1) * each.capacity + 1)
        with if_(is_null(sequence), seldom=True):
            result.set(result + 1)
            continue_()
        require(py.is_exactly(sequence, list, tuple))
        size, is_list = py.length(py.held(sequence)), py.is_exactly(sequence, list)
        with_ids[0] = 0
        for at in range_(size):
            require(py.length(sequence) == size)  # a property might change a list
            items = Variable(py.OBJECTS, py.items(sequence))
            with if_(is_list):
                items.set(py.list_items(sequence))
            require(_read_item(each, items[at], given, numbers, with_ids))
        require((with_ids[0] == 0) | (with_ids[0] == size))
    return result


@cache
def list_reader() -> int:
    try:
        return compile_once(read_lists.module())
    except OSError:  # there is no source to read `give` from, so Python must run it
        return compile_once(Function("refuse", READ_LISTS, lambda *_: 0).module())
