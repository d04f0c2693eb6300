"""The columns of a table for which there is no brain yet, and what kind of value each holds."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.examples import is_recording
from gumption.model import Input
from gumption.replay.columns import read_recording, steps_in
from gumption.runtime.arguments import keys_of
from gumption.runtime.columns import checked_column, common_shape
from gumption.runtime.results import is_choice, with_names
from gumption.spreadsheets.tables import CsvFile
from gumption.spreadsheets.words import FLAG_WORDS, fold_name
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import BrainError, suggest
from gumption.support.numbers import NumberFormat

MOST_OPTIONS = 12
_NOT_INPUTS = ("id", "dt")


class Column(NamedTuple):
    part: Input  # its name, kind and options
    numbers: Floats

    def as_given(self) -> NDArray[Any]:
        """A choice as the names of its options."""
        options = np.array(self.part.options)
        return options[self.numbers.astype(np.intp)] if self.part.options else self.numbers


def survey(
    data: Any, output: str, inputs: Sequence[str] | None, decimal: str | None, encoding: str | None
) -> list[Column]:
    """The output's column, and then those of `inputs`, or else all that could be inputs."""
    if not isinstance(data, str | os.PathLike):
        columns = _of_arrays(data, output, inputs)
    elif is_recording(data):
        recorded = [column.name for column in next(steps_in(data)).header.inputs]
        table = read_recording(data)
        whole = [name for name in recorded if name != output and _is_whole(table[name])]
        columns = _of_arrays(table, output, inputs or whole)
    else:
        columns = _of_csv(CsvFile(data, decimal, encoding), output, inputs)
    for part, numbers in columns:
        if not (is_finite := np.isfinite(numbers)).all():
            row = int(is_finite.argmin())
            cause = (
                f"row {row}: '{part.name}' is {'infinite' if np.isinf(numbers[row]) else 'empty'}"
            )
            raise BrainError(cause, fix="Give it a number, or leave the row or the column out.")
    return [_as_flag_if_it_is(column) for column in columns]


def _is_whole(column: Any) -> bool:
    return bool((column != "" if column.dtype.kind == "U" else np.isfinite(column)).all())


def _as_flag_if_it_is(column: Column) -> Column:
    part, numbers = column
    is_flag = not part.options and np.array_equal(np.unique(numbers), [0, 1])
    return Column(Input(part.name, "flag"), numbers) if is_flag else column


def _chosen(
    parts: dict[str, Input | None], output: str, inputs: Sequence[str] | None
) -> list[Input]:
    chosen = []
    others = (n for n, part in parts.items() if part and fold_name(n) not in _NOT_INPUTS)
    for name in (output, *(others if inputs is None else inputs)):
        found = next(
            (n for n in (name, *parts) if n in parts and fold_name(n) == fold_name(name)), None
        )
        if found is None:
            raise BrainError(f"the data has no column called '{name}'", fix=suggest(name, parts))
        if (part := parts[found]) is None:
            raise BrainError(
                f"the column '{found}' holds neither numbers nor a few options",
                fix=f"Fill in every row, with a number or with one of up to {MOST_OPTIONS} words.",
            )
        if part not in chosen:
            chosen.append(part)
    return chosen


def _of_arrays(data: Any, output: str, inputs: Sequence[str] | None) -> list[Column]:
    names = [name for name in keys_of(data) if isinstance(name, str)]
    arrays = {name: masked_as_nan(_by_name(data[name])) for name in names}
    parts: dict[str, Input | None] = dict.fromkeys(names)
    for name, column in arrays.items():
        if column.ndim == 1 and column.dtype.kind in "biuf":
            parts[name] = Input(name)
        elif column.ndim == 1 and column.dtype.kind in "UOT":
            values = list(dict.fromkeys(column.tolist()))
            if all(isinstance(value, str) for value in values):
                parts[name] = _choice(name, values)
    chosen = _chosen(parts, output, inputs)
    common_shape({f"the column '{part.name}'": arrays[part.name].shape for part in chosen}, None)
    return [Column(part, checked_column(part, arrays[part.name]).astype(float)) for part in chosen]


def _by_name(column: Any) -> Any:
    return with_names(column) if is_choice(column) else column


def _of_csv(file: CsvFile, output: str, inputs: Sequence[str] | None) -> list[Column]:
    header = file.header([Input(name) for name in (output, *(inputs or ()))])
    parts: dict[str, Input | None] = {}
    for name, words in file.words(header, 4 * MOST_OPTIONS).items():
        filled = list(filter(None, words))
        is_numeric = 2 * sum(map(_is_number, filled)) > len(filled)
        parts[name] = Input(name) if is_numeric else _choice(name, words)
    chosen = _chosen(parts, output, inputs)
    columns, _ = file.read((), chosen)
    return [Column(part, columns[part.name]) for part in chosen]


def _choice(name: str, words: Sequence[str]) -> Input | None:
    """Spellings that differ only in case or spacing are one option."""
    options = {fold_name(word): word for word in reversed(words)}
    if "" in options or not 0 < len(options) <= MOST_OPTIONS:
        return None
    return Input(name, "choice", options=tuple(sorted(options.values())))


def _is_number(word: str) -> bool:
    for mark in ".,":
        with suppress(BrainError):
            return word.lower() in FLAG_WORDS or bool(NumberFormat(mark).plain(word))
    return False
