"""`gumption fit`: a brain that decides as a table or a recording does."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import READING_OPTIONS, brain_path, decimal_option, reading_options
from gumption.cli.results import check_targets, save_results
from gumption.formats import source_paths

if TYPE_CHECKING:
    from gumption.evolve import Fit

_FILE = click.Path(dir_okay=False, path_type=Path)


def _words(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


@click.command("fit")
@click.argument("files", nargs=-1, metavar="[BRAIN] DATA")
@click.option("-o", "target", type=_FILE, help="Where to save it (default: NAME.fitted.brain).")
@click.option(
    "--genes",
    metavar="A,B,...",
    callback=_words,
    help="What may change: params, weights, terms, tables, or parts by name (default: all).",
)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    metavar="SHARE",
    help="The share of the rows to keep back, to test the fit (default: 0.2).",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The random seed.")
@click.option(
    "--dt",
    type=float,
    metavar="SECONDS",
    help="Take the rows as successive steps, each this long, as a dt column does.",
)
@click.option("--plot", type=_FILE, help="Draw the error, and each output against the data.")
@click.option("--new", is_flag=True, help="Draft the brain from DATA first.")
@click.option("--output", metavar="NAME", help="With --new, the column to decide; otherwise as -o.")
@click.option(
    "--inputs",
    metavar="A,B,...",
    callback=_words,
    help="With --new, the columns that it may use (default: all).",
)
@decimal_option
@reading_options
def command(files: tuple[str, ...], new: bool, plot: Path | None, **options: Any) -> None:
    """Fit BRAIN to DATA, a CSV file or a recording, and write the result as a new file.

    DATA has the brain's inputs, and what any of its outputs should be.

    \b
      gumption fit guard.brain play.rec -o better.brain --plot fit.png
      gumption fit --new duels.csv --output move -o duellist.brain
    """
    _check_usage(files, options, is_new=new)
    data, target = files[-1], _target(files[0], options, is_new=new)
    reading = {name: options[name] for name in READING_OPTIONS}
    brain = None if new else gumption.load(brain_path(files[0]), **reading)
    check_targets([data, *(source_paths(brain.model) if brain else ())], target, plot)

    click.echo(f"Fitting {brain.name if brain else 'a new brain'} to {data}.", err=True)
    result = _fitted(brain, data, options)
    save_results(result.brain, target, result.plot, plot)
    click.echo(f"{result}\n\nWrote {target}.")


def _target(file: str, options: dict[str, Any], *, is_new: bool) -> Path:
    named = options["target"] if is_new else options["target"] or options["output"]
    return Path(named or Path(file).with_name(f"{brain_path(file).stem}.fitted.brain"))


def _check_usage(files: tuple[str, ...], options: dict[str, Any], *, is_new: bool) -> None:
    if len(files) != (1 if is_new else 2):
        raise click.UsageError("Give a brain and then the data, or --new and the data alone.")
    if is_new and not options["output"]:
        raise click.UsageError("Say which column the new brain is to decide, with --output NAME.")
    if is_new and options["dt"] is not None:
        raise click.UsageError("A new brain has no memory, so leave out --dt.")
    if not is_new and options["inputs"]:
        raise click.UsageError("--inputs goes with --new.")
    if not is_new and options["output"] and options["target"]:
        raise click.UsageError("Without --new, --output is the same as -o. Give one of them.")


def _fitted(brain: gumption.Brain | None, data: str, options: dict[str, Any]) -> Fit:
    from gumption.evolve.fitting.fit import fit, fit_a_draft

    settings = {name: options[name] for name in ("genes", "holdout", "seed", "decimal", "encoding")}
    if brain is None:
        return fit_a_draft(data, options["output"], options["inputs"], **settings)
    return fit(brain, data, dt=options["dt"], **settings)
