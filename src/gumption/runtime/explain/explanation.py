"""Why one decision came out as it did."""

from __future__ import annotations

from dataclasses import asdict
from functools import cached_property
from math import isfinite
from typing import Any, TypeVar

import numpy as np

from gumption.runtime.explain import records
from gumption.runtime.explain.explainer import TracedStep, readings_of
from gumption.runtime.explain.text import describe
from gumption.runtime.explain.trace import as_data

R = TypeVar("R", bound=records.Record)


class Explanation(TracedStep):
    """Print it for text; its properties and `to_dict()` give data. Worked out when first read.

    `trace` holds all that happened. The other properties are views of it, by kind and by name.
    """

    @cached_property
    def inputs(self) -> dict[str, records.Reading]:
        """Each input after clamping, with its terms' degrees."""
        readings = readings_of(self)
        return {part.name: records.reading(readings[part.name]) for part in self.model.inputs}

    @cached_property
    def values(self) -> dict[str, records.Reading]:
        """Lets, memory, flags and crisp outputs, as the step ends."""
        readings = readings_of(self).items()
        return {name: records.reading(node) for name, node in readings if name not in self.inputs}

    @cached_property
    def steps(self) -> tuple[records.Step, ...]:
        """The records of `rules`, `outcomes`, `chunks` and the rest, in the order they ran."""
        return tuple(record for node in self.trace for record in records.records_of(node))

    @property
    def rules(self) -> tuple[records.FiredRule, ...]:
        """The fuzzy rules that fired."""
        return self._only(records.FiredRule)

    @property
    def outcomes(self) -> dict[str, records.Outcome]:
        """How fuzzy rules settled each variable that they conclude."""
        return {record.name: record for record in self._only(records.Outcome)}

    @property
    def chunks(self) -> dict[str, records.ChunkRecord]:
        """Each chunk, with what became of its rules."""
        return {record.name: record for record in self._only(records.ChunkRecord)}

    @property
    def states(self) -> dict[str, records.StatesRecord]:
        """Each state machine's degrees before and after the step."""
        return {record.name: record for record in self._only(records.StatesRecord)}

    @property
    def contests(self) -> dict[str, records.HighestRecord]:
        """The scores of each `highest`."""
        return {record.name: record for record in self._only(records.HighestRecord)}

    @property
    def networks(self) -> dict[str, records.NetworkRecord]:
        """The activity of each network's neurons."""
        return {record.name: record for record in self._only(records.NetworkRecord)}

    def to_dict(self) -> dict[str, Any]:
        """Everything as data that JSON can hold. NaN becomes None, and infinity text."""
        data = {
            "dt": self.dt,
            "inputs": {name: asdict(reading) for name, reading in self.inputs.items()},
            "values": {name: asdict(reading) for name, reading in self.values.items()},
            "steps": [{"kind": step.kind, **asdict(step)} for step in self.steps],
            "trace": list(map(as_data, self.trace)),
            "outputs": self.outputs,
        }
        if team := self.team:
            holders = {name: each._asdict() for name, each in team.holders.items()}
            data["team"] = team._asdict() | {"holders": holders}
        return {key: for_json(value) for key, value in data.items()}

    def __str__(self) -> str:
        return describe(self)

    __repr__ = __str__

    def _repr_svg_(self) -> str:
        from gumption.pictures import picture

        return picture(self, lit=True)

    def _only(self, kind: type[R]) -> tuple[R, ...]:
        return tuple(step for step in self.steps if isinstance(step, kind))


def for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    if isinstance(value, float) and not isfinite(value):
        return repr(value) if value == value else None
    return value
