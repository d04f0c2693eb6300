"""What must not change a single bit of a decision."""

import math
import subprocess
import sys

import numpy as np
import pytest

import gumption
from gumption.native.kernels import BatchKernel
from gumption.tape import TapeBuilder, schedule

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


def test_remainders_near_multiples_of_the_divisor_are_exact():
    rng = np.random.default_rng(0)
    b = rng.normal(size=20_000) * 2.0 ** rng.integers(-1074, 960, 20_000)
    a = b * np.floor(2 ** np.sort(rng.uniform(-1, 56, b.size))) * rng.choice([-1, 1], b.size)
    a = np.nextafter(a, a * rng.integers(0, 3, b.size))
    found = gumption.loads("input a\ninput b\noutput c = fmod(a, b)").evaluate({"a": a, "b": b})
    with np.errstate(invalid="ignore"):
        expected = np.fmod(a, b)
    np.testing.assert_array_equal(found["c"], expected)
    np.testing.assert_array_equal(*(np.signbit(x[b != 0]) for x in (found["c"], expected)))


def _nearest_to_ties(divisor):
    """Dividends x for which x 2ˢ is within 20 of a multiple of the divisor's significand."""
    odd = abs(divisor).as_integer_ratio()[0]
    odd //= odd & -odd
    found = [r * pow(2, -shift, odd) % odd for shift in range(48, 56) for r in range(-20, 21)]
    return [float(x + (2**53 - 1 - x) // odd * odd) for x in found]


def test_division_by_a_constant_is_correctly_rounded():
    rng = np.random.default_rng(0)
    divisors = [3.0, -150.0, -4.0, 0.1, 0.3, 1e-70, 1e70, *rng.uniform(-9, 9, 300).tolist()]
    edges = [1, np.inf, -np.inf, 1.7e308, -1.7e308, 5e-324, 1e-305, -0.0, 1 + 2**-52, 1 - 2**-53]
    tape = TapeBuilder()
    xs = [tape.input(f"x{k}") for k in range(len(divisors))]
    columns = np.array([[*edges, *(x + 1 for x in _nearest_to_ties(d))] for d in divisors])
    for offset, count in ((1, len(divisors)), (0, 7)):
        quotients = [(x - offset) / d for x, d in zip(xs[:count], divisors, strict=False)]
        found, real = np.empty_like(columns[:count]), columns.dtype
        kernel = BatchKernel(schedule(quotients, xs[:count]), [real] * count, real, 0)
        kernel.run([columns[:count]], [found], columns.shape[1], 1)
        with np.errstate(over="ignore"):
            expected = (columns[:count] - offset) / np.array(divisors)[:count, None]
        np.testing.assert_array_equal(found.view(np.int64), expected.view(np.int64))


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
