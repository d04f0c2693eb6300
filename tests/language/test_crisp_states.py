import random
from fractions import Fraction

import numpy as np
import pytest

from tests.analysis.helpers import examined
from tests.language.helpers import load, refusal, run

GUN = """
    input sees_enemy flag
    memory ammo = 6
    output fire flag
    states gun crisp
      idle start
      aiming
      idle   -> aiming when sees_enemy
      aiming -> idle   when not sees_enemy
      aiming -> idle   after 0.6 then fire, ammo -= 1
    output state = gun
"""
SEEN = {"sees_enemy": True}


def test_one_transition_is_taken_in_a_step_and_after_is_on_time():
    agent = load(GUN).agent()
    steps = [tuple(agent.step(SEEN, 0.1)) for _ in range(8)]
    assert steps == [(False, "aiming")] * 6 + [(True, "idle"), (False, "aiming")]
    assert agent.memory == {"ammo": 5, "gun": "aiming"}


def test_a_transition_to_the_same_state_restarts_its_clock():
    brain = load("""
        input poked flag
        states mood crisp
          awake
          asleep
          awake -> awake when poked
          awake -> asleep after 2
        output waited = time in mood
    """)
    steps = ({"poked": poked} for poked in (0, 0, 1, 0, 0, 0))
    assert run(brain, "waited", *steps, dt=1) == [0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("seed", range(6))
def test_random_machines_agree_with_a_plain_loop(seed):
    rng = random.Random(seed)
    choices = (["any", *"pqr"], "pqr", [None, "0.2", "0.3"], [None, "a", "b", "a", "b"])
    ways = [tuple(map(rng.choice, choices)) for _ in range(7)]
    lines = "".join(
        f"  {source} -> {target}{f' after {after}' * bool(after)}{f' when {when}' * bool(when)}"
        f" then taken = {k}\n"
        for k, (source, target, after, when) in enumerate(ways)
    )
    head = "input a flag\ninput b flag\noutput taken default -1\n"
    brain = load(f"{head}states m crisp\n  p\n  q start\n  r\n{lines}output state = m")
    agent, crowd, state, entered = brain.agent(), brain.crowd(2), "q", 0
    for step in range(80):
        inputs, taken = {name: rng.random() < 0.3 for name in "ab"}, -1
        for k, (source, target, after, when) in enumerate(ways):
            is_source = source == state or (source == "any" and target != state)
            is_due = Fraction(step - entered, 10) >= Fraction(after or 0)
            if is_source and is_due and inputs.get(when, True):
                state, entered, taken = target, step, k
                break
        assert tuple(agent.step(inputs, 0.1)) == (taken, state)
        assert [column[1] for column in crowd.step(inputs, 0.1, names=True).values()] == [
            taken,
            state,
        ]


def test_a_random_delay_is_drawn_once_for_each_stay():
    brain = load(
        "states m crisp\n  p\n  q\n  p -> q after random(0, 10)\noutput over flag = m is q"
    )
    crowd = brain.crowd(5000)
    shares = [np.mean(crowd.step({}, 1)["over"]) for _ in range(11)]
    assert shares == pytest.approx(np.arange(11) / 10, abs=0.03)


def test_the_state_survives_an_edit_by_name():
    agent = load(GUN).agent()
    for _ in range(4):
        agent.step(SEEN, 0.1)
    agent.reload(load(GUN.replace("idle start", "jammed\n      idle start")))
    assert [agent.step(SEEN, 0.1).fire for _ in range(3)] == [False, False, True]
    agent.set_memory({"gun": "jammed"})
    assert agent.step(SEEN, 0.1).state == "jammed"


def test_it_explains_each_transition():
    agent = load(GUN).agent()
    agent.step(SEEN, 0.1)
    assert [flow.amount for flow in agent.explain().states["gun"].flows] == [1, 0, 0]
    agent.step(SEEN, 0.1)
    why = agent.explain()
    assert why.states["gun"].after == {"idle": 0, "aiming": 1}
    assert "'not sees_enemy' is false: sees_enemy is true" in str(why)
    assert "ammo -= 1 (0.5 s left)" in str(why)
    assert "states gun" in why._repr_svg_()


def test_check_finds_states_that_cannot_be_reached():
    examined("""
        input x 0..1
        states m crisp
          p
          q
          r                     # unreachable
          p -> q when x > 0.2
          p -> r when x > 0.5   # never-fires
          q -> p after 1
        output y = m
    """)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("states m crisp\n  p\n  q\n  p -> q rate 2", 4, "has no rate"),
        ("states m\n  p\n  q\n  p -> q after 2", 4, "cannot have 'after'"),
        ("states m crisp\n  p start\n  q start", 2, "only one can start"),
        ("states m crisp\n  p\n  q = 0.5", 3, "none has a degree"),
        ("states m crisp\n  p\n  p -> z", 3, "no option 'z'"),
    ],
)
def test_mistakes_are_errors_at_their_line(text, line, cause):
    error = refusal(text + "\noutput y = m")
    assert (error.line, cause in error.cause) == (line, True), error


def test_a_state_that_the_game_or_an_edit_brings_about_has_its_full_time():
    text = "states m crisp\n  a\n  b\n  c\n  a -> c after 9\n  b -> c after 2\noutput y = m\n"
    agent = load(text).agent()
    for _ in range(5):
        agent.step({}, 1)
    agent.set_memory({"m": "b"})
    assert [agent.step({}, 1).y for _ in range(3)] == ["b", "b", "c"]
    for _ in range(10):
        agent.step({}, 1)
    agent.reload(load(text.replace(" c\n", " d\n").replace("> c", "> d")))
    assert agent.step({}, 1).y == "a"
