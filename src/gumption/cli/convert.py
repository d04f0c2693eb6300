"""`gumption convert`: the same brain in another format."""

from __future__ import annotations

import click

import gumption
from gumption.cli.common import protect_brain, takes_brain


@click.command("convert")
@takes_brain
@click.argument("out", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--to", metavar="NAME", help="brain, fcl, fll, fis or xml, if OUT does not say.")
def command(brain: gumption.Brain, out: str | None, to: str | None) -> None:
    """Write FILE as OUT, in another format.

    The new file gives the same answers, or else none is written and the message names what that
    format cannot express. Comments are not carried over. With no OUT, the text is printed, as a
    .brain file unless --to says otherwise.
    """
    if out is None or out == "-":
        click.echo(brain.dumps(to or "brain").encode(), nl=False)  # files are UTF-8 in any locale
        return
    protect_brain(out, brain)
    brain.save(out, format=to)
