"""Corners of what a brain means, each with an answer worked out by hand."""

from textwrap import dedent

import pytest

import gumption


def load(text):
    return gumption.loads(dedent(text))


def run(brain, name, values, dt=1):
    """The outputs of one agent's steps, given the values of one input."""
    agent = brain.agent()
    return [tuple(agent.step({name: value}, dt)) for value in values]


@pytest.mark.parametrize("name", ["", "legs"])
def test_nested_chunks_with_one_name_or_none_each_have_their_own_first_match(name):
    brain = load(f"""
        input go flag
        output x default 0
        output y default 0
        chunk body
          chunk {name}
            if go then x = 1
          chunk {name}
            if go then y = 1
            else y = 2
    """)
    assert tuple(brain(True)) == (1, 1)
    assert tuple(brain(False)) == (0, 2)


@pytest.mark.parametrize(
    ("corners", "degrees"),
    [("-1 -0 0", [0.5, 1, 0]), ("-1 0 -0", [0.5, 1, 0]), ("0 -0 1", [0, 1, 0.5])],
)
def test_a_vertical_edge_may_run_from_zero_to_minus_zero(corners, degrees):
    brain = load(f"input x\n  t triangle {corners}\noutput y = x is t")
    assert [brain(x).y for x in (-0.5, 0, 0.5)] == degrees


def test_time_in_something_starts_again_in_the_very_step_in_which_it_changes():
    brain = load("""
        input noise flag
        states mood
          calm start
          alert
          calm -> alert when noise rate 100
        output in_mood = time in mood
        output in_calm = time in mood is calm
        output in_noise = time in noise
    """)
    steps = run(brain, "noise", [0, 0, 0, 1, 1, 0])
    assert steps == [(0, 0, 0), (1, 1, 0), (2, 2, 0), (0, 0, 0), (1, 0, 1), (2, 0, 0)]


def test_rules_that_set_a_choice_can_ask_how_long_it_has_lasted():
    brain = load("""
        input go flag
        output move one of rest, run
        chunk legs
          if go and time in move is run < 2 then move = run
        output running = time in move is run
    """)
    assert run(brain, "go", [1] * 4) == [("run", 0), ("run", 1), ("rest", 0), ("run", 0)]
