import numpy as np
import pytest

from gumption.evolve import Evolution, Genes
from tests.evolve.fitnesses import advance, bowl


def solve(subject, fitness, evaluations, target=-1e-9):
    evolution = Evolution(subject, method="cma")
    generations = evaluations // evolution.population
    evolution.run(fitness, crowd=True, target=target, generations=generations, progress=False)
    return evolution


@pytest.mark.parametrize(("genes", "population"), [(1, 4), (10, 10), (42, 15), (500, 22)])
def test_the_population_is_four_plus_three_ln_n(genes, population):
    assert Evolution(genes=genes, method="cma").ask().shape == (population, genes)


def test_it_follows_rosenbrocks_valley():
    def valley(x):
        return -(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)

    assert solve(np.zeros(10), valley, 8000).winner == pytest.approx(np.ones(10), abs=1e-3)


def test_it_learns_a_thin_and_tilted_ellipsoid():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]
    stretch = np.logspace(0, 3, 10)
    evolution = solve(np.zeros(10), lambda x: -(((x - 1) @ turn * stretch) ** 2).sum(axis=1), 6000)
    assert evolution.best.fitness > -1e-9


def test_a_summit_outside_the_bounds_is_met_on_them():
    genes = Genes([0, 0.5, 3, 9], low=[-1, -np.inf, 2, 0], high=[0.25, 0.5, np.inf, 9])
    assert solve(genes, bowl, 1500).winner == pytest.approx([0.25, 0.5, 2, 1], abs=1e-5)


def test_it_starts_again_from_a_local_summit():
    def two_hills(x):
        return np.maximum(-((x[:, 0] - 0.1) ** 2), 1 - 30 * (x[:, 0] - 1.6) ** 2)

    assert solve([0.0], two_hills, 20_000, target=0.999).winner == pytest.approx([1.6], abs=0.01)


def test_it_looks_beyond_a_plateau():
    assert solve(np.zeros(3), lambda x: abs(x).max(axis=1) > 20, 1000, target=1).best.fitness == 1


@pytest.mark.parametrize("fitness", [bowl, lambda x: x[:, 0], lambda x: 0 * x[:, 0]])
def test_a_long_run_stays_finite(fitness):
    assert np.isfinite(advance(Evolution(genes=2, method="cma"), 700, fitness).ask()).all()


def test_many_genes_need_no_square_matrix(tmp_path):
    evolution = advance(Evolution(Genes(np.zeros(3000), spread=0.05), method="cma"), 100)
    evolution.save(tmp_path / "run")
    assert (tmp_path / "run").stat().st_size < 50 * 3000 * 8
    assert evolution.history[-1].mean > evolution.history[0].mean + 300


@pytest.mark.parametrize("genes", [300, 1200])
def test_with_many_genes_the_step_size_soon_fits(genes):
    """With the best step size, 12 parents of 24 shrink a bowl about e-fold in genes / 10 steps."""
    evolution = Evolution(Genes(np.zeros(genes), low=-5, high=5), method="cma")
    advance(evolution, genes // 3, lambda x: -((x - 1) ** 2).sum(axis=-1))
    assert -evolution.best.fitness < genes / 2
