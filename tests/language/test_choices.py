"""Two choices meet by the names of their options, never by their positions."""

import itertools

import pytest

import gumption
from tests.language.helpers import load

HEAD = """
input order one of attack, flee, hide
input other one of hide, attack, flee
input obeys flag
output task one of flee, hide, attack
function pick(condition, a, b) = choose(condition, a, b)
function alike(a, b) = a == b
let picked = choose(obeys, order, other)
"""
OPTIONS = ("attack", "flee", "hide")


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("order", lambda order, other, obeys: order),
        ("choose(obeys, order, other)", lambda order, other, obeys: order if obeys else other),
        ("choose(obeys, hide, order)", lambda order, other, obeys: "hide" if obeys else order),
        ("pick(obeys, order, other)", lambda order, other, obeys: order if obeys else other),
        ("picked", lambda order, other, obeys: order if obeys else other),
        ("attack of order", lambda order, other, obeys: "attack"),
    ],
)
def test_a_choice_is_assigned_by_name(action, expected):
    brain = load(f"{HEAD}chunk\n  always task = {action}")
    for row in itertools.product(OPTIONS, OPTIONS, (False, True)):
        assert brain(*row).task == expected(*row)


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("order == other", lambda order, other, obeys: order == other),
        ("alike(order, other)", lambda order, other, obeys: order == other),
        ("other == picked", lambda order, other, obeys: order == other or not obeys),
        ("other != order", lambda order, other, obeys: order != other),
        ("flee of other == order", lambda order, other, obeys: order == "flee"),
        ("order == choose(obeys, other, order)", lambda a, b, obeys: a == b or not obeys),
    ],
)
def test_choices_are_compared_by_name(test, expected):
    brain = load(f"{HEAD}output same flag = {test}")
    for row in itertools.product(OPTIONS, OPTIONS, (False, True)):
        assert brain(*row).same == expected(*row)


def test_states_and_scores_are_choices_too():
    brain = load("""
        input x 0..1
        states mood
          calm = 1 - x
          angry = x
        let plan highest
          angry = x
          calm = 0.5
        output face one of sad, angry, calm
        output agrees flag = plan == mood
        chunk
          always face = mood
    """)
    assert [tuple(brain(x)) for x in (0, 1)] == [("calm", True), ("angry", True)]


def test_a_used_brain_takes_a_choice_by_name(tmp_path):
    (tmp_path / "inner.brain").write_text("input job one of flee, hide, attack\noutput did = job")
    outer = (
        'use "inner.brain" as inner with job = choose(obeys, order, other)\noutput y = inner.did'
    )
    (tmp_path / "outer.brain").write_text(HEAD + outer)
    brain = gumption.load(tmp_path / "outer.brain")
    assert [brain("attack", "hide", obeys).y for obeys in (True, False)] == ["attack", "hide"]


def test_options_that_match_no_name_go_by_position_with_a_warning():
    text = "input a one of x, y\noutput b one of p, q\nchunk\n  always b = a"
    with pytest.warns(gumption.BrainWarning, match="'a' can be 'x' but 'b' cannot") as caught:
        brain = gumption.loads(text)
    assert [warning.message.line for warning in caught] == [4]
    assert [brain(a).b for a in "xy"] == ["p", "q"]


def test_an_option_that_only_one_side_has_is_never_equal():
    brain = load("input a one of x, y, z\ninput b one of z, x\noutput same flag = b == a")
    assert {(a, b) for a in "xyz" for b in "zx" if brain(a, b).same} == {("x", "x"), ("z", "z")}
