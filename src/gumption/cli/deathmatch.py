"""The options and the table that `demo arena` and `demo doom` share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import click

_Command = Callable[..., None]


def match_options(*, bots: str, minutes: float) -> Callable[[_Command], _Command]:
    """Adds the options that say who plays, for how long, and what is shown."""
    options = (
        click.option(
            "--bots",
            default=bots,
            show_default=True,
            metavar="A,B",
            help="veteran, breaker or the paths of your own brains.",
        ),
        click.option("--matches", type=click.IntRange(1), default=1, help="How many to play."),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**31),
            default=0,
            help="Of the first match; each later one adds 1.",
        ),
        click.option(
            "--minutes",
            type=click.FloatRange(0, 600, min_open=True),
            default=minutes,
            callback=_not_nan,
            show_default=True,
            help="The length of a match.",
        ),
        click.option("--headless", is_flag=True, help="Play at full speed, with no window."),
        click.option("--json", "as_json", is_flag=True, help="Print the results as JSON."),
        click.option(
            "--record",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Save the first 45 seconds as a .gif, .webp or .png animation.",
        ),
    )

    def add(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _not_nan(context: click.Context, option: click.Parameter, value: float) -> float:
    if math.isnan(value):  # which is outside no range
        raise click.BadParameter("it must be a number")
    return value


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A name on the left, then columns of numbers."""
    lines = [[str(cell) for cell in row] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]))
