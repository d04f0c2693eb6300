"""`gumption demo doom`: the arena's bots play Doom."""

from __future__ import annotations

import json
import signal
from pathlib import Path

import click

from gumption.cli.demo.common import (
    match_options,
    print_table,
    recorded,
)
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
    from gumption.demos.doom.match import Setup
    from gumption.demos.doom.series import played, wins_of
    from gumption.demos.doom.window import Window

    brains, setup = load_bots(bots.split(",")), Setup(60 * minutes, rivals, level)
    window = Window(headless=headless, record=record)
    # Unwind on SIGTERM as on Ctrl+C, or else the engine would outlive this process.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    with recorded(window.screen):
        games = list(played(brains, setup, range(seed, seed + matches), window))
    if as_json:
        click.echo(json.dumps({"wins": wins_of(brains, games), "games": games}))
    elif games:
        columns = ("bot", "seed", "place", "frags", "deaths")
        rows = [[*(game[key] for key in columns), max(game["rivals"].values())] for game in games]
        print_table([*columns, "best rival"], rows)
