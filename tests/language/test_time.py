"""A duration is over in the first step in which the `dt`s since it began add up to it."""

from fractions import Fraction
from math import ceil, floor

import pytest

from tests.language.helpers import load, run

DURATIONS = [
    ("0.4", 10),
    ("1", 10),
    ("0.5", 60),
    ("0.3", 10),
    ("1/3", 60),
    ("7", 144),
    ("0.25", 30),
]


def steps_in(seconds, rate):
    return Fraction(seconds) * rate


@pytest.mark.parametrize(("seconds", "rate"), DURATIONS)
def test_a_timer_runs_out_on_time(seconds, rate):
    brain = load(f"timer cd\noutput fire flag\nchunk\n  if cd == 0 then fire, cd = {seconds}")
    period = ceil(steps_in(seconds, rate))
    fired = run(brain, "fire", *[{}] * (2 * period + 1), dt=1 / rate)
    assert [step for step, fire in enumerate(fired) if fire] == [0, period, 2 * period]


@pytest.mark.parametrize(("seconds", "rate"), DURATIONS)
def test_comparisons_with_a_clock_forgive_rounding(seconds, rate):
    brain = load(f"""
        input go flag
        timer left = 10
        let waited = time in go
        output reached flag = time in go >= {seconds}
        output through_let flag = {seconds} <= waited
        output passed flag = time in go > {seconds}
        output short flag = time in go < {seconds}
        output at flag = time in go == {seconds}
        output run_down flag = 10 - left >= {seconds}
    """)
    exact, agent = steps_in(seconds, rate), brain.agent()
    for step in range(floor(exact) + 3):
        over = step >= exact
        expected = (over, over, step > exact, not over, step == exact, step + 1 >= exact)
        assert tuple(agent.step({"go": True}, 1 / rate)) == expected


def test_other_comparisons_stay_exact():
    brain = load("input x\ntimer t\noutput y flag = x >= 1\noutput z flag = t == 0")
    assert not brain(1 - 1e-12).y


LATE = """
    input enemy flag
    input range 0..100 default 5
    output move one of stand, aim
    output fire flag
    chunk
      if time in ({condition}) >= 1 then fire
    chunk
      if enemy then move = aim
    let reach = 10
"""


@pytest.mark.parametrize(
    "condition", ["enemy and move is aim", "move == aim and enemy", "enemy and range < reach"]
)
@pytest.mark.parametrize("last", [True, False])
def test_time_in_ends_as_soon_as_what_is_known_ends_it(condition, last):
    steps = ({"enemy": enemy} for enemy in (True, True, last))
    fired = run(load(LATE.format(condition=condition)), "fire", *steps, dt=0.5)
    assert fired == [False, False, last]


def test_time_in_compares_a_new_input_with_a_value_worked_out_later():
    steps = ({"enemy": True, "range": range} for range in (5, 5, 5, 50))
    fired = run(load(LATE.format(condition="range < reach")), "fire", *steps, dt=0.5)
    assert fired == [False, False, True, False]
