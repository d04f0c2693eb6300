"""`gumption evolve`: a better brain from a fitness function."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import READING_OPTIONS, brain_path, reading_options
from gumption.cli.results import check_targets, save_results, set_aside
from gumption.formats import source_paths
from gumption.support.extras import require
from gumption.support.files import rename

if TYPE_CHECKING:
    from gumption.evolve import Evolution

_FILE = click.Path(dir_okay=False, path_type=Path)
_SETTINGS = ("genes", "method", "population", "selection", "mutation", "seed")
_STOPPING_RULES = ("generations", "target", "patience", "seconds")


@click.command("evolve")
@click.argument("file")
@click.option("--fitness", metavar="FILE.py[:NAME]", help="Your function (default name: fitness).")
@click.option("--crowd", is_flag=True, help="That function scores a whole crowd at once.")
@click.option("--gym", metavar="NAME", help="Score in this Gymnasium environment instead.")
@click.option(
    "--episodes",
    type=click.IntRange(1),
    default=3,
    help="Episodes per score with --gym (default: 3).",
)
@click.option(
    "--genes",
    metavar="A,B,...",
    help="What may change: params, weights, terms, tables, all, or parts by name "
    "(default: params,weights).",
)
@click.option("--method", type=click.Choice(["ga", "cma"]), help="How to search (default: ga).")
@click.option("--population", type=int, help="Genomes in a generation.")
@click.option("--selection", type=float, help="The chance that a parent is the fittest.")
@click.option("--mutation", type=float, help="The mean number of genes changed in a child.")
@click.option("--seed", type=int, help="The random seed.")
@click.option(
    "--generations",
    type=click.IntRange(1),
    help="Stop at this generation (100 if no other limit is given).",
)
@click.option("--target", type=float, help="Stop at this fitness.")
@click.option("--patience", type=int, help="Stop after this many generations with no gain.")
@click.option("--seconds", type=float, help="Stop after this long.")
@click.option("--workers", type=click.IntRange(1), default=1, help="Score in this many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Score on your Dask cluster.")
@click.option(
    "-o", "--output", type=_FILE, help="Where to save the winner (default: NAME.evolved.brain)."
)
@click.option(
    "--checkpoint", type=_FILE, help="Where to save the run (default: beside the winner)."
)
@click.option("--resume", is_flag=True, help="Continue from the checkpoint.")
@click.option("--plot", type=_FILE, help="Draw fitness by generation in this picture.")
@reading_options
def command(file: str, output: Path | None, plot: Path | None, **options: Any) -> None:
    """Evolve the brain in FILE, and write the winner as a new file.

    Ctrl-C keeps the best so far, and the same command with --resume goes on from there.

    \b
      gumption evolve guard.brain --fitness patrol.py --genes all --plot fitness.png
      gumption evolve lander.brain --gym LunarLander-v3 --method cma --workers 4
    """
    path = brain_path(file)
    brain = gumption.load(path, **{name: options[name] for name in READING_OPTIONS})
    fitness = _fitness(options)
    output = output or Path(file).with_name(f"{path.stem}.evolved.brain")
    checkpoint: Path = options["checkpoint"] or output.with_suffix(".checkpoint")
    inputs = [*source_paths(brain.model), *([fitness.source.path] if options["fitness"] else [])]
    # A run that follows another is kept apart from it until it has ended well.
    draft = Path(f"{checkpoint}.new")
    is_apart = draft.is_file() if options["resume"] else checkpoint.is_file()
    working = draft if is_apart else checkpoint
    evolution = _evolution(brain, working, options)
    check_targets(inputs, output, plot, checkpoint)
    rules = _stopping_rules(options, evolution.generation)

    click.echo(f"Evolving {len(evolution.genes)} genes of {brain.name}.", err=True)
    if not options["resume"]:
        set_aside(draft)
    is_finished = is_interrupted = False
    try:
        with _executor(options["workers"], options["scheduler"]) as executor:
            crowd = options["crowd"]
            evolution.run(fitness, crowd=crowd, executor=executor, checkpoint=working, **rules)
        is_finished = True
    except KeyboardInterrupt:
        is_interrupted = True
        raise SystemExit(130) from None
    finally:
        if not evolution.generation:
            draft.unlink(missing_ok=True)
        elif is_apart and not (is_finished or is_interrupted):
            click.echo(f"{output} and {checkpoint} are still the last run's.", err=True)
        else:
            if is_apart:
                set_aside(checkpoint)
                rename(draft, working := checkpoint)
            save_results(evolution.winner, output, evolution.plot, plot)
            best = evolution.best.fitness
            click.echo(f"{output}: fitness {best:.6g} at generation {evolution.generation}")
        if evolution.generation and not is_finished:
            click.echo(f"The run is safe in {working}. Add --resume to go on.", err=True)


def _fitness(options: dict[str, Any]) -> Any:
    from gumption.cli.fitness_file import FitnessFile
    from gumption.evolve import GymFitness

    if (options["fitness"] is None) == (options["gym"] is None):
        raise click.UsageError("Say how to score a brain, with either --fitness or --gym.")
    if options["fitness"] is not None:
        return FitnessFile.open(options["fitness"], options["encoding"])
    if options["crowd"]:
        raise click.UsageError("--crowd goes with --fitness.")
    return GymFitness(options["gym"], episodes=options["episodes"])


def _evolution(brain: gumption.Brain, checkpoint: Path, options: dict[str, Any]) -> Evolution:
    from gumption.evolve import Evolution

    given = {name: options[name] for name in _SETTINGS if options[name] is not None}
    if "genes" in given:
        given["genes"] = [word.strip() for word in given["genes"].split(",")]
    if not options["resume"]:
        return Evolution(brain, **given)
    evolution = Evolution.load(checkpoint, brain)
    began = evolution.settings
    if "genes" in given and Evolution(brain, genes=given["genes"]).genes == evolution.genes:
        del given["genes"]
    for name, value in given.items():
        if value != began.get(name):
            raise click.UsageError(f"This run began with another --{name}. Leave that out.")
    return evolution


def _stopping_rules(options: dict[str, Any], done: int) -> dict[str, Any]:
    """Here generations count from the start, so a resumed command ends where the first would."""
    from gumption.evolve.stopping import USUAL_GENERATIONS

    rules = {name: options[name] for name in _STOPPING_RULES if options[name] is not None}
    rules = rules or {"generations": USUAL_GENERATIONS}
    if "generations" in rules:
        rules["generations"] = max(0, rules["generations"] - done)
    return rules


@contextmanager
def _executor(workers: int, scheduler: str | None) -> Iterator[Any]:
    if scheduler and workers > 1:
        raise click.UsageError("Give either --workers or --scheduler.")
    if scheduler:
        require("cluster", "distributed")
        from distributed import Client, KilledWorker

        try:
            with Client(scheduler) as client:  # type: ignore[no-untyped-call]
                yield client
        except KilledWorker:
            raise click.ClickException("The same genomes killed several workers.") from None
    elif workers > 1:
        import signal
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        # Ctrl-C reaches the workers too, and should end them without a traceback each.
        quietly = (signal.SIGINT, signal.SIG_DFL)
        try:
            with ProcessPoolExecutor(workers, get_context("spawn"), signal.signal, quietly) as pool:
                yield pool
        except BrokenExecutor:
            raise click.ClickException("A worker process died.") from None
    else:
        yield None
