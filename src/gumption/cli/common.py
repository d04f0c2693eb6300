"""Arguments and checks that several commands share."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from math import inf
from pathlib import Path
from typing import Any

import click

import gumption
from gumption.formats import source_paths
from gumption.spreadsheets.words import FLAG_WORDS, option_index
from gumption.support.errors import BrainError
from gumption.support.files import StrPath, check_not_input

READING_OPTIONS = {
    "format": "brain, fcl, fll, fis or xml, if its extension does not say.",
    "dialect": "The tool whose conventions the file follows, if its text does not show that.",
    "block": "Which function block of an FCL file that has several.",
    "encoding": "The encoding of input files that are not Unicode, such as cp1250.",
}

_MARKS = {"point": ".", "comma": ","}


def brain_path(file: str) -> Path:
    """FILE is a path, or `example:NAME` for one of the examples."""
    kind, colon, name = file.partition(":")
    return gumption.example(name) if colon and kind == "example" else Path(file)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options whose values suit `gumption.load`."""
    for name, description in reversed(READING_OPTIONS.items()):
        command = click.option(f"--{name}", metavar="NAME", help=description)(command)
    return command


def takes_brain(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the FILE argument and `reading_options`, and passes the loaded `brain` instead."""

    @wraps(command)
    def loading(file: str, **options: Any) -> None:
        reading = {name: options.pop(name) for name in READING_OPTIONS}
        brain = gumption.load(brain_path(file), **reading)
        command(brain=brain, **options)

    return click.argument("file")(reading_options(loading))


def protect(output: StrPath, inputs: Iterable[StrPath], what: str = "an input") -> None:
    """An output that is also an input is a mistake in the command line."""
    try:
        check_not_input(output, inputs, what)
    except BrainError as error:
        raise click.UsageError(f"{error.cause}. {error.fix}") from None


def protect_brain(output: StrPath, brain: gumption.Brain) -> None:
    protect(output, source_paths(brain.model), "the brain itself, or a file that it uses")


def check_outputs(outputs: Iterable[Path | None], inputs: Sequence[StrPath]) -> None:
    """Find out before the work, and not after it, that a file cannot be written."""
    paths = [path for path in outputs if path]
    for path in paths:
        protect(path, inputs, "an input, and results need their own file")
        if not path.parent.is_dir():
            raise click.UsageError(f"There is no folder {path.parent} for {path.name}.")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        if sum(path.resolve() == other.resolve() for other in paths) > 1:
            raise click.UsageError(f"{path} is named twice; the results each need their own file.")


def parse_assignments(brain: gumption.Brain, words: Iterable[str]) -> dict[str, float | str]:
    """Inputs from `name=value` words. A value is a number, true or false, or an option."""
    values: dict[str, float | str] = {}
    for word in words:
        name, equals, text = (piece.strip() for piece in word.rpartition("="))
        if not equals:
            raise click.UsageError(f"'{word}' is not of the form name=value")
        if name in values:
            raise click.UsageError(f"'{name}' was given twice")
        if name in brain.model.points:
            each = " ".join(f"{coordinate}=..." for coordinate in brain.model.coordinates(name))
            raise click.UsageError(f"'{name}' is a point: give its numbers as {each}")
        if options := brain.choices.get(name):
            try:
                values[name] = options[option_index(options, text)]
            except BrainError as error:
                raise BrainError(f"the input '{name}': {error.cause}", fix=error.fix) from None
            continue
        try:
            values[name] = FLAG_WORDS[text.lower()] if text.lower() in FLAG_WORDS else float(text)
        except ValueError:
            values[name] = text  # the brain says what is wrong with it
    return values


def split_words(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The CSV file among some words, if there is one, and the name=value words."""
    files = [word for word in words if "=" not in word or _is_file(word)]
    if len(files) > 1:
        raise click.UsageError(
            f"'{files[0]}' and '{files[1]}' cannot both be the CSV file. "
            "Write inputs as name=value, with no spaces."
        )
    return (files[0] if files else None), [word for word in words if word not in files]


def _is_file(word: str) -> bool:
    return word.lower().endswith((".csv", ".tsv", ".txt")) and Path(word).is_file()


decimal_option = click.option(
    "--decimal",
    type=click.Choice(list(_MARKS)),
    callback=lambda _context, _option, word: _MARKS.get(word),
    help="The decimal mark of a CSV or .asc file, if its numbers are ambiguous.",
)


def given_encoding() -> str | None:
    """The running command's --encoding, which holds for its CSV file as for its brain."""
    encoding: str | None = click.get_current_context().params["encoding"]
    return encoding


def check_duration(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < inf:
        raise click.BadParameter(f"{value:g} is not a length of time")
    return value
