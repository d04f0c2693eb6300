"""`gumption run`: one decision from name=value words, or one for each row of a CSV file."""

from __future__ import annotations

import sys
from collections.abc import Generator, Mapping
from contextlib import closing, nullcontext
from itertools import chain

import click

import gumption
from gumption.cli.common import parse_assignments, takes_brain
from gumption.cli.rows import check_seconds, decimal_option, split_words, stepped
from gumption.support.files import replacing

_Values = Mapping[str, float | str]


@click.command("run")
@takes_brain
@click.argument("words", nargs=-1, metavar="[CSV] [NAME=VALUE]...")
@click.option(
    "--dt",
    type=float,
    callback=check_seconds,
    metavar="SECONDS",
    help="Take the rows as one agent's successive steps, each this long.",
)
@click.option("-o", "--output", metavar="PATH", help="Write here, and only if all goes well.")
@decimal_option
def command(
    brain: gumption.Brain,
    words: tuple[str, ...],
    dt: float | None,
    output: str | None,
    decimal: str | None,
) -> None:
    """Print what a brain decides, once or for each row of a CSV file.

    The CSV file may be - for standard input. Beside it, NAME=VALUE holds for every row.

    \b
      gumption run example:thrust distance=275 power=6.5
      gumption run example:guard recording.csv --dt 0.1 -o moods.csv
    """
    file, assignments = split_words(words)
    values = parse_assignments(brain, assignments)
    is_printed = output in (None, "-")
    if file or (not words and sys.stdin and not sys.stdin.isatty()):
        # A progress bar would be torn apart by rows that go to the same screen.
        progress = not (is_printed and sys.stdout.isatty())
        pieces = _table(brain, file, values, dt, decimal, progress=progress)
    else:
        pieces = _decision(brain, values, dt)
    target = nullcontext(sys.stdout.buffer) if is_printed else replacing(output or "")
    with closing(pieces), target as stream:
        for piece in pieces:
            stream.write(piece.encode(errors="replace"))
            stream.flush()


def _decision(
    brain: gumption.Brain, values: _Values, dt: float | None
) -> Generator[str, None, None]:
    decision = brain(**values)
    if dt is not None:
        decision = brain.agent().step(values, dt)
    for name, value in decision._asdict().items():
        text = f"{value + 0.0:.9g}" if isinstance(value, float) else str(value)
        yield f"{name} = {text.lower() if isinstance(value, bool) else text}\n"


def _table(
    brain: gumption.Brain,
    file: str | None,
    values: _Values,
    dt: float | None,
    decimal: str | None,
    *,
    progress: bool,
) -> Generator[str, None, None]:
    from gumption.cli import spreadsheet

    with spreadsheet.chunks_of(file or "-", progress=progress) as chunks:
        first = next(chunks, b"")
        if not (file or first):  # nothing was piped after all
            yield from _decision(brain, values, dt)
            return
        blocks = spreadsheet.read_blocks(
            chain([first], chunks), file or "-", brain.model, values, decimal
        )
        heading, choices = spreadsheet.header_text(brain.inputs + brain.outputs), brain.choices
        agent = brain.agent() if dt is not None else None
        for block in blocks:
            if agent:
                results = stepped(agent, block.values, block.rows, dt or 0.0)
            else:  # any spare column will do to say how many rows there are
                results = brain.evaluate(block.values or {"": range(block.rows)})
            cells = [spreadsheet.result_cells(v, choices.get(k, ())) for k, v in results.items()]
            yield heading + spreadsheet.rows_text(block.cells + cells)
            heading = ""
        yield heading
