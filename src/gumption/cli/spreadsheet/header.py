"""Finding the header row, its delimiter and each input's column."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gumption.cli.common import folded
from gumption.model import Input, Model
from gumption.support.errors import BrainError, closest

_DELIMITERS = ",;\t| "
_MOST_LINES_ABOVE = 100
_DECLARATION = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, list[int]]  # for each input that has any
    titles: int = 0  # lines of text above it


def find_header(
    batches: Iterator[list[str]], name: str, model: Model, wanted: Sequence[Input]
) -> tuple[Header, list[str]]:
    """The first row that names every required input, and the rest of the batch that it is in."""
    delimiters, number, seen, best = _DELIMITERS, 0, 0, None
    required = {part.name for part in wanted if part.default is None}
    for lines in batches:
        for position, line in enumerate(lines):
            number += 1
            if declared := _DECLARATION.fullmatch(line.strip(" \ufeff")):
                delimiters = declared[1]
            elif line.strip(_DELIMITERS + '"'):
                readings = (_reading(line, number, mark, model) for mark in delimiters)
                header = max(readings, key=_merit)
                if required <= header.columns.keys() and (header.columns or not wanted):
                    _check(header, name, model, wanted)
                    return replace(header, titles=seen), lines[position + 1 :]
                best = header if best is None or len(header.columns) > len(best.columns) else best
                if (seen := seen + 1) > _MOST_LINES_ABOVE:
                    raise _refusal(best, name, model, wanted)
    raise _refusal(best, name, model, wanted)


def _merit(header: Header) -> tuple[int, bool, bool]:
    """Names are often apart by spaces, so those divide cells only if that finds more inputs."""
    is_divided = len(header.names) > 1 and header.delimiter != " "
    # With one column, a comma in a number can only be part of the number.
    return len(header.columns), is_divided, not is_divided and header.delimiter == ";"


def _reading(line: str, number: int, delimiter: str, model: Model) -> Header:
    if delimiter == " ":
        line = " ".join(line.removeprefix("#").split())
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = []
    names = [cell.strip().removeprefix("\ufeff") for cell in cells]
    loose = [None if name in model.named else folded(name) for name in names]
    columns = {}
    for part in model.inputs:
        key = folded(part.name)
        exact = [k for k, name in enumerate(names) if name == part.name]
        if found := exact or [k for k, name in enumerate(loose) if key and name == key]:
            columns[part.name] = found
    return Header(number, delimiter, names, columns)


def _check(header: Header, name: str, model: Model, wanted: Sequence[Input]) -> None:
    where, owners = f"{name}, line {header.line}", dict[int, str]()
    for part in wanted:
        found = header.columns.get(part.name, [])
        if len(found) > 1:
            cause = f"columns {found[0] + 1} and {found[1] + 1} are both called '{part.name}'"
            raise BrainError(f"{where}: {cause}", fix="Rename or remove one of them.")
        if found and (other := owners.setdefault(found[0], part.name)) != part.name:
            cause = f"column {found[0] + 1} could be either '{other}' or '{part.name}'"
            raise BrainError(f"{where}: {cause}", fix="Spell it as the brain does.")
        if not found and (slip := closest(part.name, _spares(header, model), likeness=0.8)):
            cause = f"there is no input called '{slip}'"
            raise BrainError(f"{where}: {cause}", fix=f"Did you mean '{part.name}'?")


def _spares(header: Header, model: Model) -> list[str]:
    taken = {k for found in header.columns.values() for k in found}
    return [n for k, n in enumerate(header.names) if k not in taken and n not in model.named]


def _refusal(best: Header | None, name: str, model: Model, wanted: Sequence[Input]) -> BrainError:
    start = f"Start it with a row such as: {','.join(part.name for part in wanted)}"
    if best is None:
        return BrainError(f"{name}: it is empty", fix=start)
    missing = [p.name for p in wanted if p.default is None and p.name not in best.columns]
    slip = closest(missing[0], _spares(best, model)) if missing else None
    if not (slip or best.columns):
        return BrainError(f"{name}: no header row names the brain's inputs", fix=start)
    fix = f"Add it, or give it one value for every row: {missing[0]}=..."
    return BrainError(
        f"{name}, line {best.line}: there is no column for the input '{missing[0]}'",
        fix=f"Is '{slip}' a misspelling of it?" if slip else fix,
    )
