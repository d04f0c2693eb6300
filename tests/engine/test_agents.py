"""One agent: sensors, hooks, params, snapshots and reloading."""

import copy
import json
import math
import pickle
import sys
from collections import Counter, UserDict
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption import BrainError, BrainWarning
from tests.random_models import random_brain, random_inputs

pytestmark = pytest.mark.usefixtures("either_back_end")

COUNTER = """
input x
param gain = 1 in 0..10
memory total = 0
chunk count
  else total = total + gain * x
output sum = total
"""
LADDER = """
input a flag
input b flag
input c flag
output pick one of none, first, second
chunk choose
  if a and b then pick = first
  if c or b then pick = second
"""


def spies(values):
    calls = []

    def sensor(name):
        return lambda: (calls.append(name), values[name])[1]

    return {name: sensor(name) for name in values}, calls


@pytest.mark.parametrize(
    ("a", "b", "c", "read", "pick"),
    [
        (True, True, False, "ab", "first"),
        (True, False, False, "abc", "none"),
        (False, True, True, "ac", "second"),
        (False, True, False, "acb", "second"),
    ],
)
def test_sensors_are_read_as_short_circuiting_ifs_would_and_only_once(a, b, c, read, pick):
    agent = gumption.loads(LADDER).agent()
    for _ in range(2):  # the first step compiles what the second uses
        sensors, calls = spies({"a": a, "b": b, "c": c})
        assert agent.step(sensors).pick == pick
        assert "".join(calls) == read


def test_a_chunk_that_is_off_and_a_fuzzy_and_that_is_0_read_no_sensors(soldier, guard):
    sensors, calls = spies({"enemy": False, "bearing": 0, "distance": 5, "ammo": 20})
    soldier.agent().step(sensors, 0)
    assert "bearing" not in calls
    sensors, calls = spies({"sees_enemy": False, "distance": 5, "health": 20})
    guard.agent().step(sensors, 0.1)
    assert calls == ["sees_enemy"]


@pytest.mark.parametrize("seed", range(4))
def test_sensors_give_the_same_bits_as_values(seed):
    brain = gumption.Brain(random_brain(seed))
    eager, lazy = brain.agent(seed=0), brain.agent(seed=0)
    columns = random_inputs(brain.model, 20, seed)
    for step in range(20):
        values = {name: column[step] for name, column in columns.items()}
        sensors, calls = spies(values)
        assert lazy.step(sensors, 0.02) == eager.step(values, 0.02)
        assert max(Counter(calls).values(), default=1) == 1
    assert lazy.snapshot()["memory"] == eager.snapshot()["memory"]
    assert lazy.snapshot()["events"].items() <= eager.snapshot()["events"].items()


@pytest.mark.parametrize(
    ("inputs", "dt", "error"),
    [
        ({}, 0, BrainError),
        ({"x": math.nan}, 0, BrainError),
        ({"x": lambda: math.nan}, 0, BrainError),
        ({"x": lambda: "far"}, 0, BrainError),
        ({"x": lambda: 1 / 0}, 0, ZeroDivisionError),
        ({"x": 1}, -1, BrainError),
        ({"x": 1}, math.inf, BrainError),
        ([1], 0, BrainError),
    ],
)
def test_a_step_that_fails_leaves_memory_alone(inputs, dt, error):
    agent = gumption.loads(COUNTER).agent()
    agent.step({"x": lambda: 2})
    with pytest.raises(error):
        agent.step(inputs, dt)
    assert agent.memory == {"total": 2}


def test_any_mapping_spare_names_and_keywords_will_do():
    agent = gumption.loads(COUNTER).agent()
    agent.step(UserDict(x=1))
    agent.step({"x": np.True_, "colour": "red"}, dt=0)
    agent.step({"x": lambda: np.int16(1)}, 0.5)
    assert agent.step(inputs={"x": 1}, dt=1).sum == 4


def test_a_misspelt_optional_input_is_caught(soldier):
    inputs = {"enemy": 0, "bearing": 0, "distance": 5, "ammo": 20, "heard_shott": True}
    with pytest.raises(BrainError, match="Did you mean 'heard_shot'"):
        soldier.agent().step(inputs)


def test_steps_neither_leak_nor_lose_references():
    agent, reading, held = gumption.loads(LADDER).agent(), np.int16(1), {}

    def sensor():
        held.clear()
        return reading

    agent.step(dict.fromkeys("abc", sensor))
    watched = (sensor, reading, agent.brain.choices["pick"][1])
    before = list(map(sys.getrefcount, watched))
    for _ in range(100):
        held.update(a=sensor, b=lambda: True, c=sensor)
        assert agent.step(held).pick == "first"
    assert list(map(sys.getrefcount, watched)) == before


@pytest.mark.parametrize(("name", "a", "b"), [("pick", "first", "second"), ("choose", 1, 2)])
def test_hooks_run_once_for_each_change_of_winner(name, a, b):
    agent, log = gumption.loads(LADDER).agent(), []
    for value, label in ((a, "A"), (b, "B")):
        agent.on_enter(name, value, lambda label=label: log.append(f"enter {label}"))
        agent.on_exit(name, value, lambda label=label: log.append(f"exit {label}"))
    for first in (True, True, False, False):
        agent.step({"a": first, "b": True, "c": False})
    assert log == ["enter A", "exit A", "enter B"]


