"""`gumption export`: a brain as one source file in the game's own language."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

import gumption
from gumption.cli.common import protect_brain, takes_brain
from gumption.formats import source_paths
from gumption.runtime.brain import origin_of
from gumption.support.errors import BrainError, describe
from gumption.support.files import check_not_input, stamp_of, write_atomically

_POLL_SECONDS = 0.1

_SUFFIXES = {
    "c": (".h", ".c", ".hpp", ".cpp"),
    "csharp": (".cs",),
    "js": (".js", ".mjs"),
    "gdscript": (".gd",),
    "lua": (".lua",),
}


@click.command("export")
@takes_brain
@click.option(
    "--to",
    "language",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="The language, if the extension of OUT does not say.",
)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The file to write (default: standard output).",
)
@click.option("--name", help="What to call its types and functions (default: the brain's name).")
@click.option(
    "--main", is_flag=True, help="Make a program that steps once for each line of inputs."
)
@click.option("--watch", is_flag=True, help="Write OUT again whenever the brain is saved.")
def command(
    brain: gumption.Brain,
    language: str | None,
    output: Path,
    name: str | None,
    main: bool,
    watch: bool,
) -> None:
    """Write a brain as C, C#, JavaScript, GDScript or Lua, with no dependencies.

    \b
      gumption export example:guard --to csharp -o GuardBrain.cs
    """
    from gumption.export import source_code

    implied = (known for known, suffixes in _SUFFIXES.items() if output.suffix.lower() in suffixes)
    language = language or next(implied, None)
    if language is None:
        raise click.UsageError(f"say which language with --to: {', '.join(_SUFFIXES)}")
    protect_brain(output, brain)
    export = partial(source_code, language=language, name=name, main=main)
    if watch and str(output) == "-":
        raise click.UsageError("--watch needs a file to write: give -o OUT")
    if str(output) == "-":
        click.echo(export(brain).encode(), nl=False)
        return
    write_atomically(output, export(brain))
    if watch:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            _watch(brain, export, output)


def _watch(brain: gumption.Brain, export: Callable[[gumption.Brain], str], output: Path) -> None:
    """After a broken edit it keeps trying, since the cure may be in a file that it never read."""
    origin = dict(origin_of(brain) or {})
    paths, problem, done = [origin["path"], *source_paths(brain.model)], None, None
    click.echo(f"Wrote {output}. Watching {Path(origin['path']).name}; Ctrl+C ends it.")
    while True:
        stamp = stamp_of(paths)
        time.sleep(_POLL_SECONDS * (5 if problem and stamp == done else 1))
        if stamp != stamp_of(paths) or (stamp == done and not problem):
            continue  # an editor is still writing, or nothing is new
        try:
            brain = gumption.load(**origin)
            check_not_input(output, source_paths(brain.model), "a file that the brain uses")
            code = export(brain).encode()
            if problem or not output.exists() or output.read_bytes() != code:
                write_atomically(output, code)
                click.echo(f"Wrote {output}.")
            paths, problem = [origin["path"], *source_paths(brain.model)], None
        except (BrainError, OSError) as error:
            message = describe(error) if isinstance(error, OSError) else str(error)
            if message != problem:
                click.echo(f"Error: {message}\n{output} is as it was.", err=True)
            problem = message
        done = stamp
