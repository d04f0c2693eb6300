"""`gumption run`: one decision from name=value words, or one for each row of a CSV file."""

from __future__ import annotations

import sys
from collections.abc import Generator, Mapping
from contextlib import closing, nullcontext, suppress
from io import UnsupportedOperation
from itertools import chain

import click

import gumption
from gumption.cli.common import (
    check_duration,
    decimal_option,
    given_encoding,
    parse_assignments,
    protect_brain,
    split_words,
    takes_brain,
)
from gumption.support.files import is_same_file, replacing

_Values = Mapping[str, float | str]


@click.command("run")
@takes_brain
@click.argument("words", nargs=-1, metavar="[CSV] [NAME=VALUE]...")
@click.option(
    "--dt",
    type=float,
    callback=check_duration,
    metavar="SECONDS",
    help="Take the rows as one agent's successive steps, each this long.",
)
@click.option("-o", "--output", metavar="PATH", help="Write here, and only if all goes well.")
@click.option("--keep", is_flag=True, help="Also copy the columns that are not inputs.")
@decimal_option
def command(
    brain: gumption.Brain,
    words: tuple[str, ...],
    dt: float | None,
    output: str | None,
    keep: bool,
    decimal: str | None,
) -> None:
    """Print what a brain decides, once or for each row of a CSV file.

    The CSV file may be - for standard input. With one, NAME=VALUE applies to every row.

    \b
      gumption run example:thrust distance=275 power=6.5
      gumption run example:guard recording.csv --dt 0.1 -o moods.csv
    """
    file, assignments = split_words(words)
    values = parse_assignments(brain, assignments)
    is_printed = output in (None, "-")
    if output and not is_printed:
        protect_brain(output, brain)
    if file or (not words and sys.stdin and not sys.stdin.isatty()):
        # A progress bar would be torn apart by rows that go to the same screen.
        progress = not (is_printed and sys.stdout.isatty())
        in_place = _is_in_place(file, output)
        pieces = _table(
            brain, file, values, dt, decimal, keep=keep, in_place=in_place, progress=progress
        )
    else:
        pieces = _decision(brain, values, dt)
    target = nullcontext(sys.stdout.buffer) if is_printed else replacing(output or "")
    with closing(pieces), target as stream:
        for piece in pieces:
            stream.write(piece.encode(errors="replace"))
            stream.flush()


def _is_in_place(file: str | None, output: str | None) -> bool:
    """Whether the results are to replace the CSV file."""
    with suppress(UnsupportedOperation):  # a stream that has no descriptor is not a file
        source = sys.stdin.fileno() if file is None or file == "-" else file
        if output not in (None, "-") and is_same_file(source, output or ""):
            return True
        if is_same_file(source, sys.stdout.fileno()):  # its own rows would be read for ever
            raise click.UsageError("The output cannot be added to the CSV file that is being read.")
    return False


def _decision(
    brain: gumption.Brain, values: _Values, dt: float | None
) -> Generator[str, None, None]:
    from gumption.runtime.points import flattened

    decision = brain(**values)
    if dt is not None:
        decision = brain.agent().step(values, dt)
    for name, value in flattened(brain.model, decision._asdict()).items():
        text = f"{value + 0.0:.9g}" if isinstance(value, float) else str(value)
        yield f"{name} = {text.lower() if isinstance(value, bool) else text}\n"


def _table(
    brain: gumption.Brain,
    file: str | None,
    values: _Values,
    dt: float | None,
    decimal: str | None,
    *,
    keep: bool,
    in_place: bool,
    progress: bool,
) -> Generator[str, None, None]:
    from gumption.cli import csv_reader, csv_writer
    from gumption.runtime.agent import step_rows
    from gumption.runtime.points import flattened

    with csv_reader.open_chunks(file or "-", progress=progress) as chunks:
        first = next(chunks, b"")
        if not (file or first):  # nothing was piped after all
            yield from _decision(brain, values, dt)
            return
        rows = chain([first], chunks)
        reader = csv_reader.Reader(
            rows, file or "-", brain.model, values, decimal=decimal, encoding=given_encoding()
        )
        spare = reader.spare if keep or in_place else []
        own = [part.name for parts in (brain.model.inputs, brain.model.outputs) for part in parts]
        kept = _kept_names([reader.header.names[at] for at in spare], own)
        heading = csv_writer.header_text([*kept, *own])
        choices = brain.choices
        agent = brain.agent() if dt is not None else None
        for block in reader:
            if agent:
                results = step_rows(agent, block.values, block.rows, dt or 0.0)
            else:  # any spare column will do to say how many rows there are
                results = brain.evaluate(block.values or {"": range(block.rows)})
                results = flattened(brain.model, results)
            cells = [csv_writer.result_cells(v, choices.get(k, ())) for k, v in results.items()]
            copied = [csv_writer.kept_cells(reader.spare_cells(block, at)) for at in spare]
            yield heading + csv_writer.rows_text([*copied, *block.cells, *cells])
            heading = ""
        if in_place and reader.has_comments:
            cause = f"replacing {reader.name} would lose its titles or comments"
            raise gumption.BrainError(cause, fix="Choose another file.")
        yield heading


def _kept_names(names: list[str], own: list[str]) -> list[str]:
    """A column that shares an output's name, such as a measured value, gets a suffix."""
    kept: list[str] = []
    for name in names:
        if name in own:
            while name in (*own, *names, *kept):
                name += "_kept"
        kept.append(name)
    return kept
