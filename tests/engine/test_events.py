"""Hooks and a crowd's masks report each change once, whatever happens between steps."""

import copy
import json
import pickle

import numpy as np
import pytest

import gumption
from gumption import BrainError

TEXT = """
param limit = 30 in 0..100
input health
input armed flag default false
output move one of fight, flee
memory last one of none, ran
counter steps
states mood
  calm start
  afraid
  calm -> afraid when health < limit rate 100
chunk legs
  if health < limit then move = flee, last = ran, steps += 1
  else move = fight, steps += 1
"""
HURT, WELL = {"health": 10}, {"health": 90}


@pytest.fixture(scope="module")
def brain():
    return gumption.loads(TEXT)


def logged(agent, name="move", value="flee"):
    log = []
    agent.on_enter(name, value, lambda: log.append("enter"))
    agent.on_exit(name, value, lambda: log.append("exit"))
    return log


def fleeing(brain):
    agent = brain.agent()
    agent.step(HURT, 1)
    return agent


@pytest.mark.parametrize("event", [("move", "flee"), ("legs", 1)])
@pytest.mark.parametrize("way", ["hooks first", "restore first", "pickle", "copy", "late", "edits"])
def test_an_agent_that_was_fleeing_does_not_start_to_flee_again(brain, way, event):
    original, twin = fleeing(brain), brain.agent()
    saved = json.loads(json.dumps(original.snapshot()))
    match way:
        case "restore first":
            twin.restore(saved)
            twin.restore(twin.snapshot())
        case "pickle":
            twin = pickle.loads(pickle.dumps(original))
        case "copy":
            twin = copy.copy(original)
        case "late":
            twin = original
        case "edits":
            twin = original
            twin.set_params({"limit": 31})
            twin.reload(gumption.loads(TEXT.replace("fight, flee", "flee, hide, fight")))
    log = logged(twin, *event)
    if way == "hooks first":
        twin.restore(saved)
    twin.step(HURT, 1)
    assert log == []
    twin.step(WELL, 1)
    twin.step(HURT, 1)
    assert log == ["exit", "enter"]


def test_going_back_in_time_takes_hooks_back_too(brain):
    agent = brain.agent()
    log, new = logged(agent), agent.snapshot()
    agent.step(WELL, 1)
    well = agent.snapshot()
    for go_back in (lambda: None, lambda: agent.restore(well), lambda: agent.restore(new)):
        go_back()
        agent.step(HURT, 1)
    agent.reset()
    agent.step(HURT, 1)
    assert log == ["enter"] * 4


def test_a_snapshot_without_events_is_judged_by_its_memory(brain):
    saved = fleeing(brain).snapshot()
    del saved["events"]
    twin = brain.agent()
    logs = [logged(twin), logged(twin, "last", "ran"), logged(twin, "mood", "afraid")]
    twin.restore(saved)
    twin.step(HURT, 1)
    assert logs == [["enter"], [], []]  # memory does not tell the first, so it is not left out

    twin.restore({**saved, "memory": {**saved["memory"], "last": [0]}})
    twin.step(HURT, 1)
    assert logs == [["enter"] * 2, ["enter"], []]


def test_a_sensor_that_was_not_read_leaves_no_record(brain):
    agent = brain.agent()
    agent.step({"health": 10, "armed": lambda: True}, 1)
    events = agent.snapshot()["events"]
    assert (events["move"], "armed" in events) == (["flee"], False)


def test_damaged_events_are_refused(brain):
    with pytest.raises(BrainError, match="damaged"):
        brain.agent().restore({**fleeing(brain).snapshot(), "events": {"move": [1, 2]}})


