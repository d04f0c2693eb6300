"""Derivatives on the tape agree with finite differences."""

from math import inf

import numpy as np
import pytest

import gumption
from gumption.lower import lower
from gumption.lower.defuzzify import maxima
from gumption.model import vocabulary
from gumption.runtime import kernels
from gumption.tape import Fill, Pass, TapeBuilder, reference, schedule
from gumption.tape.copying import Copy
from gumption.tape.derivative import gradients
from gumption.tape.operations import FLAG_OPERATIONS, OPERATIONS

DOUBLE = np.dtype(float)
STEP = 1e-6
BINARY = ("add", "sub", "mul", "div", "fmod", "min", "max", "pow", "atan2")


def runner(values, inputs, native):
    """A function from a row of numbers for each input to a row for each value."""
    tape = schedule(values, inputs)
    kernel = kernels.batch(tape, [DOUBLE] * len(values), DOUBLE, 0, native=native)

    def run(columns):
        results = np.empty((len(values), columns.shape[1]))
        kernel.run([columns], [results], columns.shape[1], 1)
        return results

    return run


def compared(result, inputs, columns, varied=None, *, native=True):
    """The derivatives and the central differences, with a row for each of the `varied` inputs."""
    varied = inputs if varied is None else varied
    (gradient,) = gradients([result], varied)
    partials = [gradient.get(value, result.tape.value(0)) for value in varied]
    run = runner([result, *partials], inputs, native)
    shifts = [STEP * np.array([[value is other] for other in inputs]) for value in varied]
    shifted = [columns + side * shift for side in (1, -1) for shift in shifts]
    found, *others = np.hsplit(run(np.hstack([columns, *shifted])), 1 + len(shifted))
    above, below = np.split(np.array([results[0] for results in others]), 2)
    return found[1:], (above - below) / (2 * STEP)


def check(result, inputs, columns, varied=None, **options):
    found, wanted = compared(result, inputs, columns, varied, **options)
    np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)
    return wanted


def uniform(count, low=0.1, high=0.9, rows=40):
    return np.random.default_rng(0).uniform(low, high, (count, rows))


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - FLAG_OPERATIONS))
def test_each_operation(op, native):
    tape = TapeBuilder()
    a, b = inputs = [tape.input("a"), tape.input("b")]
    operands = (a < b, a * a, b) if op == "select" else (a, b) if op in BINARY else (a,)
    columns = uniform(2)
    if op not in ("sqrt", "log", "pow"):
        columns *= np.sign(columns[:, ::-1] - 0.5)
    wanted = check(tape.apply(op, *operands) * b, inputs, columns, native=native)
    assert wanted[0].any() == (op != "floor")


def test_a_branch_that_is_not_taken_may_hold_anything():
    tape = TapeBuilder()
    x = tape.input("x")
    (guarded,) = tape.guard(x > 0, [tape.log(x)], [3 * x])
    (gradient,) = gradients([guarded + tape.select(x > 0, tape.sqrt(x), 0) + tape.sqrt(x * x)], [x])
    (found,) = reference.evaluate(schedule([gradient[x]], [x]), [[-2.0, 0.0, 4.0]])
    assert found.tolist() == [3 - 1, 3, 1 / 4 + 1 / 4 + 1]


def test_what_is_flat_is_left_out():
    tape = TapeBuilder()
    x, y = tape.input("x"), tape.input("y")
    flat = tape.lookup([1, 5, 2], x) + tape.number(x > y) + tape.floor(x)
    assert [set(found) for found in gradients([flat, flat * y], [x, y])] == [set(), {y}]


def nested_loops(tape, a, b, c):
    def outer(i, carried):
        def inner(j, own):
            (guarded,) = tape.guard(j < i, [own[0] * b], [own[0] + carried[1]])
            return [tape.apply("sin", guarded) + c * j]

        apart = tape.loop(3, [c], lambda _, own: [own[0] * a])[0]  # the same in every pass
        return [carried[1] + apart, tape.loop(3, [carried[0]], inner)[0] * a]

    return tape.loop(4, [a, b * b], outer)[0]


def arrays_and_searches(tape, a, b, c):
    given = tape.array([a, b, a * c, tape.value(0.5)])

    def fill(place, carried):
        total = carried[0] * b + tape.element(given, place)
        return Pass([total], [Fill(4, 3 - place, total * c)])

    def refill(place, _):
        return Pass([], [Fill(4, place, tape.exp(tape.element(first, place)) * a)])

    _, first = tape.repeat(tape.value(4), 4, [c], fill)
    (second,) = tape.repeat(tape.floor(2 + 3 * a), 4, [], refill)
    place, best = tape.search(tape.floor(2 + 3 * a), 4, lambda k: -abs(tape.element(second, k) - 1))
    return best + tape.element(first, place) * tape.element(second, 1)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("build", [nested_loops, arrays_and_searches])
