"""Shared memory, slots, claims and shared lists, against an interpreter and by their laws."""

import random
from collections import Counter

import numpy as np
import pytest

import gumption
from tests.language.helpers import load, refusal, run
from tests.list_oracle import Game, as_columns, plain, random_frames


@pytest.mark.parametrize("seed", range(5, 11))
def test_random_teams_agree_with_an_interpreter_as_members_come_and_go(seed):
    rng, labels = random.Random(seed), [0, 1, 0, 2, 0, 1, 0, 0, 1, 0, 0]
    game = Game(seed, labels, in_team=True)
    brain = load(game.text)
    crowd = brain.crowd(len(labels), teams=labels)
    for step, (inputs, dt) in enumerate(random_frames(seed, 20, 60, in_team=True)):
        key = rng.choice(list(game.members))
        if step % 10 == 3:
            crowd.remove([key]), game.remove(key)
        elif step % 10 == 5:
            game.add(int(crowd.add(1, teams=[key % 3])[0]), key % 3)
        elif step % 10 == 7:
            crowd.reset([key]), game.add(key, game.members[key].label)
        elif step == 20:
            snapshot, crowd = crowd.snapshot(), brain.crowd(0)
            crowd.restore(snapshot)
        elif step == 40:
            crowd.reload(gumption.loads(game.text + "# edited\n"))
        wanted, ids = game.step(inputs, dt), crowd.ids.tolist()
        columns = as_columns({key: inputs[key] for key in ids}, step)
        assert plain(crowd.step(columns, dt=dt, names=True)) == [wanted[key] for key in ids], step


@pytest.mark.parametrize("seed", range(12, 16))
def test_a_lone_agent_is_its_own_team_across_a_save(seed):
    game = Game(seed, [0], in_team=True)
    brain = gumption.loads(game.text)
    agent = brain.agent()
    for step, (inputs, dt) in enumerate(random_frames(seed, 1, 60, in_team=True)):
        if step % 20 == 10:
            save, agent = agent.save(), brain.agent()
            agent.restore(save)
        wanted = game.step(inputs, dt)[0]
        decision = agent.step(inputs[0], dt=dt)
        assert {name: getattr(decision, name) for name in wanted} == wanted, step


