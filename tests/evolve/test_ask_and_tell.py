import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gumption import BrainWarning
from gumption.evolve import Evolution, Genes, Subject
from tests.evolve.fitnesses import advance, bowl, same_run

pytestmark = pytest.mark.parametrize("method", ["ga", "cma"])


def test_a_plain_vector_starts_around_zero_with_a_spread_of_a_half(method):
    genomes = Evolution(genes=500, population=200, method=method).ask()
    assert genomes.shape == (200, 500)
    assert (genomes.mean(), genomes.std()) == pytest.approx((0, 0.5), abs=0.01)


def test_the_subjects_own_genome_is_in_the_first_population(method):
    assert Evolution([3, -1, 0.1], method=method).ask()[0].tolist() == [3, -1, 0.1]


def test_nan_ranks_last_with_a_warning(method):
    evolution = Evolution(genes=2, population=4, method=method)
    genomes = evolution.ask()
    with pytest.warns(BrainWarning, match="NaN"):
        assert evolution.tell([np.nan, 1, 3, 2]) == (1, 3, 2, 1)
    assert evolution.best.fitness == 3
    assert np.array_equal([evolution.ranked(k).genome for k in range(4)], genomes[[2, 3, 1, 0]])


def test_scores_that_are_all_nan_are_refused_and_may_be_told_again(method):
    evolution = Evolution(genes=2, population=4, method=method)
    evolution.ask()
    with pytest.raises(ValueError, match="every genome scored NaN"):
        evolution.tell([np.nan] * 4)
    assert evolution.tell([1, 2, 3, 4]) == (1, 4, 2.5, 1)


@pytest.mark.filterwarnings("ignore::gumption.BrainWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("scores", [[-4, -3, -2, -1], [0] * 4, [np.inf, -np.inf, np.inf, np.nan]])
def test_any_scores_give_a_full_next_generation(method, scores):
    genomes = advance(Evolution(genes=3, population=4, method=method), 5, lambda _: scores).ask()
    assert genomes.shape == (4, 3)
    assert np.isfinite(genomes).all()
    assert len(np.unique(genomes, axis=0)) > 1


def test_a_lucky_genome_loses_its_place_when_scored_again(method):
    evolution = Evolution(genes=3, population=8, method=method)
    lucky = evolution.ask()[5]
    evolution.tell([1, 1, 1, 1, 1, 100, 1, 1])
    assert np.array_equal(evolution.best.genome, lucky)
    assert np.array_equal(evolution.ask()[0], lucky)
    advance(evolution, 1, lambda genomes: (genomes != lucky).any(axis=1))
    assert evolution.best.fitness == 1
    assert not np.array_equal(evolution.best.genome, lucky)


def test_a_seed_fixes_the_run_and_leaves_numpys_generator_alone(method):
    before = np.random.get_state()[1:3]
    runs = [advance(Evolution(genes=5, method=method, seed=seed), 5) for seed in (0, 0, 1)]
    assert same_run(runs[0], runs[1])
    assert not same_run(runs[0], runs[2])
    np.testing.assert_equal(np.random.get_state()[1:3], before)


def test_what_is_handed_out_is_the_callers_own(method):
    evolution, kept = Evolution(genes=4, method=method), []
    for _ in range(4):
        genomes = evolution.ask()
        kept.append((genomes, genomes.copy()))
        scores = bowl(genomes)
        evolution.ask()[:] = 9
        evolution.tell(scores)
        evolution.best.genome[:] = evolution.winner[:] = scores[:] = 9
    assert all(np.array_equal(*pair) for pair in kept)
    assert same_run(evolution, advance(Evolution(genes=4, method=method), 4))


@pytest.mark.parametrize("form", [list, iter, pd.Series, lambda scores: scores[:, None]])
def test_scores_come_in_any_iterable(method, form):
    evolution = advance(Evolution(genes=4, method=method), 2, lambda genomes: form(bowl(genomes)))
    assert same_run(evolution, advance(Evolution(genes=4, method=method), 2))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, 2], "Give 4 scores"),
        (3.0, "Give 4 scores"),
        ([1, 2, 3, None], "return"),
        ([1, 2, 3, "4"], "one number"),
        (np.zeros((4, 2)), "one number"),
    ],
)
def test_bad_scores_are_refused_and_cost_nothing(method, scores, message):
    evolution = Evolution(genes=2, population=4, method=method)
    genomes = evolution.ask()
    with pytest.raises(ValueError, match=message):
        evolution.tell(scores)
    assert evolution.generation == 0
    assert np.array_equal(evolution.ask(), genomes)


def test_steps_out_of_order_say_what_comes_first(method):
    evolution = Evolution(genes=2, population=4, method=method)
    with pytest.raises(ValueError, match="Nothing has been scored"):
        _ = evolution.best
    advance(evolution, 1)
    with pytest.raises(ValueError, match=r"ask\(\) before tell"):
        evolution.tell([1, 2, 3, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes": None}, "subject"),
        ({"genes": 0}, "genes must be"),
        ({"genes": 2.5}, "genes must be"),
        ({"genes": 10**9}, "1,000,000"),
        ({"genes": 10**5, "population": 10**5}, "over the limit"),
        ({"population": 1}, "population"),
        ({"seed": -1}, "seed"),
        ({"selection": 0}, "selection"),
        ({"selection": 1.5}, "selection"),
        ({"mutation": np.nan}, "mutation"),
        ({"method": "cmaes"}, "Did you mean 'cma'"),
        ({"subject": [1.0]}, "leave out genes"),
    ],
)
def test_bad_settings_are_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        Evolution(**{"genes": 3, "method": method, **options})


def test_genomes_keep_to_their_bounds_and_options(method):
    genes = Genes([0, 1, 2], spread=30, low=[0, -np.inf, 1], high=[1, 1, 4], discrete=[0, 0, 1])
    evolution = Evolution(genes, method=method, population=30)
    seen = np.concatenate([advance(evolution, 1).ask() for _ in range(10)])
    assert (seen >= genes.low).all()
    assert (seen <= genes.high).all()
    assert set(seen[:, 2]) == {1, 2, 3, 4}


def test_a_subject_of_ones_own_needs_only_genes_and_build(method, tmp_path):
    class Word(Subject):
        genes = Genes([12] * 3, low=0, high=25, discrete=True)

        def build(self, genome):
            return "".join(chr(ord("a") + int(gene)) for gene in genome)

    def likeness(word):
        return -sum(abs(ord(a) - ord(b)) for a, b in zip(word, "fox", strict=True))

    evolution = Evolution(Word(), method=method)
    assert evolution.run(likeness, target=0, generations=300, progress=False) == "fox"
    evolution.save(tmp_path / "run")
    assert Evolution.load(tmp_path / "run", Word()).winner == "fox"
    with pytest.raises(ValueError, match="Word"):
        Evolution.load(tmp_path / "run")


def test_a_plain_vector_loads_no_compiler(method, tmp_path):
    script = f"""
import sys
from gumption.evolve import Evolution
Evolution(genes=3, method={method!r}).run(sum, generations=2, checkpoint="run")
Evolution.load("run").ask()
assert not {{"llvmlite", "numba", "matplotlib", "distributed"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
