"""`gumption level`: what a level offers, or a picture of the walls that were read from it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gumption.cli.common import protect
from gumption.cli.pictures import pair, picture_format
from gumption.support.errors import errors_naming
from gumption.support.files import replacing

if TYPE_CHECKING:
    from gumption.navigation import Item, NavGrid
    from gumption.navigation.levels.level import Level, Marker

_FIELDS = ("layer", "name", "type", "id", "tileset")
_NUMBERS = re.compile(r"(-?\d+)(?:(?:-|\.\.)(-?\d+))?")
_POINT: dict[str, Any] = {"type": pair(float), "metavar": "X,Y"}


@click.command("level")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--walls",
    multiple=True,
    metavar="WHAT",
    help="A layer or a pattern; tests such as name=wall or layer=World,collides=true; characters; "
    "tile numbers or greys, such as 0-8,12; dark or light. Repeat it for more.",
)
@click.option("--see-through", multiple=True, metavar="WHAT", help="Stops walking but not sight.")
@click.option("--level", metavar="NAME", help="Of an LDtk project.")
@click.option("--cell-size", type=pair(float, alike=True), metavar="DX[,DY]", help="Of a cell.")
@click.option("--radius", default=0.0, help="Of the body that takes the path.")
@click.option("--from", "start", **_POINT, help="Where a path starts, and the view unless --at.")
@click.option("--to", "goal", **_POINT, help="Where the path ends.")
@click.option("--at", "eye", **_POINT, help="Where the view is from.")
@click.option("--within", default=math.inf, help="The range of the view.  [default: no limit]")
@click.option("--encoding", metavar="NAME", help="Of a file that is not Unicode, such as cp437.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The picture to write.  [default: FILE-walls.png, in this folder]",
)
def command(
    file: Path,
    walls: Sequence[str],
    see_through: Sequence[str],
    start: tuple[float, float] | None,
    goal: tuple[float, float] | None,
    eye: tuple[float, float] | None,
    within: float,
    output: Path | None,
    **options: Any,
) -> None:
    """Draw a level's walls, with a path and a view. Without --walls, list what it offers."""
    import numpy as np

    from gumption.navigation import NavGrid, levels
    from gumption.navigation.picture import draw_grid

    if goal and not start:
        raise click.UsageError("--to needs --from")
    is_drawing = bool(walls or see_through or start or eye or output)
    if not is_drawing:
        for name in (
            [options["level"]] if options["level"] else levels.names(file, options["encoding"])
        ):
            source = levels.read(file, name, options["encoding"])
            with errors_naming(file):
                click.echo(f"{file}{f', level {name}' if name else ''} has:\n{source.offers()}")
        click.echo("Give --walls to draw it.")
        return
    output = output or Path(f"{file.stem}-walls.png")
    kind = picture_format(output)
    protect(output, [file], "the level")
    try:
        source = levels.read(file, options["level"], options["encoding"])
        solid, clear = _marker(source, walls), _marker(source, see_through)
        grid = NavGrid.load(file, walls=solid, see_through=clear, **options)
    except ValueError as error:
        raise ValueError(re.sub("give (walls|level)", r"give --\1", str(error))) from None
    for flag, point in (("--from", start), ("--to", goal), ("--at", eye)):
        _check_on_map(grid, flag, point)

    (rows, cols), (dx, dy), blocked = grid.costs.shape, grid.cell_size, np.isinf(grid.costs)
    windows = np.count_nonzero(blocked & ~grid.opaque)
    click.echo(f"{file}: {rows} × {cols} cells of {dx:g} × {dy:g}, over {_extent(grid)}")
    click.echo(
        f"{blocked.sum():,} are blocked"
        + (f", {windows:,} of them see-through." if windows else ".")
    )
    points, seen, eye = None, None, eye or start
    if start and goal:
        path = grid.path(start, goal)
        points = path.points
        if path.found:
            click.echo(f"The path is {path.cost:g} long.")
        elif path.cost == math.inf:
            click.echo("There is no path: it starts in a wall, or too near one for the radius.")
        else:
            click.echo("There is no path. The picture shows how near it gets.")
    if eye:
        seen = grid.viewshed(eye, within)
        click.echo(f"From {eye[0]:g},{eye[1]:g}, {seen.sum():,} cells are visible.")
    with replacing(output) as stream:
        draw_grid(grid, seen, eye, points).save(stream, kind)
    click.echo(f"Wrote {output}")


def _marker(source: Level, words: Sequence[str]) -> Marker | None:
    """What `NavGrid.load` would be given for these words, which depends on the kind of file."""
    if not words:
        return None
    if source.marked_by == "items":
        return [_test(word) if "=" in word else word for word in words]
    if source.marked_by == "characters" or tuple(words) in (("dark",), ("light",)):
        return "".join(words)
    numbers: list[int] = []
    for word in ",".join(words).split(","):
        span = _NUMBERS.fullmatch(word.strip())
        if not span or int(span[2] or span[1]) - int(span[1]) > 10**6:
            raise click.UsageError(f"'{word}' is not a number, or a span such as 0-8")
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return numbers


def _test(word: str) -> Callable[[Item], bool]:
    """Each key is an item's field or else a property, and all must have their values."""
    wanted = [part.partition("=")[::2] for part in re.split(r",(?=[^,]*=)", word)]

    def passes(item: Item, key: str, value: str) -> bool:
        own = getattr(item, key) if key in _FIELDS else item.properties.get(key, "")
        if isinstance(own, bool):
            return str(own).lower() == value.lower()
        return value in (str(own), str(own).removesuffix(".0"))

    return lambda item: all(passes(item, key.strip(), value.strip()) for key, value in wanted)


def _corners(grid: NavGrid) -> tuple[float, float, float, float]:
    (x, y), (dx, dy), (rows, cols) = grid.origin, grid.cell_size, grid.costs.shape
    return x, y, x + cols * dx, y + rows * dy


def _extent(grid: NavGrid) -> str:
    return "{:g},{:g} to {:g},{:g}".format(*_corners(grid))


def _check_on_map(grid: NavGrid, flag: str, point: tuple[float, float] | None) -> None:
    left, top, right, bottom = _corners(grid)
    if point and not (left <= point[0] <= right and top <= point[1] <= bottom):
        raise click.BadParameter(f"the level runs from {_extent(grid)}", param_hint=flag)
