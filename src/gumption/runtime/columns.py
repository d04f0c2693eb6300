"""Checking the arrays that a program passes, before any kernel sees them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

import numpy as np

from gumption.model import Input, Model
from gumption.runtime.arguments import checked_dt, checked_input, keys_for, keys_of
from gumption.runtime.points import checked_points, stacked
from gumption.runtime.results import is_choice, with_names
from gumption.support.arrays import Array, masked_as_nan
from gumption.support.errors import BrainError

NATIVE_DTYPES = frozenset(map(np.dtype, ("float64", "float32", "bool")))


class Source(NamedTuple):
    """Where one input, or all of a point, is found among a program's columns."""

    name: str
    parts: tuple[Input, ...]
    default: float | None = None  # if it is not among them

    @property
    def label(self) -> str:
        return f"the input '{self.name}'"

    def checked(self, given: Any) -> Array:
        """Its numbers, as an array that a kernel can read. A point's last axis has its parts."""
        value = given[self.name] if self.default is None else self.default
        if len(self.parts) == 1:
            return checked_column(self.parts[0], value)
        points = checked_points(value, len(self.parts), self.label)
        if points.dtype in NATIVE_DTYPES or (points.ndim > 1 and points.dtype == np.int64):
            return points
        axes = np.moveaxis(points, -1, 0)
        return stacked([*map(checked_column, self.parts, axes)]).astype(float)

    def rows_in(self, array: Array) -> tuple[int, ...]:
        """The shape of the rows in its numbers, which is () if one value serves them all."""
        return array.shape if len(self.parts) == 1 else array.shape[:-1]

    def columns_in(self, array: Array) -> list[Array]:
        return [array] if len(self.parts) == 1 else [array[..., k] for k in range(len(self.parts))]


Numbered = tuple[Source, list[int]]  # with the places of its parts among the model's inputs


def sources_of(model: Model, needed: Sequence[Input], names: Collection[Any]) -> list[Source]:
    """Where the inputs are among columns with these names, or an error that says what is amiss."""
    sources = {}
    for part, key in zip(needed, keys_for(model, needed, names), strict=True):
        if key is None:
            # A flag's is a Boolean if it can be, so that leaving a flag out needs no other kernel.
            is_boolean = part.kind == "flag" and part.default in (0, 1)
            default = bool(part.default) if is_boolean else part.default
            sources[part.name] = Source(part.name, (part,), default)
        else:
            parts = (cast(Input, model.named[name]) for name in model.coordinates(key))
            sources[key] = Source(key, tuple(parts))
    return list(sources.values())


def common_shape(
    shapes: Mapping[str, tuple[int, ...]], agents: int | None, noun: str = "agent"
) -> tuple[int, ...]:
    """The shape that columns share. The keys say what each is, for an error."""
    (first, shape), *others = [pair for pair in shapes.items() if pair[1]] or [("", ())]
    for what, other in others:
        if other != shape:
            raise BrainError(
                f"{what} has {_size(other)} but {first.removeprefix('the input ')} "
                f"has {_size(shape)}",
                fix=f"Give every input one value for each {noun}, or a single number for all.",
            )
    if agents is not None and shape not in ((), (agents,)):
        cause = f"{first} has {_size(shape)}, for {agents:,} agents"
        raise BrainError(cause, fix="Give one value for each agent, or a single number for all.")
    return shape if agents is None else (agents,)


def refuse_column_as_point(source: Source, given: Any, shape: tuple[int, ...]) -> None:
    """With two rows, a column of two numbers could pass for one point that serves them both."""
    size = len(source.parts)
    if size == 1 or shape != (size,):
        return
    value = given[source.name]
    if not hasattr(value, "dtype") or (column := np.asarray(value)).shape != shape:
        return
    is_float_array = type(value) is np.ndarray and column.dtype.kind == "f"
    is_point = is_float_array and isinstance(given, Mapping)  # a table holds only columns
    if not is_point and column.dtype != object:
        raise BrainError(
            f"the input '{source.name}' is a point of {size} numbers, "
            "but was given a column with one number for each row",
            fix=f"Give it an array of the shape (n, {size}), or one point for all as a tuple.",
        )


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


def sources_among(model: Model, names: Collection[Any]) -> list[Numbered]:
    """Every input that columns with these names can give."""
    numbers, found = {part.name: k for k, part in enumerate(model.inputs)}, {}
    for part in model.inputs:
        with suppress(BrainError):
            (source,) = sources_of(model, [part], names)
            found[source.name] = source, [numbers[each.name] for each in source.parts]
    return list(found.values())


def read_rows(sources: list[Numbered], given: Any, places: Array, rows: Array) -> None:
    """Fill each input's row from columns that a step has accepted, or with NaN if it had none."""
    rows.fill(np.nan)
    for source, parts in sources:
        with suppress(BrainError, IndexError):
            numbers = source.checked(given)
            chosen = numbers[places] if source.rows_in(numbers) else numbers
            for part, column in zip(parts, source.columns_in(chosen), strict=True):
                rows[part] = column


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[0]:,} rows" if len(shape) == 1 else f"the shape {shape}"


def checked_column(part: Input, given: Any) -> Array:
    if type(given) is np.ndarray and given.dtype in NATIVE_DTYPES and part.kind != "choice":
        return given
    if is_choice(given) and part.options not in ((), given.options):
        given = with_names(given)  # another choice's, so go by name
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
    if indexes and column.dtype.kind in "UO":
        with suppress(KeyError, TypeError):  # unless some are not names
            found = map(indexes.__getitem__, column.reshape(-1).tolist())
            return np.fromiter(found, float, column.size).reshape(column.shape)
    numbers = np.empty(column.size)
    for row, value in enumerate(column.reshape(-1).tolist()):
        try:
            numbers[row] = checked_input(part, value)
        except BrainError as error:
            where = f", in row {row}" if column.ndim else ""
            raise BrainError(error.cause + where, fix=error.fix) from None
    return numbers.reshape(column.shape)


def refuse_nan(needed: Sequence[Input], columns: Sequence[Array]) -> None:
    """Raise an error for the first row that holds a NaN, if any does."""
    found = [
        (int(np.argmax(is_nan)) if column.ndim else -1, position)
        for position, column in enumerate(columns)
        if np.count_nonzero(is_nan := np.isnan(column))
    ]
    if found:
        row, position = min(found)
        where = f" in row {row}" if row >= 0 else ""
        raise BrainError(
            f"the input '{needed[position].name}' is NaN{where}", fix="Give it a number."
        )


def shape_of(model: Model, given: Any) -> tuple[int, ...]:
    """The shape of a table none of whose arrays was needed, so that outputs still have its rows."""
    names = (name for name in keys_of(given) if name not in model.lists)
    shapes = (np.shape(given[n])[: -1 if n in model.points else None] for n in names)
    return next((shape for shape in shapes if shape), ())
