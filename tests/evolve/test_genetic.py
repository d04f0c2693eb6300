import numpy as np
import pytest

from gumption.evolve import Evolution, Genes
from tests.evolve.fitnesses import advance, bowl


def within_chance(counts, total, chances):
    """Each binomial count is within 4.5 deviations of its mean."""
    chances = np.asarray(chances)
    return np.all(abs(counts - total * chances) <= 4.5 * np.sqrt(total * chances * (1 - chances)))


def broods(runs, **settings):
    """Ranked parents, and the children bred from them, for many seeds."""
    for seed in range(runs):
        evolution = Evolution(seed=seed, **settings)
        parents = evolution.ask()
        evolution.tell(np.arange(len(parents)))
        yield parents[::-1], evolution.ask()[len(parents) // 4 :]


@pytest.mark.parametrize("p", [0.3, 0.1, 1.0])
@pytest.mark.parametrize("gene", [0, -1], ids=["first parent", "second parent"])
def test_rank_r_is_a_parent_with_chance_p_times_q_to_the_r(p, gene):
    counts = np.zeros(8)
    for parents, children in broods(600, genes=3, population=8, selection=p, mutation=0):
        counts += (children[:, gene, None] == parents[:, gene]).sum(axis=0)
    law = [p * (1 - p) ** rank for rank in range(7)]
    assert counts.sum() == 3600
    assert within_chance(counts, 3600, [*law, 1 - sum(law)])


def test_crossover_is_at_one_point_and_each_point_is_as_likely():
    cuts = np.zeros(4)
    for parents, children in broods(20, genes=5, population=100, mutation=0):
        donors = (children[:, None] == parents).argmax(axis=1)
        changes = np.diff(donors) != 0
        assert changes.sum(axis=1).max() == 1
        cuts += changes.sum(axis=0)
    assert within_chance(cuts, cuts.sum(), 0.25)


@pytest.mark.parametrize("mutation", [0.25, 3, 20])
@pytest.mark.parametrize("genes", [Genes([0] * 20), Genes([0] * 20, low=0, high=3, discrete=True)])
def test_mutation_is_the_mean_number_of_genes_changed(mutation, genes):
    changed = np.zeros(20)
    for parents, children in broods(20, subject=genes, selection=1, mutation=mutation):
        changed += (children != parents[0]).sum(axis=0)
    children = 20 * 48
    assert within_chance(changed.sum(), children * 20, mutation / 20)
    assert within_chance(changed, children, mutation / 20)


def test_the_best_quarter_survives_in_order():
    evolution = Evolution(genes=6, population=20)
    genomes = evolution.ask()
    evolution.tell(bowl(genomes))
    assert np.array_equal(evolution.ask()[:5], sorted(genomes, key=bowl, reverse=True)[:5])


@pytest.mark.parametrize("population", [2, 3, 30])
def test_the_best_never_falls_though_every_gene_is_mutated(population):
    evolution = advance(Evolution(genes=8, population=population, mutation=8), 40)
    best = [result.best for result in evolution.history]
    assert best == sorted(best)
    assert best[-1] > best[0]


@pytest.mark.parametrize("genes", [1, 10])
def test_the_defaults_close_in_on_a_summit(genes):
    assert advance(Evolution(genes=genes), 100).winner == pytest.approx(np.ones(genes), abs=0.02)
