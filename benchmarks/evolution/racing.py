"""What the racing demo's drivers learn, judged on tracks that they never trained on."""

import time

import gumption
from benchmarks import harness
from gumption.demos.race.training import VALIDATION_TRACKS, Training, validation_race


def run():
    harness.report(
        f"Racing: {VALIDATION_TRACKS} unseen tracks of the top difficulty, "
        "after 40 generations of 64",
        ["driver", "genes", "laps before", "laps after", "fitness before", "fitness after", "time"],
        map(_row, ("racer", "racer_fuzzy")),
    )


def _row(name):
    driver = gumption.load(gumption.example(name))
    start = time.perf_counter()
    training = Training(driver, generations=40, population=64, seed=0)
    while not training.is_over:
        training.score(training.next_race())
    seconds = time.perf_counter() - start
    written = gumption.loads(training.evolution.winner.dumps())
    validations = [validation_race(brain).run() for brain in (driver, written)]
    laps = [race.finished().sum() for race in validations]
    fitness = [f"{race.fitness()[0]:.2f}" for race in validations]
    return name, len(training.evolution.genes), *laps, *fitness, harness.duration(seconds)
