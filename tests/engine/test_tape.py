"""The tape and its back ends, on random graphs and on every awkward number."""

import math
import operator
import random
from array import array
from itertools import product

import numpy as np
import pytest

from gumption.native import BatchKernel, ScalarKernel, codegen, kernels
from gumption.tape import Guard, Loop, TapeBuilder, reference, schedule
from gumption.tape.demand import Demand
from gumption.tape.operations import APPROXIMATE, EXACT, OPERATIONS
from gumption.tape.schedule import each_value

DOUBLE = np.dtype(float)
EDGES = [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.5, 5e-324, 1e308, math.inf, -math.inf, math.nan]


def in_vectors(tape, columns):
    results = np.empty((len(tape.outputs), columns.shape[1]))
    kernel = BatchKernel(tape, [DOUBLE] * len(results), DOUBLE, 0)
    assert kernel.run([columns], [results], columns.shape[1], 1)
    return results


def one_by_one(tape, columns):
    kernel = ScalarKernel(tape)
    return np.array([kernel(array("d", row)) for row in columns.T]).T


def in_numpy(tape, columns):
    return np.array(
        [np.broadcast_to(r, columns.shape[1]) for r in reference.evaluate(tape, columns)]
    )


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(*(np.signbit(x) & ~np.isnan(x) for x in (found, expected)))


def test_every_operation_agrees_with_its_definition_on_awkward_numbers():
    tape = TapeBuilder()
    x, y = tape.input("x"), tape.input("y")
    columns = np.array(list(product(EDGES, repeat=2))).T.copy()
    operations = [op for op in OPERATIONS if op not in ("and", "or", "not", "select")]
    arities = {op: getattr(OPERATIONS[op], "nin", 2) for op in operations}
    values = [tape.apply(op, *(x, y)[: arities[op]]) for op in operations]
    steps = schedule([tape.number(v) if v.is_flag else v for v in values], [x, y])
    vectors = in_vectors(steps, columns)
    np.testing.assert_array_equal(vectors, one_by_one(steps, columns))
    for op, result in zip(operations, vectors, strict=True):
        with np.errstate(all="ignore"):
            expected = OPERATIONS[op](*columns[: arities[op]])
            if op == "pow":
                expected = np.where(columns[1] == 0.5, np.sqrt(columns[0]), expected)
        np.testing.assert_allclose(result, expected, rtol=1e-15 * (op in APPROXIMATE), err_msg=op)


@pytest.mark.parametrize("op", ["exp", "log", "tanh"])
def test_inline_functions_are_good_to_a_few_units_in_the_last_place(op):
    rng, tape = np.random.default_rng(0), TapeBuilder()
    xs = {
        "exp": [rng.uniform(-745, 709, 5000), rng.normal(size=5000)],
        "log": [2.0 ** rng.uniform(-1074, 1023, 5000), 1 + rng.normal(size=5000) / 1000],
        "tanh": [rng.uniform(-25, 25, 5000), 10.0 ** rng.uniform(-300, 0, 5000)],
    }[op]
    column, x = np.concatenate(xs), tape.input("x")
    expected = np.array(list(map(getattr(math, op), column)))
    (results,) = in_vectors(schedule([tape.apply(op, x)]), column[None])
    assert np.max(abs(results - expected) / np.spacing(abs(expected))) <= 4


def random_graph(seed, columns):
    """Values on a tape, each beside what plain NumPy makes of the same formula."""
    rng, tape = random.Random(seed), TapeBuilder()
    inputs = [tape.input(f"x{k}") for k in range(len(columns))]
    pairs = list(zip(inputs, columns, strict=True))
    pairs += [
        (tape.clamp(x, 0, 1), EXACT["min"](EXACT["max"](column, 0.0), 1.0)) for x, column in pairs
    ]
    pairs += [(tape.constant(n), np.full(columns.shape[1], n)) for n in (0.0, -0.0, 1.0, 0.5, 4.0)]

    def apply(op, *operands):
        values, arrays = zip(*operands, strict=True)
        return tape.apply(op, *values), EXACT[op](*arrays)

    def flag(depth=1):
        if depth and rng.random() < 0.5:
            return apply(rng.choice(["and", "or"]), apply("not", flag(0)), flag(0))
        return apply(rng.choice(["lt", "le", "eq"]), *rng.choices(pairs, k=2))

    with np.errstate(all="ignore"):
        for _ in range(80):
            a, b = rng.choices(pairs[-20:], k=1) + rng.choices(pairs, k=1)
            kind, condition = rng.random(), flag()
            if kind < 0.55:
                pairs.append(apply(rng.choice(["add", "sub", "mul", "min", "max"]), a, b))
            elif kind < 0.7:
                pairs.append(apply("select", condition, a, b))
            elif kind < 0.85:
                pairs.append((tape.number(condition[0]), condition[1].astype(float)))
            else:
                for _ in range(15):  # enough to be worth a branch
                    a = apply("add", apply("mul", a, pairs[len(columns)]), b)
                (value,) = tape.guard(condition[0], [a[0]], [b[0]])
                pairs.append((value, np.where(condition[1], a[1], b[1])))
    return tape, inputs, pairs


