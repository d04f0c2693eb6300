"""Sizes far from the usual give the right answer, or a refusal that names its limit."""

import pytest

import gumption
from gumption.lower import lower
from tests.language.helpers import refusal, run

SYMMETRIC_ABOUT_10 = [
    "triangle 0 10 20",
    "triangle 0 peak 20",
    "gaussian 10 2",
    "cosine 10 8",
    "function max(0, 1 - abs(x - 10) / 10)",
]


@pytest.mark.parametrize("term", SYMMETRIC_ABOUT_10)
@pytest.mark.parametrize("method", ["centroid", "bisector", "mean of maxima"])
@pytest.mark.parametrize("span", ["0..1e10", "-1e30..1e20"])
def test_a_range_much_wider_than_its_terms(term, method, span):
    brain = gumption.loads(
        f"input a flag\ninput peak default 10\noutput o {span} by {method}\n  near {term}\n"
        "rules\n  if a then o is near"
    )
    assert brain(0.6).o == pytest.approx(10, abs=0.01)


def test_narrow_terms_at_both_ends_of_a_wide_range():
    brain = gumption.loads(
        "input a flag\noutput o 0..1e10\n  near triangle 0 10 20\n"
        "  far triangle 9999999970 9999999980 9999999990\n"
        "rules\n  if a then o is near\n  if not a then o is far"
    )
    assert brain(True).o == pytest.approx(10, abs=1e-9)
    assert brain(False).o == pytest.approx(9999999980, abs=1e-4)


def nested_repeats(depth):
    lines = [f"{'  ' * level}repeat 2" for level in range(1, depth + 1)]
    indent = "  " * (depth + 1)
    return "\n".join(["output n persists", "tree t", *lines, f"{indent}do n += 1 for 1"])


def test_nested_repeats_do_not_double_the_tape():
    sizes = [lower(gumption.loads(nested_repeats(d)).model).builder.input("").id for d in (20, 40)]
    assert sizes[1] < 5 * sizes[0]
    assert run(gumption.loads(nested_repeats(14)), "n", *[{}] * 4, dt=1) == [1, 2, 3, 4]


def test_a_long_chain_of_functions_is_refused_at_its_limit():
    def chain(length):
        calls = "".join(f"function f{k}(a) = f{k - 1}(a) + 1\n" for k in range(1, length))
        return f"input x\nfunction f0(a) = a + 1\n{calls}output y = f{length - 1}(x)"

    assert gumption.loads(chain(100))(0).y == 100
    assert "limit of 100 functions" in refusal(chain(2000)).cause


def test_brackets_are_refused_at_their_limit():
    assert gumption.loads(f"output y = {'(' * 64}1{')' * 64}")().y == 1
    assert "limit of 64" in refusal(f"output y = {'(' * 65}1{')' * 65}").cause
