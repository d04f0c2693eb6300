"""What must not change a single bit of a decision."""

import math
import subprocess
import sys

import numpy as np
import pytest

import gumption

_POINTS = ", ".join(f"{k * 0.53:.2f} {k * 7 % 10 / 10}" for k in range(1, 19))
_GRID = "".join(f"  t{k} triangle {k - 1.3:.1f} {k}.1 {k + 1.1:.1f}\n" for k in range(1, 9))
_CELLS = "".join(
    f"  if x is t{a} and z is t{b} then y is c{(a + b) % 2}\n" for a in range(9) for b in range(9)
)
_WITH_A_PARAM = {
    **{f"power {p}": (p, "input x\noutput y = x ^ p") for p in (0.5, 1, 2, 3, 7, 64, 65, 2.5)},
    "signed zero": (0, "input x -9..9\noutput y = atan2(p * x, -1)\noutput w = 1 / (-0 * x + p)"),
    "pooled votes": (
        0.3,
        "input x 0..10\noutput y 0..1 default 0\nrules\n  if x / 11 then y is 0.3\n"
        "  if x / 13 then y is 0.7\n  if x / 17 then y is p",
    ),
    "bell": (1.5, "input x 0..10\n  near bell 5 2 p\noutput y = x is near"),
    "many points": (0, f"input x 0..10\n  t points p 0.3, {_POINTS}\noutput y = x is t"),
    "a degree": (1, "input x 0..10\n  t points 0.3 p, 9.1 0\noutput y = x is t"),
    "table": (
        0.1,
        "".join(f"input {x} 0..10\n  t0 triangle -1 p 1\n{_GRID}" for x in "xz")
        + "output y 0..1 by weighted average default 0\n  c0 singleton 0.1\n  c1 singleton 0.7\n"
        + f"rules\n{_CELLS}",
    ),
}


@pytest.mark.parametrize("case", _WITH_A_PARAM)
def test_an_agent_whose_own_param_equals_the_files_gives_the_same_bits(case, either_back_end):
    value, text = _WITH_A_PARAM[case]
    brain = gumption.loads(f"param p = {value} in 0..100\n{text}")
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(-1, 10, 200) for name in brain.inputs}
    expected = np.array([*brain.evaluate(columns).values()])
    found = np.array([*brain.crowd(200, params={"p": value}).step(columns).values()])
    agent = brain.agent(params={"p": value})
    steps = [agent.step({name: x[k] for name, x in columns.items()}) for k in range(20)]
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.transpose(steps), expected[:, :20])


def test_remainders_are_exact(either_back_end):
    pairs = [
        (1, 0.1),
        (1e17, 3),
        (-1e17, 3),
        (5.5, -2),
        (-0.3, 0.1),
        (1e308, 5e-324),
        (5, math.inf),
    ]
    brain = gumption.loads("input a\ninput b\noutput c = fmod(a, b)\noutput python = a % b")
    expected = [(math.fmod(a, b), a % b) for a, b in pairs]
    assert [tuple(brain(a, b)) for a, b in pairs] == expected
    columns = brain.evaluate(dict(zip("ab", np.transpose(pairs), strict=True)))
    assert [*zip(*columns.values(), strict=True)] == expected
    assert gumption.loads("output y = fmod(1, 0.1)")().y == math.fmod(1, 0.1)


def test_log10_is_exact_at_powers_of_ten():
    brain, powers = gumption.loads("input x\noutput y = log10(x)"), range(-307, 309)
    assert brain.evaluate({"x": [float(f"1e{k}") for k in powers]})["y"].tolist() == [*powers]


_AROUND_TERRAIN = """
import numpy as np, gumption
def answers():
    outputs = ["sin(x)", "cos(x)", "tan(x)", "x ^ 1.7", "atan2(x, 3)", "atan(x)", "asin(x / 99)"]
    text = "input x\\n" + "".join(f"output y{k} = {f}\\n" for k, f in enumerate(outputs))
    return gumption.loads(text).evaluate({"x": np.linspace(0, 99, 5000)})
before = answers()
from gumption.terrain import Terrain
assert Terrain(np.zeros((3, 3))).visible((0, 0, 1), (2, 2, 1))
np.testing.assert_equal(answers(), before)
"""


@pytest.mark.skipif(sys.platform != "win32", reason="only there does Numba bring its own maths")
def test_using_terrain_changes_no_bits():
    subprocess.run([sys.executable, "-c", _AROUND_TERRAIN], check=True)