@pytest.mark.parametrize("seed", range(12))
def test_folding_sharing_and_skipping_never_change_a_result(seed):
    columns = np.random.default_rng(seed).choice(EDGES[:-1], (3, 67))
    columns[:, :32] = columns[:, :1]  # whole vectors that go the same way at every guard
    _, inputs, pairs = random_graph(seed, columns)
    values, expected = zip(*pairs[-6:], strict=True)
    steps = schedule(values, inputs)
    for run in (in_numpy, in_vectors, one_by_one):
        assert_same_bits(run(steps, columns), expected)


def random_tree(seed, tape, flags, numbers):
    """Nested guards that write flags, small integers and a few floats, as a behaviour tree does."""
    rng = random.Random(seed)
    constants = [0, 1, 2, 3, -1, 100, 127, -128, 0.5, -0.0]

    def condition(state):
        pair = rng.choice([*flags, *state]), tape.value(rng.choice([*constants, 1.5, -0.5, 300]))
        test = tape.apply(rng.choice(["lt", "le", "eq"]), *rng.sample(pair, 2))
        return test if rng.random() < 0.3 else test | (rng.choice(flags) >= 0.5)

    def run(state, depth):
        state = list(state)
        for _ in range(rng.randint(3, 6)):
            k, test = rng.randrange(len(state)), condition(state)
            if depth and rng.random() < 0.5:
                with tape.unshared():
                    inner = run(state, depth - 1)
                changed = [k for k, old in enumerate(state) if inner[k] is not old]
                merged = tape.guard(test, *([at[k] for k in changed] for at in (inner, state)))
                state = [dict(zip(changed, merged, strict=True)).get(*p) for p in enumerate(state)]
                continue
            new = tape.value(rng.choice([*constants[:5] * 4, *constants, *flags]))
            if rng.random() < 0.2:
                op = rng.choice(["add", "sub", "mul", "min", "max"])
                new = tape.apply(op, new, rng.choice([*state, *flags]))
            if rng.random() < 0.05:
                new = tape.floor(tape.clamp(new * 0.7, 0, 9))
            state[k] = tape.select(test, new, state[k])
        return state

    return run(numbers, 4)


