"""What commands share that take rows of inputs from a CSV file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path

import click

_MARKS = {"point": ".", "comma": ","}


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


def decimal_option(command: Callable[..., None]) -> Callable[..., None]:
    return click.option(
        "--decimal",
        type=click.Choice(list(_MARKS)),
        callback=lambda _context, _option, word: _MARKS.get(word),
        help="The CSV file's decimal mark, if its numbers are ambiguous.",
    )(command)


def given_encoding() -> str | None:
    """The running command's --encoding, which holds for its CSV file as for its brain."""
    encoding: str | None = click.get_current_context().params["encoding"]
    return encoding


def check_seconds(_: click.Context, __: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds < inf:
        raise click.BadParameter(f"{seconds:g} is not a length of time in seconds")
    return seconds
