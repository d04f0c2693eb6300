"""The items, the actions and the team of one decision."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from gumption.lower.program import ActionMemory
from gumption.model import Each, Model
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import explainer_of, program_of, row_of, tables_of
from gumption.runtime.explain.explanation import for_json
from gumption.runtime.explain.team import TeamView, foremost_holders, shared_values
from gumption.runtime.explain.text import value_text
from gumption.runtime.explain.trace import items_in
from gumption.studio import messages
from gumption.studio.live.items import Items
from gumption.studio.live.replay import input_value

_MOST_SHARED_ITEMS = 100
_MOST_HOLDERS = 8


def describe_lists(why: Explanation, given: Mapping[str, Items]) -> list[messages.ItemList]:
    lists = []
    for name, each in why.model.lists.items():
        items = given.get(name, Items())
        if each.capacity is None:
            rows, count = list(_shared_items(why, each, items)), len(items.ids)
        else:
            rows = list(_own_items(why, each, items))
            count = len(rows)
        lists.append(messages.ItemList(name=name, count=count, items=rows))
    return lists


def _own_items(why: Explanation, each: Each, given: Items) -> Iterator[messages.Item]:
    (node,) = (node for node in why.trace if node.kind == "each" and node.label == each.name)
    for item in node.children:
        if isinstance(item.value, float):
            fields = {field.label: field.value for field in item.children if field.kind == "value"}
            is_given = item.value in given.ids
            yield messages.Item(
                id=int(item.value), is_given=is_given, is_weighed=False, fields=for_json(fields)
            )


def _shared_items(why: Explanation, each: Each, items: Items) -> Iterator[messages.Item]:
    """Those that the step weighed, and as many of the others as there is room for."""
    weighed = np.flatnonzero(np.isin(items.ids, list(items_in(why.trace, each.name))))
    columns = [(part, items.column(part)) for part in each.inputs]
    taken = items.columns.get(f"{each.name}.taken")
    for row in np.union1d(weighed, np.arange(min(len(items.ids), _MOST_SHARED_ITEMS))).tolist():
        fields = {p.name: input_value(p.options, column.item(row)) for p, column in columns}
        if taken is not None:
            fields[f"{each.name}.taken"] = taken.item(row)
        yield messages.Item(
            id=int(items.ids[row]),
            is_given=True,
            is_weighed=row in weighed,
            fields=for_json(fields),
        )


def describe_actions(why: Explanation) -> list[messages.Action]:
    """As the step left them."""
    program = program_of(why)
    if not program.actions:
        return []
    results = explainer_of(why).results(row_of(why), tables_of(why))[len(program.results) :]
    memory = {slot.name: number for slot, number in zip(program.memory, results, strict=True)}
    actions = []
    for name, action in program.actions.items():
        is_running = memory[action.status.name] == ActionMemory.RUNNING
        actions.append(
            messages.Action(
                name=name,
                is_running=is_running,
                is_started=memory[action.started.name] == 1,
                is_cancelled=memory[action.cancelled.name] == 1,
                arguments=", ".join(_arguments(action, memory)) if is_running else "",
            )
        )
    return actions


def _arguments(action: ActionMemory, memory: Mapping[str, float]) -> Iterator[str]:
    for name, argument in action.arguments.items():
        first, *others = numbers = tuple(memory[slot.name] for slot in argument.numbers)
        value = first >= 0.5 if argument.kind == "flag" else input_value(argument.options, first)
        yield f"{name} {value_text(numbers if others else value)}"


def describe_team(team: TeamView, why: Explanation, model: Model) -> messages.Team:
    """`model` is that of the brain that the team ran."""
    claimed = []
    for name, holders in team.holders.items():
        foremost = foremost_holders(team, name, list(items_in(why.trace, name)), _MOST_HOLDERS)
        claimed.append(
            messages.Claimed(
                name=name,
                size=model.slots[name].size if name in model.slots else None,
                count=len(holders.ids),
                holders=[
                    messages.Holder(id=id, bid=for_json(bid), item=item)
                    for id, bid, item in foremost
                ],
            )
        )
    shared = [
        messages.SharedValue(name=name, text=value_text(value), writer=writer)
        for name, value, writer in shared_values(team, model)
    ]
    return messages.Team(
        id=team.id, label=team.label, size=team.size, claimed=claimed, shared=shared
    )
