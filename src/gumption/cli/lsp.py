"""`gumption lsp`: the language server that editors start."""

from __future__ import annotations

import click

from gumption.support.extras import require


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def command() -> None:
    """Serve an editor with errors, completion and more for .brain files.

    The editor runs this itself, and speaks the Language Server Protocol on standard input and
    output.
    """
    require("lsp", "pygls")
    from gumption.lsp.server import server

    server.start_io()
    if not server.was_shut_down:  # as the protocol asks
        raise SystemExit(1)
