from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import gumption
from gumption.cli import main
from gumption.evolve import Evolution
from tests.evolve import fitnesses
from tests.evolve.fitnesses import advance, bowl, same_run

CHANCY = "input x\nparam k = 2 in 0..9\noutput y = k * x + random()\n"


def vector():
    return Evolution(genes=4, population=10)


def run(evolution, fitness, generations=4, **options):
    evolution.run(fitness, generations=generations, progress=False, **options)
    return evolution


@pytest.mark.parametrize(("workers", "chunk"), [(1, None), (3, None), (2, 3), (2, 99)])
def test_neither_workers_nor_chunks_change_the_result(workers, chunk):
    def chancy(**options):
        evolution = Evolution(gumption.loads(CHANCY), population=10)
        return run(evolution, fitnesses.gamble, crowd=True, **options)

    with ThreadPoolExecutor(workers) as pool:
        assert same_run(run(vector(), bowl, executor=pool, chunk=chunk), advance(vector(), 4))
        assert same_run(chancy(executor=pool, chunk=chunk), chancy())


def test_genomes_are_sent_in_chunks():
    sizes = []
    with ThreadPoolExecutor(1) as pool:
        evolution = Evolution(genes=2, population=100)
        run(
            evolution,
            lambda rows: sizes.append(len(rows)) or bowl(rows),
            1,
            crowd=True,
            executor=pool,
        )
    assert sizes == [13] * 7 + [9]


def test_a_spawned_pool_gives_the_serial_result_and_its_death_loses_one_generation(tmp_path):
    def brain(**options):
        evolution = Evolution(gumption.loads(CHANCY), population=10)
        return run(evolution, fitnesses.push_towards_five, **options)

    deadly = partial(fitnesses.bowl_that_kills_one_worker, marker=tmp_path / "killed")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert same_run(brain(executor=pool), brain())
        with pytest.raises(BrokenExecutor):
            run(vector(), deadly, executor=pool, checkpoint=tmp_path / "run")
    assert same_run(Evolution.load(tmp_path / "run"), advance(vector(), 2))


def test_dask_outlives_a_worker_and_repeats_no_cached_score(tmp_path, monkeypatch):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        protocol="tcp://",
        processes=True,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        deadly = partial(fitnesses.bowl_that_kills_one_worker, marker=tmp_path / "killed")
        assert same_run(run(vector(), deadly, executor=client.get_executor()), advance(vector(), 4))
        assert (tmp_path / "killed").exists()

        # While these futures live, Dask would answer the same chunks from memory.
        futures, submit = [], client.submit
        monkeypatch.setattr(
            client, "submit", lambda *a, **k: futures.append(submit(*a, **k)) or futures[-1]
        )
        first, second = (run(vector(), fitnesses.the_time, 1, executor=client) for _ in range(2))
        assert second.history[0].worst > first.history[0].best

        monkeypatch.chdir(tmp_path)
        (tmp_path / "a.brain").write_text(CHANCY)
        (tmp_path / "fit.py").write_text("fitness = lambda brain: brain(1).y")
        words = ["evolve", "a.brain", "--fitness", "fit.py", "--generations=2", "--population=6"]
        spread = CliRunner().invoke(main, [*words, "--scheduler", cluster.scheduler_address])
        assert spread.exit_code == 0, spread.output
        assert spread.stdout == CliRunner().invoke(main, words).stdout