def test_loops(build, native):
    tape = TapeBuilder()
    inputs = [tape.input(name) for name in "abc"]
    assert check(build(tape, *inputs), inputs, uniform(3), native=native).all()


@pytest.mark.parametrize("build", [nested_loops, arrays_and_searches])
def test_a_copy_inside_a_loop_gives_the_same_bits(build):
    tape = TapeBuilder()
    a, b, c = inputs = [tape.input(name) for name in "abc"]
    result, columns = build(tape, a, b, c), uniform(3)

    def again(_, carried):
        return [Copy(tape, {b: carried[0]})(result)]

    once = runner([result], inputs, True)
    wanted = once(np.array([columns[0], once(columns)[0], columns[2]]))
    np.testing.assert_equal(runner(tape.loop(2, [b], again), inputs, True)(columns), wanted)


OUTPUT_TERMS = {
    "straight": ("triangle 0 (p) 5", "trapezoid 2.1 (q) 7 9.3"),
    "curved": ("gaussian (p) 1.1", "bell (q) 1.5 2"),
    "rising": ("ramp 0 (p)", "sigmoid (q) 2"),
    "constant": ("singleton (p)", "= q * b"),
}


def fuzzy_brain(terms, output="", rules=""):
    first, second = OUTPUT_TERMS[terms]
    return gumption.loads(f"""
input a flag
input b flag
param p = 3
param q = 6.2
output y 0..10 {output}
  low {first}
  high {second}
rules {rules}
  if a then y is low
  if b then y is high
""")


def defuzzified(brain, *, moving):
    """The derivatives and differences of `y`, by the strengths and by any terms that move."""
    program = lower(brain.model, varying=["p", "q"] if moving else [])
    inputs, columns = [*program.inputs, *program.params.values()], uniform(4, rows=7)
    columns[2:] += [[2.5], [5.7]]
    return compared(program.results[0].value, inputs, columns[: len(inputs)])


def spelt(method):
    return {"max_method": "max", "strongest_term": "strongest"}.get(
        method, method.removeprefix("weighted_").replace("_", " ")
    )


@pytest.mark.parametrize(
    ("terms", "moving"), [("straight", False), ("curved", False), ("straight", True)]
)
@pytest.mark.parametrize("method", vocabulary.METHODS)
def test_each_defuzzifier(method, terms, moving):
    # Where terms move, the edge of a clipped top is sampled, and so goes in steps with no slope.
    rules = "then by product" if moving and method in maxima.METHODS else ""
    found, wanted = defuzzified(fuzzy_brain(terms, f"by {spelt(method)}", rules), moving=moving)
    np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-4)
    is_flat = method in ("strongest_term", "mean_of_maxima", "first_plateau") and not moving
    assert is_flat or abs(wanted).max() > 0.1


@pytest.mark.parametrize(
    ("terms", "output", "implication"),
    [
        ("rising", "by average", "min"),
        ("constant", "by average", "min"),
        ("constant", "by mean of maxima", "min"),
        ("straight", "", "product"),
        ("curved", "", "min"),
        ("straight", "aggregate sum", "min"),
        ("straight", "aggregate algebraic sum", "product"),
        ("curved", "aggregate einstein sum", "einstein product"),
        ("straight", "aggregate bounded sum", "hamacher product"),
        ("straight", "", "bounded difference"),
        ("curved", "", "nilpotent min"),
    ],
)
@pytest.mark.parametrize("moving", [False, True])
def test_each_route_to_a_centroid_or_average(terms, output, implication, moving):
    brain = fuzzy_brain(terms, output, f"then by {implication}")
    found, wanted = defuzzified(brain, moving=moving)
    np.testing.assert_allclose(found, wanted, rtol=2e-3, atol=2e-4)
    assert abs(wanted).max() > 0.1


def test_a_list_with_a_pick_and_a_sum():
    brain = gumption.loads("""
param reach = 0.7
param fear = 2
each enemy up to 3
  input gap 0..1
    near ramp (reach) 0
  let threat = fear * (enemy.gap is near) + enemy.gap
pick target from enemy by enemy.threat
output worry = target.threat * sum(enemy.threat * reach for enemy)
""")
    program = lower(brain.model, varying=["reach", "fear"])
    columns = np.zeros((len(program.row), 40))
    columns[0], columns[1:4], columns[4:7] = np.arange(40) % 4, [[0], [1], [2]], uniform(3)
    varied = list(program.params.values())
    columns[[program.row.index(value) for value in varied]] = [[0.7], [2]]
    wanted = check(program.results[0].value, program.row, columns, varied)
    assert wanted.any(axis=1).all() and (abs(wanted) < inf).all()
