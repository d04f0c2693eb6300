"""`gumption run`: one decision from name=value words, or one for each row of a CSV file."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from functools import cache
from io import UnsupportedOperation
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import (
    check_duration,
    decimal_option,
    given_encoding,
    protect_brain,
    split_words,
    takes_brain,
)
from gumption.cli.items import parse_inputs
from gumption.model import options_of
from gumption.support.files import is_same_file, replacing

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gumption.spreadsheets.reader import Block, Reader

_Values = Mapping[str, float | str]


@click.command("run")
@takes_brain
@click.argument("words", nargs=-1, metavar="[CSV] [NAME=VALUE]...")
@click.option(
    "--dt",
    type=float,
    callback=check_duration,
    metavar="SECONDS",
    help="Take the rows as one agent's successive steps, each this long, as a dt column does.",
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
    values = parse_inputs(brain, assignments)
    if file and brain.lists:
        raise click.UsageError(
            f"A CSV file cannot hold the list '{next(iter(brain.lists))}'. "
            "Give one decision's inputs as words, or replay a recording."
        )
    is_printed = output in (None, "-")
    if output and not is_printed:
        protect_brain(output, brain)
    if file or (not (words or brain.lists) and sys.stdin and not sys.stdin.isatty()):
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
            stream.write(piece)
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
) -> Generator[bytes, None, None]:
    from gumption.runtime.points import flattened

    decision = brain(**values)
    if dt is not None:
        decision = brain.agent().step(values, dt)
    for name, value in flattened(brain.model, decision._asdict()).items():
        text = f"{value + 0.0:.9g}" if isinstance(value, float) else str(value)
        if isinstance(value, bool):
            text = text.lower()
        yield f"{name} = {text}\n".encode(errors="replace")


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
) -> Generator[bytes, None, None]:
    from gumption.spreadsheets.reader import Reader, open_chunks

    with open_chunks(file or "-", progress=progress) as chunks:
        first = next(chunks, b"")
        if not (file or first):  # nothing was piped after all
            yield from _decision(brain, values, dt)
            return
        rows = chain([first], chunks)
        reader = Reader(
            rows,
            file or "-",
            brain.model,
            values,
            decimal=decimal,
            encoding=given_encoding(),
            reads_dt=dt is None and _has_a_past(brain),
        )
        if in_place:
            yield from _added_to_file(brain, reader, values, dt)
        else:
            for text in _new_table(brain, reader, dt, reader.spare if keep else []):
                yield text.encode(errors="replace")


def _has_a_past(brain: gumption.Brain) -> bool:
    """Whether successive steps can differ from fresh ones. If not, a dt column is only spare."""
    from gumption.runtime.brain import engine_of

    engine = engine_of(brain)
    return engine.layout(()).uses_time or bool(engine.program.memory)


def _answers(
    brain: gumption.Brain, reader: Reader, dt: float | None
) -> Iterator[tuple[Block, list[tuple[NDArray[Any], Sequence[str]]]]]:
    """Each block of rows, with the values and options of each output."""
    from gumption.runtime.agent import step_rows
    from gumption.runtime.points import flattened

    agent, done = brain.agent(seed=0), 0
    for block in reader:
        seconds = block.dt if dt is None else dt
        if seconds is not None:
            results = step_rows(agent, block.values, block.rows, seconds)
        else:
            # Any spare column will do to say how many rows there are.
            columns: Mapping[str, object] = block.values or {"": range(block.rows)}
            # Row k rolls the dice of seed k, wherever the blocks end.
            results = flattened(brain.model, brain.evaluate(columns, seed=done))
        done += block.rows
        yield block, [(v, brain.choices.get(name, ())) for name, v in results.items()]


def _new_table(
    brain: gumption.Brain, reader: Reader, dt: float | None, spare: list[int]
) -> Iterator[str]:
    """The `spare` columns, the inputs and the outputs."""
    from gumption.spreadsheets.writer import header_text, kept_cells, table_text

    own = [part.name for part in brain.model.inputs] + [part.name for part in brain.model.outputs]
    heading = header_text([*_kept_names([reader.header.names[at] for at in spare], own), *own])
    for block, answers in _answers(brain, reader, dt):
        copied = [kept_cells(reader.column_as_saved(block, at)) for at in spare]
        yield heading + table_text([*copied, *block.cells], answers)
        heading = ""
    yield heading


def _added_to_file(
    brain: gumption.Brain, reader: Reader, values: _Values, dt: float | None
) -> Iterator[bytes]:
    """The file's own cells, in its own order, delimiter and encoding, and then the outputs."""
    from gumption.spreadsheets.writer import own_cells, result_cells, rows_text, text_cell

    def refusal(loss: str) -> gumption.BrainError:
        cause = f"replacing {reader.name} would {loss}"
        return gumption.BrainError(cause, fix="Choose another file.")

    header, outputs = reader.header, brain.model.outputs
    names = [part.name for part in outputs]
    if overridden := [name for name in values if name in header.columns]:
        raise refusal(f"put results beside a column '{overridden[0]}' that they do not follow")
    titles = [
        *own_cells(_kept_names(header.names, names), header.delimiter),
        *map(text_cell, names),
    ]
    pending = header.delimiter.join(titles) + "\n"
    # The encoding is not known until a byte that is not ASCII has been read.
    encoder_for = cache(lambda encoding: codecs.getincrementalencoder(encoding)())
    for block, results in _answers(brain, reader, dt):
        answers = [result_cells(*result) for result in results]
        columns = [reader.column_as_saved(block, at) for at in range(len(header.names))]
        for at, part in enumerate(outputs):
            if reader.numbers.decimal == "," and not options_of(part):
                with_commas = [cell.replace(".", ",") for cell in answers[at]]
                answers[at] = own_cells(with_commas, header.delimiter)
        own = [own_cells(column, header.delimiter) for column in columns]
        text, pending = pending + rows_text([*own, *answers], header.delimiter), ""
        try:
            yield encoder_for(reader.decoder.encoding).encode(text)
        except UnicodeEncodeError:
            raise refusal(f"need letters that {reader.decoder.encoding} lacks") from None
    if reader.has_comments:
        raise refusal("lose its titles or comments")
    if pending:
        raise refusal("add nothing, since it has no rows")


def _kept_names(names: list[str], own: list[str]) -> list[str]:
    """A column that shares an output's name, such as a measured value, gets a suffix."""
    kept: list[str] = []
    for name in names:
        if name in own:
            while name in (*own, *names, *kept):
                name += "_kept"
        kept.append(name)
    return kept
