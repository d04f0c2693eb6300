"""Crowds: the same bits as separate agents, whatever is done to them."""

import json
import pickle

import numpy as np
import pytest

import gumption
from gumption import BrainError
from tests.engine.test_agents import COUNTER
from tests.random_models import random_brain, random_inputs


def decisions(brain, results):
    """A crowd's arrays as the tuples that its agents would give."""
    columns = [
        [brain.choices[name][k] for k in column] if name in brain.choices else column.tolist()
        for name, column in results.items()
    ]
    return list(zip(*columns, strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_a_changing_crowd_and_separate_agents_give_the_same_bits(seed):
    brain, rng = gumption.Brain(random_brain(seed)), np.random.default_rng(seed)
    crowd = brain.crowd(21, seed=100)
    agents = {k: brain.agent(seed=100 + k) for k in range(21)}
    for step in range(300):
        some = rng.permutation(crowd.ids)[:5].tolist()
        match step % 50:
            case 10:
                agents |= {k: brain.agent(seed=100 + k) for k in crowd.add(7).tolist()}
            case 20:
                crowd.remove(some)
                agents = {k: agent for k, agent in agents.items() if k not in some}
            case 30:
                crowd.reset(some[:1])
                agents[some[0]].reset()
            case 40:
                gains = rng.uniform(0, 2, 5)
                crowd.set_params({"gain": gains}, ids=some)
                for k, gain in zip(some, gains, strict=True):
                    agents[k].set_params({"gain": gain})
        assert crowd.ids.tolist() == list(agents)
        ids, dt = some if step % 10 == 7 else None, rng.uniform(0, 0.05)
        columns = random_inputs(brain.model, len(ids or agents), step)
        expected = [
            agents[k].step({name: column[row] for name, column in columns.items()}, dt)
            for row, k in enumerate(ids or agents)
        ]
        assert decisions(brain, crowd.step(columns, dt, ids=ids)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_evaluate_is_each_row_from_a_fresh_state(seed):
    brain = gumption.Brain(random_brain(seed))
    columns = random_inputs(brain.model, 40, seed)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    first_steps = [brain.agent(seed=k).step(row, 0) for k, row in enumerate(rows)]
    assert decisions(brain, brain.evaluate(columns)) == first_steps
    assert brain(rows[0]) == first_steps[0]


@pytest.mark.usefixtures("either_back_end")
def test_a_nan_in_the_last_row_changes_nobody():
    crowd = gumption.loads(COUNTER).crowd(5000)
    crowd.step({"x": 1})
    with pytest.raises(BrainError, match="'x' is NaN in row 4999"):
        crowd.step({"x": np.append(np.ones(4999), np.nan)})
    with pytest.raises(BrainError, match="4,999 rows, for 5,000 agents"):
        crowd.step({"x": np.ones(4999)})
    assert (crowd.memory["total"] == 1).all()


@pytest.mark.usefixtures("either_back_end")
def test_ids_are_never_reused_and_a_crowd_may_be_empty():
    crowd = gumption.loads(COUNTER).crowd(3, params={"gain": [1, 2, 3]})
    crowd.remove(np.array([True, False, True]))
    assert crowd.add(2).tolist() == [3, 4]
    assert crowd.step({"x": 1})["sum"].tolist() == crowd.params["gain"].tolist() == [2, 1, 1]
    crowd.remove(crowd.ids)
    assert crowd.step({"x": []})["sum"].shape == (0,)
    assert crowd.add().tolist() == [5]


@pytest.mark.parametrize("ids", [[3], [-1], [1, 0, 1], [0.5], [True], [[0]], "0"])
def test_wrong_ids_are_refused(ids):
    with pytest.raises(BrainError, match="id"):
        gumption.loads(COUNTER).crowd(3).step({"x": 1}, ids=ids)


def test_memory_moves_on_even_for_outputs_left_out():
    crowd = gumption.loads(COUNTER).crowd(2)
    assert crowd.step({"x": [1, 2]}, outputs=[]) == {}
    assert crowd.memory["total"].tolist() == [1, 2]


def test_snapshots_pickles_and_reloads_keep_ids_memory_and_params():
    brain = gumption.loads(COUNTER)
    crowd = brain.crowd(4, params={"gain": [1, 2, 3, 4]})
    crowd.step({"x": 1})
    crowd.remove([1, 3])
    restored = brain.crowd(0)
    restored.restore(json.loads(json.dumps(crowd.snapshot())))
    for twin in (restored, pickle.loads(pickle.dumps(crowd)), crowd):
        twin.reload(gumption.loads(COUNTER.replace("= total\n", "= -total\n")))
        assert (twin.add().tolist(), twin.ids.tolist()) == ([4], [0, 2, 4])
        assert twin.step({"x": 1})["sum"].tolist() == [-2, -6, -1]


def test_random_numbers_follow_the_published_generator_and_are_uniform():
    crowd = gumption.loads("output u = random()").crowd(20_000, seed=3)
    memory = crowd.snapshot()["memory"]
    first, second = (int(memory[name][0]) for name in ("(random 1)", "(random 2)"))
    draws = np.array([crowd.step({})["u"] for _ in range(10)])
    for draw in draws[:, 0]:
        first, second = first * 40014 % 2147483563, second * 40692 % 2147483399
        assert draw == ((first - second - 1) % 2147483562 + 1) / 2147483563
    assert abs(np.histogram(draws, 10, (0, 1))[0] / draws.size - 0.1).max() < 0.003
    for a, b in ((draws[0], draws[1]), (draws[0, 1:], draws[0, :-1])):
        assert abs(np.corrcoef(a, b)[0, 1]) < 0.03


def test_a_long_chunk_still_fires_only_its_first_match():
    rules = "".join(f"  if x <= {k} then y = {k}, hits = hits + 1\n" for k in range(100))
    brain = gumption.loads(
        f"input x\noutput y\noutput hits default 0\nchunk c\n{rules}  else y = -1\n"
    )
    xs = np.arange(102) - 0.5
    results = brain.evaluate({"x": xs})
    assert results["y"].tolist() == [brain(x).y for x in xs] == [*range(100), -1, -1]
    assert results["hits"].tolist() == [1] * 100 + [0, 0]
    statuses = [rule.status for rule in brain.explain(40).chunks["c"].rules]
    assert statuses == ["failed"] * 40 + ["fired"] + ["skipped"] * 60


_SMALL_AND_LARGE = """
input seen flag
input order one of hold, go, flee
memory task one of hold, go, flee
memory belief = false
memory alert = false
memory ammo = 6
memory laps = 0
chunk c all
  if seen then task = order, alert, laps += 1
  if order is flee then ammo = 0, not alert
  always belief = seen
output y = 1 / ammo + belief + 2 * alert + laps
output doing = task
"""


@pytest.mark.parametrize("ammo", [3, 2.5, 300, -0.0, np.inf])
def test_flags_and_choices_are_kept_in_bytes_and_nothing_is_lost(ammo, either_back_end):
    brain, rng = gumption.loads(_SMALL_AND_LARGE), np.random.default_rng(0)
    crowd, agents = brain.crowd(70), [brain.agent() for _ in range(70)]
    assert len(crowd._state.storage.bytes) == 3
    for step in range(4):
        if step == 1:
            crowd.set_memory({"ammo": ammo}, ids=[1])
            agents[1].set_memory({"ammo": ammo})
        seen, order = rng.random(70), rng.integers(0, 3, 70)
        seen, order[1] = seen < 0.5 if step % 2 else seen, 0
        found = crowd.step({"seen": seen, "order": order}, 0.1)
        rows = zip(agents, seen.tolist(), order.tolist(), strict=True)
        expected = [agent.step({"seen": s, "order": o}, 0.1) for agent, s, o in rows]
        assert found["y"].tolist() == [decision.y for decision in expected]
        assert found["doing"].dtype == np.int32
    for name in ("belief", "alert", "ammo", "laps"):
        assert crowd.memory[name].dtype == float
        assert crowd.memory[name].tolist() == [agent.memory[name] for agent in agents]


def test_any_mixture_of_boolean_and_float_columns_gives_the_same_answers():
    text = "".join(f"input f{k} flag\n" for k in range(4))
    brain = gumption.loads(text + "output y = f0 + 2 * f1 + 4 * f2 + 8 * f3")
    numbers = np.arange(200) % 16
    for mixture in range(16):  # more than the number of kernels that it will compile
        bits = [(numbers & 1 << k).astype(np.uint8).view(bool) for k in range(4)]
        columns = {f"f{k}": bits[k] if mixture >> k & 1 else bits[k] * 1.0 for k in range(4)}
        assert brain.evaluate(columns)["y"].tolist() == numbers.tolist()
