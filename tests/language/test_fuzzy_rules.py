import math

import pytest
from pytest import approx

from gumption.model.vocabulary import SHAPES
from tests.language.helpers import load, run


def logistic(x):
    return 1 / (1 + math.exp(-x))


AT_THREE = {
    "points 0 0, 4 1, 8 0": 0.75,
    "triangle 2 6 8": 0.25,
    "trapezoid -inf -inf 2 4": 0.5,
    "rectangle 3 inf": 1,
    "ramp 4 0 height 0.5": 0.125,
    "step 3.5": 0,
    "singleton 3": 1,
    "spline 0 0, 1 0.2, 3 0.7, 5 1": 0.7,
    "gaussian 1 2": math.exp(-0.5),
    "gaussian_product 0 1 1 2": math.exp(-0.5),
    "bell 1 1 2": 1 / 17,
    "sigmoid 2 3": logistic(3),
    "sigmoid_difference 2 1 4 1": logistic(1) - logistic(-1),
    "sigmoid_product 2 1 4 -1": logistic(1) ** 2,
    "cosine 2 4": 0.5,
    "concave 4 6": 0.4,
    "spike 2 10": math.exp(-1),
    "s_shape 2 6": 0.125,
    "z_shape 2 6": 0.875,
    "pi_shape 2 6 7 8": 0.125,
    "arc 1 6": 0.8,
    "semi_ellipse 1 11": 0.8,
    'function x / 10 + "x" / 100': 0.35,
    "triangle -x 4 (2 * x)": 8 / 9,
}


def test_every_shape_has_its_textbook_degree():
    assert {text.split()[0] for text in AT_THREE} == set(SHAPES)
    terms = [f"  t{i} {text}" for i, text in enumerate(AT_THREE)]
    outputs = [f"output y{i} = v is t{i}" for i in range(len(terms))]
    brain = load("\n".join(["input x", "input v", *terms, *outputs]))
    assert dict(zip(AT_THREE, brain(x=5, v=3), strict=True)) == approx(AT_THREE)


TWO_TERMS = """
input a flag
input b flag
output y 0..10 {}
  low  trapezoid 0 1 3 4
  high triangle 6 8 10
rules {}
  if a then y is low
  if b then y is high
"""


@pytest.mark.parametrize(
    ("words", "settings", "expected"),
    [
        ("", "", (2 * 3 + 8 * 1.5) / 4.5),
        ("by centroid", "then by product", (2 * 3 + 8 * 1) / 4),
        ("by bisector", "then by product", 2.5),
        ("by smallest of maxima", "", 1),
        ("by mean_of_maxima", "", 2),
        ("by largest of maxima", "", 3),
        ("by first plateau", "", 2),
        ("by strongest", "", 2),
        ("by max", "", 10),
        ("by average", "", 4),
        ("by weighted sum", "", 6),
        ("by sum clamped aggregate bounded sum", "named fire first 1", 2),
        ("by sum", "fire last 1 >= 0.6", 2),
        ("by sum", "fire highest 1", 2),
        ("by sum", "fire lowest 1", 4),
        ("by sum", "fire proportional", 4),
        ("by sum", "fire threshold < 0.6", 4),
        ("default -1", "disabled", -1),
    ],
)
def test_methods_and_settings(words, settings, expected):
    assert load(TWO_TERMS.format(words, settings))(1, 0.5).y == approx(expected)


def test_with_no_rule_firing_an_output_is_nan_its_default_or_its_last_value():
    steps = [{"a": a, "b": 0} for a in (0, 1, 0)]
    for words, expected in [
        ("", [math.nan, 2, math.nan]),
        ("default 5", [5, 2, 5]),
        ("default 5 keep last", [5, 2, 2]),
    ]:
        assert run(load(TWO_TERMS.format(words, "")), "y", *steps) == approx(expected, nan_ok=True)