@pytest.mark.parametrize("seed", range(6))
def test_bytes_wide_vectors_and_subroutines_never_change_a_result(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(codegen, "_MAX_FUNCTION_SIZE", 30)
    rng, tape = np.random.default_rng(seed), TapeBuilder()
    flags, memory = ([tape.input("x") for _ in range(count)] for count in (4, 30))
    steps = schedule(random_tree(seed, tape, flags, memory), flags + memory)
    given = rng.random((4, 300)) < 0.4
    kept = rng.choice([0, 0, 1, 2, -1, 127, -128], (30, 300)).astype(np.int8)
    given[:, :128], kept[:, :128] = given[:, :1], kept[:, :1]  # whole vectors that go one way
    columns = np.vstack([given, kept]).astype(float)
    expected, results = in_numpy(steps, columns), np.empty(kept.shape)
    assert_same_bits(one_by_one(steps, columns), expected)
    kernel = BatchKernel(steps, [DOUBLE] * 30, DOUBLE, 4, dict.fromkeys(memory, (-128, 127)))
    for inputs in (given, given.astype(float)):
        assert kernel.run([inputs, kept], [results], 300, 1)
        assert_same_bits(results, expected)


@pytest.mark.parametrize("seed", range(40))
def test_once_demand_is_met_the_unread_inputs_make_no_difference(seed):
    columns = np.random.default_rng(seed).choice(EDGES[:7], (4, 50))
    tape, inputs, pairs = random_graph(seed, columns)
    value, expected = pairs[-1]
    demand = schedule([Demand(tape, inputs).of(value)], inputs)
    known = np.full(columns.shape, np.nan)
    for _ in inputs:
        (wanted,) = in_numpy(demand, known)
        rows = np.flatnonzero(wanted < np.inf)
        cells = wanted[rows].astype(int), rows
        assert np.isnan(known[cells]).all()
        known[cells] = columns[cells]
    np.testing.assert_array_equal(in_numpy(schedule([value], inputs), known)[0], expected)


@pytest.mark.parametrize("op", ["add", "sub", "mul", "div", "min", "max", "lt", "le", "eq"])
def test_a_constant_gives_the_bits_that_an_input_would(op):
    tape, column = TapeBuilder(), np.array(EDGES)
    x = tape.input("x")
    operands = [x, tape.clamp(x, 0, 1), tape.clamp(x, -1, 1), tape.min(1, tape.max(0, x))]
    operands += [-operands[1], tape.number(x > 0), tape.select(x > 0, 1, -0.0)]
    plain, values, expected = in_numpy(schedule(operands), column[None]), [], []
    for (operand, numbers), number in product(zip(operands, plain, strict=True), EDGES):
        values += [tape.apply(op, operand, number), tape.apply(op, number, operand)]
        with np.errstate(all="ignore"):
            expected += [EXACT[op](numbers, number), EXACT[op](number, numbers)]
    assert_same_bits(in_numpy(schedule(values, [x]), column[None]), np.array(expected))


def test_work_that_only_a_guard_needs_moves_inside_it():
    tape = TapeBuilder()
    x = tape.input("x")
    shared, private = x * 3, tape.sqrt(x)
    (result,) = tape.guard(x > 0, [private + shared], [x])
    steps = schedule([result, shared]).steps
    (guard,) = (step for step in steps if isinstance(step, Guard))
    assert private in guard.steps
    assert shared in steps


@pytest.mark.parametrize("longest", [1000, 1])
def test_nested_loops_carry_values_and_hoist_what_does_not_change(longest, monkeypatch):
    monkeypatch.setattr(codegen, "_MAX_FUNCTION_SIZE", longest)
    tape = TapeBuilder()
    x = tape.input("x")

    def outer(i, state):
        def inner(j, sums):
            return [sums[0] + tape.lookup([1, 10, 100], j) * i * tape.sqrt(x)]

        return [state[1], tape.loop(3, [state[0]], inner)[0]]

    steps = schedule(tape.loop(4, [0, 0], outer), [x])
    (loop,) = (step for step in steps.steps if isinstance(step, Loop))
    assert "sqrt" not in map(operator.attrgetter("op"), each_value(loop.steps))
    for run in (in_numpy, in_vectors, one_by_one):  # even and odd passes take turns: 0+2 and 1+3
        assert run(steps, np.array([[4.0]])).ravel().tolist() == [2 * 222, 4 * 222]


def test_a_lookup_stays_inside_its_table_whatever_the_index():
    tape = TapeBuilder()
    x = tape.input("x")
    steps = schedule([tape.lookup([7, 8, 9], x)])
    columns = np.array([[-1, 0, 1.9, 2, 3, 1e300, np.inf, -np.inf, np.nan]])
    for run in (in_numpy, in_vectors, one_by_one):
        assert run(steps, columns)[0].tolist() == [7, 7, 8, 9, 9, 9, 9, 7, 7]


def test_a_kernel_refuses_arrays_that_it_was_not_made_for():
    tape = TapeBuilder()
    kernel = BatchKernel(schedule([tape.input("x") * 2]), [DOUBLE], DOUBLE, 1)
    good, frozen = np.zeros(20), np.zeros(20)
    frozen.flags.writeable = False
    for inputs, outputs in [
        ([good[:19]], [good]),
        ([good], [good[:19]]),
        ([good, good], [good]),
        ([good.astype(object)], [good]),
        ([good.astype(">f8")], [good]),
        ([good], [good.astype(np.float32)]),
        ([good], [np.zeros(40)[::2]]),
        ([good], [frozen]),
        ([good], []),
    ]:
        with pytest.raises(TypeError):
            kernel.run(inputs, outputs, 20, 1)


def test_a_tape_with_very_many_elementary_functions_gives_the_same_bits_in_each():
    tape = TapeBuilder()
    inputs = [tape.input(f"x{k}") for k in range(100)]
    steps = schedule([tape.apply(op, x) for x in inputs for op in ("exp", "log", "tanh")], inputs)
    x = np.linspace(0.1, 9, 21)
    for run in (in_vectors, one_by_one):
        results = np.reshape(run(steps, np.tile(x, (100, 1))), (100, 3, -1))
        np.testing.assert_allclose(results[0], [np.exp(x), np.log(x), np.tanh(x)], rtol=1e-14)
        assert (results == results[0]).all()


@pytest.mark.parametrize("shared_work", [0, 400])
@pytest.mark.parametrize("dtype", [bool, float])
def test_many_outputs_are_written_a_few_at_a_time_unless_they_share_much(shared_work, dtype):
    tape, random = TapeBuilder(), np.random.default_rng(0)
    a, b = tape.input("a"), tape.input("b")
    total = tape.sum([a, *[b] * shared_work])
    outputs = []
    for k in range(35):
        slow = tape.sum(tape.lookup([k, -k], b) + n for n in range(15))
        outputs += tape.guard(a > 0, [slow], [total])
    whole = schedule([*outputs, a, outputs[0]], [a, b])
    assert len(kernels._split_by_outputs(whole)) == (1 if shared_work else 5)

    x, y = columns = (random.random((2, 9001)) < 0.01).astype(dtype)
    inner = [15 * np.where(y, -k, k) + 105 for k in range(35)]
    expected = [np.where(x, value, x + shared_work * y) for value in inner]
    np.testing.assert_array_equal(in_vectors(whole, columns), [*expected, x, expected[0]])
