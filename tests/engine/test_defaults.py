"""What once passed in silence now gives the right result, or an error that says what to do."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gumption
from gumption import BrainError
from gumption.evolve import Evolution
from gumption.replay.replay import replay

COWARD = """brain coward
input health
param nerve = 30 in 0..100
memory wounds = 0
output move one of fight, flee, hide
chunk legs
  if health < nerve then move = flee, wounds += 1
  else move = fight
"""
HURT, WELL = {"health": 10}, {"health": 90}


@pytest.fixture
def coward(either_back_end):
    return gumption.loads(COWARD)


def logged(agent, *events):
    log = []
    for name, value in events:
        agent.on_enter(name, value, lambda value=value: log.append(f"+{value}"))
        agent.on_exit(name, value, lambda value=value: log.append(f"-{value}"))
    return log


@pytest.mark.parametrize(("name", "fix"), [("nerve", "set_params"), ("wounds", "set_memory")])
def test_a_param_or_memory_among_the_inputs_is_refused_in_any_step(coward, name, fix):
    for step in (coward, coward.evaluate, coward.agent().step, coward.crowd(2).step):
        step({**WELL, "spare": 1, "move": 0})
        step(WELL)
        with pytest.raises(BrainError, match=fix):
            step({**WELL, name: 1})


def test_copies_of_memory_and_params_cannot_be_written(coward):
    agent, crowd = coward.agent(), coward.crowd(2)
    for copies in (agent.memory, agent.params, crowd.memory, crowd.params):
        name = next(iter(copies))
        with pytest.raises(TypeError, match="call set_"):
            copies[name] = 0
        with pytest.raises(TypeError, match="call set_"):
            copies.update({name: 0})
    for column in (crowd.memory["wounds"], crowd.params["nerve"], crowd.ids):
        with pytest.raises(ValueError, match="read-only"):
            column[0] = 1
    assert json.dumps(agent.memory) == '{"wounds": 0.0}'
    assert copy.deepcopy(agent.params) == {"nerve": 30}


def test_choices_in_arrays_compare_with_names_and_serve_as_indexes(coward):
    columns = {"health": np.array([90.0, 10, 90])}
    for moves in (coward.crowd(3).step(columns)["move"], coward.evaluate(columns)["move"]):
        for same in (moves, moves.copy(), moves[:], pickle.loads(pickle.dumps(moves))):
            assert (same == "flee").tolist() == (same == 1).tolist() == [False, True, False]
        assert (np.where([1, 1, 0], moves, moves[::-1]) == "flee").tolist() == [False, True, False]
        assert (np.unique(moves) == "flee").tolist() == [False, True]
        assert (moves != "flee").tolist() == np.isin(moves, ["fight", "hide"]).tolist()
        assert [move == "flee" for move in moves] == [False, True, False]
        assert ("flee" in moves, "hide" in moves) == (True, False)
        assert np.array([5, 7, 9])[moves].tolist() == [5, 7, 5]
        assert ("ab"[moves[1]], {1: "b"}[moves[1]], moves.sum()) == ("b", "b", 1)
        assert type(moves + 1) is type(moves == 1) is np.ndarray
        assert pd.Series(moves).tolist() == [0, 1, 0]
        with pytest.raises(BrainError, match="Did you mean 'flee'"):
            _ = moves == "flea"


def test_one_brains_choices_reach_another_by_name(coward):
    moves = coward.evaluate({"health": [90, 10]})["move"]
    echo = gumption.loads("input told one of flee, fight\noutput said = told")
    crowd = echo.crowd(2)
    crowd.step({"told": np.zeros(2, np.int32)})
    said = crowd.step({"told": moves})["said"]
    assert (said.tolist(), (said == moves).all()) == ([1, 0], True)


ROLLS = """
import gumption
def dice(): return gumption.loads("output y = random()")
rolls = [dice().agent().step({}).y for _ in range(2)]
for crowd in (dice().crowd(1), dice().crowd(1)):
    crowd.add(2)
    rolls += crowd.step({})["y"].tolist()
