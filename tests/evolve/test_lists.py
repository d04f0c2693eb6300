"""Evolution of brains with lists, picks and teams, and of brains that a mutation can break."""

import numpy as np
import pytest

import gumption
from gumption.evolve import Evolution, Trials

HUNTER = """\
param keen = 0.1 in 0..3
param span = 1 in 0..5

each prey up to 3 remembered for span
  input gap 0..10
    near  ramp 6 2        # a comment
    far   ramp 2 6
    exact triangle 0 (keen) 2
  input meat 0..1
  stage appeal 0..1
    low   triangle 0 0.2 0.6
    high  triangle 0.4 0.8 1
  table prey.appeal from prey.gap
    near  low
    far   high
  working taste
  net judge from prey.meat, prey.gap / 10 to prey.taste
    layer 1 tanh
  let score = prey.appeal + keen * prey.taste

pick target from prey by prey.score margin keen / 10
output chosen = target.id
output worth = sum(prey.score + (prey.gap is exact) for prey)
"""
PREY = [{"id": 4, "gap": 1.5, "meat": 0.9}, {"id": 7, "gap": 5, "meat": 0.2}]

SQUAD = """\
param patience = 0.5 in 0..4
slot attacker 1
counter strikes shared
output attacks flag
output total = strikes
tree duty
  claim attacker
    wait patience
    do attacks, strikes += 1
"""


@pytest.mark.parametrize(
    ("genes", "names"),
    [
        ("prey.gap", ["prey.gap point 2", "prey.gap point 6"]),
        ("tables", ["prey.appeal cell near", "prey.appeal cell far"]),
        ("weights", [f"judge layer 1 neuron 1 {w}" for w in ("weight 1", "weight 2", "bias")]),
    ],
)
def test_the_parts_of_a_list_are_genes(genes, names):
    assert list(Evolution(gumption.loads(HUNTER), genes=genes).genes.names) == names


def test_a_lists_name_chooses_all_its_parts():
    brain = gumption.loads(HUNTER)
    everything = Evolution(brain, genes="all").genes.names
    assert Evolution(brain, genes="prey").genes.names == everything[2:]


def test_a_candidate_and_a_member_decide_as_the_written_file_does():
    evolution = Evolution(gumption.loads(HUNTER), genes="all", population=6, mutation=12)
    items = {key: [item[key] for item in PREY] * 6 for key in PREY[0]}
    together = evolution.crowd().step({"prey": items | {"agent": np.arange(12) // 2}}, dt=0.1)
    for k, (genome, candidate) in enumerate(
        zip(evolution.ask(), evolution.candidates(), strict=True)
    ):
        text = evolution.build(genome).dumps()
        wanted = gumption.loads(text)(prey=PREY).worth
        assert "# a comment" in text
        assert candidate(prey=PREY).worth == pytest.approx(wanted, abs=2e-4)
        assert together["worth"][k] == pytest.approx(wanted, abs=2e-4)
        assert candidate.evaluate({"prey": PREY})["worth"] == pytest.approx(wanted, abs=2e-4)
    assert len(set(together["worth"])) == 6


def test_evolution_changes_which_item_is_picked():
    brain = gumption.loads(HUNTER)

    def fitness(hunter):
        return hunter.agent().step({"prey": PREY}, dt=0.1).chosen == 4

    winner = Evolution(brain, genes="tables", population=8).run(fitness, target=1, progress=False)
    assert not fitness(brain) and fitness(winner)


def test_the_copies_of_a_genome_are_one_team():
    evolution = Evolution(gumption.loads(SQUAD), population=4)
    crowd = evolution.crowd(copies=3)
    for _ in range(100):
        totals = crowd.step({}, dt=0.1)["total"]
    for k, candidate in enumerate(evolution.candidates()):
        team = candidate.crowd(3)
        for _ in range(100):
            wanted = team.step({}, dt=0.1)["total"]
        assert totals[k::4].tolist() == wanted.tolist()
    assert len(set(totals[:4])) > 1


GAP = """\
input x
param edge = 1 in 0..10
working care
output pace
chunk c
  if x > edge then care = 1
output calm flag = care > 0
output level = edge
"""


@pytest.mark.parametrize("way", ["each", "crowd", "ask"])
def test_a_genome_that_a_game_could_not_step_ranks_last(way):
    evolution = Evolution(gumption.loads(GAP), population=16)
    with pytest.warns(gumption.BrainWarning, match="rank last"):
        for _ in range(5):
            if way == "each":
                evolution.run(lambda brain: brain(x=5).level, generations=1, progress=False)
            elif way == "crowd":
                options = {"crowd": True, "generations": 1, "progress": False}
                evolution.run(lambda crowd: crowd.step({"x": 5})["level"], **options)
            else:
                evolution.tell(evolution.crowd(copies=2).step({"x": 5})["level"][:16])
    assert 3 < evolution.winner(x=5).level < 5


@pytest.mark.parametrize(
    "level",
    [
        lambda brain: brain(x=2).level,
        lambda brain: brain.evaluate({"x": [9, 2]})["level"][1],
        lambda brain: brain.agent().step({"x": 2}).level,
        lambda brain: brain.crowd(2).step({"x": [9, 2]})["level"][1],
    ],
)
def test_a_programs_own_loop_goes_on_past_a_gap_but_that_genome_ranks_last(level):
    asked, tried = (Evolution(gumption.loads(GAP), population=16) for _ in range(2))
    levels = [level(candidate) for candidate in asked.candidates()]
    assert levels == pytest.approx(asked.ask()[:, 0], abs=1e-3) and max(levels) > 2
    trials = Trials(tried)
    trials.generate()
    with pytest.warns(gumption.BrainWarning, match="rank last"):
        asked.tell(levels)
        while trials.waiting:
            trials.answer(level(trials.subject))
    best = max(found for found in levels if found < 2)
    assert asked.winner(x=2).level == tried.winner(x=2).level == best


def test_an_agent_keeps_its_memory_and_hooks_past_a_gap_and_other_errors_are_raised():
    text = GAP + "memory steps = 0\nchunk counting\n  always steps += 1\n"
    agent, calmed = Evolution(gumption.loads(text)).candidates()[0].agent(), []
    agent.on_enter("calm", True, lambda: calmed.append(agent.memory["steps"]))
    step = agent.step
    with pytest.raises(gumption.BrainError, match="'x'"):
        step({})
    assert [step({"x": x}).calm for x in (5, 0, 0, 5)] == [True, False, False, True]
    assert calmed == [1, 4]
