"""The `gumption` command. Each subcommand is a module here, imported only when it is used."""

from __future__ import annotations

import errno
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from gumption import __version__
from gumption.support.errors import describe
from gumption.support.extras import MissingExtra

_COMMANDS = (
    *("run", "explain", "check", "test", "convert", "plot", "export", "replay", "evolve"),
    *("fit", "viewshed", "level", "studio", "lsp", "demo"),
)


class _LazyGroup(click.Group):
    """A group whose commands are each the `command` of the module of that name."""

    def main(self, *args: Any, **options: Any) -> Any:
        """Pipes and files get UTF-8. Windows would use a code page, which lacks most characters."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                encoding = None if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Report users' mistakes and warnings as plain messages."""
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough
        except OSError as error:
            if _is_closed_pipe(error):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
                raise click.exceptions.Exit(1) from None
            raise click.ClickException(describe(error)) from None
        except (ValueError, MissingExtra) as error:
            raise click.ClickException(str(error)) from None


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports it as an invalid argument."""
    is_invalid = error.errno == errno.EINVAL and error.filename is None
    return sys.platform == "win32" and is_invalid and not sys.stdout.isatty()


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(
    "gumption",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def main() -> None:
    """Run, explain, check, evolve and export the brains of game characters."""
