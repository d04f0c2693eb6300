import pickle
import re
import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import gumption
from gumption import BrainError, BrainWarning
from gumption.evolve import Evolution, Trials
from gumption.runtime.engine import Engine

TUNED = """\
# Every kind of gene, with comments to keep.

input x 0..10            # metres
  low    ramp 5 1        # falls
  middle triangle 1 5 9
  high   ramp 5 9
input wet flag

param gain = 2 in 0..4   # try me
param shift = -1.50

output y = gain * x + shift
output act one of wait, walk, run
output pace 0..1 by average default 0
  slow = 0.2
  fast = 0.9
output alarm flag
output level 0..5 default 0
output out

table act from x, wet
           true  false   # the ground
  low      wait  walk
  middle   -     run
  high     run   -

table pace from x or wet fire first 2
           true  false
  low      -     slow
  middle   fast  -
  high     slow  fast

table alarm from x
  low  middle  high
  yes  no      0.5

table level from x
  low     1
  middle  gain
  high    4.5

net small from x / 10, wet to out
  layer 2 tanh           # hidden
  layer 1 identity without bias
     0.5  gain           # one weight follows a param
"""

CURVED = """\
input x
  a gaussian 0 1
  b bell 3 1 2
  c sigmoid 6 -2
  d points 1 0, 2 1, 2 0.5, 8 0
  e spline 0 0, 1 1, 2 1, 3 0
  f trapezoid -inf -inf 1 1.001
output y 0..1e6 default 0
  low  triangle 0 250000 500000
  high triangle 250000 750000 1e6
rules
  if x is a or x is d or x is f then y is low
  if x is b or x is c or x is e then y is high
"""

FOLLOWING = """\
param a = 2 in 0..10
param b = 6 in 0..10
param width = 1 in 0..3
let twice = 2 * a
input x 0..10
  one   trapezoid 1 a b 9
  two   triangle 0 twice 7
  three gaussian 5 width
output y = (x is one) + (x is two) + (x is three)
"""


def columns_for(brain, rows):
    random = np.random.default_rng(0)
    return {
        part.name: random.uniform(*((0, 1) if part.kind == "flag" else (0, 10)), rows)
        for part in brain.model.inputs
    }


def wild_genomes(genes):
    """The corners of the space, and far outside the first generation."""
    random = np.random.default_rng(1)
    genomes = genes.start + 5 * genes.spread * random.standard_normal((8, len(genes)))
    genomes[0], genomes[1] = genes.start - 1e3 * genes.spread, genes.start + 1e3 * genes.spread
    return np.where(genes.discrete, genomes.round(), genomes).clip(genes.low, genes.high)


def comments(text):
    return re.findall("#.*", text)


def test_params_and_weights_are_the_usual_genes():
    genes = Evolution(gumption.loads(TUNED)).genes
    assert genes.names[:3] == ("gain", "shift", "small layer 1 neuron 1 weight 1")
    assert len(genes) == 2 + 2 * 3 + 1
    assert (genes.start[:2].tolist(), genes.high[:2].tolist()) == ([2, -1.5], [4, np.inf])


@pytest.mark.parametrize(
    ("wanted", "count"),
    [("gain", 1), (["weights"], 7), ("terms", 3 + 2), ("tables", 6 + 6 + 3 + 2), (["x", "act"], 9)],
)
def test_genes_are_picked_by_kind_or_by_name(wanted, count):
    assert len(Evolution(gumption.loads(TUNED), genes=wanted).genes) == count


def test_a_brain_with_nothing_to_evolve_says_what_would_help():
    thrust = gumption.load(gumption.example("thrust"))
    with pytest.raises(BrainError, match=r"(?s)no params or weights.*'all'"):
        Evolution(thrust)
    with pytest.raises(BrainError, match="Did you mean 'distance'"):
        Evolution(thrust, genes="distnace")
    with pytest.raises(BrainError, match="nothing that can evolve"):
        Evolution(gumption.loads("input x\noutput y = x"), genes="all")
    with pytest.raises(ValueError, match="a list like"):
        Evolution(thrust, genes=5)


@pytest.mark.parametrize("text", [TUNED, CURVED, FOLLOWING], ids=["tuned", "curved", "following"])
def test_every_genome_is_a_valid_file_that_decides_as_it_was_scored(text):
    evolution = Evolution(gumption.loads(text), genes="all")
    genomes = np.vstack([wild_genomes(evolution.genes), evolution.ask()[:4]])
    columns = columns_for(gumption.loads(text), 50)
    for genome in genomes:
        written = evolution.build(genome).dumps()
        assert comments(written) == comments(text)
        assert not re.search(r"\.\d{7}", written)
        scored = evolution._subject.candidate(genome).evaluate(columns)
        # Moving output terms are integrated numerically, to 1e-4 of the range.
        tolerance = 100 if text is CURVED else 1e-12
        for name, expected in gumption.loads(written).evaluate(columns).items():
            np.testing.assert_allclose(scored[name], expected, rtol=0, atol=tolerance)


def test_the_first_genome_is_the_authors_text_to_the_letter():
    text = TUNED.replace("= 2 in", "= 1.23456789 in").replace("1 5 9", "1.00001 5 9")
    evolution = Evolution(gumption.loads(text), genes=["params", "terms", "tables"])
    assert evolution.build(evolution.ask()[0]).dumps() == text


