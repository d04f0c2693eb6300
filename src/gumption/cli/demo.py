"""`gumption demo`: the commands that start the demos, and the files that they write."""

from __future__ import annotations

import json
import math
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import reduce
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import brain_path, check_duration, check_outputs
from gumption.formats import source_paths
from gumption.support.extras import require
from gumption.support.files import StrPath, replacing, write_atomically

if TYPE_CHECKING:
    from gumption.demos.screen import Screen

_Command = Callable[..., None]

_FILE = click.Path(dir_okay=False, path_type=Path)

_MAX_FIGHTERS = 8

_HEADLESS_SECONDS = 8.0

_LONGEST_STEALTH = 120.0  # seconds, in case a brain keeps the scripted game from ending


@click.group("demo")
def command() -> None:
    """Watch brains at play."""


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
            type=_FILE,
            help="Save the first 45 seconds as a .gif, .webp or .png animation.",
        ),
    )


def screen_options(*, headless: str, picture: str = "") -> Callable[[_Command], _Command]:
    """Adds the options of a demo that shows one scene. `picture` is a headless run's default."""
    default = f" ({picture} if headless)" if picture else ""
    return _all_of(
        click.option("--seed", type=click.IntRange(0), default=0, help="The random seed."),
        click.option("--headless", is_flag=True, help=f"Open no window, and {headless}."),
        click.option("--picture", type=_FILE, help=f"Where to save the last frame{default}."),
        click.option("--record", type=_FILE, help="Save the start as a .gif or .webp animation."),
    )


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A name on the left, then columns of numbers."""
    lines = [[str(cell) for cell in row] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]))


@command.command("health")
@click.argument("file", required=False, type=_FILE)
def health(file: Path | None) -> None:
    """Ask for two healths, then say whether to run, guard or attack.

    FILE is a model in FFLL's dialect of FCL to use instead of ours. Its inputs are our health and
    the enemy's, and its output is 1 (run), 2 (guard) or 3 (attack).
    """
    from gumption.demos.health import play

    click.echo("Enter healths from 0 to 100. An empty line or q quits.")
    play(_ask, click.echo, file)


def _ask(what: str) -> float | None:
    while True:
        click.echo(f"{what}: ", nl=False)
        answer = sys.stdin.readline().strip()
        if not sys.stdin.isatty():
            click.echo(answer)
        if answer.lower() in ("", "q", "quit"):
            return None
        try:
            value = float(answer.replace(",", "."))
        except ValueError:
            value = math.nan
        if 0 <= value <= 100:
            return value
        click.echo(f"'{answer}' is not a number from 0 to 100.")


@command.command("race", context_settings={"show_default": True})
@click.argument("file", default="example:racer")
@click.option("--generations", type=click.IntRange(0), default=40, help="0 only tests the driver.")
@click.option("--population", type=click.IntRange(2, 5000), default=64, help="Cars on each track.")
@screen_options(headless="draw a picture at the end", picture="race.png")
@click.option("-o", "--output", type=_FILE, help="Save the winner as this .brain file.")
def race(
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
            for generation, best, mean, worst in playback.train(training) if training else ():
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
            playback.show_winner(brain, results)
        if picture:
            save_picture(screen, picture)


@command.command("arena")
@match_options(bots="veteran,breaker", minutes=3)
@click.option("--play", is_flag=True, help="Join in, with the keyboard and mouse.")
@click.option("--studio", is_flag=True, help="Watch and edit the brains in the studio.")
def arena(
    bots: str,
    matches: int,
    seed: int,
    minutes: float,
    headless: bool,
    as_json: bool,
    record: Path | None,
    play: bool,
    studio: bool,
) -> None:
    """Bots fight a deathmatch, and show which rules they follow."""
    if play and headless:
        raise click.UsageError("--play needs a window, so leave out --headless")
    if not 2 <= bots.count(",") + 1 + play <= _MAX_FIGHTERS:
        raise click.UsageError(f"a match takes 2 to {_MAX_FIGHTERS} fighters: --bots A,B")
    if record or not headless:
        require("demo", "pygame")
    from gumption.demos.arena.match import COUNTS, Match, summary
    from gumption.demos.deathmatch.bot import load_bots

    fighters = {**load_bots(bots.split(",")), **({"you": None} if play else {})}
    agents: dict[str, gumption.Agent] = {}  # of the match in play, for the studio to follow

    def played(stack: ExitStack) -> Iterator[Match]:
        window = None
        if record or not headless:
            from gumption.demos.arena.view import Window

            window = Window(headless=headless, playing=play, record=record)
            stack.enter_context(recorded(window.screen))
        for number in range(matches):
            edited = {name: agent.brain for name, agent in agents.items()}
            match = Match(fighters | edited, seed + number, seconds=60 * minutes)
            agents.update({fighter.name: bot.agent for fighter, bot in match.bots.items()})
            if studio and not number:
                from gumption.studio import attach

                with redirect_stdout(sys.stderr):  # standard output is for the results
                    stack.enter_context(attach(agents, open_browser=not headless))
            if window:
                window.show(match)
            while headless and not match.is_over:
                match.step()
            yield match
            if not match.is_over:
                return

    with ExitStack() as stack:
        results = summary(played(stack))
    if as_json:
        click.echo(json.dumps(results))
    else:
        columns = ("wins", *COUNTS)
        rows = [[name, *(results[column][name] for column in columns)] for name in fighters]
        print_table(["bot", *(column.replace("_", " ") for column in columns)], rows)


@command.command("doom")
@match_options(bots="veteran", minutes=5)
@click.option(
    "--rivals", type=click.IntRange(1, 7), default=7, show_default=True, help="Doom's own bots."
)
@click.option(
    "--map",
    "level",
    type=click.IntRange(1, 2),
    default=1,
    show_default=True,
    help="1 has only rocket launchers, and 2 every weapon.",
)
def doom(
    bots: str,
    matches: int,
    seed: int,
    minutes: float,
    headless: bool,
    as_json: bool,
    record: Path | None,
    rivals: int,
    level: int,
) -> None:
    """The arena's bots play real Doom. Each in turn meets the engine's own bots."""
    require("doom", "vizdoom", "pygame")
    from gumption.demos.deathmatch.bot import load_bots
    from gumption.demos.doom.match import Setup, started
    from gumption.demos.doom.window import Window

    brains, setup = load_bots(bots.split(",")), Setup(60 * minutes, rivals, level)
    games: list[dict[str, Any]] = []
    window = Window(headless=headless, record=record)
    # Unwind on SIGTERM as on Ctrl+C, or else the engine would outlive this process.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    with recorded(window.screen):
        for name, number in ((name, number) for name in brains for number in range(matches)):
            is_shown = window.screen.is_open and window.screen.needs_frames
            with started(brains[name], setup, seed + number, pictures=is_shown) as match:
                window.show(match, name)
                while headless and not match.is_over:
                    match.step()
                if not match.is_over:
                    break
                games.append({"bot": name, **match.result()})
    if as_json:
        wins = {name: sum(g["place"] == 1 for g in games if g["bot"] == name) for name in brains}
        click.echo(json.dumps({"wins": wins, "games": games}))
    elif games:
        columns = ("bot", "seed", "place", "frags", "deaths")
        rows = [[*(game[key] for key in columns), max(game["rivals"].values())] for game in games]
        print_table([*columns, "best rival"], rows)


@command.command("crowd", context_settings={"show_default": True})
@click.argument("file", default="example:guard")
@click.option(
    "--guards", "count", type=click.IntRange(1, 1_000_000), default=10_000, help="How many guards."
)
@click.option("--map", "heightmap", type=_FILE, help="A heightmap, in place of generated hills.")
@click.option(
    "--seconds", type=float, callback=check_duration, help="When to stop (8 if headless)."
)
@screen_options(headless="draw a picture at the end", picture="crowd.png")
@click.option("--studio", is_flag=True, help="Inspect any guard's decisions in the browser.")
def crowd(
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


@command.command("stealth", context_settings={"show_default": True})
@click.argument("file", default="example:sentry")
@click.option("--seconds", type=float, callback=check_duration, help="When to stop.")
@screen_options(headless="let a script play one game")
@click.option("--studio", is_flag=True, help="Inspect any watchman's decisions in the browser.")
def stealth(
    file: str,
    seed: int,
    seconds: float | None,
    headless: bool,
    picture: Path | None,
    record: Path | None,
    studio: bool,
) -> None:
    """Sneak past watchmen who patrol, hear, search, call each other and take cover.

    FILE is their brain, and saving it changes them live. An example is copied to this folder first.

    \b
      gumption demo stealth
      gumption demo stealth my-sentry.brain --studio
    """
    require("demo", "pygame")
    from gumption.demos.hot_reload import HotReloader
    from gumption.demos.screen import Screen
    from gumption.demos.stealth.game import Game
    from gumption.demos.stealth.play import FPS, play
    from gumption.demos.stealth.view import SIZE
    from gumption.demos.stealth.watchmen import check_brain

    is_interactive = studio or not headless
    if seconds is None:
        seconds = math.inf if is_interactive else _LONGEST_STEALTH
    check_pictures(picture, record, [brain_path(file)])
    path = editable_copy(file, "watchmen") if is_interactive else brain_path(file)
    check_brain(brain := gumption.load(path))
    game = Game(brain, seed)

    screen = Screen("Gumption: stealth", SIZE, headless=headless, fps=FPS, record=record)
    with recorded(screen), inspected(game.minds, studio, headless) as on_select:
        play(screen, game, HotReloader(path, game.minds, check_brain), seconds, on_select)
        click.echo(f"The intruder {game.outcome or 'is still inside'} after {game.time:.1f} s.")
        if game.behaviours:
            click.echo(f"The watchmen were {', '.join(sorted(game.behaviours))}.")
        if picture:
            save_picture(screen, picture)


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
