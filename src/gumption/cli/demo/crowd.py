"""`gumption demo crowd`: thousands of guards react to the pointer."""

from __future__ import annotations

import math
from pathlib import Path

import click

import gumption
from gumption.cli.common import brain_path, check_duration
from gumption.cli.demo.common import (
    FILE,
    check_pictures,
    editable_copy,
    inspected,
    recorded,
    save_picture,
    screen_options,
)
from gumption.support.extras import require

_HEADLESS_SECONDS = 8.0


@click.command("crowd", context_settings={"show_default": True})
@click.argument("file", default="example:guard")
@click.option(
    "--guards", "count", type=click.IntRange(1, 1_000_000), default=10_000, help="How many guards."
)
@click.option("--map", "heightmap", type=FILE, help="A heightmap, in place of generated hills.")
@click.option(
    "--seconds", type=float, callback=check_duration, help="When to stop (8 if headless)."
)
@screen_options(headless="draw a picture at the end", picture="crowd.png")
@click.option("--studio", is_flag=True, help="Inspect any guard's decisions in the browser.")
def command(
    file: str,
    count: int,
    heightmap: Path | None,
    seed: int,
    seconds: float | None,
    headless: bool,
    picture: Path | None,
    record: Path | None,
    studio: bool,
) -> None:
    """Ten thousand guards with moods and real line of sight react to the pointer.

    FILE is their brain, and saving it changes them live. An example is copied to this folder first.

    \b
      gumption demo crowd
      gumption demo crowd my-guard.brain --map hills.png --studio
    """
    require("demo", "pygame")
    from gumption.demos.crowd import field
    from gumption.demos.crowd.guards import Guards, check_brain
    from gumption.demos.crowd.view import FPS, SIZE, play
    from gumption.demos.hot_reload import HotReloader
    from gumption.demos.screen import Screen

    is_interactive = studio or not headless
    picture = picture or (Path("crowd.png") if headless else None)
    if seconds is None:
        seconds = math.inf if is_interactive else _HEADLESS_SECONDS
    check_pictures(picture, record, [brain_path(file), heightmap or ""])
    land = field.loaded(heightmap) if heightmap else field.generated(seed)
    path = editable_copy(file, "guards") if is_interactive else brain_path(file)
    guards = Guards(gumption.load(path), land, count, seed)

    screen = Screen("Gumption: crowd", SIZE, headless=headless, fps=FPS, record=record)
    with recorded(screen), inspected(guards.crowd, studio, headless) as on_select:
        play(screen, guards, HotReloader(path, guards.crowd, check_brain), seconds, on_select)
        senses, thought = guards.milliseconds
        click.echo(f"{count:,} guards: senses {senses:.2f} ms, thought {thought:.2f} ms a frame")
        if picture:
            save_picture(screen, picture)
