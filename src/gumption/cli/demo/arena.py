"""`gumption demo arena`: bots fight a deathmatch."""

from __future__ import annotations

import json
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import click

import gumption
from gumption.cli.demo.common import (
    match_options,
    print_table,
    recorded,
)
from gumption.support.extras import require


@click.command("arena")
@match_options(bots="veteran,breaker", minutes=3)
@click.option("--play", is_flag=True, help="Join in, with the keyboard and mouse.")
@click.option("--studio", is_flag=True, help="Watch and edit the brains in the studio.")
def command(
    bots: str,
    matches: int,
    seed: int,
    minutes: float,
    headless: bool,
    as_json: bool,
    record: Path | None,
    play: bool,
    studio: bool,
) -> None:
    """Bots fight a deathmatch, and show which rules they follow."""
    if play and headless:
        raise click.UsageError("--play needs a window, so leave out --headless")
    from gumption.demos.arena.match import COUNTS, summary
    from gumption.demos.arena.series import MAX_FIGHTERS, Series
    from gumption.demos.deathmatch.bot import load_bots

    if not 2 <= bots.count(",") + 1 + play <= MAX_FIGHTERS:
        raise click.UsageError(f"a match takes 2 to {MAX_FIGHTERS} fighters: --bots A,B")
    if record or not headless:
        require("demo", "pygame")
    fighters: dict[str, gumption.Brain | None] = {**load_bots(bots.split(","))}
    if play:
        fighters["you"] = None
    series = Series(fighters, seed, seconds=60 * minutes)

    with ExitStack() as stack:
        window = None
        if record or not headless:
            from gumption.demos.arena.view import Window

            window = Window(headless=headless, playing=play, record=record)
            stack.enter_context(recorded(window.screen))
        if studio:
            from gumption.studio import attach

            with redirect_stdout(sys.stderr):  # standard output is for the results
                stack.enter_context(attach(series.agents, open_browser=not headless))
        results = summary(series.played(matches, window))
    if as_json:
        click.echo(json.dumps(results))
    else:
        columns = ("wins", *COUNTS)
        rows = [[name, *(results[column][name] for column in columns)] for name in fighters]
        print_table(["bot", *(column.replace("_", " ") for column in columns)], rows)