print(*rolls)
"""


def test_everyone_has_their_own_dice_and_every_run_is_the_same():
    first, second = (subprocess.check_output([sys.executable, "-c", ROLLS]) for _ in range(2))
    assert first == second
    assert len(set(first.split())) == 8
    coin = gumption.loads("input x\noutput heads flag = chance(0.5)")
    assert coin.evaluate({"x": np.zeros(10_000)})["heads"].mean() == pytest.approx(0.5, abs=0.02)


def test_candidates_all_meet_the_same_luck():
    brain = gumption.loads("param p = 1 in 0..2\noutput y = random()")
    rolls = [
        [candidate.agent().step({}).y for _ in range(2)]
        for candidate in Evolution(brain, population=4).candidates()
    ]
    assert rolls == rolls[:1] * 4
    assert rolls[0][0] != rolls[0][1]


GAP = """
input x 0..10
  low ramp 4 0
output care 0..1
  much triangle 0 0.5 1
memory total = 0
output twice = 2 * x
rules
  if x is low then care is much
output bold flag
chunk sum all
  always total += care
  if care < 0.7 then bold
"""


def test_a_number_that_no_rule_set_stops_the_step_and_changes_nothing(either_back_end, tmp_path):
    brain = gumption.loads(GAP)
    agent, crowd = brain.agent(), brain.crowd(3)
    log = logged(agent, ("bold", True))
    agent.record(path := tmp_path / "play.rec")
    agent.step({"x": 0})
    crowd.remove([0])
    crowd.step({"x": 0})
    xs = {"x": np.array([0.0, 9])}
    for step, where in [
        (lambda: agent.step({"x": 9}), ""),
        (lambda: agent.step({"x": lambda: 9}), ""),
        (lambda: brain(9), ""),
        (lambda: crowd.step(xs), "the id 2"),
        (lambda: brain.evaluate(xs), "row 1"),
    ]:
        with pytest.raises(BrainError, match=f"(?s){where}.*'care'.*default"):
            step()
    assert [agent.memory["total"], *crowd.memory["total"]] == pytest.approx([0.5] * 3)
    assert (log, path.read_text().count("step")) == (["+True"], 1)
    assert brain.evaluate(xs, outputs=["twice"])["twice"].tolist() == [0, 18]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_column_of_indexes_is_not_a_point(size, either_back_end):
    brain = gumption.loads("input target point\noutput goal = target")
    crowd, indexes = brain.crowd(size), np.arange(size)
    for point in ((3, 4), [3, 4], np.array([3.0, 4.0])):
        assert crowd.step({"target": point})["goal"].tolist() == [[3, 4]] * size
    for columns in ({"target": indexes}, pd.DataFrame({"target": indexes * 1.0})):
        with pytest.raises(BrainError, match="'target' is a point of 2 numbers"):
            crowd.step(columns)
    with pytest.raises(BrainError, match="'target' is a point of 2 numbers"):
        brain.evaluate({"target": indexes, "distance": np.ones(size)})


NESTED = """
input busy flag
tree duty
  reactive selector
    while busy as outer
      wait 1
      wait 1 as inner
      wait 9
    wait 99 as resting
