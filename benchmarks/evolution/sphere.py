"""CMA-ES with many bounded genes, beside pycma's diagonal form."""

import statistics

import cma
import numpy as np

from benchmarks import harness
from gumption.evolve import Evolution, Genes

GENES, GENERATIONS, BOUND = 1200, 400, 5.0
CENTRE = np.random.default_rng(0).uniform(-3, 3, GENES)


def sphere(genomes):
    return ((genomes - CENTRE) ** 2).sum(axis=-1)


def with_gumption(seed):
    evolution = Evolution(Genes(np.zeros(GENES), low=-BOUND, high=BOUND), method="cma", seed=seed)
    for _ in range(GENERATIONS):
        evolution.tell(-sphere(evolution.ask()))
    return evolution.winner


def with_pycma(seed):
    options = {"bounds": [-BOUND, BOUND], "CMA_diagonal": True, "verbose": -9, "seed": seed + 1}
    search = cma.CMAEvolutionStrategy(np.zeros(GENES), BOUND / 2, options)  # the same first spread
    for _ in range(GENERATIONS):
        genomes = search.ask()
        search.tell(genomes, sphere(np.array(genomes)).tolist())
    return search.result.xbest


def run():
    errors = []
    for search in (with_gumption, with_pycma):
        winners = np.array([search(seed) for seed in range(3)])
        harness.require((abs(winners) <= BOUND).all(), "the winners should be within the bounds")
        errors.append(statistics.median(sphere(winners)))
    harness.report(
        f"A bounded sphere of {GENES:,} genes: the median error after {GENERATIONS} generations",
        ["At the start", "Gumption", "pycma", "pycma's over ours"],
        [[*(f"{e:.0f}" for e in (sphere(0), *errors)), harness.ratio(errors[1] / errors[0])]],
    )
