import math
import re

import numpy as np
import pytest
from pytest import approx

import gumption
from tests.language.helpers import load, run

A, B, C = 0.3, 0.9, 4.0
VALUES = {
    "not a and b": 0.7,
    "b and not a": 0.7,
    "not (a and b)": 0.7,
    "b or 0.5 and 0.2": 0.9,
    "(b or 0.5) and 0.2": 0.2,
    "not a < b": 0,
    "a < b < c": 1,
    "a < c < b": 0,
    "(a >= b) + (a != b) + (a == a) + (a <= a) + (c > b)": 4,
    "c - a - b + 1": C - A - B + 1,
    "c - (a - b)": C - (A - B),
    "c / a / b * 2 * c": C / A / B * 2 * C,
    "c / (a * b)": C / (A * B),
    "1 + 2 * c ^ 2": 33,
    "-2 ^ c": -16,
    "(-2) ^ c": 16,
    "2 ^ 3 ^ (c / 2)": 512,
    "c ** -1": 0.25,
    "- -c": 4,
    "-c % 3": 2,
    "fmod(-c, 3)": -1,
    "c × 2 − 1 ≥ 7": 1,
    "1e3 + .5 + 2.": 1002.5,
    "true + true + false": 2,
    "cos(pi)": -1,
    "min(c, inf, b) + max(-inf, a)": B + A,
    "clamp(c, 0, 1) + wrap(c, 0, 3) + lerp(10, 20, a)": 15,
    "choose(b, 1, 2) * 10 + choose(a, 1, 2)": 12,
    "hypot(3, c) + sqrt(c) + abs(-c) + sign(-a)": 10,
    "floor(b) + ceil(a) + round(2.5)": 4,
    "degrees(atan2(c, c))": 45,
    "log(exp(a)) + log10(100)": 2.3,
    "dt": 0,
}


def test_operators_and_functions_follow_arithmetic():
    lines = [f'output "{text}" = {text}' for text in VALUES if text != "dt"]
    brain = load("\n".join(["input a", "input b", "input c", *lines, "output step = dt"]))
    assert dict(zip(VALUES, brain(A, B, C), strict=True)) == approx(VALUES)


def test_hedges_apply_nearest_first():
    expected = {
        "not": 0.75,
        "very": 1 / 16,
        "somewhat": 0.5,
        "extremely": 1 / 8,
        "seldom": math.sqrt(1 / 8),
        "power 3": 1 / 64,
        "not very": 15 / 16,
        "very not": 9 / 16,
    }
    lines = [f'output "{hedges} big" = x is {hedges} big' for hedges in expected]
    brain = load("\n".join(["input x", "  big ramp 0 4", *lines]))
    assert list(brain(1)) == approx(list(expected.values()))


def test_options_stand_bare_beside_their_choice():
    brain = load("""
        input order one of hold, charge, flee default charge
        input flee flag default false
        output move one of flee, stand
        output a = order == flee
        output b = charge != order
        output index = flee of order
        output scared = flee is not true
        chunk
          always move = choose(order is flee or flee, flee, stand)
    """)
    assert tuple(brain()) == ("stand", 0, 0, 2, 1)
    assert tuple(brain(order="flee")) == ("flee", 1, 1, 2, 1)
    assert brain(flee=True).move == "flee"


def test_inputs_are_clamped_unless_marked_otherwise():
    brain = load("""
        input a 0..10
        input b 0..10 unclamped
        input c -180..180 wraps
        input d flag
        input e optional
        output all = a + 100 * b + 10000 * d + e
        output angle = c
    """)
    assert tuple(brain(a=99, b=12, c=190, d=7)) == (11210, -170)


def test_time_in_a_choice_and_in_a_condition():
    brain = load("""
        input gear one of low, high
        output since_change = time in gear
        output in_high = time in gear is high
    """)
    steps = [{"gear": gear} for gear in ("high", "high", "high", "low", "low", "low")]
    assert run(brain, "since_change", *steps, dt=1)[1:] == [1, 2, 0, 1, 2]
    assert run(brain, "in_high", *steps, dt=1) == [0, 1, 2, 0, 0, 0]


def test_random_numbers_are_uniform_and_follow_the_seed():
    brain = load("output roll = random(2, 4)\noutput coin = chance(0.25)")
    first, again, other = (brain.crowd(4000, seed=seed).step({}) for seed in (1, 1, 9999))
    assert np.array_equal(first["roll"], again["roll"])
    assert not np.array_equal(first["roll"], other["roll"])
    assert 2 <= first["roll"].min() < 2.01 and 3.99 < first["roll"].max() < 4
    assert first["coin"].mean() == approx(0.25, abs=0.03)


def test_a_sum_of_thousands_of_terms_stays_flat():
    brain = gumption.loads("input x\noutput y = 0" + " + x - 1" * 1500)
    assert brain(3).y == 3000


def test_long_lines_may_be_broken():
    brain = load("""
        input a flag
        output n = max(1,
        2
        )
        output m = 1 +
          2
          - 4
        output go flag
        output stop flag
        chunk
          if a
              and n > 1
            then go,
              stop
    """)
    assert tuple(brain(True)) == (2, -1, True, True)


def test_keywords_are_free_as_names():
    brain = load("""
        input input
          very ramp 0 2
          rate ramp 0 4
        input time
        input pi
        input "not"
        output output = (input is very) + (input is very very) + (input is rate) + time + pi + "not"
    """)
    assert brain(1, 10, 20, 30).output == 61


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('"Risk-Tolerance"', "Risk-Tolerance"),
        ("здоровье", "здоровье"),
        ("दूरी", "दूरी"),
        ("距離", "距離"),
        ("“smart quotes”", "smart quotes"),
        (r'"a \"b\" \\ # \n\t\u00e9\U0001f600\u0001"', 'a "b" \\ # \n\té😀\x01'),
    ],
)
def test_names_take_any_script_and_quotes_take_anything(written, name):
    brain = load(f"input {written}\noutput y = 2 * {written}")
    assert brain.inputs == (name,)
    assert brain(**{name: 4}).y == 8


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("# café\n" + text).encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: re.sub(r'(".*")| ', lambda found: found[1] or "\xa0", text).encode(),
        lambda text: text.replace("\n", "  \n\n").encode(),
        lambda text: text.upper().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, resave):
    path = tmp_path / "soldier.brain"
    path.write_bytes(resave(gumption.example("soldier").read_text()))
    clean = gumption.load(gumption.example("soldier"))
    assert gumption.load(path).dumps().lower() == clean.dumps()


def test_a_brain_may_name_itself_and_its_version():
    assert load('version 1\nbrain "Old Tom"\noutput y = 1').name == "Old Tom"
