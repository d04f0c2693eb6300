"""Points as programs pass and receive them."""

import json
import pickle
import sys
from array import array
from collections import UserList, namedtuple

import numpy as np
import pytest
from click.testing import CliRunner

import gumption
from gumption.cli import main
from gumption.evolve import Evolution
from gumption.fuzzy import fuzzify
from gumption.navigation import NavGrid
from tests.point_oracle import FOLLOWER

TEXT = """
input far flag
input me point
input enemy point3 default (1, 1, 1)
param home = (10, 20) in 0..100
memory walked = (0, 0)
output first one of a, b
output goal = choose(far, (enemy.x, enemy.z), me + home)
output last = me.y
chunk
  always walked += me
"""


@pytest.fixture(scope="module")
def brain():
    return gumption.loads(TEXT).compile()


def python_calls(function, *arguments):
    """The names of the library's Python functions that a call runs."""
    names = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals["__name__"].startswith("gumption"):
            names.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return names


def test_names(brain):
    assert (brain.inputs, brain.outputs) == (("far", "me", "enemy"), ("first", "goal", "last"))
    assert brain.params == {"home": (10, 20)}


def test_one_agent_takes_any_sequence_and_usual_ones_need_no_python(brain):
    from pygame import Vector2

    usual = [(1, 2), [1.0, 2], np.array([1.0, 2]), np.array([1, 2], np.float32), Vector2(1, 2)]
    usual.append(namedtuple("P", "x y")(1, 2))
    agent = brain.agent()
    for me in [*usual, array("d", [1, 2]), UserList([1, 2]), (np.int8(1), np.float16(2))]:
        for given in (me, lambda me=me: me):
            decision = agent.step({"far": False, "me": given})
            assert decision == brain(False, given) == ("a", (11, 22), 2)
            assert type(decision.goal) is tuple
    assert brain(**{"far": True, "me.x": 1, "me.y": 2, "enemy.z": 5}).goal == (1, 5)
    for me in usual if agent._stepper.plan else ():
        assert not python_calls(agent.step, {"far": True, "me": me, "enemy": lambda: (1, 2, 3)})
        assert not python_calls(brain, True, me)


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_sensor_is_read_once_and_only_if_needed_and_nothing_leaks(brain, is_watched):
    reading, readings, agent = [4.0, 5.0, 6.0], [], brain.agent()
    agent.watch((lambda _: None) if is_watched else None)

    def enemy():
        readings.append(1)
        return reading

    counts = sys.getrefcount(enemy), sys.getrefcount(reading)
    for _ in range(3):
        assert agent.step({"far": False, "me": (1, 2), "enemy": enemy}).goal == (11, 22)
    assert agent.explain().outputs["goal"] == (11, 22)
    assert "enemy = (not read)" in str(agent.explain())
    assert not readings
    assert agent.step({"far": True, "me": (1, 2), "enemy": enemy}).goal == (4, 6)
    assert readings == [1]
    assert "enemy = (4, 5, 6)" in str(agent.explain())
    reading[1] = np.nan
    with pytest.raises(gumption.BrainError, match=r"'enemy\.y' is NaN"):
        agent.step({"far": True, "me": (1, 2), "enemy": enemy})
    assert (sys.getrefcount(enemy), sys.getrefcount(reading)) == counts


@pytest.mark.parametrize(
    "me", [3, (1,), (1, 2, 3), "ab", b"ab", {0: 1, 1: 2}, {1, 2}, None, (1, "2"), np.ones((2, 2))]
)
def test_a_bad_point_is_refused_and_changes_nothing(brain, me):
    agent = brain.agent()
    agent.step({"far": False, "me": (1, 2)})
    for given in (me, lambda: me):
        with pytest.raises(gumption.BrainError, match="the input 'me"):
            agent.step({"far": False, "me": given})
    assert agent.memory == {"walked": (1, 2)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "'me' is missing"),
        ({"me.x": 1}, r"'me\.y' is missing"),
        ({"me": (1, 2), "me.x": 1}, "both"),
        ({"me": (1, 2), "enemyy": (1, 2, 3)}, "Did you mean 'enemy'"),
        ({"me": np.ones((3, 3))}, "point of 2 numbers"),
        ({"me": [(1, 2), (3, np.nan), (5, 6)]}, "'me"),
    ],
)
def test_mistakes_in_names_and_shapes(brain, given, message):
    for step in (brain.agent().step, brain.crowd(3).step, brain.evaluate):
        with pytest.raises(gumption.BrainError, match=message):
            step({"far": False, **given})


def test_arrays(brain):
    import pandas as pd

    me = np.arange(6.0).reshape(3, 2)
    for columns in (
        {"me": me},
        {"me": np.asfortranarray(me, np.int32)},
        {"me": me.tolist()},
        {"me.x": me[:, 0], "me.y": me[:, 1]},
        {"me": pd.Series(list(map(tuple, me)))},
    ):
        for step in (brain.evaluate, brain.crowd(3).step):
            results = step({"far": False, **columns}, names=True)
            assert list(results) == ["first", "goal", "last"]
            assert np.array_equal(results["goal"], me + np.array([10, 20]))
    frame = pd.DataFrame({"far": False, "me.x": me[:, 0], "me.y": me[:, 1]})
    assert brain.evaluate(frame, outputs=["goal.y"])["goal.y"].tolist() == [21, 23, 25]
    one = {"far": False, "me": (1, 2)}
    assert brain.evaluate(one)["goal"].tolist() == [11, 22]
    assert brain.crowd(2).step(one, outputs="goal")["goal"].tolist() == [[11, 22]] * 2
    assert brain.crowd(0).step(one | {"me": np.empty((0, 2))})["goal"].shape == (0, 2)
    assert brain.evaluate(one | {"me": np.ones((4, 5, 2))})["goal"].shape == (4, 5, 2)
    assert np.array_equal(brain.evaluate(one, params={"home": me})["goal"], me + np.array([1, 2]))


