from math import exp

import pytest
from pytest import approx

import gumption
from tests.language.helpers import load, refusal, run


def machine(*lines, heading=""):
    outputs = [f"output {state} = m is {state}" for state in "abc"]
    body = [f"  {line}" for line in lines]
    return load("\n".join(["input go flag default true", f"states m {heading}", *body, *outputs]))


@pytest.mark.parametrize("steps", [1, 60])
def test_a_state_drains_exponentially_at_any_frame_rate(steps):
    agent = machine("a", "b", "c", "a -> b when go rate 2", "a -> c").agent()
    for _ in range(steps):
        degrees = agent.step({"go": 0.75}, dt=1 / steps)
    gone = 1 - exp(-2.5)
    assert tuple(degrees) == approx((1 - gone, 0.6 * gone, 0.4 * gone))


@pytest.mark.parametrize("sources", ["any", "a, b"])
def test_several_states_may_share_a_transition(sources):
    agent = machine("a start 0.25", "b start", "c", f"{sources} -> c").agent()
    assert tuple(agent.step({}, dt=1)) == approx((0.25 / exp(1), 0.75 / exp(1), 1 - 1 / exp(1)))


def test_max_min_composition_ignores_time():
    agent = machine("a", "b start", "c", "b -> c when go", heading="by max-min").agent()
    assert tuple(agent.step({"go": 0.25})) == (0, 0.75, 0.25)


def test_the_strongest_state_can_be_an_output():
    brain = load("output feeling = mood\nstates mood\n  calm\n  cross\n  calm -> cross")
    assert brain.choices == {"feeling": ("calm", "cross")}
    assert run(brain, "feeling", {}, {}, {}, dt=0.5) == ["calm", "calm", "cross"]


SCORES = "input x\noutput pick highest {}\n  left = 0.5\n  right = x"


@pytest.mark.parametrize(
    ("words", "picks"),
    [("", "lrlrrl"), ("margin 0.2", "lllrrr"), ("hold 2", "lllrrl")],
)
def test_a_margin_or_a_hold_stops_dithering(words, picks):
    steps = [{"x": x} for x in (0.5, 0.6, 0.4, 0.9, 0.6, 0.4)]
    assert "".join(p[0] for p in run(load(SCORES.format(words)), "pick", *steps, dt=1)) == picks


def test_let_keeps_scores_and_blends_private():
    brain = load("""
        let pick highest
          a = 1
          b = 2
        let pace blend
          3 when pick is b
        output y = pace
    """)
    assert brain.outputs == ("y",) and brain().y == 3


def test_a_rate_that_would_have_no_effect_is_refused():
    error = refusal("input go\nstates m by max-min\n  a\n  b\n  a -> b when go rate 3")
    assert error.line == 5 and "a rate has no effect" in error.cause


def test_nothing_is_highest_where_every_score_is_nan():
    brain = load("input x\noutput best highest\n  root = sqrt(x)\n  less = sqrt(x + 1) - 9")
    assert run(brain, "best", {"x": 4}, {"x": -0.5}) == ["root", "less"]
    for decide in (brain, brain.agent().step, brain.crowd(2).step, brain.evaluate):
        with pytest.raises(gumption.BrainError, match="every score of 'best' is NaN"):
            decide({"x": -2})
    brain = load("input x\noutput best highest\n  root = sqrt(x) when x < 9")
    assert run(brain, "best", {"x": 4}, {"x": -2}) == ["root", "none"]
