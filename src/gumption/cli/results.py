"""Writing what `evolve` and `fit` have found, without losing what an earlier run found."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import click

import gumption
from gumption.cli.common import check_outputs
from gumption.support.extras import require
from gumption.support.files import StrPath, rename


def check_targets(
    inputs: Sequence[StrPath], target: Path, plot: Path | None, checkpoint: Path | None = None
) -> None:
    """Find out before the work that its results could not be saved."""
    check_outputs((target, checkpoint, plot), inputs)
    if target.suffix.lower() != ".brain":
        raise click.UsageError(f"The new brain's name must end in .brain, not {target}.")
    if plot:
        require("plot", "matplotlib")
        from gumption.evolve.chart import format_of

        format_of(plot)


def save_results(
    brain: gumption.Brain, target: Path, draw: Callable[[Path], None], plot: Path | None
) -> None:
    set_aside(target)
    brain.save(target)
    if plot:
        set_aside(plot)
        draw(plot)


def set_aside(path: Path) -> None:
    """Give a file the ending .old. One that has it already gets the first free number too."""
    if not path.is_file():
        return
    if path.is_symlink():  # the link stays, and leads to the new file
        path = path.resolve()
    kept = Path(f"{path}.old")
    if kept.exists():
        older = (Path(f"{kept}{number}") for number in count(1))
        rename(kept, next(name for name in older if not name.exists()))
    rename(path, kept)
    click.echo(f"The earlier {path} is now {kept}.", err=True)
