"""Checking what a program passes: inputs, dt, params and seeds."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from math import inf, isnan
from numbers import Integral
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.model import Input, Model, Param
from gumption.runtime.points import coordinates_of, refuse_both, split
from gumption.runtime.results import Choice
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import BrainError, closest, suggest


class _NoTime(float):
    """The default of `dt`: zero, but told apart from a zero that a program gives on purpose."""


NO_DT: float = _NoTime()

Seed = int | EllipsisType | None


def default_seeds() -> Iterator[int]:
    """For agents and crowds that are given none. Each leaves room for a crowd's ids."""
    return count(0, 2**32)


_default_seeds = default_seeds()  # for the whole process, since a file may be loaded many times


def keys_of(given: Any) -> Collection[Any]:
    """The names in a mapping, a data frame or a structured array."""
    if isinstance(given, (dict, Mapping)):  # dict is much the quicker test
        return given.keys()
    names = getattr(getattr(given, "dtype", None), "names", None)
    for attribute in ("column_names", "columns"):
        names = getattr(given, attribute, None) if names is None else names
    if names is None and hasattr(given, "keys"):
        names = given.keys()
    if names is None:
        raise BrainError(
            f"inputs must be given by name, not as {type(given).__name__}",
            fix="Pass a dict, a data frame or a structured array.",
        )
    return dict.fromkeys(names)


def input_names(model: Model) -> tuple[str, ...]:
    return tuple(model.grouped(part.name for part in model.inputs))


def keys_for(model: Model, needed: Iterable[Input], names: Collection[Any]) -> list[str | None]:
    """Which of `names` has each input: its own, its point's, or None if it takes its default."""
    keys: list[str | None] = []
    for part in needed:
        if (point := model.point_of.get(part.name)) and point in names:
            refuse_both(model, point, names)
            keys.append(point)
        elif part.name in names:
            keys.append(part.name)
        else:
            _check_absent(model, part, names)
            keys.append(None)
    return keys


def _check_absent(model: Model, part: Input, names: Collection[Any]) -> None:
    """Spare names are fine, unless one looks like a misspelling of an input that is absent."""
    absent = model.point_of.get(part.name, part.name)
    if any(name in names for name in model.coordinates(absent)):
        absent = part.name
    known = {*input_names(model), *model.lists, *(other.name for other in model.inputs)}
    unknown = [name for name in names if isinstance(name, str) and name not in known]
    if part.default is None:
        if typo := closest(absent, unknown):
            fix = f"'{typo}' was given: is it a misspelling?"
        else:
            fix = f"The inputs are: {', '.join(input_names(model))}."
        raise BrainError(f"the input '{absent}' is missing", fix=fix)
    if typo := closest(absent, unknown, likeness=0.8) or closest(part.name, unknown, likeness=0.8):
        raise BrainError(f"there is no input called '{typo}'", fix=f"Did you mean '{absent}'?")


