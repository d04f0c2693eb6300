"""What the racing demo's drivers learn, judged on tracks that they never trained on."""

import time

import gumption
from benchmarks import harness
from gumption.demos.race.season import EXAM_TRACKS, Season, exam


def run():
    harness.report(
        f"Racing: {EXAM_TRACKS} unseen tracks of the top difficulty, after 40 generations of 64",
        ["driver", "genes", "laps before", "laps after", "fitness before", "fitness after", "time"],
        map(_row, ("racer", "racer_fuzzy")),
    )


def _row(name):
    driver = gumption.load(gumption.example(name))
    start = time.perf_counter()
    season = Season(driver, generations=40, population=64, seed=0)
    while not season.is_over:
        season.score(season.next_heat())
    seconds = time.perf_counter() - start
    written = gumption.loads(season.evolution.winner.dumps())
    exams = [exam(brain).run() for brain in (driver, written)]
    laps = [heat.finished().sum() for heat in exams]
    fitness = [f"{heat.fitness()[0]:.2f}" for heat in exams]
    return name, len(season.evolution.genes), *laps, *fitness, harness.duration(seconds)