def test_params_memory_snapshots_and_pickles(brain):
    agent, crowd = brain.agent(params={"home": (1, 1)}), brain.crowd(3)
    agent.set_params({"home.y": 5})
    agent.set_memory({"walked": np.array([7, 8])})
    crowd.set_params({"home": [(1, 5), (2, 6)]}, ids=[0, 2])
    crowd.set_memory({"walked": (7, 8)}, ids=[0])
    crowd.add()
    assert crowd.params["home"].tolist() == [[1, 5], [10, 20], [2, 6], [10, 20]]
    given, twin = {"far": False, "me": (1, 2)}, brain.agent()
    twin.restore(json.loads(json.dumps(agent.snapshot())))
    agent.reload(gumption.loads("memory spare = (1, 2, 3)\n" + TEXT))
    for each in (agent, twin, pickle.loads(pickle.dumps(twin))):
        assert each.step(given).goal == (2, 7)
        assert (each.params["home"], each.memory["walked"]) == ((1, 5), (8, 10))
    crowd.watch(lambda _: None, 2)
    crowd.step(given)
    assert crowd.explain(2).outputs["goal"] == (3, 8)
    assert crowd.memory["walked"].tolist() == [[8, 10], [1, 2], [1, 2], [1, 2]]
    for wrong in (5, (1, 2, 3), (1, 200)):
        with pytest.raises(gumption.BrainError, match="the param 'home"):
            agent.set_params({"home": wrong})


def test_agents_and_a_crowd_agree_over_time():
    brain, rng = gumption.loads(FOLLOWER), np.random.default_rng(0)
    crowd, agents = brain.crowd(5), [brain.agent(seed=k) for k in range(5)]
    for _ in range(40):
        given = {"me": rng.uniform(-60, 60, (5, 2)), "task": rng.integers(3, size=5)}
        results = crowd.step(given, 0.05)
        for k, agent in enumerate(agents):
            decision = agent.step({name: rows[k] for name, rows in given.items()}, 0.05)
            for name, value in decision._asdict().items():
                assert np.array_equal(value, results[name][k])


def test_the_command_line_and_csv_use_coordinates(tmp_path):
    path, table = tmp_path / "b.brain", tmp_path / "t.csv"
    path.write_text(TEXT)
    table.write_text("far,me.x,me.y\nfalse,1,2\n")

    def run(*words):
        return CliRunner().invoke(main, ["run", str(path), *words]).output

    assert "goal.x = 11\ngoal.y = 22\n" in run("far=0", "me.x=1", "me.y=2")
    assert "me.x=... me.y=..." in run("far=0", "me=1,2")
    for options in ((), ("--dt", "1")):
        assert run(str(table), *options).splitlines() == [
            "far,me.x,me.y,enemy.x,enemy.y,enemy.z,first,goal.x,goal.y,last",
            "false,1,2,1,1,1,a,11,22,2",
        ]


def test_pictures(brain):
    assert "far, me, enemy → first, goal, last" in brain._repr_svg_()
    figure = brain.plot(inputs={"enemy": (1, 2, 3)}, outputs=["goal"], x="me.x", y="me.y")
    assert {"me.x", "goal.y"} <= {
        t.get_text() for t in figure.findobj(lambda a: hasattr(a, "get_text"))
    }


def test_a_term_may_follow_a_point_through_a_function():
    brain = gumption.loads(
        "param home = (3, 4)\ninput me point\nfunction reach() = distance(me, home)\n"
        "input gap\n  near ramp (reach()) 0\noutput o = gap is near"
    )
    assert brain((0, 0), 1).o == fuzzify(1, brain, "gap", given={"me": (0, 0)})["near"] == 0.8


def test_evolution_writes_a_point_param_back():
    brain = gumption.loads(
        "param home = (0, 0) in -9..9  # here\noutput gap = distance(home, (3, -4))"
    )
    evolution = Evolution(brain, genes="home")
    best = evolution.run(lambda candidate: -candidate().gap, generations=40)
    assert best.params["home"] == pytest.approx((3, -4), abs=0.2)
    assert best.model.source.text.startswith(
        "param home = ({}, {}) in -9..9".format(*best.params["home"])
    )


def test_navigations_columns_go_straight_in_and_goals_straight_back():
    brain = gumption.loads(
        "input position point\ninput arrived flag\noutput goal point persists\n"
        "tree going\n  do goal = position + (0, 3)\n  wait 99"
    )
    starts = np.array([[1.5, 1.5], [6.5, 2.5]])
    walkers, crowd = NavGrid(np.ones((9, 9))).walkers(starts, speed=3), brain.crowd(2)
    for _ in range(30):
        moved = walkers.step(0.1)
        walkers.go_to(crowd.step(moved, 0.1)["goal"])
    np.testing.assert_allclose(moved["position"], starts + np.array([0, 3]), atol=0.5)
