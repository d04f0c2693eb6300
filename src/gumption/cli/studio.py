"""`gumption studio`: a brain in the browser."""

from __future__ import annotations

import signal
from contextlib import suppress

import click

import gumption
from gumption.cli.common import takes_brain


@click.command("studio")
@takes_brain
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="Where to listen (default: any free)."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(brain: gumption.Brain, port: int, no_browser: bool) -> None:
    """Watch a brain decide, and edit it, in the browser. Ctrl+C ends it.

    \b
      gumption studio example:guard
    """
    from gumption.studio.launch import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(brain, port=port, open_browser=not no_browser)
