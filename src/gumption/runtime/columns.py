"""Checking the arrays that a program passes, before any kernel sees them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.model import Input, Model
from gumption.runtime.arguments import checked_dt, checked_input, keys_for, keys_of
from gumption.runtime.points import columns_of
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import BrainError

Array = NDArray[Any]

_NATIVE_DTYPES = frozenset(map(np.dtype, ("float64", "float32", "bool")))


def gather(
    model: Model, needed: Sequence[Input], given: Any, agents: int | None = None
) -> tuple[list[Array], tuple[int, ...]]:
    """A flat array or a scalar for each input, and the shape that the arrays share."""
    columns = list(map(checked_column, needed, _values(model, needed, given)))
    shapes = {column.shape for column in columns} - {()}
    shape = next(iter(shapes), ())
    if len(shapes) > 1 or (agents is not None and shape not in ((), (agents,))):
        raise _mismatch(needed, columns, agents)
    if len(shape) > 1:
        columns = [column.reshape(-1) if column.ndim else column for column in columns]
    if agents is None:
        return columns, shape or _shape_of(model, given)
    return columns, (agents,)


def _mismatch(needed: Sequence[Input], columns: Sequence[Array], agents: int | None) -> BrainError:
    pairs = zip(needed, columns, strict=True)
    (first, shape), *others = [(part.name, column.shape) for part, column in pairs if column.ndim]
    for name, other in others:
        if other != shape:
            return BrainError(
                f"the input '{name}' has {_size(other)} but '{first}' has {_size(shape)}",
                fix="Give every input one value for each agent, or a single number for all.",
            )
    cause = f"the input '{first}' has {_size(shape)}, for {agents:,} agents"
    return BrainError(cause, fix="Give one value for each agent, or a single number for all.")


def _values(model: Model, needed: Sequence[Input], given: Any) -> list[Any]:
    if type(given) is dict and not model.points:
        try:
            return [given[part.name] for part in needed]
        except KeyError:
            pass  # it has a default, or deserves a better message
    values: dict[str, Any] = {}
    for part, key in zip(needed, keys_for(model, needed, keys_of(given)), strict=True):
        if key is None or key == part.name:
            values[part.name] = _default(part) if key is None else given[key]
        elif part.name not in values:
            names = model.coordinates(key)
            columns = columns_of(given[key], len(names), f"the input '{key}'")
            values.update(zip(names, columns, strict=True))
    return [values[part.name] for part in needed]


def shared_shape(what: str, column: Array, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of the rows, once they have one more column."""
    if column.ndim and shape not in ((), column.shape):
        raise BrainError(
            f"{what} has {_size(column.shape)} but the other columns have {_size(shape)}",
            fix="Give it one value for each row, or a single number for all.",
        )
    return shape or column.shape


def dt_column(dt: Any, agents: int) -> Array:
    """The seconds since the last step: one number, or one for each agent."""
    if isinstance(dt, float) or not (column := masked_as_nan(dt)).ndim:
        return np.array(checked_dt(dt))
    if column.shape != (agents,) or column.dtype.kind not in "iuf":
        raise BrainError(
            f"dt has {_size(column.shape)} of {column.dtype}, for {agents:,} agents",
            fix="Give the seconds since the last step for each agent, or a single number for all.",
        )
    for extreme in (column.min(initial=0), column.max(initial=0)):
        checked_dt(extreme)
    return column.astype(np.float64, copy=False)


def _default(part: Input) -> float | None:
    """A flag's is a Boolean if it can be, so that leaving a flag out needs no other kernel."""
    return bool(part.default) if part.kind == "flag" and part.default in (0, 1) else part.default


def one_row(model: Model, given: Any, position: int) -> list[float]:
    """One row of columns that a step has accepted. An input that it did without is NaN."""
    row = []
    for part in model.inputs:
        try:
            column = masked_as_nan(_values(model, [part], given)[0])
            row.append(checked_input(part, column.item(position if column.ndim else 0)))
        except (BrainError, IndexError):
            row.append(np.nan)
    return row


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[0]:,} rows" if len(shape) == 1 else f"the shape {shape}"