def test_hooks_follow_the_strongest_state_and_refuse_unknown_names(guard):
    agent, entered = guard.agent(), []
    agent.on_enter("mood", "alert", lambda: entered.append(step))
    for step in range(1, 10):  # noqa: B007
        agent.step({"sees_enemy": True, "distance": 90, "health": 100}, 0.1)
    assert entered == [math.ceil(math.log(2) / 0.2)]  # calm is exp(−2t)
    with pytest.raises(BrainError, match="Did you mean 'alert'"):
        agent.on_enter("mood", "alrt", print)
    with pytest.raises(BrainError, match="not a choice"):
        agent.on_exit("pace", 1, print)


def test_params_belong_to_one_agent_and_stay_in_range():
    brain = gumption.loads(COUNTER)
    agent = brain.agent(params={"gain": 2})
    step = agent.step
    assert step({"x": 1}).sum == 2
    agent.set_params({"gain": 5})
    assert (step({"x": 1}).sum, agent.params, brain(1).sum) == (7, {"gain": 5}, 1)
    agent.reset()
    assert agent.step({"x": 1}).sum == 5
    for wrong in ({"gain": 11}, {"gain": math.nan}, {"gian": 1}, {"gain": "1"}):
        with pytest.raises(BrainError, match="gain"):
            agent.set_params(wrong)


def test_snapshots_and_copies_go_on_exactly_as_the_original():
    brain = gumption.Brain(random_brain(1))
    agent, inputs = brain.agent(seed=7, params={"gain": 1.5}), dict.fromkeys(brain.inputs, 0.6)
    for _ in range(5):
        agent.step(inputs, 0.03)
    restored = brain.agent()
    restored.restore(json.loads(json.dumps(agent.snapshot(), allow_nan=False)))
    twins = [restored, copy.copy(agent), pickle.loads(pickle.dumps(agent))]
    for _ in range(5):
        assert [twin.step(inputs, 0.03) for twin in twins] == [agent.step(inputs, 0.03)] * 3


def test_a_snapshot_in_version_1_of_the_format_opens():
    agent = gumption.loads(COUNTER + "memory aim one of up, down\nmemory far = 0\n").agent()
    agent.restore(json.loads(Path(__file__).with_name("memory_v1.json").read_text()))
    assert agent.step({"x": 2}).sum == 12.5 + 3 * 2
    assert agent.memory == {"total": 18.5, "aim": "down", "far": math.inf}


@pytest.mark.parametrize(
    "damage",
    [
        {"format": "other"},
        {"version": 2},
        {"ids": [0, 1]},
        {"ids": "0"},
        {"seed": -1},
        {"memory": {"total": [1, 2]}},
        {"memory": {"total": ["x"]}},
        {"memory": None},
        {"options": {"total": []}},
        {"params": {"gain": ["nan"]}},
    ],
)
def test_a_damaged_snapshot_is_refused_whole(damage):
    agent = gumption.loads(COUNTER).agent()
    agent.step({"x": 3})
    with pytest.raises(BrainError, match="snapshot"):
        agent.restore(agent.snapshot() | damage)
    assert agent.memory == {"total": 3}


def test_restoring_memory_that_has_no_home_warns():
    older = gumption.loads("memory extra = 9\n" + COUNTER)
    with pytest.warns(BrainWarning, match="extra"):
        gumption.loads(COUNTER).agent().restore(older.agent().snapshot())


def test_reloading_keeps_memory_by_name_and_survives_a_broken_edit(tmp_path):
    path = tmp_path / "count.brain"
    path.write_text(COUNTER)
    agent = gumption.load(path).agent()
    agent.step({"x": 3})
    path.write_text(COUNTER.replace("gain * x", "gain * y"))
    with pytest.raises(BrainError, match=r"count\.brain:6"):
        agent.reload()
    assert agent.step({"x": 1}).sum == 4
    path.write_text("memory extra = 9\n" + COUNTER.replace("gain * x", "10 * x"))
    agent.reload()
    assert agent.step({"x": 1}).sum == 14
    assert agent.memory == {"extra": 9, "total": 14}


def test_reloading_follows_options_by_name_and_keeps_states_adding_up():
    def version(options, states):
        return gumption.loads(
            f"input go flag\nmemory aim one of {options}\nchunk c\n  if go then aim = down\n"
            f"states mood\n{states}"
        )

    flowing = "  a start\n  b\n  c\n  a -> b when go rate 1\n  a -> c when go rate 1\n"
    agent = version("up, down", flowing).agent()
    agent.step({"go": True}, math.log(2) / 2)  # a = 1/2, b = c = 1/4
    agent.reload(version("left, right, down", "  new start\n  a\n  b\n"))
    expected = {"aim": "down", "mood.new": 0, "mood.a": 2 / 3, "mood.b": 1 / 3}
    assert agent.memory == pytest.approx(expected)
