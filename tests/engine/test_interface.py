"""What a newcomer tries either works or says what to write."""

import subprocess
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption import BrainError, BrainWarning
from gumption.evolve import Evolution, Network

LINE = "param p = 2 in 0..10\ninput x\noutput y = p * x"
COUNTER = "param p = 1 in 0..9\ninput x\nmemory m\nchunk c\n  always m += x * p\noutput y = m"
STORE = """
input x
memory ammo 0..10 clamped
memory goal one of rest, hunt
memory seen flag
states mood
  calm start
  wary
  alert
output total = ammo + 100 * (goal is hunt) + 1000 * (mood is alert) + x
"""
DICE = "input x\noutput y = random() + 0 * x"


@pytest.mark.parametrize(
    ("text", "uses_time"),
    [
        ("timer t = 1\noutput y = t + x", 1),
        ("output y = time in (x > 0)", 1),
        ("output y = x * dt", 1),
        ("states s\n  a start\n  b\n  a -> b when x > 0\noutput y = s is b", 1),
        ("output y highest hold 1\n  a = x\n  b = 1", 1),
        ("output y highest\n  a = x\n  b = 1", 0),
        ("counter n\nchunk c\n  always n += 1\noutput y = n + x", 0),
    ],
)
def test_a_step_without_dt_is_refused_if_the_brain_uses_time(text, uses_time):
    brain = gumption.loads(f"input x\n{text}")
    for character in (brain.agent(), brain.crowd(2)):
        for _ in range(2):
            character.step({"x": 1}, 0)
            with pytest.raises(BrainError, match="no dt") if uses_time else nullcontext():
                character.step({"x": 1})
    assert brain(1).y == brain.evaluate({"x": 1}, names=True)["y"]
    with pytest.raises(BrainError, match="no time passes") if uses_time else nullcontext():
        brain.evaluate({"x": 1, "dt": 0.5})


def test_an_input_may_be_called_dt_beside_a_clock():
    brain = gumption.loads("input dt\noutput y = dt + time in (dt > 0)")
    assert brain.evaluate({"dt": [3, 4]})["y"].tolist() == [3, 4]


def test_a_reload_can_make_dt_necessary():
    agent = gumption.loads("input x\noutput y = x").agent()
    step = agent.step
    step({"x": 1})
    agent.reload(gumption.loads("input x\noutput y = x * dt"))
    with pytest.raises(BrainError, match="no dt"):
        step({"x": 1})


def test_choices_by_name_and_the_index_of_an_option(guard):
    columns = {"sees_enemy": [False, True], "distance": 3, "health": [90, 1]}
    by_name = guard.crowd(2).step(columns, 1, names=True)["move"]
    by_index = guard.crowd(2).step(columns, 1)["move"]
    assert (by_name == "flee").tolist() == [False, True]
    assert (by_index == guard.index_of("move", "flee")).tolist() == [False, True]
    door = gumption.loads("input k one of a, b\noutput j = k\noutput n = 2")
    results = door.evaluate({"k": [["b", "a"]]}, names=True)
    assert (results["j"].tolist(), results["n"].tolist()) == ([["b", "a"]], [[2, 2]])
    assert door.evaluate({"k": 1}, names=True)["j"] == "b"
    with pytest.raises(BrainError, match="Did you mean 'flee'"):
        guard.index_of("move", "flea")
    with pytest.raises(BrainError, match="no choice called 'health'"):
        guard.index_of("health", "low")


def test_seeds(either_back_end):
    dice, rows = gumption.loads(DICE), {"x": np.zeros((2, 2))}
    first = [dice.agent(seed=5 + k).step({"x": 0}).y for k in range(4)]
    assert dice.evaluate(rows, seed=5)["y"].ravel().tolist() == first
    assert dice.evaluate(rows)["y"].tolist() == dice.evaluate(rows, seed=0)["y"].tolist()
    assert len(set(dice.evaluate(rows)["y"].ravel())) == 4
    fresh = [dice.agent(seed=None).step({"x": 0}).y for _ in range(2)]
    for _ in range(2):
        fresh += [*dice.crowd(2, seed=None).step({"x": 0})["y"]]
        fresh += [*dice.evaluate(rows, seed=None)["y"].ravel()]
    assert len(set(fresh)) == 14
    agent, twin = dice.agent(seed=None), dice.agent()
    twin.restore(agent.snapshot())
    assert twin.step({"x": 0}) == agent.step({"x": 0})