"""


def test_a_named_node_runs_while_its_named_child_does(either_back_end):
    brain = gumption.loads(NESTED)
    agent, crowd = brain.agent(), brain.crowd(1)
    log = logged(agent, ("duty", "inner"), ("duty", "outer"), ("duty", "resting"))
    crowd.track("duty")
    changes = []
    for busy in (True, True, True, True, False):
        agent.step({"busy": busy}, 0.75)
        crowd.step({"busy": busy}, 0.75)
        changes.append((crowd.entered("duty", "outer")[0], crowd.exited("duty", "outer")[0]))
    assert log == ["+outer", "+inner", "-inner", "-outer", "+resting"]
    assert changes == [(True, False), *[(False, False)] * 3, (False, True)]


@pytest.mark.parametrize(
    ("had_hooks", "inputs", "expected"),
    [(True, HURT, ["-fight", "+flee"]), (True, WELL, []), (False, HURT, ["+flee"])],
)
def test_a_change_just_after_a_save_is_loaded_is_not_missed(coward, had_hooks, inputs, expected):
    agent, twin = coward.agent(), coward.agent()
    if had_hooks:
        logged(agent, ("move", "flee"))
    agent.step(WELL)
    log = logged(twin, ("move", "flee"), ("move", "fight"))
    twin.restore(agent.save())
    twin.step(inputs)
    assert log == expected


def test_a_change_just_after_tracking_starts_is_not_missed(coward):
    crowd = coward.crowd(3)
    crowd.step({"health": [10, 90, 90]})["move"][:] = 2  # the game's array is its own
    crowd.track("move")
    crowd.step({"health": [10, 10, 90]})
    assert crowd.entered("move", "flee").tolist() == [False, True, False]
    assert crowd.exited("move", "fight").tolist() == [False, True, False]


@pytest.mark.parametrize("names", [("brain shop\n", "brain guard\n"), ("", "")])
def test_another_brains_memory_is_refused(names):
    shop = gumption.loads(names[0] + "memory gold = 0\nmemory health = 1")
    guard = gumption.loads(names[1] + "memory alarm = 0\nmemory health = 1")
    agent, crowd = shop.agent(), shop.crowd(1)
    for character, saved in [
        (agent, guard.agent().snapshot()),
        (agent, guard.agent().save()),
        (crowd, guard.crowd(1).snapshot()),
    ]:
        character.set_memory({"gold": 300})
        with pytest.raises(BrainError, match="another brain"):
            character.restore(saved)
        assert character.memory["gold"] == 300


def test_a_file_is_free_again_once_its_recorder_stops_or_is_dropped(coward, tmp_path):
    path, agent = tmp_path / "play.rec", coward.agent()
    coward.agent().record(path)
    for _ in range(2):
        agent.record(path)
        agent.step(WELL)
    agent.record(None)
    assert replay(coward, path).steps == 1
    coward.crowd(2).record(path)


@pytest.mark.parametrize("between", ["", "\n"])
def test_a_run_that_died_at_any_point_replays_with_the_next(between, tmp_path):
    brain, path = gumption.loads(COWARD), tmp_path / "play.rec"
    agent = brain.agent()
    agent.record(path)
    for inputs in (WELL, HURT):
        agent.step(inputs, 0.25)
    agent.record(None)
    whole = path.read_text()
    for end in range(len(whole)):
        path.write_text(whole[:end] + between + whole)
        finished = sum(line[:4] == "step" and ";" in line for line in whole[:end].splitlines())
        report = replay(brain, path)
        assert (report.steps, report.differing) == (finished + 2, 0), whole[:end]


def test_saving_a_brain_over_its_own_file_keeps_its_text(tmp_path):
    (tmp_path / "inner.brain").write_text("output y = 2  # twice\n")
    text = b'# Mine.\r\nuse "inner.brain"\r\noutput z = inner.y\r\n'
    (path := tmp_path / "outer.brain").write_bytes(text)
    brain = gumption.load(path)
    brain.save(path)
    assert path.read_bytes() == text
    path.write_text("output z = 0")
    brain.save(path)
    assert path.read_bytes() == text.replace(b"\r", b"")
    gumption.load(tmp_path / "inner.brain").save(tmp_path / "copy.brain")
    assert "# twice" in (tmp_path / "copy.brain").read_text()
    (tmp_path / "away").mkdir()
    brain.save(tmp_path / "away" / "outer.brain")
    assert gumption.load(tmp_path / "away" / "outer.brain")().z == 2


def test_a_pickle_holds_no_path_from_this_machine(tmp_path):
    folder = tmp_path / "secret_project"
    folder.mkdir()
    (folder / "inner.brain").write_text("output y = 2")
    (folder / "outer.brain").write_text(
        'use "inner.brain"\nparam p = 1 in 0..2\noutput z = inner.y'
    )
    brain = gumption.load(folder / "outer.brain")
    evolution = Evolution(brain)
    evolved = evolution.build(evolution.ask()[0])
    for thing in (
        brain.agent(),
        brain.crowd(1),
        evolved.agent(),
        evolution.candidates()[0].agent(),
    ):
        assert b"secret_project" not in (data := pickle.dumps(thing))
        assert pickle.loads(data).brain().z == 2
    copy.deepcopy(brain.agent()).reload()


def test_evaluate_takes_memory_that_starts_unset(either_back_end):
    brain = gumption.loads(
        "input x\n  big ramp 0 1\noutput y 0..2 keep last\n  one triangle 0 1 2\n"
        "rules\n  if x is big then y is one"
    )
    assert brain.evaluate({"x": [1, 0]})["y"].tolist() == pytest.approx([1, np.nan], nan_ok=True)
