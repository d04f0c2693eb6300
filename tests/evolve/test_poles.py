from benchmarks.evolution import pole_brain, pole_loops, poles
from gumption.evolve import Evolution


def test_a_crowd_that_holds_its_carts_agrees_with_a_loop_and_learns_to_balance(monkeypatch):
    monkeypatch.setattr(poles, "GOAL", 1000)
    evolution = Evolution(pole_brain.brain(), method="cma")
    genomes = evolution.ask().round(4)
    assert list(pole_brain.fitness(evolution.crowd())) == list(map(pole_loops.in_numpy, genomes))
    evolution.run(pole_brain.fitness, crowd=True, target=1000, generations=100, progress=False)
    assert pole_loops.in_numpy(evolution.best.genome.round(4)) == 1000
