"""`gumption demo doom`."""

from __future__ import annotations

import json
import signal
from pathlib import Path
from typing import Any

import click

from gumption.cli.deathmatch import match_options, print_table
from gumption.cli.demo_files import recorded
from gumption.support.extras import require


@click.command("doom")
@match_options(bots="veteran", minutes=5)
@click.option(
    "--rivals", type=click.IntRange(1, 7), default=7, show_default=True, help="Doom's own bots."
)
@click.option(
    "--map",
    "level",
    type=click.IntRange(1, 2),
    default=1,
    show_default=True,
    help="1 has only rocket launchers, and 2 every weapon.",
)
def command(
    bots: str,
    matches: int,
    seed: int,
    minutes: float,
    headless: bool,
    as_json: bool,
    record: Path | None,
    rivals: int,
    level: int,
) -> None:
    """The arena's bots play real Doom. Each in turn meets the engine's own bots."""
    require("doom", "vizdoom", "pygame")
    from gumption.demos.deathmatch.bot import load_bots
    from gumption.demos.doom.match import Setup, started
    from gumption.demos.doom.window import Window

    brains, setup = load_bots(bots.split(",")), Setup(60 * minutes, rivals, level)
    games: list[dict[str, Any]] = []
    window = Window(headless=headless, record=record)
    # Unwind on SIGTERM as on Ctrl+C, or else the engine would outlive this process.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    with recorded(window.screen):
        for name, number in ((name, number) for name in brains for number in range(matches)):
            with started(brains[name], setup, seed + number, pictures=window.is_wanted) as match:
                window.show(match, name)
                while headless and not match.is_over:
                    match.step()
                if not match.is_over:
                    break
                games.append({"bot": name, **match.result()})
    if as_json:
        wins = {name: sum(g["place"] == 1 for g in games if g["bot"] == name) for name in brains}
        click.echo(json.dumps({"wins": wins, "games": games}))
    elif games:
        columns = ("bot", "seed", "place", "frags", "deaths")
        rows = [[*(game[key] for key in columns), max(game["rivals"].values())] for game in games]
        print_table([*columns, "best rival"], rows)
