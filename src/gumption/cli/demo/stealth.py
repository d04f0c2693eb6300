"""`gumption demo stealth`: sneak past the watchmen."""

from __future__ import annotations

import math
from pathlib import Path

import click

import gumption
from gumption.cli.common import brain_path, check_duration
from gumption.cli.demo.common import (
    check_pictures,
    editable_copy,
    inspected,
    recorded,
    save_picture,
    screen_options,
)
from gumption.support.extras import require

_LONGEST_GAME = 120.0  # seconds, in case a brain keeps the scripted game from ending


@click.command("stealth", context_settings={"show_default": True})
@click.argument("file", default="example:nightwatch")
@click.option("--seconds", type=float, callback=check_duration, help="When to stop.")
@screen_options(headless="let a script play one game")
@click.option("--studio", is_flag=True, help="Inspect any watchman's decisions in the browser.")
def command(
    file: str,
    seed: int,
    seconds: float | None,
    headless: bool,
    picture: Path | None,
    record: Path | None,
    studio: bool,
) -> None:
    """Sneak past watchmen who patrol, hear, search, call each other and take cover.

    FILE is their brain, and saving it changes them live. An example is copied to this folder first.

    \b
      gumption demo stealth
      gumption demo stealth my-nightwatch.brain --studio
    """
    require("demo", "pygame")
    from gumption.demos.hot_reload import HotReloader
    from gumption.demos.screen import Screen
    from gumption.demos.stealth.game import Game
    from gumption.demos.stealth.play import FPS, play
    from gumption.demos.stealth.view import SIZE
    from gumption.demos.stealth.watchmen import check_brain

    is_interactive = studio or not headless
    if seconds is None:
        seconds = math.inf if is_interactive else _LONGEST_GAME
    check_pictures(picture, record, [brain_path(file)])
    path = editable_copy(file, "watchmen") if is_interactive else brain_path(file)
    check_brain(brain := gumption.load(path))
    game = Game(brain, seed)

    screen = Screen("Gumption: stealth", SIZE, headless=headless, fps=FPS, record=record)
    with recorded(screen), inspected(game.minds, studio, headless) as on_select:
        play(screen, game, HotReloader(path, game.minds, check_brain), seconds, on_select)
        click.echo(f"The intruder {game.outcome or 'is still inside'} after {game.time:.1f} s.")
        if game.behaviours:
            click.echo(f"The watchmen were {', '.join(sorted(game.behaviours))}.")
        if picture:
            save_picture(screen, picture)
