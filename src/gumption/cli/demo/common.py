"""The options that the demos share, and the files that they write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import click

import gumption
from gumption.cli.common import brain_path, check_duration, check_outputs
from gumption.support.files import StrPath, replacing, write_atomically

if TYPE_CHECKING:
    from gumption.demos.screen import Screen

_Command = Callable[..., None]

FILE = click.Path(dir_okay=False, path_type=Path)


def _all_of(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def match_options(*, bots: str, minutes: float) -> Callable[[_Command], _Command]:
    """Adds the options that say who plays, for how long, and what is shown."""
    return _all_of(
        click.option(
            "--bots",
            default=bots,
            show_default=True,
            metavar="A,B",
            help="veteran, breaker or the paths of your own brains.",
        ),
        click.option("--matches", type=click.IntRange(1), default=1, help="How many to play."),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**31),
            default=0,
            help="The first match's random seed; each later one adds 1.",
        ),
        click.option(
            "--minutes",
            type=click.FloatRange(0, 600, min_open=True),
            default=minutes,
            callback=check_duration,  # NaN passes any range
            show_default=True,
            help="The length of a match.",
        ),
        click.option("--headless", is_flag=True, help="Play at full speed, with no window."),
        click.option("--json", "as_json", is_flag=True, help="Print the results as JSON."),
        click.option(
            "--record",
            type=FILE,
            help="Save the first 45 seconds as a .gif, .webp or .png animation.",
        ),
    )


def screen_options(*, headless: str, picture: str = "") -> Callable[[_Command], _Command]:
    """Adds the options of a demo that shows one scene. `picture` is a headless run's default."""
    default = f" ({picture} if headless)" if picture else ""
    return _all_of(
        click.option("--seed", type=click.IntRange(0), default=0, help="The random seed."),
        click.option("--headless", is_flag=True, help=f"Open no window, and {headless}."),
        click.option("--picture", type=FILE, help=f"Where to save the last frame{default}."),
        click.option("--record", type=FILE, help="Save the start as a .gif or .webp animation."),
    )


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A name on the left, then columns of numbers."""
    lines = [[str(cell) for cell in row] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]))


def check_pictures(
    picture: Path | None, record: Path | None, inputs: Sequence[StrPath], *others: Path | None
) -> None:
    """Find out before the demo, and not after it, that its results cannot be saved."""
    from gumption.demos.screen import picture_format

    if picture:
        picture_format(picture)
    check_outputs((picture, record, *others), inputs)


@contextmanager
def inspected(
    crowd: gumption.Crowd, studio: bool, headless: bool
) -> Iterator[Callable[[int], None] | None]:
    """With `studio`, attaches it, and gives the function that shows an agent there."""
    if not studio:
        yield None
        return
    from gumption.studio import attach

    with attach(crowd, open_browser=not headless) as page:
        yield lambda agent: page.watch(id=agent)


@contextmanager
def recorded(screen: Screen) -> Iterator[Screen]:
    """However the block ends, save what the screen has recorded, and close it."""
    with screen:
        try:
            yield screen
        finally:
            if screen.record and screen.frames:
                with replacing(screen.record) as stream:
                    screen.write_animation(stream)


def save_picture(screen: Screen, path: Path) -> None:
    from gumption.demos.screen import picture_format

    with replacing(path) as stream:
        screen.picture().save(stream, picture_format(path), optimize=True)
    click.echo(f"The picture is in {path}.")


def editable_copy(file: str, characters: str) -> Path:
    """The file itself, or for an installed example the user's own copy, which is made once."""
    path = copy = brain_path(file)
    if path.resolve().parent == gumption.example("guard").resolve().parent:
        copy = Path(f"my-{path.name}")
        try:
            if not copy.exists():
                write_atomically(copy, path.read_bytes())
        except OSError:  # this folder is read-only
            copy = Path(mkdtemp(prefix="gumption-"), copy)
            write_atomically(copy, path.read_bytes())
    click.echo(f"Edit and save {copy} to change the {characters}.", err=True)
    return copy