def test_a_block_chooses_its_own_and_and_or():
    brain = load("""
        input a flag
        input b flag
        working both flag
        working either flag
        rules and by product, or by algebraic sum
          if a and b then both
          if a or b then either
        output product = both
        output sum = either
    """)
    assert tuple(brain(0.5, 0.4)) == approx((0.2, 0.7))


def test_weights_and_hedges_change_a_conclusions_strength():
    brain = load("""
        input a flag
        stage s 0..3
          p = 1
          q = 2
          r = 3
        rules
          if ((a)) then (s is p) with 0.5
          if a then (s is q with 0.25) and s is very r, alarmed is somewhat true
          always nothing
        output p = s is p
        output q = s is q
        output r = s is r
        output alarm = alarmed
    """)
    assert tuple(brain(0.8)) == approx((0.4, 0.2, 0.64, math.sqrt(0.8)))


def test_a_shape_hedge_changes_the_term():
    text = "output y 0..1\n  high ramp 0 1\nrules\n  always y is high "
    assert load(text)().y == approx(2 / 3)
    assert load(text + "shaped very")().y == approx(3 / 4, abs=1e-4)


def test_rules_may_conclude_values_and_options():
    brain = load("""
        input a flag
        param top = 10
        output n
        output pick one of idle, left, right
        rules
          if a then n = 2 * top, pick is left
          if not a then n is 4 and pick = right
    """)
    assert tuple(brain(0.25)) == (8, "right")


def test_a_stage_feeds_later_rules_without_being_an_output():
    brain = load("""
        input x 0..1
          big ramp 0 1
        stage danger 0..1
          high ramp 0 1
        output y by sum
          line = 10 * x
        rules
          if x is big then danger is high
        rules
          if danger is very high then y is line
    """)
    assert brain.outputs == ("y",)
    assert brain(0.5).y == 0.25 * 5


def test_blends_divide_and_sums_do_not():
    lines = "\n  2 when a\n  2 when a\n  8 when b\n"
    brain = load(f"input a flag\ninput b flag\noutput mean blend{lines}output total sum{lines}")
    assert tuple(brain(0.5, 0.25)) == approx((4 / 1.25, 4))
    assert tuple(brain(0, 0)) == approx((math.nan, 0), nan_ok=True)


AXES = "".join(f"input {name} 0..1\n  lo ramp 1 0\n  hi ramp 0 1\n" for name in "abc")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("a, b\n lo hi\n lo 1 -2\n hi - 4", 0.4 - 2 * 0.6 + 4 * 0.25),
        ("a and b\n\t\t\tlo\thi\nlo 1 -2 # unindented\n        hi - 4", 0.4 - 2 * 0.6 + 4 * 0.25),
        ("a or b\n lo hi\n lo 1 -\n hi - 4", 0.75 + 4 * 0.6),
        ("a, b and by product\n lo hi\n lo 1 -\n hi - k", 0.75 * 0.4 + 7 * 0.25 * 0.6),
        ("a, b, c\n lo hi\n lo lo 1 2\n lo hi - 10", 0.1 + 2 * 0.4 + 10 * 0.6),
        ("a\n lo 1\n hi 10", 0.75 + 2.5),
        ("a\n lo hi\n 1 10", 0.75 + 2.5),
    ],
)
def test_tables_of_numbers(table, expected):
    brain = load(f"{AXES}output y by sum\ntable y from {table}\nparam k = 7")
    assert brain(0.25, 0.6, 0.9).y == approx(expected)


def test_tables_take_flags_choices_and_states():
    brain = load("""
        input armed flag
        input foe one of rat, bear
        output act one of wait, fight, run
        output shout flag
        table act from armed, foe
                 rat    bear
          yes    fight  fight
          no     -      run
        table shout from foe
          rat    false
          bear   true
    """)
    assert [tuple(brain(armed, foe)) for armed in (1, 0) for foe in ("rat", "bear")] == [
        ("fight", False),
        ("fight", True),
        ("wait", False),
        ("run", True),
    ]
