"""`gumption run`: one decision from name=value words."""

from __future__ import annotations

import click

import gumption
from gumption.cli.common import parse_assignments, takes_brain


@click.command("run")
@takes_brain
@click.argument("inputs", nargs=-1, metavar="[NAME=VALUE]...")
def command(brain: gumption.Brain, inputs: tuple[str, ...]) -> None:
    """Print what a brain decides.

    \b
      gumption run example:thrust distance=275 power=6.5
    """
    for name, value in brain(**parse_assignments(brain, inputs))._asdict().items():
        text = f"{value:.9g}" if isinstance(value, float) else str(value)
        click.echo(f"{name} = {text.lower() if isinstance(value, bool) else text}")
