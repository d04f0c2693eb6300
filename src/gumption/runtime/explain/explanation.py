"""Why one decision came out as it did."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.model import Model
from gumption.runtime.explain import records
from gumption.runtime.explain.wording import describe

if TYPE_CHECKING:
    from gumption.runtime.explain.explainer import Explainer

H = TypeVar("H", bound=records.Record)


@dataclass(frozen=True)
class Findings:
    inputs: dict[str, records.Reading]
    values: dict[str, records.Reading]
    steps: tuple[records.Happening, ...]
    outputs: dict[str, Any]


class Explanation:
    """Print it for text; its properties and `to_dict()` give data. Worked out when first read."""

    def __init__(self, explainer: Explainer, row: list[float]) -> None:
        self._explainer = explainer
        self._row = row

    @cached_property
    def _findings(self) -> Findings:
        return self._explainer.findings(self._row)

    @property
    def model(self) -> Model:
        """The model of the brain that decided."""
        return self._explainer.model

    @property
    def dt(self) -> float:
        return self._row[len(self.model.inputs)]

    @property
    def inputs(self) -> dict[str, records.Reading]:
        return self._findings.inputs

    @property
    def values(self) -> dict[str, records.Reading]:
        """Lets, memory, flags and crisp outputs, as the step ends."""
        return self._findings.values

    @property
    def outputs(self) -> dict[str, Any]:
        return self._findings.outputs

    @property
    def steps(self) -> tuple[records.Happening, ...]:
        """The records of `rules`, `outcomes`, `chunks` and the rest, in the order they ran."""
        return self._findings.steps

    @property
    def rules(self) -> tuple[records.FiredRule, ...]:
        """The fuzzy rules that fired."""
        return self._only(records.FiredRule)

    @property
    def outcomes(self) -> dict[str, records.Outcome]:
        return {record.name: record for record in self._only(records.Outcome)}

    @property
    def chunks(self) -> dict[str, records.Search]:
        return {record.name: record for record in self._only(records.Search)}

    @property
    def states(self) -> dict[str, records.Shift]:
        return {record.name: record for record in self._only(records.Shift)}

    @property
    def contests(self) -> dict[str, records.Contest]:
        return {record.name: record for record in self._only(records.Contest)}

    @property
    def networks(self) -> dict[str, records.Activity]:
        return {record.name: record for record in self._only(records.Activity)}

    def degrees(self, name: str, xs: ArrayLike) -> dict[str, NDArray[np.float64]]:
        """Each term of a variable at `xs`, as it stood in this decision."""
        return self._explainer.degrees(name, self._row, np.asarray(xs, dtype=float))

    def outline(self, name: str, xs: ArrayLike) -> NDArray[np.float64]:
        """The shape that rules built for a fuzzy output, at `xs`. It is flat if they built none."""
        return self._explainer.outline(name, self._row, np.asarray(xs, dtype=float))

    def to_dict(self) -> dict[str, Any]:
        """Everything as data that JSON can hold. NaN becomes None, and infinity text."""
        data = {
            "dt": self.dt,
            "inputs": {name: asdict(reading) for name, reading in self.inputs.items()},
            "values": {name: asdict(reading) for name, reading in self.values.items()},
            "steps": [{"kind": _KINDS[type(step)], **asdict(step)} for step in self.steps],
            "outputs": self.outputs,
        }
        return {key: _plain(value) for key, value in data.items()}

    def __str__(self) -> str:
        return describe(self.inputs, self.steps, self.values, self.outputs)

    __repr__ = __str__

    def _repr_svg_(self) -> str:
        from gumption.runtime.pictures.whole import picture

        return picture(self, lit=True)

    def _only(self, kind: type[H]) -> tuple[H, ...]:
        return tuple(step for step in self.steps if isinstance(step, kind))


_KINDS = {
    records.FiredRule: "rule",
    records.Outcome: "outcome",
    records.Search: "chunk",
    records.Shift: "states",
    records.Contest: "contest",
    records.Activity: "network",
}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not isfinite(value):
        return repr(value) if value == value else None
    return value
