"""`gumption plot`: pictures of a brain's terms, its response and its states over time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import parse_assignments, protect, takes_brain
from gumption.cli.rows import check_seconds, decimal_option, given_encoding, split_words, stepped
from gumption.formats import source_paths
from gumption.support.errors import suggest
from gumption.support.extras import require

if TYPE_CHECKING:
    from gumption.analysis.search.graph import Floats
    from gumption.plot.scene import Scene
    from gumption.plot.style import Section

_VIEWS = ("terms", "surface", "states")
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_MOST_STEPS = 10_000
_MOST_ROWS = 1_000_000
_SECONDS: dict[str, Any] = {"type": float, "callback": check_seconds, "show_default": True}


@click.command("plot")
@takes_brain
@click.argument("words", nargs=-1, metavar="[CSV] [NAME=VALUE]...")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .png, .svg or .pdf."
)
@click.option("--show", type=click.Choice(_VIEWS), multiple=True, help="Only this; repeatable.")
@click.option("--of", "outputs", metavar="OUTPUT", multiple=True, help="Only this; repeatable.")
@click.option("-x", metavar="INPUT", help="The input across a surface. Alone, it gives a line.")
@click.option("-y", metavar="INPUT", help="The input up its side.")
@click.option("--seconds", default=5.0, help="How long inputs are held steady.", **_SECONDS)
@click.option("--dt", default=0.05, metavar="SECONDS", help="Of each step or row.", **_SECONDS)
@decimal_option
def command(
    brain: gumption.Brain,
    words: tuple[str, ...],
    output: Path | None,
    show: tuple[str, ...],
    outputs: tuple[str, ...],
    x: str | None,
    y: str | None,
    seconds: float,
    dt: float,
    decimal: str | None,
) -> None:
    """Draw a brain's terms, its response surface and its states over time.

    NAME=VALUE fixes an input. The rows of a CSV file are one agent's successive steps.

    \b
      gumption plot example:thrust
      gumption plot example:guard sees_enemy=true distance=10 health=35 --show states -o mood.svg
    """
    file, assignments = split_words(words)
    values, across = parse_assignments(brain, assignments), [name for name in (x, y) if name]
    output = output or _default_name(brain)
    if output.suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"it must end in one of {', '.join(_FORMATS)}", param_hint="-o")
    protect(output, [*source_paths(brain.model), file or ""])
    _check_names(outputs, brain.outputs, "output")
    _check_names(across, brain.inputs, "input")
    if not (dt and 1 <= round(seconds / dt, 0) <= _MOST_STEPS):
        raise click.UsageError(f"--seconds must be from 1 to {_MOST_STEPS:,} times --dt.")
    require("plot", "matplotlib")
    from gumption.plot.scene import Scene
    from gumption.plot.style import save_sheet
    from gumption.plot.surface import surface_section
    from gumption.plot.terms import terms_section

    scene, steps, outputs = (
        Scene(brain.model, values),
        round(seconds / dt),
        outputs or brain.outputs,
    )
    views = show or (("states",) if file else _VIEWS if scene.changes else _VIEWS[:2])
    sections = []
    if "terms" in views:
        sections.append(terms_section(scene))
    if "surface" in views:
        sections.append(surface_section(scene, outputs, across, steps, dt))
    if "states" in views:
        sections.append(_timeline(scene, outputs, file, values, decimal, steps, dt))
    if not (sections := [section for section in sections if section.panels]):
        lacks = {"terms": "no terms", "surface": "no free input", "states": "no states or outputs"}
        reasons = " and ".join(lacks[view] for view in views)
        raise click.ClickException(f"there is nothing to draw, with {reasons}")
    save_sheet(sections, output)
    click.echo(f"Wrote {output}")


def _default_name(brain: gumption.Brain) -> Path:
    source = brain.model.source
    return Path(f"{Path(source.path).stem if source else 'brain'}-plot.png")


def _check_names(names: Sequence[str], known: Sequence[str], noun: str) -> None:
    for name in names:
        if name not in known:
            raise click.UsageError(f"There is no {noun} called '{name}'. {suggest(name, known)}")
        if names.count(name) > 1:
            raise click.UsageError(f"The {noun} '{name}' was given twice.")


def _timeline(
    scene: Scene,
    outputs: Sequence[str],
    file: str | None,
    values: Mapping[str, float | str],
    decimal: str | None,
    steps: int,
    dt: float,
) -> Section:
    import numpy as np

    from gumption.plot.timeline import timeline_section, traced

    if file:
        inputs, steps = _recording(scene, file, values, decimal)
    else:
        inputs = {name: np.full(steps, value) for name, value in scene.values.items()}
    results = stepped(traced(scene).agent(), inputs, steps, dt)
    return timeline_section(scene, outputs, inputs, results, np.arange(1.0, steps + 1) * dt)


def _recording(
    scene: Scene, file: str, values: Mapping[str, float | str], decimal: str | None
) -> tuple[dict[str, Floats], int]:
    import numpy as np

    from gumption.cli.spreadsheet import Reader, chunks_of

    pieces, rows, encoding = [], 0, given_encoding()
    with chunks_of(file) as chunks:
        for block in Reader(chunks, file, scene.model, values, decimal=decimal, encoding=encoding):
            pieces.append(block.values)
            if (rows := rows + block.rows) > _MOST_ROWS:
                raise click.ClickException(f"{file}: a picture takes at most {_MOST_ROWS:,} rows")
    if not rows:
        raise click.ClickException(f"{file}: there are no rows under its header")
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}, rows