def checked_column(part: Input, given: Any) -> Array:
    if type(given) is np.ndarray and given.dtype in _NATIVE_DTYPES and part.kind != "choice":
        return given
    try:
        column = masked_as_nan(given)
    except ValueError:
        raise BrainError(f"the rows of the input '{part.name}' differ in length") from None
    kind = column.dtype.kind
    if kind not in "biuf":
        return _convert_each(part, column)
    if not column.dtype.isnative or (kind == "f" and column.itemsize not in (4, 8)):
        column = column.astype(np.float64)
    if part.kind == "choice" and column.size:
        is_whole = kind != "f" or np.array_equal(column, np.floor(column))
        if not (is_whole and column.min() >= 0 and column.max() < len(part.options)):
            return _convert_each(part, column)
    return column


def _convert_each(part: Input, column: Array) -> Array:
    """For names of options, mixed objects and mistakes."""
    if column.dtype.kind in "mM":
        raise BrainError(f"the input '{part.name}' must be numbers, not {column.dtype}")
    indexes = {option: index for index, option in enumerate(part.options)}
    numbers = np.empty(column.size)
    for row, value in enumerate(column.reshape(-1).tolist()):
        try:
            is_name = isinstance(value, str) and value in indexes
            numbers[row] = indexes[value] if is_name else checked_input(part, value)
        except BrainError as error:
            where = f", in row {row}" if column.ndim else ""
            raise BrainError(error.cause + where, fix=error.fix) from None
    return numbers.reshape(column.shape)


def refuse_nan(needed: Sequence[Input], columns: Sequence[Array]) -> None:
    """Raise an error for the first row that holds a NaN, if any does."""
    found = [
        (int(np.argmax(is_nan)) if column.ndim else -1, position)
        for position, column in enumerate(columns)
        if (is_nan := np.isnan(column)).any()
    ]
    if found:
        row, position = min(found)
        where = f" in row {row}" if row >= 0 else ""
        raise BrainError(
            f"the input '{needed[position].name}' is NaN{where}", fix="Give it a number."
        )


def _shape_of(model: Model, given: Any) -> tuple[int, ...]:
    """The shape of a table none of whose arrays was needed, so that outputs still have its rows."""
    shapes = (np.shape(given[n])[: -1 if n in model.points else None] for n in keys_of(given))
    return next((shape for shape in shapes if shape), ())


class MemoryTable:
    """A crowd's memory, with a row for each memory and a column for each agent.

    It is read and written as floats, by agent. `blocks` are what kernels use: the rows that are
    floats, then those that are bytes, less any empty block. If a restore or `set_memory` brings
    a number that a byte cannot hold, all become floats. A step writes `spares` and then swaps, so
    a failed one has touched nothing.
    """

    def __init__(self, values: Array, byte_rows: Array) -> None:
        kinds = [(~byte_rows, np.float64), (byte_rows, np.int8)]
        self._byte_rows, self._agents = byte_rows, values.shape[1]
        self._rows = [rows for rows, _ in kinds if rows.any()]
        self._places = np.argsort(byte_rows, kind="stable").argsort().tolist()  # in the blocks
        self.blocks = [np.zeros((r.sum(), self._agents), kind) for r, kind in kinds if r.any()]
        self.spares = [np.empty_like(block) for block in self.blocks]
        self[:] = values

    def __getitem__(self, agents: Array | slice) -> Array:
        count = len(range(self._agents)[agents] if isinstance(agents, slice) else agents)
        values = np.empty((len(self._byte_rows), count))
        for rows, block in zip(self._rows, self.blocks, strict=True):
            values[rows] = block[:, agents]
        return values

    def of_agent(self, agent: int) -> list[float]:
        """One column, which is much quicker as a list than as an array."""
        stored = [value for block in self.blocks for value in block[:, agent].tolist()]
        return [stored[place] for place in self._places]

    def __setitem__(self, agents: Array | slice, values: Array) -> None:
        small = values[self._byte_rows]
        with np.errstate(invalid="ignore"):
            fits = small.astype(np.int8).astype(float).tobytes() == small.tobytes()
        if not fits:
            self.blocks, self._byte_rows = [self[:]], np.zeros_like(self._byte_rows)
            self._rows, self.spares = [~self._byte_rows], [np.empty_like(self.blocks[0])]
            self._places.sort()
        for rows, block in zip(self._rows, self.blocks, strict=True):
            block[:, agents] = values[rows]
