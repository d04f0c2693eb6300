"""`gumption demo health`: FFLL's example, at a prompt."""

from __future__ import annotations

import math
import sys
from pathlib import Path

import click

from gumption.cli.demo.common import (
    FILE,
)


@click.command("health")
@click.argument("file", required=False, type=FILE)
def command(file: Path | None) -> None:
    """Ask for two healths, then say whether to run, guard or attack.

    FILE is a model in FFLL's dialect of FCL to use instead of ours. Its inputs are our health and
    the enemy's, and its output is 1 (run), 2 (guard) or 3 (attack).
    """
    from gumption.demos.health import play

    click.echo("Enter healths from 0 to 100. An empty line or q quits.")
    play(_ask, click.echo, file)


def _ask(what: str) -> float | None:
    while True:
        click.echo(f"{what}: ", nl=False)
        answer = sys.stdin.readline().strip()
        if not sys.stdin.isatty():
            click.echo(answer)
        if answer.lower() in ("", "q", "quit"):
            return None
        try:
            value = float(answer.replace(",", "."))
        except ValueError:
            value = math.nan
        if 0 <= value <= 100:
            return value
        click.echo(f"'{answer}' is not a number from 0 to 100.")
