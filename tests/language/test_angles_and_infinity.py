from math import exp, inf, isnan

import numpy as np
import pytest
from pytest import approx

import gumption
from gumption.analysis import check
from tests.language.helpers import load


@pytest.mark.parametrize(
    ("term", "at_ten"),
    [
        ("triangle -45 0 45", 35 / 45),
        ("triangle 315 360 405", 35 / 45),
        ("trapezoid -45 -5 5 45", 35 / 40),
        ("points -45 0, 0 1, 45 0", 35 / 45),
        ("gaussian 0 20 height 0.5", exp(-1 / 8) / 2),
        ("triangle (aim - 45) aim (aim + 45)", 35 / 45),
    ],
)
@pytest.mark.parametrize("heading", ["input a 0..360 wraps", "input b\nlet a = wrap(b, 0, 360)"])
def test_a_term_comes_round_the_end_of_an_angle(heading, term, at_ten):
    brain = load(f"param aim = 0\n{heading}\n  ahead {term}\noutput y = a is ahead")
    assert [brain(a).y for a in (10, -10, 350, 730, 180)] == approx([at_ten] * 4 + [0], abs=1e-12)
    assert brain.explain(0).degrees("a", [350])["ahead"] == approx([at_ten])


def test_a_term_that_stays_up_does_not_come_round():
    brain = load("input a 0..360 wraps\n  late ramp 300 350\noutput y = a is late")
    assert [brain(a).y for a in (0, 325, 355)] == [0, 0.5, 1]


def test_tables_and_check_see_terms_come_round():
    terms = "".join(f"  t{k} triangle {45 * k - 45} {45 * k} {45 * k + 45}\n" for k in range(8))
    rules = "".join(
        f"  if a is t{i} and b is t{j} then y = {int(i == 0)}\n" for i in range(8) for j in range(8)
    )
    head = f"input a 0..360 wraps\n{terms}input b 0..360 wraps\n{terms}output y\n"
    brain = gumption.loads(f"{head}rules and by product\n{rules}")
    assert [brain(a, 100).y for a in (10, -10, 180)] == approx([35 / 45, 35 / 45, 0])
    assert check(brain) == []


def test_zero_times_infinity_is_zero():
    brain = load("""
        input seen flag
        input distance
        output y = seen * distance
        output z = 2 * distance * seen
        output w = lerp(3, distance, seen)
    """)
    assert (tuple(brain(False, inf)), tuple(brain(True, inf))) == ((0, 0, 3), (inf, inf, inf))
    columns = brain.evaluate({"seen": np.array([False, True]), "distance": -inf})
    assert columns["y"].tolist() == [0, -inf]


def test_zero_times_nan_is_still_nan():
    assert isnan(load("input x\noutput unset\noutput y = x * unset")(0).y)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "softsign", "gaussian", "relu"])
def test_a_net_takes_infinity_as_a_huge_number(activation):
    brain = load(f"""
        input a
        input b
        output y
        net n from a, b to y
          layer 2 {activation}
            1 -0.5 bias 0
            0 0.25 bias 1
          layer 1 tanh
            0.5 -0.25 bias 0
    """)
    for a, b in ((inf, inf), (-inf, 1), (inf, -inf)):
        assert brain(a, b).y == brain(*np.clip([a, b], -1e300, 1e300)).y
    if activation == "relu":  # neurons of 5e29 and 2.5e29, whose weighted sum is positive
        assert brain.evaluate({"a": [inf], "b": inf}, dtype=np.float32)["y"] == pytest.approx([1])
