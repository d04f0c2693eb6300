"""What every picture starts from: a brain, and a value for each input that is not being varied."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gumption.analysis.analyser import Analyser, usual_value
from gumption.analysis.scales import Scale, scales_of
from gumption.model import FuzzyOutput, Input, Model
from gumption.model.text import value_text
from gumption.plot.style import label
from gumption.runtime.arguments import by_name, checked_input
from gumption.runtime.lists import ListReader
from gumption.runtime.points import split


class Scene:
    def __init__(self, model: Model, given: Mapping[str, Any]) -> None:
        by_name(model, (), given)
        self._items = {
            name: (reader := ListReader(each, is_native=False), reader.read(given.get(name, ()), 1))
            for name, each in model.lists.items()
        }
        given = split(model, given, "the input")
        self.model = model
        self.analyser = Analyser(model)
        self.given = {
            p.name: checked_input(p, given[p.name]) for p in model.inputs if p.name in given
        }
        firings = [node.fired for node in self.analyser.nodes if not node.children]
        scales = scales_of(self.analyser, firings).values()
        self.scales = {scale.part.name: scale for scale in scales}
        self.values = {p.name: _usual(p, self.scales[p.name]) for p in model.inputs} | self.given

    @property
    def changes(self) -> bool:
        """Whether the same inputs can give other results later. Keeping a last value cannot."""
        kept = {part.name for part in self.model.parts if isinstance(part, FuzzyOutput)}
        return any(memory.name not in kept for memory in self.analyser.program.memory)

    def lists_for(self, agents: int) -> dict[str, dict[str, Any]]:
        """Each list's columns, in which every agent has the items that were given."""
        lists = {}
        for name, (reader, items) in self._items.items():
            copies = agents if reader.capacity else 1
            rows = np.tile(np.arange(items.size), copies)
            columns = {"id": rows if items.ids is None else items.ids[rows]}
            if reader.capacity:
                columns["agent"] = np.repeat(np.arange(agents), items.size)
            for field, array, width in zip(reader.fields, items.fields, reader.widths, strict=True):
                shape = (items.size, width) if width > 1 else (items.size,)
                columns[field.name] = np.broadcast_to(array, shape)[rows]
            lists[name] = columns
        return lists

    def with_lists(self, title: str) -> str:
        """A title that also says how many items each list has."""
        sizes = [f"{items.size} in {label(name)}" for name, (_, items) in self._items.items()]
        return f"{title} (items: {', '.join(sizes)})" if sizes else title

    def setting(self, values: Mapping[str, float]) -> str:
        """Some inputs' values, in words."""
        texts = {name: value_label(self.scales[name].part, x) for name, x in values.items()}
        return ", ".join(f"{label(name)}={text}" for name, text in texts.items())


def _usual(part: Input, scale: Scale) -> float:
    value, levels = usual_value(part), scale.levels
    if levels is None or part.kind != "number":
        return value
    return float(levels[np.abs(levels - value).argmin()])


def value_label(part: Input, value: float) -> str:
    return label(value_text(part, value, "{:.4g}".format))
