"""Arrays, tables and bounded loops give the same numbers in plain Python, NumPy and native code."""

from array import array
from math import inf

import numpy as np
import pytest

from gumption.native import BatchKernel, ScalarKernel
from gumption.tape import Fill, Pass, TapeBuilder, reference, schedule

PLACES = 5
DOUBLE = np.dtype(float)


def test_a_bounded_loop_keeps_the_positive_numbers_of_each_row():
    tape = TapeBuilder()
    count, *numbers = inputs = [tape.input(str(k)) for k in range(1 + PLACES)]
    whole = tape.array(numbers)

    def keep(place, variables):
        number = tape.element(whole, place)
        return Pass([variables[0] + tape.number(number > 0)], [Fill(PLACES, variables[0], number)])

    kept, packed = tape.repeat(count, PLACES, [0], keep)
    last = tape.element(packed, kept - 1)
    steps = schedule([kept, last, *(tape.element(packed, k) for k in range(PLACES))], inputs)
    random = np.random.default_rng(0)
    counts, given = random.integers(0, PLACES + 1, 101) * 1.0, random.normal(size=(PLACES, 101))

    native = np.zeros((2 + PLACES, 101))
    BatchKernel(steps, [DOUBLE] * len(native), DOUBLE, 0).run([counts, given], [native], 101, 1)
    for found in (np.array(reference.evaluate(steps, [counts, *given])), native):
        for row in range(101):
            wanted = [x for x in given[: int(counts[row]), row] if x > 0]
            assert found[0, row] == len(wanted)
            assert list(found[2 : 2 + len(wanted), row]) == wanted
            assert not wanted or found[1, row] == wanted[-1]


@pytest.mark.parametrize("items", [0, 1, 7, 8, 9, 100])
def test_a_search_finds_the_first_of_the_nearest(items):
    tape = TapeBuilder()
    x, table = tape.input("x"), tape.table(0)

    def score(place):
        gap = abs(tape.element(table, place) - x)
        return tape.select(gap < 3, -gap, -inf)

    steps = schedule(tape.search(tape.size(table), 1000, score), [x])
    random = np.random.default_rng(items)
    xs, spots = random.integers(0, 40, 50) * 1.0, random.integers(0, 30, items) * 1.0
    near = [[(abs(s - x), k) for k, s in enumerate(spots) if abs(s - x) < 3] for x in xs]
    wanted = [(min(each)[1], -min(each)[0]) if each else (-1, -inf) for each in near]

    found = np.broadcast_arrays(xs, *reference.evaluate(steps, [xs], tables=[spots]))[1:]
    assert list(zip(*found, strict=True)) == wanted
    tables, found = array("q", [spots.ctypes.data, items]), np.zeros((2, 50))
    BatchKernel(steps, [DOUBLE] * 2, DOUBLE, 0).run([xs], [found], 50, 1, tables)
    assert list(zip(*found, strict=True)) == wanted
    decide = ScalarKernel(steps)
    assert [tuple(decide(array("d", [x]), tables)) for x in xs] == wanted
