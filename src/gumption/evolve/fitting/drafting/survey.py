"""The columns of a table for which there is no brain yet, and what kind of value each holds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.examples import Where, no_rows, refuse_unless_usable
from gumption.evolve.fitting.holdout import held_out
from gumption.evolve.fitting.recordings import is_recording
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

    @property
    def is_number(self) -> bool:
        return self.part.kind == "number"

    @property
    def option_count(self) -> int:
        """Of a choice or a flag."""
        return len(self.part.options) or 2

    def as_given(self) -> NDArray[Any]:
        """A choice as the names of its options."""
        options = np.array(self.part.options)
        return options[self.numbers.astype(np.intp)] if self.part.options else self.numbers


class Survey(NamedTuple):
    output: Column
    inputs: list[Column]
    is_play: bool  # the rows are successive steps
    recorded_brain: str | None = None

    def held_out(self, holdout: Any, seed: int) -> Mask:
        return held_out(len(self.output.numbers), holdout, seed, is_play=self.is_play)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {column.part.name: column.as_given() for column in (self.output, *self.inputs)}


def survey(
    data: Any, output: str, inputs: Sequence[str] | None, decimal: str | None, encoding: str | None
) -> Survey:
    """Without `inputs`, it has all the columns that could be inputs."""
    if not isinstance(data, str | os.PathLike):
        return _of_arrays(data, output, inputs)
    if not is_recording(data):
        return _of_csv(CsvFile(data, decimal, encoding), output, inputs)
    header, table = next(steps_in(data)).header, read_recording(data)
    whole = [column.name for column in header.inputs if _is_whole(table[column.name])]
    return _of_arrays(table, output, inputs or whole)._replace(recorded_brain=header.brain)


def _is_whole(column: Any) -> bool:
    return bool((column != "" if column.dtype.kind == "U" else np.isfinite(column)).all())


def _checked(
    parts: Sequence[Input], columns: Mapping[str, Floats], where: Where, *, is_play: bool
) -> Survey:
    """The first of the parts is the output. A column of 0 and 1 becomes a flag."""
    found = []
    for part in parts:
        numbers = columns[part.name]
        if not numbers.size:
            raise no_rows()
        refuse_unless_usable(part.name, numbers, where)
        is_flag = not part.options and np.array_equal(np.unique(numbers), [0, 1])
        found.append(Column(Input(part.name, "flag") if is_flag else part, numbers))
    return Survey(found[0], found[1:], is_play)


def _chosen(
    parts: dict[str, Input | None], output: str, inputs: Sequence[str] | None
) -> list[Input]:
    """The output and then the inputs. A part is None if its column is of no use."""
    if inputs is None:
        inputs = [n for n, part in parts.items() if part and fold_name(n) not in _NOT_INPUTS]
    folded = {fold_name(name): name for name in reversed(parts)}
    chosen = {}
    for asked in map(str, (output, *inputs)):
        name = asked if asked in parts else folded.get(fold_name(asked))
        if name is None:
            fix = suggest(asked, parts) if parts else "Give the columns names that are text."
            raise BrainError(f"the data has no column called '{asked}'", fix=fix)
        if (part := parts[name]) is None:
            raise BrainError(
                f"the column '{name}' holds neither numbers nor a few options",
                fix=f"Fill in every row, with a number or with one of up to {MOST_OPTIONS} words.",
            )
        chosen[name] = part
    return list(chosen.values())


def _of_arrays(data: Any, output: str, inputs: Sequence[str] | None) -> Survey:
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
    columns = {part.name: checked_column(part, arrays[part.name]).astype(float) for part in chosen}
    is_play = _is_play(names, chosen) or "(dt)" in names
    return _checked(chosen, columns, "row {}".format, is_play=is_play)


def _is_play(names: Iterable[str], chosen: Sequence[Input]) -> bool:
    return "dt" in names and all(part.name != "dt" for part in chosen)


def _by_name(column: Any) -> Any:
    return with_names(column) if is_choice(column) else column


def _of_csv(file: CsvFile, output: str, inputs: Sequence[str] | None) -> Survey:
    header = file.header([Input(name) for name in (output, *(inputs or ()))])
    parts: dict[str, Input | None] = {}
    for name, words in file.words(header, 4 * MOST_OPTIONS).items():
        filled = list(filter(None, words))
        is_numeric = 2 * sum(map(_is_number, filled)) > len(filled)
        spellings = {fold_name(word): word for word in reversed(words)}  # case and spacing aside
        parts[name] = Input(name) if is_numeric else _choice(name, [*spellings.values()])
    chosen = _chosen(parts, output, inputs)
    columns, lines = file.read((), chosen)
    is_play = _is_play(map(fold_name, header.names), chosen)
    return _checked(chosen, columns, lambda row: f"{file.name}, line {lines[row]}", is_play=is_play)


def _choice(name: str, options: Sequence[str]) -> Input | None:
    if "" in options or not 0 < len(options) <= MOST_OPTIONS:
        return None
    return Input(name, "choice", options=tuple(sorted(options)))


def _is_number(word: str) -> bool:
    for mark in ".,":
        with suppress(BrainError):
            return word.lower() in FLAG_WORDS or bool(NumberFormat(mark).plain(word))
    return False
