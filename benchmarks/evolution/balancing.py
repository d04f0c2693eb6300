"""Double pole balancing against pycma: evaluations to a solution, and the time that they take."""

import itertools
import math
import time
from statistics import median

import cma
import numpy as np

from benchmarks import harness
from benchmarks.evolution import pole_brain, pole_loops, poles
from gumption.evolve import Evolution

SEEDS = range(20)
TIMED_SEEDS = range(3)
GIVE_UP = 20_000  # evaluations


def search(ask, tell, balance):
    """The number of genomes tried, one at a time, and the first that balances."""
    tried = 0
    while tried < GIVE_UP:
        genomes, scores = ask(), []
        for genome in genomes:
            scores.append(balance(genome))
            if scores[-1] == poles.GOAL:
                return tried + len(scores), genome
        tell(genomes, scores)
        tried += len(scores)
    return math.inf, None


def with_pycma(seed, balance=poles.balance):
    options = {"seed": seed + 1, "verbose": -9}  # pycma takes a seed of 0 to mean the clock
    strategy = cma.CMAEvolutionStrategy(np.zeros(poles.GENES), 0.5, options)
    return search(strategy.ask, lambda x, scores: strategy.tell(x, [-s for s in scores]), balance)


def with_gumption(seed, method="cma"):
    evolution = Evolution(genes=poles.GENES, method=method, seed=seed)
    return search(evolution.ask, lambda _, scores: evolution.tell(scores), poles.balance)


def as_a_crowd(seed):
    """From the brain's text to the winner's file, compiling included."""
    evolution = Evolution(pole_brain.brain(), method="cma", seed=seed)
    rules = {"target": poles.GOAL, "generations": GIVE_UP // evolution.population}
    evolution.run(pole_brain.fitness, crowd=True, progress=False, **rules)
    return evolution.generation * evolution.population, evolution.best.genome.round(4)


def run():
    harness.report(
        f"Double pole balancing: evaluations over {len(SEEDS)} seeds, on one simulator",
        ["method", "solved", "median", "worst", "pycma's median / this"],
        _evaluation_rows(),
    )
    harness.report(
        f"Double pole balancing: mean time to a solution over {len(TIMED_SEEDS)} seeds",
        ["method", "time", "the crowd's speed"],
        _time_rows(),
    )


def _evaluation_rows():
    baseline = None
    for name, solve in {
        "pycma": with_pycma,
        "Gumption, CMA-ES": with_gumption,
        "Gumption, genetic algorithm": lambda seed: with_gumption(seed, "ga"),
    }.items():
        counts = [solve(seed)[0] for seed in SEEDS]
        baseline = baseline or median(counts)
        solved = sum(map(math.isfinite, counts))
        yield name, solved, median(counts), max(counts), harness.ratio(baseline / median(counts))


def _time_rows():
    solvers = {
        "Gumption, the population as a crowd": as_a_crowd,
        "pycma, a NumPy loop for each genome": lambda s: with_pycma(s, pole_loops.in_numpy),
        "pycma, a NumPy network and physics in floats": lambda s: with_pycma(
            s, pole_loops.in_floats
        ),
        "pycma, each whole episode in Numba": with_pycma,
        "Gumption, each whole episode in Numba": with_gumption,
    }
    totals = dict.fromkeys(solvers, 0.0)
    for seed, name in itertools.product(TIMED_SEEDS, solvers):
        start = time.perf_counter()
        _, winner = solvers[name](seed)
        totals[name] += time.perf_counter() - start
        harness.require(poles.balance(winner) == poles.GOAL, f"the winner of {name} should balance")
    crowd = next(iter(totals.values()))
    for name, total in totals.items():
        yield name, harness.duration(total / len(TIMED_SEEDS)), harness.ratio(total / crowd)
