"""`gumption export`: a brain as one source file in the game's own language."""

from __future__ import annotations

from pathlib import Path

import click

import gumption
from gumption.cli.common import protect_brain, takes_brain
from gumption.support.files import write_atomically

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
def command(
    brain: gumption.Brain, language: str | None, output: Path, name: str | None, main: bool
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
    code = source_code(brain, language, name=name, main=main).encode()
    if str(output) == "-":
        click.echo(code, nl=False)
    else:
        write_atomically(output, code)