TURNS = """
    input hurt flag
    each bed shared
      input comfort
    slot talker 2
    output talks flag
    output sleeps_in default -1
    tree day
      while not hurt
        claim talker
          do talks for 2
    tree night
      while not hurt
        claim mine from bed by bed.comfort
          do sleeps_in = mine.id for 3
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_no_place_is_overfilled_nothing_leaks_and_everyone_gets_a_turn(threads):
    rng, labels = np.random.default_rng(1), np.arange(6000) % 600
    crowd = load(TURNS).crowd(len(labels), teams=labels)
    talked = np.zeros(len(labels), bool)
    for step in range(80):
        beds = rng.permutation(6)[: 3 + step // 10 % 3]
        given = {"hurt": rng.random(len(labels)) < 0.02, "bed": {"id": beds, "comfort": beds % 2}}
        found = crowd.step(given, dt=1, threads=threads)
        talked |= found["talks"]
        assert np.bincount(labels, found["talks"]).max() <= 2
        holders = Counter(zip(labels, found["sleeps_in"], strict=True))
        assert all(bed == -1 or (bed in beds and n == 1) for (_, bed), n in holders.items())
    assert talked.all()

    given = {"hurt": True, "bed": {"comfort": [1, 2, 3]}}
    for hurt in (True, False, False):
        found = crowd.step(given | {"hurt": hurt}, dt=1, threads=threads)
    assert (np.bincount(labels, found["talks"]) == 2).all()
    assert (np.bincount(labels, found["sleeps_in"] == 2) == 1).all()


def test_the_lowest_id_that_assigns_wins_and_the_others_changes_are_added():
    crowd = load("""
        input order one of rest, add, set, double
        memory stock = 10 shared
        memory spot point = (0, 0) shared
        chunk
          if order is add then stock += 1, spot -= (1, 2)
          if order is set then stock = 100
          if order is double then stock = stock + stock
        output seen = stock
        output at = spot
    """).crowd(4)
    first = crowd.step({"order": ["add", "double", "set", "add"]})
    assert first["seen"].tolist() == [11, 20, 100, 11]
    second = crowd.step({"order": "rest"})
    assert second["seen"].tolist() == [22] * 4
    assert second["at"].tolist() == [[-2, -4]] * 4


def test_a_claim_bids_for_one_step_and_fails_when_its_item_goes():
    brain = load(TURNS)
    beds = [[1, 5], [1, 5], [1, 5], [1], [1], [1], [1]]
    steps = [{"hurt": False, "bed": [{"comfort": c} for c in each]} for each in beds]
    assert run(brain, "sleeps_in", *steps, dt=0.7) == [-1, 1, 1, -1, 0, 0, 0]


@pytest.mark.parametrize("name", ["squad", "woodcutter"])
def test_the_designs_brains_load_as_they_stand(shared, name):
    assert load((shared / "brains" / f"{name}.brain").read_text()).model.slots.keys() <= {
        "attacker"
    }


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("input x\ntree t\n  claim x\n    wait 1", 3, "'x' is not a slot"),
        ("each bed shared\ntree t\n  claim bed\n    wait 1", 3, "claim one from bed"),
        ("slot s 1\ntree t\n  claim b from s by 1\n    wait 1", 3, "'s' is not a list"),
        ("each bed shared\ntree t\n  claim b from bed\n    wait 1", 3, "which is best"),
        ("slot s 0", 1, "from 1 to"),
        ("slot s 2\noutput x = sum(1 for s)", 2, "count(s)"),
        ("timer t shared", 1, "shared"),
        ("each bed up to 2\n  memory n shared", 2, "cannot be shared"),
    ],
)
def test_mistakes_are_errors_at_their_line(text, line, cause):
    error = refusal(text)
    assert (error.line, cause in str(error)) == (line, True), error


@pytest.mark.parametrize("node", ["claim one from coin by coin.worth", "for one from coin"])
@pytest.mark.parametrize(
    ("is_answered", "rest", "gold"), [(True, "", 7), (False, "", 0), (True, "wait 9", 7)]
)
def test_an_item_may_go_as_the_action_that_used_it_up_is_finished(node, is_answered, rest, gold):
    agent = load(f"""
        each coin shared
          input worth
        output gold default 0 persists
        action take
        tree duty
          {node} as taking
            run take
            do gold += one.worth
            {rest}
        output doing = duty
    """).agent()
    while agent.started("take") is None:
        agent.step({"coin": [{"worth": 7}]}, dt=1)
    if is_answered:
        agent.finish("take")
    assert tuple(agent.step({"coin": []}, dt=1)) == (gold, "none")
    assert agent.cancelled("take") != is_answered


@pytest.mark.parametrize(
    "rule", ["rules\n  if hears then alerted", "table alerted from hears\n  true true\n  false -"]
)
def test_a_fuzzy_rule_that_does_not_fire_assigns_no_shared_flag(rule):
    crowd = load(f"input hears flag\nmemory alerted = false shared\n{rule}").crowd(2)
    crowd.step({"hears": [False, True]})
    assert crowd.memory["alerted"].tolist() == [1, 1]


@pytest.mark.parametrize(("items", "rare"), [(50, 0.3), (3000, 0.0), (3000, 0.01), (20_000, 0.3)])
def test_agents_who_want_the_same_kind_each_find_their_own_nearest(items, rare):
    rng, agents = np.random.default_rng(items), 300
    kinds = rng.choice(3, items, p=[1 - 2 * rare, rare, rare])
    places, me = rng.uniform(0, 99, (items, 2)), rng.uniform(0, 99, (agents, 2))
    wanted = np.repeat(rng.integers(0, 3, agents // 5), 5)
    crowd = load("""
        input me point
        input wanted
        each site shared
          input kind
          input place point
          let ahead = site.place.x > me.x
          let gap = distance(me, site.place)
        pick best from site where site.kind == wanted and site.ahead by -site.gap
        output id = best.id
    """).crowd(agents)
    found = crowd.step({"me": me, "wanted": wanted, "site": {"kind": kinds, "place": places}})
    gaps = np.linalg.norm(me[:, None] - places, axis=2)
    gaps[(kinds != wanted[:, None]) | (places[:, 0] <= me[:, :1])] = np.inf
    assert found["id"].tolist() == np.where(gaps.min(1) < np.inf, gaps.argmin(1), -1).tolist()
