"""Items of lists on the command line, as words like `enemy[3].health=40`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import click

import gumption
from gumption.cli.common import parse_assignments
from gumption.support.errors import BrainError, suggest

_ITEM = re.compile(r"([^=]+)\[(\d+)\](?:\.([^=]+=.*)|=)")  # the list, the id, and a field's word


def parse_inputs(brain: gumption.Brain, words: Iterable[str]) -> dict[str, Any]:
    """Inputs from `name=value` words, with a list's items as a sequence of mappings."""
    plain: list[str] = []
    items: dict[tuple[str, int], list[str]] = {}
    for word in words:
        if (match := _ITEM.fullmatch(word)) and match[1] in brain.lists:
            fields = items.setdefault((match[1], int(match[2])), [])
            fields += [f"{match[1]}.{match[3]}"] if match[3] else []
        elif each := brain.model.list_of.get(name := word.rpartition("=")[0]):
            example = name.replace(each.name, f"{each.name}[0]", 1)
            raise click.UsageError(f"'{name}' belongs to an item: give its id, as in {example}=...")
        elif name in brain.lists:
            raise click.UsageError(f"'{name}' is a list: give its items, as in {name}[0].FIELD=...")
        else:
            plain.append(word)
    lists: dict[str, list[dict[str, Any]]] = {}
    for (name, id), fields in items.items():
        known = [part.name for part in brain.model.lists[name].inputs]
        item: dict[str, Any] = {"id": id}
        for field, value in parse_assignments(brain, fields).items():
            if field not in known:
                raise BrainError(f"there is no input called '{field}'", fix=suggest(field, known))
            item[field.removeprefix(f"{name}.")] = value
        lists.setdefault(name, []).append(item)
    return {**parse_assignments(brain, plain), **lists}
