"""`gumption demo crowd`: ten thousand guards watch for the pointer."""

from __future__ import annotations

from contextlib import ExitStack
from math import inf
from pathlib import Path

import click

import gumption
from gumption.cli.common import brain_path, check_outputs
from gumption.cli.demo_files import editable, recorded, save_picture
from gumption.cli.rows import check_seconds
from gumption.support.extras import require

_FILE = click.Path(dir_okay=False, path_type=Path)
_HEADLESS_SECONDS = 8.0


@click.command("crowd", context_settings={"show_default": True})
@click.argument("file", default="example:guard")
@click.option(
    "--guards", "count", type=click.IntRange(1, 1_000_000), default=10_000, help="How many."
)
@click.option("--map", "heightmap", type=_FILE, help="A heightmap, in place of generated hills.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks other hills and guards.")
@click.option("--seconds", type=float, callback=check_seconds, help="When to stop (8 if headless).")
@click.option("--headless", is_flag=True, help="Open no window, and draw a picture at the end.")
@click.option("--picture", type=_FILE, help="For the last frame (crowd.png if headless).")
@click.option("--record", type=_FILE, help="Save the start as a .gif or .webp animation.")
@click.option("--studio", is_flag=True, help="Study any guard's thinking in the browser.")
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
    from gumption.demos.crowd.hot_reload import HotReloader
    from gumption.demos.crowd.view import FPS, SIZE, play
    from gumption.demos.screen import Screen, picture_format

    is_attended = studio or not headless
    picture = picture or (Path("crowd.png") if headless else None)
    if picture:
        picture_format(picture)
    if seconds is None:
        seconds = inf if is_attended else _HEADLESS_SECONDS
    path = brain_path(file)
    check_outputs((picture, record), [path, heightmap or ""])
    check_brain(gumption.load(path))
    land = field.loaded(heightmap) if heightmap else field.generated(seed)

    with ExitStack() as stack:
        screen = Screen("Gumption: crowd", SIZE, headless=headless, fps=FPS, record=record)
        stack.enter_context(recorded(screen))
        if is_attended:
            path = editable(path)
            click.echo(f"Edit and save {path} to change the guards.", err=True)
        guards, on_select = Guards(gumption.load(path), land, count, seed), None
        if studio:
            from gumption.studio import attach

            page = stack.enter_context(attach(guards.crowd, open_browser=not headless))

            def on_select(guard: int) -> None:
                page.watch(id=guard)

        play(screen, guards, HotReloader(path, guards.crowd), seconds, on_select)
        senses, thought = guards.milliseconds
        click.echo(f"{count:,} guards: senses {senses:.2f} ms, thought {thought:.2f} ms a frame")
        if picture:
            save_picture(screen, picture)
            click.echo(f"The picture is in {picture}.")