def by_name(model: Model, values: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call as a mapping. Here, as in any call, an unknown name is an error."""
    names = input_names(model)
    given: dict[str, Any] = {}
    if len(values) == 1 and hasattr(values[0], "keys"):  # a mapping, as `step` takes
        given, values = {name: values[0][name] for name in keys_of(values[0])}, ()
    if len(values) > len(names):
        cause = f"{len(values)} values were given for {len(names)} inputs"
        raise BrainError(cause, fix=f"The inputs are: {', '.join(names)}.")
    given.update(zip(names, values, strict=False))
    for name in named:
        if name in given:
            raise BrainError(f"the input '{name}' was given twice", fix="Give it once.")
        if name not in (*names, *model.lists) and model.point_of.get(name) not in names:
            fix = suggest(name, [*names, *model.lists])
            if name == "dt":
                fix = "No time passes in a call. Write brain.agent().step({...}, dt=...)."
            elif isinstance(model.named.get(model.coordinates(name)[0]), Param):
                fix = f"It is a param. Write brain.agent(params={{'{name}': ...}})."
            raise BrainError(f"there is no input called '{name}'", fix=fix)
    return {**given, **named}


def refuse_kept_names(kept: Mapping[str, str], names: Iterable[Any]) -> None:
    """A spare name is ignored, which is not what someone who names a param or a memory expects."""
    for name in names:
        if name in kept:
            call = "set_memory" if kept[name] == "memory" else "set_params"
            fix = f"Call {call}({{'{name}': ...}}) on an agent or a crowd"
            if kept[name] == "param":
                fix += f", or pass params={{'{name}': ...}} to evaluate"
            raise BrainError(f"'{name}' is a {kept[name]}, and not an input", fix=f"{fix}.")


def checked_reading(model: Model, index: int, value: Any, *, is_whole: bool = True) -> float:
    """The number for one of the model's inputs, where a coordinate is given as a whole point."""
    part = model.inputs[index]
    if is_whole and (point := model.point_of.get(part.name)):
        names = model.coordinates(point)
        value = coordinates_of(value, len(names), point)[names.index(part.name)]
    return checked_input(part, value)


def checked_input(part: Input, value: Any) -> float:
    """One input's value as a number."""
    if part.kind == "choice" and isinstance(value, Choice):
        value = value.options[value]
    if part.kind == "choice" and isinstance(value, str):
        if value not in part.options:
            cause = f"the input '{part.name}' has no option '{value}'"
            raise BrainError(cause, fix=suggest(value, part.options))
        return float(part.options.index(value))
    result = checked_float(value, f"the input '{part.name}'")
    if part.kind == "choice" and result not in range(len(part.options)):
        cause = f"the input '{part.name}' has no option number {result:g}"
        raise BrainError(cause, fix=f"Use a name, or an index from 0 to {len(part.options) - 1}.")
    return result


def checked_float(value: Any, what: str) -> float:
    if type(value) in (float, bool) and not isnan(value):
        return float(value)
    try:
        if isinstance(value, str | bytes | complex | np.complexfloating) or np.ndim(value):
            raise TypeError
        result = float(masked_as_nan(value) if isinstance(value, np.ndarray) else value)
    except OverflowError:
        return inf if value > 0 else -inf
    except (TypeError, ValueError):
        fix = "For arrays, use evaluate or a crowd." if hasattr(value, "shape") else None
        raise BrainError(f"{what} must be a number, not {value!r:.60}", fix=fix) from None
    if isnan(result):
        raise BrainError(f"{what} is NaN", fix="Give it a number.")
    return result


def missing_dt(model: Model) -> BrainError:
    return BrainError(
        f"the brain '{model.name}' uses time, and its step was given no dt",
        fix="Pass the seconds since the last step, such as dt=1/60, or dt=0 to hold time still.",
    )


def checked_dt(dt: Any) -> float:
    result = float(dt) if isinstance(dt, float) and not isnan(dt) else checked_float(dt, "dt")
    if not 0 <= result < inf:
        raise BrainError(f"dt cannot be {result:g}", fix="Give the seconds since the last step.")
    return result


def checked_int(value: Any, what: str, limit: int = 2**63) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) < limit:
        raise BrainError(
            f"{what} must be a whole number from 0 to {limit - 1:,}, not {value!r:.60}"
        )
    return int(value)


def checked_seed(seed: Any) -> int:
    """None gives a fresh one, of few enough bits for any reader of JSON, and `...` the next."""
    if seed is ...:
        return next(_default_seeds)
    return int.from_bytes(os.urandom(6)) if seed is None else checked_int(seed, "a seed")


def find_param(model: Model, name: str) -> Param:
    part = model.named.get(name)
    if not isinstance(part, Param):
        fix = suggest(str(name), model.grouped(model.param_values))
        raise BrainError(f"there is no param called '{name}'", fix=fix)
    return part


def checked_params(
    model: Model, given: Mapping[str, ArrayLike], size: int | None
) -> dict[str, NDArray[np.float64]]:
    """Values for some params, inside their ranges: one number each, or `size` (None for any)."""
    checked = {}
    for name, values in split(model, given, "the param").items():
        param = find_param(model, name)
        numbers = masked_as_nan(values)
        fits = size is None or numbers.shape in ((), (size,))
        if numbers.dtype.kind not in "biuf" or not fits:
            wanted = "a number" if size in (1, None) else f"a number, or {size:,} of them"
            raise BrainError(f"the param '{name}' takes {wanted}")
        is_inside = (numbers >= param.low) & (numbers <= param.high)
        if not is_inside.all():
            cause = f"the param '{name}' cannot be {numbers[~is_inside].flat[0]:g}"
            raise BrainError(cause, fix=f"Keep it from {param.low:g} to {param.high:g}.")
        checked[name] = numbers.astype(float)
    return checked
