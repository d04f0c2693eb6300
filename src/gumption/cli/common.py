"""Arguments that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import gumption

FLAG_WORDS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}


def brain_path(file: str) -> Path:
    """FILE is a path, or `example:NAME` for one of the examples."""
    kind, colon, name = file.partition(":")
    return gumption.example(name) if colon and kind == "example" else Path(file)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --format, --dialect and --block, whose values suit `gumption.load`."""
    for name, description in (
        ("--block", "Which function block of an FCL file (default: the first)."),
        ("--dialect", "Whose rules to read it by, if the text does not make that plain."),
        ("--format", "brain, fcl, fll, fis or xml, if its extension does not say."),
    ):
        command = click.option(name, metavar="NAME", help=description)(command)
    return command


def takes_brain(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the FILE argument and `reading_options`, and passes the loaded `brain` instead."""

    @wraps(command)
    def loading(file: str, format: str, dialect: str, block: str, **options: Any) -> None:
        brain = gumption.load(brain_path(file), format=format, dialect=dialect, block=block)
        command(brain=brain, **options)

    return click.argument("file")(reading_options(loading))


def parse_assignments(brain: gumption.Brain, words: Iterable[str]) -> dict[str, float | str]:
    """Inputs from `name=value` words. A value is a number, true or false, or an option."""
    values: dict[str, float | str] = {}
    for word in words:
        name, equals, text = (piece.strip() for piece in word.rpartition("="))
        if not equals:
            raise click.UsageError(f"'{word}' is not of the form name=value")
        if name in values:
            raise click.UsageError(f"'{name}' was given twice")
        if text in brain.choices.get(name, ()):
            values[name] = text
            continue
        try:
            values[name] = FLAG_WORDS[text.lower()] if text.lower() in FLAG_WORDS else float(text)
        except ValueError:
            values[name] = text  # the brain says what is wrong with it
    return values
