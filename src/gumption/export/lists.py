"""From the items that a game lists, in any order, to the checked columns that a step reads."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan

from gumption.export.emitter import NTH, Emitter
from gumption.export.interface import Field, Items
from gumption.export.statements import Expression, Operation
from gumption.support import limits


def too_many(out: Emitter, items: Items, given: Expression, most: str = "") -> list[str]:
    """A refusal. `most` is a shared list's limit, in a language that has one of its own."""
    most = most or str(items.capacity or limits.SHARED_ITEMS)
    fits = Operation("le", (Operation("length", (given,)), most))
    problem = f"'{out.name(items.field)}' must be a list of at most {most} items"
    return out.refusal(Operation("not", (fits,)), problem)


def gathering(
    out: Emitter, items: Items, given: Expression, arrays: Sequence[Expression]
) -> list[str]:
    """`arrays` are room for the ids as given and for their order, and then the columns."""
    ids, order, id_column, *columns = arrays
    name, count = out.name(items.field), Operation("length", (given,))
    place = Operation("lookup", (order, NTH))

    def field_of(index: Expression, field: Field, default: Expression | None) -> Expression:
        value = Operation("item_field", (Operation("item", (given, index)), out.name(field)))
        return value if default is None else Operation("or_default", (value, default))

    its_id = Operation("given_number", (field_of(NTH, items.id, NTH),))
    is_sorted = out.call("sort_by_id", ids, order, count)
    copies = [out.store(id_column, NTH, Operation("lookup", (ids, place)))]
    for field, column in zip(items.inputs, columns, strict=True):
        value = field_of(place, field, None if isnan(field.initial) else field.initial)
        stored, wanted = Operation("lookup", (column, NTH)), "a number"
        if field.choice:
            wanted = f"one of {', '.join(field.choice.options)}"
            value = Operation("given_choice", (value, out.quoted(f"{name}.{out.name(field)}")))
            unfit = Operation("unfit_choice", (stored, str(len(field.choice.options))))
        else:
            value = Operation(f"given_{field.kind}", (value,))
            unfit = Operation("is_nan", (stored,))
        problem = f"in an item of '{name}', '{out.name(field)}' has not been set to {wanted}"
        copies += [out.store(column, NTH, value), *out.refusal(unfit, problem)]
    return [
        *out.each(count, [out.store(ids, NTH, its_id)]),
        *out.refusal(
            Operation("not", (is_sorted,)),
            f"the ids in '{name}' must be whole numbers from 0, and none may come twice",
        ),
        *out.each(count, copies),
    ]


def own_lists(out: Emitter) -> list[str]:
    lines = []
    for items in out.interface.lists:
        if items.capacity is not None:
            count = Operation("from_counter", (Operation("length", (items.field,)),))
            lines += too_many(out, items, items.field)
            lines += gathering(out, items, items.field, [*items.sorting, *items.columns])
            lines.append(out.assignment(out.text(items.count), out.text(count)))
    return lines
