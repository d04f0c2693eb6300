"""What one generation of the genetic algorithm costs, apart from the fitness function."""

import random

import numpy as np
from deap import algorithms, base, creator, tools

from benchmarks import harness
from gumption.evolve import Evolution

POPULATION, GENES, GENERATIONS = 200, 500, 20


def fitness(genomes):
    return genomes[..., 0]  # next to free, so that the time is the library's own


def with_gumption(mutation):
    evolution = Evolution(genes=GENES, population=POPULATION, mutation=mutation)
    evolution.tell(fitness(evolution.ask()))

    def generations():
        for _ in range(GENERATIONS):
            evolution.tell(fitness(evolution.ask()))
        return evolution.best.fitness

    return generations


def with_deap(mutation):
    """The same plan in DEAP's terms: a quarter survive, and the rest are crossed and mutated."""
    random.seed(0)
    toolbox = base.Toolbox()
    toolbox.register("mate", _cross)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.5, indpb=mutation / GENES)
    start = np.random.default_rng(0).normal(0, 0.5, (POPULATION, GENES))
    people = [creator.Individual(row) for row in start]

    def score():
        for person in people:
            person.fitness.values = (float(fitness(person)),)

    def generations():
        for _ in range(GENERATIONS):
            survivors = tools.selBest(people, POPULATION // 4)
            parents = tools.selTournament(people, POPULATION - len(survivors), 3)
            people[:] = survivors + algorithms.varAnd(parents, toolbox, cxpb=1, mutpb=1)
            score()
        return tools.selBest(people, 1)[0].fitness.values[0]

    score()
    return generations


def _cross(first, second):
    """DEAP's own one-point crossover swaps views, which corrupts NumPy individuals."""
    cut = random.randint(1, GENES - 1)
    first[cut:], second[cut:] = second[cut:].copy(), first[cut:].copy()
    return first, second


def run():
    creator.create("Highest", base.Fitness, weights=(1.0,))
    creator.create("Individual", np.ndarray, fitness=creator.Highest)
    harness.report(
        f"One generation of {POPULATION} genomes × {GENES} genes",
        ["genes mutated a child", "Gumption", "DEAP", "speed-up"],
        map(_row, (3, 16)),
    )


def _row(mutation):
    jobs = with_gumption(mutation), with_deap(mutation)
    ours, theirs = (time / GENERATIONS for time in harness.best_times(*jobs, rounds=7))
    # Of 200 draws with a deviation of 0.5, the greatest is about 1.4.
    harness.require(all(job() > 3 for job in jobs), "both libraries should improve the score")
    return mutation, harness.duration(ours), harness.duration(theirs), harness.ratio(theirs / ours)
