"""Points as a program sees them: whole, where the model and the tape have their coordinates."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.model import Model
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import BrainError


def joined(
    model: Model, values: Mapping[str, Any], join: Callable[[list[Any]], Any] = tuple
) -> dict[str, Any]:
    """The values, with all of a point's coordinates together under its name."""
    result: dict[str, Any] = {}
    for name, members in model.grouped(values).items():
        result[name] = join([values[m] for m in members]) if members[1:] else values[name]
    return result


def flattened(model: Model, values: Mapping[str, Any]) -> dict[str, Any]:
    """Results with each point, or array of them, back under the names of its coordinates."""
    result: dict[str, Any] = {}
    for name, value in values.items():
        numbers = [value] if name not in model.points else getattr(value, "T", value)
        result.update(zip(model.coordinates(name), numbers, strict=True))
    return result


def stacked(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.stack(columns, axis=-1)


def split(model: Model, given: Mapping[str, Any], what: str) -> dict[str, Any]:
    """Values by name, with each point, or array of them, under the names of its coordinates."""
    result: dict[str, Any] = {}
    for name, value in given.items():
        if name in model.points:
            refuse_both(model, name, given)
            names = model.coordinates(name)
            points = checked_points(value, len(names), f"{what} '{name}'")
            result.update({each: points[..., axis] for axis, each in enumerate(names)})
        else:
            result[name] = value
    return result


def refuse_both(model: Model, point: str, names: Collection[Any]) -> None:
    for name in model.coordinates(point):
        if name in names:
            raise BrainError(f"both '{point}' and '{name}' were given", fix="Keep one of the two.")


def checked_points(value: Any, size: int, what: str) -> NDArray[Any]:
    """One point, or an array whose last axis holds the coordinates."""
    try:
        points = masked_as_nan(value)
        if points.shape == (0,):
            points = np.empty((0, size))
        elif points.dtype == object and points.ndim:  # a data frame's column of tuples
            points = masked_as_nan(points.tolist())
    except ValueError:
        raise BrainError(f"the rows of {what} differ in length") from None
    if points.shape[-1:] != (size,):
        found = f"an array of the shape {points.shape}" if points.ndim else f"{value!r:.60}"
        raise BrainError(
            f"{what} is a point of {size} numbers, but was given {found}",
            fix=f"Give it one point, or for many agents an array of the shape (n, {size}).",
        )
    return points


def coordinates_of(value: Any, size: int, name: str) -> list[Any]:
    """The items of one agent's point, which may be any sequence."""
    try:
        if not isinstance(value, str | bytes | Mapping) and len(value) == size:
            return list(value) if hasattr(value, "iloc") else [value[k] for k in range(size)]
    except (TypeError, LookupError):
        pass
    is_many = len(getattr(value, "shape", ())) > 1
    raise BrainError(
        f"the input '{name}' must be a point of {size} numbers, not {value!r:.60}",
        fix="For arrays, use evaluate or a crowd." if is_many else f"Write it like {(0,) * size}.",
    )
