"""`gumption demo arena`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import click

import gumption
from gumption.cli.deathmatch import match_options, print_table
from gumption.cli.demo_files import recorded
from gumption.support.extras import require

_MOST_FIGHTERS = 8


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
    if not 2 <= bots.count(",") + 1 + play <= _MOST_FIGHTERS:
        raise click.UsageError(f"a match takes 2 to {_MOST_FIGHTERS} fighters: --bots A,B")
    if record or not headless:
        require("demo", "pygame")
    from gumption.demos.arena.match import COUNTS, Match, summary
    from gumption.demos.deathmatch.bot import load_bots

    fighters = {**load_bots(bots.split(",")), **({"you": None} if play else {})}
    agents: dict[str, gumption.Agent] = {}  # of the match in play, for the studio to follow

    def played(stack: ExitStack) -> Iterator[Match]:
        window = None
        if record or not headless:
            from gumption.demos.arena.view import Window

            window = Window(headless=headless, playing=play, record=record)
            stack.enter_context(recorded(window.screen))
        for number in range(matches):
            edited = {name: agent.brain for name, agent in agents.items()}
            match = Match(fighters | edited, seed + number, seconds=60 * minutes)
            agents.update({fighter.name: bot.agent for fighter, bot in match.bots.items()})
            if studio and not number:
                from gumption.studio import attach

                with redirect_stdout(sys.stderr):  # standard output is for the results
                    stack.enter_context(attach(agents, open_browser=not headless))
            if window:
                window.show(match)
            while headless and not match.is_over:
                match.step()
            yield match
            if not match.is_over:
                return

    with ExitStack() as stack:
        results = summary(played(stack))
    if as_json:
        click.echo(json.dumps(results))
    else:
        columns = ("wins", *COUNTS)
        rows = [[name, *(results[column][name] for column in columns)] for name in fighters]
        print_table(["bot", *(column.replace("_", " ") for column in columns)], rows)
