"""Two choices meet by the names of their options, never by their positions."""

import itertools

import pytest

import gumption
from gumption import formats
from gumption.model.serialize import from_data, to_data
from gumption.support.errors import Source
from tests.language.helpers import load, refusal, run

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


MISMATCHED = """input order one of attack, heal
input backwards one of heal, attack
input stranger one of x, y
output task one of attack, flee
"""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("always task = order", "'order' can be 'heal', but 'task' cannot"),
        ("always task = choose(order is heal, flee, order)", "can be 'heal'"),
        ("always task = max(order, order)", "can be 'heal'"),
        ("always task = heal of order", "can be 'heal'"),
        ("always task = 7", "no option number 7"),
        ("always task = 0.5", "no option number 0.5"),
        ("if order == 2 then task = flee", "no option number 2"),
        ("if order == stranger then task = flee", "no option in common"),
        ("if order in (stranger) then task = flee", "no option in common"),
        ("if order < backwards then task = flee", "list their options differently"),
        ("if max(order, backwards) > 0 then task = flee", "differently"),
        ("if order - backwards == 0 then task = flee", "differently"),
    ],
)
def test_options_that_do_not_meet_are_an_error_at_their_line(line, cause):
    error = refusal(f"{MISMATCHED}chunk\n  {line}")
    assert cause in error.cause and error.line == 6 and error.fix


def test_a_model_that_an_earlier_release_stored_keeps_its_meaning():
    model = formats.read(Source("", f"{MISMATCHED}chunk\n  always task = order"), "brain")
    data = to_data(model)
    with pytest.raises(gumption.BrainError):
        gumption.Brain(from_data(data))
    del data[2]["lenient"]
    assert gumption.Brain(from_data(data))("heal", "heal", "x").task == "flee"


def test_the_greater_of_two_choices_is_assigned_by_name():
    brain = load("""
        input a one of low, mid, high
        input b one of low, mid
        output worst one of high, mid, low
        output less flag = b < a
        chunk
          always worst = max(a, b)
    """)
    assert tuple(brain("high", "mid")) == ("high", True)
    assert tuple(brain("low", "mid")) == ("mid", False)


@pytest.mark.parametrize(
    "test",
    ["duty == outer", "outer == duty", "duty in (outer)", "not duty != outer", "duty == wanted"],
)
def test_a_tree_equals_every_named_node_that_is_running(test):
    brain = load(f"""
        input wanted one of outer, asleep default outer
        tree duty
          sequence as outer
            wait 1
            wait 1 as inner
          wait 1
        output busy flag = {test}
        output was flag = previous(duty) == outer
        output changed flag = duty != previous(duty)
    """)
    steps = [{}] * 4
    assert run(brain, "busy", *steps, dt=1) == [True, True, False, True]
    assert run(brain, "was", *steps, dt=1) == [True, True, True, False]
    assert run(brain, "changed", *steps, dt=1) == [False, True, True, True]


def test_an_option_that_only_one_side_has_is_never_equal():
    brain = load("input a one of x, y, z\ninput b one of z, x\noutput same flag = b == a")
    assert {(a, b) for a in "xyz" for b in "zx" if brain(a, b).same} == {("x", "x"), ("z", "z")}


ORDERED = "input order one of attack, heal, flee\noutput task one of flee, attack\n"


def test_a_choice_does_not_pass_through_a_subtree_as_a_number():
    error = refusal(f"{ORDERED}subtree obey(what)\n  do task = what\ntree t\n  run obey(order)")
    assert (error.line, error.cause) == (
        6,
        "'order' is a choice, but the argument 'what' is a number",
    )


def test_the_greatest_of_some_items_choices_is_assigned_by_name():
    items = "each call up to 2\n  input wish one of attack, flee\n"
    brain = load(f"{ORDERED}{items}chunk\n  always task = min(call.wish for call)")
    assert brain(order="heal", call=[{"wish": "flee"}, {"wish": "attack"}]).task == "attack"


@pytest.mark.parametrize("wrong", [2, 7, -1])
def test_a_step_that_gives_a_choice_a_number_that_it_lacks_is_an_error(wrong):
    brain = load("input n\noutput task one of flee, attack\nchunk\n  if n != 9 then task = n")
    assert run(brain, "task", {"n": 1}, {"n": 9}, {"n": 1.5}) == ["attack", "flee", "attack"]
    for decide in (brain, brain.agent().step, brain.crowd(2).step, brain.evaluate):
        with pytest.raises(gumption.BrainError, match="none of its options") as caught:
            decide({"n": wrong})
        assert caught.value.line == 4


def test_an_items_choice_is_checked_too_and_a_loop_raises_no_false_alarm():
    brain = load("""
        each call up to 3
          input n
          memory wish one of flee, attack
          chunk
            if call.n != 9 then call.wish = call.n
        output task one of flee, attack
        tree t
          for one from call where call.n < 5
            do task = one.n
        """)
    assert brain.agent().step({"call": [{"n": 0}, {"n": 1}, {"n": 9}]}, 1).task == "attack"
    with pytest.raises(gumption.BrainError, match="wish' would be set"):
        brain.agent().step({"call": [{"n": 0}, {"n": 5}]}, 1)
