"""`gumption demo race`: cars learn to drive."""

from __future__ import annotations

from pathlib import Path

import click

import gumption
from gumption.cli.common import brain_path, check_outputs
from gumption.cli.demo_files import recorded, save_picture
from gumption.formats import source_paths
from gumption.support.extras import require

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("race", context_settings={"show_default": True})
@click.argument("file", default="example:racer")
@click.option("--generations", type=click.IntRange(0), default=40, help="0 only tests the driver.")
@click.option("--population", type=click.IntRange(2, 5000), default=64, help="Cars on each track.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks another run.")
@click.option("--headless", is_flag=True, help="Open no window, and draw a picture at the end.")
@click.option("--picture", type=_FILE, help="For the last frame (race.png if headless).")
@click.option("--record", type=_FILE, help="Save the start as a .gif or .webp animation.")
@click.option("-o", "--output", type=_FILE, help="Save the winner as this .brain file.")
def command(
    file: str,
    generations: int,
    population: int,
    seed: int,
    headless: bool,
    picture: Path | None,
    record: Path | None,
    output: Path | None,
) -> None:
    """Cars with ray sensors evolve on ever harder tracks, then drive some they have never seen.

    FILE is the driver to start from.

    \b
      gumption demo race
      gumption demo race example:racer_fuzzy --headless -o driver.brain
      gumption demo race example:racer_evolved --generations 0
    """
    require("demo", "pygame")
    from gumption.demos.race.training import Training, check_driver, validation_race
    from gumption.demos.race.view import FPS, SIZE, Playback
    from gumption.demos.screen import Screen, picture_format

    picture = picture or (Path("race.png") if headless else None)
    if picture:
        picture_format(picture)
    if output and output.suffix.lower() != ".brain":
        raise click.UsageError(f"The winner's name must end in .brain, unlike {output}.")
    brain = gumption.load(brain_path(file))
    check_outputs((picture, record, output), source_paths(brain.model))
    check_driver(brain)
    training = None
    if generations:
        training = Training(brain, generations=generations, population=population, seed=seed)

    screen = Screen("Gumption: race", SIZE, headless=headless, fps=FPS, record=record)
    with recorded(screen):
        show = Playback(screen, training)
        try:
            for generation, best, mean, worst in show.train(training) if training else ():
                assert training
                click.echo(
                    f"generation {generation:2}  difficulty {training.difficulties[-1]}  "
                    f"best {best:.3f}  mean {mean:.3f}  worst {worst:z.3f}",
                    err=True,
                )
        finally:
            if training and training.evolution.generation:
                brain = training.evolution.winner
                if output:
                    brain.save(output)
        results = validation_race(brain).run()
        click.echo(results.summary())
        if screen.is_open:
            show.show_winner(brain, results)
        if picture:
            save_picture(screen, picture)
            click.echo(f"The picture is in {picture}.")
