"""Examples from columns in Python, or from a CSV file."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from gumption import Brain
from gumption.evolve.checks import Floats
from gumption.evolve.fitting.examples import (
    DT,
    Examples,
    Where,
    by_agent,
    names_of,
    no_outputs,
    no_rows,
    refuse,
    refuse_unless_usable,
)
from gumption.lower import Program
from gumption.model import Input, Model
from gumption.runtime.arguments import keys_of
from gumption.runtime.brain import engine_of
from gumption.runtime.columns import common_shape, dt_column, sources_of
from gumption.runtime.kernels import Tables
from gumption.runtime.lists import Listed
from gumption.spreadsheets.tables import CsvFile
from gumption.support.errors import BrainError


def from_csv(brain: Brain, file: CsvFile, dt: float | None) -> Examples:
    model, program = brain.model, engine_of(brain).program
    if model.lists:
        cause = f"{file.name}: a CSV file cannot hold the list '{next(iter(model.lists))}'"
        raise BrainError(cause, fix="Fit to a recording, or to columns from Python.")
    outputs, params = _outputs_as_inputs(program), _params_as_inputs(model)
    header = file.header([*model.inputs, *outputs, *params])
    wanted = [part for part in outputs if part.name in header.columns]
    if not wanted:
        raise no_outputs(model, header.names, file.name)
    given = [
        p for p in (*model.inputs, *params) if p.name in header.columns or p.default is not None
    ]
    is_play = bool(program.memory) and (dt is not None or file.has(header, "dt"))
    labels = ["id"] if is_play and "id" not in model.named and file.has(header, "id") else []
    columns, lines = file.read(given, wanted, labels, reads_dt=True)
    examples = from_columns(brain, columns, dt, lambda row: f"{file.name}, line {lines[row]}")
    return replace(examples, names=header.names)


def from_columns(brain: Brain, data: Any, dt: float | None, where: Where) -> Examples:
    model, program, names = brain.model, engine_of(brain).program, keys_of(data)

    def is_given(part: Input) -> bool:
        return part.name in names or model.point_of.get(part.name) in names

    outputs = [part for part in _outputs_as_inputs(program) if is_given(part)]
    if not outputs:
        raise no_outputs(model, names, "the data")
    inputs = [part for part in model.inputs if is_given(part) or part.default is not None]
    params = [part for part in _params_as_inputs(model) if is_given(part)]
    wanted, given = _numbers(model, outputs, data), _numbers(model, [*inputs, *params], data)
    size = _size(wanted | given)
    for part in (*inputs, *params):
        refuse(part.name, np.isnan(given[part.name]), "is empty", where)
    for part in params:
        is_outside = (given[part.name] < part.low) | (given[part.name] > part.high)
        refuse(part.name, is_outside, f"is outside {part.low:g}..{part.high:g}", where)
    for part in outputs:
        wanted[part.name] = column = np.broadcast_to(wanted[part.name], size)
        refuse_unless_usable(part.name, column, where)
        if part.kind == "flag":
            refuse(part.name, (column != 0) & (column != 1), "is neither true nor false", where)
    items, tables = _items(brain, data, size)
    examples = Examples(size, given | items, wanted, where, names, tables)

    if (timing := _extra_column(model, data, "dt")) is not None and dt is not None:
        raise BrainError("dt was given, but the data has a column for it", fix="Keep one of them.")
    if timing is None and dt is None:
        return examples
    examples.given[DT] = dt_column(dt if timing is None else timing, size)
    return _as_play(examples, program, _extra_column(model, data, "id"))


def _outputs_as_inputs(program: Program) -> list[Input]:
    return [Input(result.name, result.kind, options=result.options) for result in program.results]


def _params_as_inputs(model: Model) -> list[Input]:
    return [Input(param.name, low=param.low, high=param.high) for param in model.params]


def _extra_column(model: Model, data: Any, name: str) -> Any:
    """If the brain has taken its name, `read_recording` puts that in brackets."""
    key = f"({name})" if name in names_of(model) else name
    return data[key] if key in keys_of(data) else None


def _numbers(model: Model, parts: list[Input], data: Any) -> dict[str, Floats]:
    """A column for each part, read as an input's is."""
    own = {name for part in parts for name in (part.name, model.point_of.get(part.name))}
    others = names_of(model) - own  # which must not be taken for misspellings
    reader = replace(model, parts=(*model.points.values(), *parts))
    found: dict[str, Floats] = {}
    for source in sources_of(reader, parts, [n for n in keys_of(data) if n not in others]):
        try:
            columns = source.columns_in(source.checked(data))
        except BrainError as error:
            cause = error.cause.replace("the input", "the column")
            raise BrainError(cause, fix=error.fix) from None
        for part, column in zip(source.parts, columns, strict=True):
            found[part.name] = column.astype(float)
    return found


def _size(columns: dict[str, Floats]) -> int:
    shape = common_shape({f"the column '{name}'": c.shape for name, c in columns.items()}, None)
    if len(shape) != 1 or not shape[0]:
        raise no_rows()
    return shape[0]


def _items(brain: Brain, data: Any, size: int) -> tuple[dict[str, Floats], Tables]:
    """The lists, as `evaluate` takes them or else as `read_recording` gives them."""
    layout, known = engine_of(brain).layout(), keys_of(data)
    if layout.lists is None:
        return {}, Tables()
    names = [str(value.name) for value in layout.program.given]
    if not any(name in known for name in brain.model.lists):
        if layout.program.tables or not all(name in known for name in names):
            cause = f"the data does not have the list '{next(iter(brain.model.lists))}'"
            raise BrainError(cause, fix="Give its items as for evaluate, or fit to a recording.")
        return {name: np.asarray(data[name], float) for name in names}, Tables()
    listed = Listed(layout.lists, layout.lists.place(data, size), layout.fresh_tables(data))
    listed.refuse_nan()
    return dict(zip(names, listed.numbers(np.arange(size)), strict=True)), listed.tables


def _as_play(examples: Examples, program: Program, ids: Any) -> Examples:
    """Each id's rows are the steps of a new agent, with the random numbers of its own seed."""
    if program.team or program.actions:
        raise BrainError(
            f"columns cannot say what a team or the game's actions did for '{program.model.name}'",
            fix="Fit to a recording.",
        )
    labels = np.broadcast_to(0 if ids is None else ids, examples.size)
    _, firsts, agents = np.unique(labels, return_index=True, return_inverse=True)
    fresh = program.fresh_memory(np.arange(len(firsts), dtype=np.uint64))
    memory = {slot.name: row for slot, row in zip(program.memory, fresh, strict=True)}
    return by_agent(replace(examples, starts=firsts, memory=memory), agents)
