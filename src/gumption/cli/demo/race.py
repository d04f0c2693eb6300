"""`gumption demo race`: cars evolve on ever harder tracks."""

from __future__ import annotations

from pathlib import Path

import click

import gumption
from gumption.cli.common import brain_path
from gumption.cli.demo.common import (
    FILE,
    check_pictures,
    recorded,
    save_picture,
    screen_options,
)
from gumption.formats import source_paths
from gumption.support.extras import require


@click.command("race", context_settings={"show_default": True})
@click.argument("file", default="example:racer")
@click.option("--generations", type=click.IntRange(0), default=40, help="0 only tests the driver.")
@click.option("--population", type=click.IntRange(2, 5000), default=64, help="Cars on each track.")
@screen_options(headless="draw a picture at the end", picture="race.png")
@click.option("-o", "--output", type=FILE, help="Save the winner as this .brain file.")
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
    from gumption.demos.screen import Screen

    picture = picture or (Path("race.png") if headless else None)
    if output and output.suffix.lower() != ".brain":
        raise click.UsageError(f"The winner's name must end in .brain, unlike {output}.")
    brain = gumption.load(brain_path(file))
    check_pictures(picture, record, source_paths(brain.model), output)
    check_driver(brain)
    training = None
    if generations:
        training = Training(brain, generations=generations, population=population, seed=seed)

    screen = Screen("Gumption: race", SIZE, headless=headless, fps=FPS, record=record)
    with recorded(screen):
        playback = Playback(screen, training)
        try:
            if training:
                for generation, best, mean, worst in playback.train(training):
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
            playback.show_winner(brain, results)
        if picture:
            save_picture(screen, picture)
