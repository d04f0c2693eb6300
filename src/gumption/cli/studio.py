"""`gumption studio`: a brain in the browser."""

from __future__ import annotations

import signal
from contextlib import suppress
from pathlib import Path

import click

import gumption
from gumption.cli.common import takes_brain


@click.command("studio")
@takes_brain
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="Where to listen (default: any free)."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--recording",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Show the steps of this recording, and follow it as it grows.",
)
@click.option(
    "--id", type=click.IntRange(0), help="Which agent of a crowd's recording (default: the first)."
)
def command(
    brain: gumption.Brain, port: int, no_browser: bool, recording: Path | None, id: int | None
) -> None:
    """Watch a brain decide, and edit it, in the browser. Ctrl+C ends it.

    \b
      gumption studio example:guard
    """
    from gumption.studio.launch import serve, serve_recording

    if id is not None and not recording:
        raise click.UsageError("--id picks an agent of a recording, so it needs --recording")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if recording:
            serve_recording(brain, recording, id, port=port, open_browser=not no_browser)
        else:
            serve(brain, port=port, open_browser=not no_browser)