def test_evaluate_takes_params(either_back_end):
    line = gumption.loads(LINE)
    assert line.evaluate({"x": [1, 2]}, params={"p": 3})["y"].tolist() == [3, 6]
    assert line.evaluate({"x": [1, 2]}, params={"p": [3, 4]})["y"].tolist() == [3, 8]
    assert line.evaluate({"x": 2}, params={"p": [[3], [4]]})["y"].tolist() == [[6], [8]]
    frame = {"x": [1, 2], "p": [3, 4]}
    assert line.evaluate(frame, params={"p": frame["p"]}, dtype="f4")["y"].tolist() == [3, 8]
    for params, cause in [({"p": [1, 2, 3]}, "3 rows"), ({"p": 11}, "be 11"), ({"q": 1}, "no par")]:
        with pytest.raises(BrainError, match=cause):
            line.evaluate({"x": [1, 2]}, params=params)


def test_a_param_among_the_inputs_is_refused():
    line, row = gumption.loads(LINE), {"x": 1, "p": 5}
    candidate = Evolution(line, population=4).candidates()[0]
    for use in (line, line.evaluate, line.agent().step, line.crowd(1).step, candidate.evaluate):
        with pytest.raises(BrainError, match="'p' is a param"):
            use(row)
    with pytest.raises(BrainError, match="It is a param"):
        line(**row)


def test_set_memory(either_back_end):
    brain = gumption.loads(STORE)
    agent, crowd = brain.agent(), brain.crowd(3)
    agent.set_memory({"ammo": 90, "goal": "hunt", "mood": "alert", "seen": True})
    assert agent.step({"x": 0}, 0).total == 1110
    twin = brain.agent()
    twin.set_memory(agent.memory)
    assert twin.memory == agent.memory
    twin.set_memory({"mood.alert": 0.25, "mood.wary": 0.75})
    assert twin.step({"x": 0}, 0).total == 360
    crowd.set_memory({"ammo": [1, 2], "goal": ["hunt", "rest"], "mood": "alert"}, ids=[2, 0])
    crowd.set_memory(crowd.memory)
    assert crowd.step({"x": 0}, 0)["total"].tolist() == [1002, 0, 1101]


@pytest.mark.parametrize(
    ("memory", "cause"),
    [
        ({"amo": 1}, "Did you mean 'ammo'"),
        ({"x": 1}, "no memory called"),
        ({"goal": "sleep"}, "the memory 'goal' has no option"),
        ({"seen": float("nan")}, "NaN"),
        ({"seen": np.ma.masked}, "NaN"),
        ({"seen": [1, 1, 1]}, "one value"),
        ({"mood.alert": 1}, "add up to 2"),
        ({"mood.alert": 2, "mood.calm": -1}, "from 0 to 1"),
    ],
)
def test_wrong_memory_is_refused_whole(memory, cause):
    brain = gumption.loads(STORE)
    for character in (brain.agent(), brain.crowd(2)):
        before = character.snapshot()
        with pytest.raises(BrainError, match=cause):
            character.set_memory({"ammo": 5, **memory})
        assert character.snapshot() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda agent: agent.set_params({"p": 2}),
        lambda agent: agent.set_memory({"m": 0}),
        lambda agent: agent.reset(),
        lambda agent: agent.reload(agent.brain),
        lambda agent: agent.restore(agent.snapshot()),
        lambda agent: agent.step({"x": 1}, 0),
    ],
)
def test_a_sensor_cannot_change_its_own_agent(change):
    agent = gumption.loads(COUNTER).agent()
    for taken in range(2):  # the first step goes through Python, and later ones do not
        with pytest.raises(BrainError, match="reading sensors"):
            agent.step({"x": lambda: change(agent) or 1}, 0)
        assert agent.step({"x": lambda: 1 + 0 * agent.memory["m"]}, 0).y == taken + 1


def test_a_hook_can_change_its_own_agent():
    agent = gumption.loads(f"{COUNTER}\noutput big flag = m > 1").agent()
    agent.on_enter("big", True, lambda: agent.set_params({"p": 5}))
    assert [agent.step({"x": 1}).y for _ in range(3)] == [1, 2, 7]


@pytest.mark.parametrize(
    ("declaration", "kept"), [("m 0..10 clamped", 10), ("m 0..10", 90), ("m flag", 1)]
)
def test_memory_from_another_brain_is_held_to_the_new_limits(declaration, kept):
    old = gumption.loads("memory m = 90\noutput y = m")
    new = gumption.loads(f"memory {declaration}\noutput y = m + 0")
    agent, twin, crowd = old.agent(), new.agent(), old.crowd(1)
    twin.restore(agent.snapshot())
    agent.reload(new)
    crowd.reload(new)
    assert agent.memory == twin.memory == {"m": kept}
    assert agent.step({}).y == crowd.step({})["y"][0] == kept