def test_a_crowds_masks_match_the_hooks_of_separate_agents(brain, either_back_end):
    rng, brain = np.random.default_rng(1), gumption.loads(TEXT)
    other = gumption.loads(TEXT.replace("fight, flee", "flee, fight"))
    crowd = brain.crowd(6)
    crowd.track("move")
    agents = {id: brain.agent() for id in range(6)}
    logs = {id: logged(agent) for id, agent in agents.items()}
    for turn in range(24):
        ids = rng.permutation(crowd.ids)[:4] if turn % 2 else crowd.ids
        healths = rng.choice([10, 90], len(ids))
        crowd.step({"health": healths}, 1, ids=ids if turn % 2 else None, outputs=[])
        for id, health in zip(ids, healths, strict=True):
            agents[id].step({"health": health}, 1)
        if turn == 3:
            crowd.set_params({"limit": 30})
        elif turn == 5:
            crowd.reload(other)
        elif turn == 7:
            crowd.remove([1])
            (id,) = crowd.add()
            agents[id] = brain.agent()
            logs[id] = logged(agents[id])
        for word, mask in (("enter", crowd.entered), ("exit", crowd.exited)):
            assert mask("move", "flee").tolist() == [word in logs[id] for id in crowd.ids], turn
        for log in logs.values():
            log.clear()
        if turn == 10:
            crowd.reset([0, 2])
            agents[0].reset(), agents[2].reset()
        elif turn == 13:
            crowd = pickle.loads(pickle.dumps(crowd))
        elif turn == 16:
            saved, crowd = json.loads(json.dumps(crowd.snapshot())), brain.crowd(0)
            crowd.restore(saved)
            crowd.track("move")


def test_tracking_that_starts_late_invents_no_change(brain):
    crowd = brain.crowd(2)
    crowd.step({"health": [10, 90]}, 1)
    with pytest.raises(BrainError, match=r"crowd\.track\('move'\)"):
        crowd.entered("move", "flee")
    crowd.track("move", "mood")
    crowd.step(HURT, 1)
    assert not crowd.entered("move", "flee")[0]
    assert crowd.entered("mood", "afraid").tolist() == [False, True]
    with pytest.raises(BrainError, match="Did you mean 'flee'"):
        crowd.exited("move", "flea")


def test_a_crowd_explains_the_last_step_of_the_agent_it_watches(brain):
    crowd = brain.crowd(3)
    crowd.watch(lambda why: None, 1)
    healths = np.array([90.0, 10, 90])
    crowd.step({"health": healths}, np.array([1, 2, 3]))
    healths[:] = 0
    crowd.step(WELL, 1, ids=[0])
    why = crowd.explain(1)
    assert (why.inputs["health"].value, why.dt, why.outputs["move"]) == (10, 2, "flee")
    with pytest.raises(BrainError, match=r"crowd\.watch"):
        crowd.explain(0)
    crowd.reset([1])
    with pytest.raises(BrainError, match="no step"):
        crowd.explain(1)


def test_a_watched_agents_flags_and_numbers_in_memory_are_not_mixed_up():
    crowd = gumption.loads(
        "input x\nmemory seen flag\nmemory total\nmemory hurt flag\nmemory last\n"
        "output y = seen + 10 * total + 100 * hurt + 1000 * last\n"
        "chunk\n  if x > 0 then seen, total = x, hurt, last = x"
    ).crowd(2)
    crowd.watch(lambda why: None, 1)
    for seen in (1, 0.5):  # the second does not fit in a byte, so the memory is laid out again
        crowd.set_memory({"seen": seen, "total": 2, "hurt": 0, "last": 3}, ids=[1])
        crowd.step({"x": 0})
        assert crowd.explain(1).outputs["y"] == 3020 + seen


def test_the_saved_form_of_events_opens(brain):
    saved = """{"format": "gumption-memory", "version": 1, "seed": 0, "ids": [0, 1, 2, 3],
        "next_id": 4, "memory": {}, "options": {}, "params": {},
        "events": {"move": ["flee", "fight", null, false]}}"""
    crowd = brain.crowd(0)
    crowd.track("move")
    crowd.restore(json.loads(saved))
    crowd.step(HURT, 1)
    assert crowd.entered("move", "flee").tolist() == [False, True, True, False]
    assert crowd.exited("move", "fight").tolist() == [False, True, False, False]
