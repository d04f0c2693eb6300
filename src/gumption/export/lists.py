"""From the items that a game lists, in any order, to the checked columns that a step reads."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan

from gumption.export.emitter import NTH, Emitter
from gumption.export.interface import Field, Items
from gumption.export.names import Namespace
from gumption.export.statements import Expression, Operation
from gumption.support import limits


def too_many(out: Emitter, items: Items, given: Expression, most: str = "") -> list[str]:
    """A refusal. `most` is a shared list's limit, in a language that has one of its own."""
    most = most or str(items.capacity or limits.SHARED_ITEMS)
    fits = Operation("le", (Operation("length", (given,)), most))
    if "is_sequence" in out.syntax.operations:
        fits = Operation("and_then", (Operation("is_sequence", (given,)), fits))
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
        *out.each(count, [*_spelling(out, items, given), out.store(ids, NTH, its_id)]),
        *out.refusal(
            Operation("not", (is_sorted,)),
            f"the ids in '{name}' must be whole numbers from 0, and none may come twice",
        ),
        *out.each(count, copies),
    ]


def _optional(items: Items) -> list[Field]:
    return [items.id, *(field for field in items.inputs if not isnan(field.initial))]


def _spelling(out: Emitter, items: Items, given: Expression) -> list[str]:
    """Where an item may have any keys, a misspelt one must not pass for a field left out."""
    if "is_misspelt" not in out.syntax.operations:
        return []
    lines, name, item = [], out.name(items.field), Operation("item", (given, NTH))
    for field in _optional(items):
        key = out.name(field)
        is_misspelt = Operation("is_misspelt", (item, key, out.quoted(f"{name}.{key}")))
        lines += out.refusal(is_misspelt, f"in an item of '{name}', the name '{key}' is misspelt")
    return lines


def spellings(out: Emitter, template: str, pair: str) -> list[str]:
    """A line for each `{name}` of a field that may be left out, with `{keys}` and their verdicts.

    No other field is a misspelling of it, and the name of its whole point is one.
    """
    lines, model = [], out.interface.model
    for items in out.interface.lists:
        for field in _optional(items):
            verdicts = {out.name(other): "false" for other in (items.id, *items.inputs)}
            if point := model.point_of.get(f"{items.name}.{field.name}"):
                whole = Namespace("").claim(point.removeprefix(items.name), out.syntax.fields)
                verdicts.setdefault(whole, "true")
            keys = ", ".join(pair.format(out.quoted(key), is_it) for key, is_it in verdicts.items())
            name = out.quoted(f"{out.name(items.field)}.{out.name(field)}")
            lines.append(template.format(name=name, keys=keys))
    return lines


def own_lists(out: Emitter) -> list[str]:
    lines = []
    for items in out.interface.lists:
        if items.capacity is not None:
            count = Operation("from_counter", (Operation("length", (items.field,)),))
            lines += too_many(out, items, items.field)
            lines += gathering(out, items, items.field, [*items.sorting, *items.columns])
            lines.append(out.assignment(out.text(items.count), out.text(count)))
    return lines