def test_masked_values_are_refused_wherever_they_come():
    line, hidden = gumption.loads(LINE), np.ma.array([1, 1], mask=[False, True])
    names = np.ma.array(["a", "b"], mask=[False, True])
    lone, crowd = np.ma.array(1.0, mask=True), line.crowd(2)
    for attempt in [
        lambda: crowd.set_params({"p": hidden}),
        lambda: crowd.set_params({"p": [1, lone]}),
        lambda: line.crowd(2, params={"p": hidden}),
        lambda: line.agent(params={"p": lone}),
        lambda: line.evaluate({"x": 1}, params={"p": hidden}),
        lambda: line.evaluate({"x": [hidden, hidden]}),
        lambda: line.evaluate({"x": ([1, lone],)}),
        lambda: line(lone),
        lambda: crowd.step({"x": 1}, hidden),
        lambda: crowd.remove(np.ma.array([0, 1], mask=[False, True])),
        lambda: crowd.remove(hidden > 0),
        lambda: gumption.loads("input k one of a, b\noutput j = k").evaluate({"k": names}),
    ]:
        with pytest.raises(BrainError):
            attempt()
    assert line.evaluate({"x": [np.ma.array([1, 2], mask=False)]})["y"].tolist() == [[2, 4]]


def test_masks_count_in_evolution_and_terrain_too():
    hidden = np.ma.array([1, 9, 2, 3], mask=[False, True, False, False])
    evolution = Evolution(genes=2, population=4)
    evolution.ask()
    with pytest.warns(BrainWarning, match="NaN"):
        evolution.tell(hidden)
    assert evolution.best.fitness == 3
    with pytest.raises(ValueError, match="NaN"):
        Network([4, 1]).evaluate([hidden])
    land = gumption.terrain.Terrain([hidden, hidden])
    assert np.isnan(land.heights[:, 1]).all()
    with pytest.raises(ValueError, match="NaN"):
        land.perceive([hidden[:3]])


def test_a_call_takes_a_dict(thrust):
    row = {"distance": 275, "power": 6.5, "spare": "x"}
    assert thrust(row) == thrust({"distance": 275}, power=6.5) == thrust(275, 6.5)
    assert thrust.explain(row).outputs == thrust(row)._asdict()
    with pytest.raises(BrainError, match=r"agent\(\)\.step"):
        thrust(275, 6.5, dt=1)


def test_a_step_with_keywords_says_what_to_write():
    agent = gumption.loads(LINE).agent()
    for attempt in (lambda: agent.step(x=1), agent.step, lambda: agent.step(1, 2, 3)):
        with pytest.raises(TypeError, match=r"agent\.step\(\{'x': \.\.\.\}"):
            attempt()


def test_each_agent_of_a_crowd_may_have_its_own_dt(either_back_end):
    crowd = gumption.loads("timer t = 8\noutput left = t").crowd(3)
    assert crowd.step({}, [1, 2, 3])["left"].tolist() == [7, 6, 5]
    assert crowd.step({}, np.array([4, 0.5], "f4"), ids=[2, 0])["left"].tolist() == [1, 6.5]
    for dt in ([1, 2], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], ["1"] * 3):
        with pytest.raises(BrainError, match="dt"):
            crowd.step({}, dt)


def test_reloading_a_candidate_takes_its_genes():
    line = gumption.loads(LINE)
    first, second = Evolution(line, population=4).candidates()[1:3]
    assert first.params != second.params
    for character in (line.agent(), first.agent(), first.crowd(1)):
        character.reload(second)
        assert character.params["p"] == second.params["p"]
    own = first.agent(params={"p": 7})
    own.reload(second)
    assert own.step({"x": 1}).y == 7
    with pytest.raises(TypeError, match="to_brain"):
        own.reload(Network([1, 1]))


@pytest.mark.parametrize("params", [{}, {"panic_below": 5}])
def test_nothing_is_left_to_compile_after_compile(guard, params, monkeypatch):
    from gumption.native import jit

    assert guard.compile(params=params) is guard
    monkeypatch.setattr(jit.Library, "__init__", lambda *_: pytest.fail("it compiled"))
    row = {"sees_enemy": True, "distance": 3.0, "health": 90}
    agent = guard.agent(params=params)
    agent.step(row, 1)
    agent.step({**row, "distance": lambda: 3}, 1)
    guard.crowd(2, params=params).step(row, 1)
    guard.evaluate({**row, "distance": np.ones(3)}, params=params)
    if not params:
        guard(**row)


def test_the_package_has_a_version_and_its_modules_need_no_import():
    program = "import gumption as g; print(g.__version__, g.evolve.Genes.__name__, g.terrain.Hit)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert output.split()[:2] == [project["project"]["version"], "Genes"]


def test_plot_draws_what_is_asked_for(thrust, tmp_path):
    figure = thrust.plot(tmp_path / "t.svg", show="surface", x="power", inputs={"distance": 275})
    xs, ys = figure.axes[0].lines[0].get_data()
    expected = thrust.evaluate({"distance": 275, "power": xs})["thrust"]
    assert ys[1:-1] == pytest.approx(expected[1:-1], rel=1e-6)  # no rule fires at the ends
    assert "<svg" in (tmp_path / "t.svg").read_text("utf-8")
    with pytest.raises(BrainError, match="Did you mean 'power'"):
        thrust.plot(x="powr")
