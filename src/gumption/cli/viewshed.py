"""`gumption viewshed`: a picture of the ground that one eye sees."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gumption.cli.common import decimal_option, protect
from gumption.cli.pictures import pair, picture_format
from gumption.support.files import replacing

if TYPE_CHECKING:
    from gumption.terrain import Terrain

_LOAD_OPTIONS = r"\b(cell_size|scale|nodata|shape|dtype|byte_order|encoding|band|decimal(?! one))\b"


@click.command("viewshed")
@click.argument("path", metavar="MAP", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The picture to write.  [default: MAP-viewshed.png, in this folder]",
)
@click.option(
    "--at",
    type=pair(float),
    metavar="X,Y",
    help="Where the observer stands, in the map's units from its top left.  [default: the summit]",
)
@click.option("--eye-height", default=2.0, show_default=True, help="Above the ground.")
@click.option("--target-height", default=2.0, show_default=True, help="Above the ground.")
@click.option("--cell-size", type=pair(float, alike=True), metavar="DX[,DY]", help="Of a cell.")
@click.option("--scale", type=float, help="The height of one stored level.")
@click.option("--nodata", type=float, multiple=True, help="A stored value that marks a hole.")
@click.option("--shape", type=pair(int), metavar="ROWS,COLS", help="Of a headerless file.")
@click.option("--dtype", metavar="TYPE", help="Of a headerless file, such as int16 or float32.")
@click.option("--byte-order", type=click.Choice(["little", "big"]), help="Of a headerless file.")
@click.option(
    "--encoding", type=click.Choice(["grey", "terrarium", "mapbox"]), help="Of a picture in colour."
)
@click.option("--band", type=int, help="The band or channel that holds the heights, from 1.")
@click.option("--text-encoding", metavar="NAME", help="Of an .asc file, such as cp1250.")
@decimal_option
def command(
    path: Path,
    output: Path | None,
    at: tuple[float, float] | None,
    eye_height: float,
    target_height: float,
    **options: Any,
) -> None:
    """Draw a heightmap in shaded relief, with the ground that an observer sees in gold."""
    import numpy as np

    from gumption.terrain.picture import draw_viewshed

    output = output or Path(f"{path.name.partition('.')[0]}-viewshed.png")
    kind = picture_format(output)
    protect(output, [path], "the map")
    for flag, height in (("--eye-height", eye_height), ("--target-height", target_height)):
        if not 0 <= height < math.inf:
            raise click.BadParameter("it must be zero or more", param_hint=flag)

    terrain = _load(path, options)
    x, y, ground = _observer(terrain, at)
    seen = terrain.viewshed((x, y, ground + eye_height), target_height)
    with replacing(output) as stream:
        draw_viewshed(terrain, seen, x, y).save(stream, kind)
    (rows, cols), (dx, dy) = terrain.heights.shape, terrain.cell_size
    share = np.count_nonzero(seen) / np.count_nonzero(~np.isnan(terrain.heights))
    click.echo(f"{path}: {rows} × {cols} heights, cells of {dx:g} × {dy:g}")
    click.echo(f"From {x:g},{y:g} at height {ground + eye_height:g}, {share:.1%} is visible.")
    click.echo(f"Wrote {output}")


def _load(path: Path, options: dict[str, Any]) -> Terrain:
    from gumption.terrain import Terrain

    options["nodata"] = options["nodata"] or None
    try:
        return Terrain.load(path, **options)
    except ValueError as error:
        raise ValueError(_with_flags(str(error))) from None


def _with_flags(message: str) -> str:
    """Advice to give an argument, reworded to name its flag."""
    cause, give, advice = message.rpartition(" give ")
    if give:
        advice = re.sub(_LOAD_OPTIONS, lambda name: "--" + name[0].replace("_", "-"), advice)
    return cause + give + advice


def _observer(terrain: Terrain, at: tuple[float, float] | None) -> tuple[float, float, float]:
    """The observer's x and y, and the ground's height there."""
    import numpy as np

    (rows, cols), (dx, dy) = terrain.heights.shape, terrain.cell_size
    if at is None:
        if np.isnan(terrain.heights).all():
            raise ValueError("the map has no ground: every height is missing")
        row, col = divmod(int(np.nanargmax(terrain.heights)), cols)
        return col * dx, row * dy, float(terrain.heights[row, col])
    ground = terrain.height(*at)
    if math.isnan(ground):
        raise click.BadParameter(
            f"there is no ground at {at[0]:g},{at[1]:g}; "
            f"the map runs from 0,0 to {(cols - 1) * dx:g},{(rows - 1) * dy:g}",
            param_hint="--at",
        )
    return *at, ground