def test_a_winner_differs_only_where_its_genes_do():
    evolution = Evolution(gumption.loads(TUNED), genes=["gain", "act"])
    expected = TUNED.replace("= 2 in 0..4   #", "= 3.1416 in 0..4  #").replace(
        "middle   -     run", "middle   run   wait"
    )
    assert evolution.build([np.pi, 0, 1, 3, 0, 2, 0]).dumps() == expected


def test_points_keep_their_order_and_shared_points_move_together():
    evolution = Evolution(gumption.loads(TUNED), genes="x")
    for genome in wild_genomes(evolution.genes):
        terms = evolution.build(genome).model.named["x"].terms
        low, middle, high = ([point.value for point in term.parameters] for term in terms)
        assert (low[::-1], high) == (middle[:2], middle[1:])
        assert all(a < b for a, b in pairwise([0, *middle, 10]))


def test_a_crowd_its_candidates_and_their_files_agree():
    guard = gumption.load(gumption.example("guard"))
    evolution = Evolution(guard, genes=["params", "distance", "health"], population=6)
    crowd, candidates = evolution.crowd(copies=2), evolution.candidates()
    brains = [evolution.build(genome) for genome in evolution.ask()]
    agents = [brain.agent() for brain in candidates + brains]
    for health in (60, 40, 25, 10):
        senses = {"sees_enemy": True, "distance": 12, "health": health}
        together = crowd.step(senses, dt=0.3)
        assert together["pace"].tolist() == [agent.step(senses, 0.3).pace for agent in agents]
        assert [brain(**senses) for brain in candidates] == [brain(**senses) for brain in brains]
    assert len(set(together["pace"])) > 3


def test_a_candidate_does_what_a_brain_does(tmp_path):
    evolution = Evolution(gumption.loads(TUNED), population=4)
    candidate, brain = evolution.candidates()[2], evolution.build(evolution.ask()[2])
    assert (candidate.inputs, candidate.choices) == (brain.inputs, brain.choices)
    assert candidate.params == brain.params
    assert candidate(3, wet=lambda: True) == brain(3, True)
    assert str(candidate.explain(3, True)) == str(brain.explain(3, True))
    assert (
        candidate.crowd(2, params={"gain": 0}).step({"x": 1, "wet": 0})["y"][1]
        == (brain.params["shift"])
    )
    frame = pd.DataFrame(columns_for(brain, 5))
    assert candidate.evaluate(frame, outputs=["y"])["y"].tolist() == list(
        brain.evaluate(frame)["y"]
    )
    assert pickle.loads(pickle.dumps(candidate)).dumps() == brain.dumps()
    with pytest.raises(BrainError, match="'wet' is missing"):
        candidate(x=1)


@pytest.mark.parametrize("method", ["ga", "cma"])
def test_one_call_gives_a_better_file_with_no_compile_for_each_genome(
    method, tmp_path, monkeypatch
):
    def fit(brain):
        return -sum((brain(x, False).y - (3 * x - 4)) ** 2 for x in (0, 1, 2))

    evolution = Evolution(gumption.loads(TUNED), genes="params", method=method, population=16)
    lowered, lower = [], Engine.__init__
    monkeypatch.setattr(Engine, "__init__", lambda *args: lowered.append(lower(*args)))
    evolution.run(fit, target=-1e-3, generations=300, progress=False).save(tmp_path / "won.brain")
    assert len(lowered) <= 3
    winner = gumption.load(tmp_path / "won.brain")
    assert dict(winner.params) == pytest.approx({"gain": 3, "shift": -4}, abs=0.05)
    assert fit(winner) == evolution.best.fitness
    assert comments((tmp_path / "won.brain").read_text()) == comments(TUNED)


def test_the_in_game_protocol_loads_brains_that_can_be_saved(tmp_path):
    trials = Trials(Evolution(gumption.loads(TUNED), genes="gain", population=4))
    trials.generate()
    while trials.waiting:
        trials.answer(trials.subject.agent().step({"x": 1, "wet": 0}).y)
    trials.select(1).save(tmp_path / "second.brain")
    assert gumption.load(tmp_path / "second.brain")(1, 0).y == trials.fitness(1)


@pytest.mark.parametrize("format", ["fcl", "fll", "fis"])
def test_another_format_evolves_into_a_brain_file(format):
    thrust = gumption.load(gumption.example("thrust"))
    evolution = Evolution(gumption.loads(thrust.dumps(format), format), genes="all", population=8)
    winner = evolution.run(lambda brain: brain(275, 6.5)[0], generations=3, progress=False)
    assert gumption.loads(winner.dumps())(275, 6.5)[0] > thrust(275, 6.5)[0]


def test_a_used_file_is_left_alone_and_travels_with_the_winner(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "inner.brain").write_text("input x\nparam k = 2\noutput y = k * x\n")
    (home / "outer.brain").write_text(
        'input x  # mine\nparam c = 1\nuse "inner.brain"\noutput y = inner.y + c\n'
    )
    evolution = Evolution(gumption.load(home / "outer.brain"))
    assert evolution.genes.names == ("c",)
    evolution.save(tmp_path / "run")
    winner = Evolution.load(tmp_path / "run").build([5])
    winner.save(home / "winner.brain")
    assert "# mine" in (home / "winner.brain").read_text()
    with pytest.warns(BrainWarning, match="no comments"):
        winner.save(tmp_path / "away.brain")
    shutil.rmtree(home)
    assert gumption.load(tmp_path / "away.brain")(10).y == 25
