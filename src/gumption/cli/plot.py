"""`gumption plot`: pictures of a brain's terms, its response and its states over time."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import gumption
from gumption.cli.common import (
    check_duration,
    decimal_option,
    given_encoding,
    protect,
    split_words,
    takes_brain,
)
from gumption.cli.items import parse_inputs
from gumption.formats import source_paths
from gumption.support.extras import require

if TYPE_CHECKING:
    from gumption.plot.overview import Recording
    from gumption.plot.scene import Scene

_VIEWS = ("terms", "surface", "states")
_MAX_ROWS = 1_000_000
_SECONDS: dict[str, Any] = {"type": float, "callback": check_duration, "show_default": True}


@click.command("plot")
@takes_brain
@click.argument("words", nargs=-1, metavar="[CSV] [NAME=VALUE]...")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .png, .svg or .pdf."
)
@click.option(
    "--show", type=click.Choice(_VIEWS), multiple=True, help="Draw only this view; repeatable."
)
@click.option(
    "--of", "outputs", metavar="OUTPUT", multiple=True, help="Draw only this output; repeatable."
)
@click.option("-x", metavar="INPUT", help="The x axis of a surface. Alone, it gives a line.")
@click.option("-y", metavar="INPUT", help="The y axis of a surface.")
@click.option("--seconds", default=5.0, help="How long inputs are held steady.", **_SECONDS)
@click.option(
    "--dt", default=0.05, metavar="SECONDS", help="The length of each step or row.", **_SECONDS
)
@decimal_option
def command(
    brain: gumption.Brain,
    words: tuple[str, ...],
    output: Path | None,
    show: tuple[str, ...],
    outputs: tuple[str, ...],
    x: str | None,
    y: str | None,
    seconds: float,
    dt: float,
    decimal: str | None,
) -> None:
    """Draw a brain's terms, its response surface and its states over time.

    NAME=VALUE fixes an input. The rows of a CSV file are one agent's successive steps.

    \b
      gumption plot example:thrust
      gumption plot example:guard sees_enemy=true distance=10 health=35 --show states -o mood.svg
    """
    file, assignments = split_words(words)
    values, across = parse_inputs(brain, assignments), [name for name in (x, y) if name]
    output = output or _default_name(brain)
    protect(output, [*source_paths(brain.model), file or ""])
    require("plot", "matplotlib")
    from gumption.plot.overview import OptionError, draw

    fixed = {name: value for name, value in values.items() if name not in brain.lists}
    recording = partial(_read_inputs, file=file, values=fixed, decimal=decimal) if file else None
    try:
        draw(brain, output, values, show, outputs, across, seconds, dt, recording)
    except OptionError as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"Wrote {output}")


def _default_name(brain: gumption.Brain) -> Path:
    source = brain.model.source
    return Path(f"{Path(source.path).stem if source else 'brain'}-plot.png")


def _read_inputs(
    scene: Scene, file: str, values: Mapping[str, float | str], decimal: str | None
) -> Recording:
    import numpy as np

    from gumption.spreadsheets.reader import Reader, open_chunks

    pieces, durations, rows = [], [], 0
    reads_dt = click.get_current_context().get_parameter_source("dt") is ParameterSource.DEFAULT
    with open_chunks(file) as chunks:
        reader = Reader(
            chunks,
            file,
            scene.model,
            values,
            decimal=decimal,
            encoding=given_encoding(),
            reads_dt=reads_dt,
        )
        for block in reader:
            pieces.append(block.values)
            if block.dt is not None:
                durations.append(block.dt)
            if (rows := rows + block.rows) > _MAX_ROWS:
                raise click.ClickException(f"{file}: a picture takes at most {_MAX_ROWS:,} rows")
    if not rows:
        raise click.ClickException(f"{file}: there are no rows under its header")
    inputs = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    return inputs, rows, np.concatenate(durations) if durations else None
