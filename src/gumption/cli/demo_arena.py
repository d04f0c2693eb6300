"""`gumption demo arena`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from gumption.cli.deathmatch import match_options, print_table
from gumption.support.extras import require

_MOST_FIGHTERS = 8


@click.command("arena")
@match_options(bots="veteran,breaker", minutes=3)
@click.option("--play", is_flag=True, help="Join in, with the keyboard and mouse.")
def command(
    bots: str,
    matches: int,
    seed: int,
    minutes: float,
    headless: bool,
    as_json: bool,
    record: Path | None,
    play: bool,
) -> None:
    """Bots fight a deathmatch, and show which rules they follow."""
    if play and headless:
        raise click.UsageError("--play needs a window, so leave out --headless")
    if not 2 <= bots.count(",") + 1 + play <= _MOST_FIGHTERS:
        raise click.UsageError(f"a match takes 2 to {_MOST_FIGHTERS} fighters: --bots A,B")
    if record or not headless:
        require("demo", "pygame")
    from gumption.demos.arena.match import COUNTS, Match, summary
    from gumption.demos.deathmatch.wiring import entrants

    fighters = {**entrants(bots.split(",")), **({"you": None} if play else {})}
    with ExitStack() as stack:
        window = None
        if record or not headless:
            from gumption.demos.arena.window import Window

            window = Window(headless=headless, playing=play, record=record)
            stack.enter_context(window.screen)

        def played() -> Iterator[Match]:
            for number in range(matches):
                match = Match(fighters, seed + number, seconds=60 * minutes)
                if window:
                    window.show(match)
                while headless and not match.is_over:
                    match.step()
                yield match
                if not match.is_over:
                    return

        results: dict[str, Any] = summary(played())
    if as_json:
        click.echo(json.dumps(results))
    else:
        columns = ("wins", *COUNTS)
        rows = [[name, *(results[column][name] for column in columns)] for name in fighters]
        print_table(["bot", *(column.replace("_", " ") for column in columns)], rows)
