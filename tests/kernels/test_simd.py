"""Traced functions, against NumPy."""

import numba
import numpy as np
import pytest

from gumption.kernels import simd
from gumption.kernels.jit import routine
from gumption.kernels.simd import LANES, lane_numbers, lanes, to_int, traced, where


@traced
def _mix(values, indexes, results):
    def formula(x, i):
        return where((x > 0.5) & (i != 3), abs(1 - 3 * x) / (i + 20), to_int(-7 * x) >> 1)

    i = indexes[lanes(0)]
    results[lanes(0)] = formula(values[i], i)
    for lane in range(LANES):
        results[LANES + lane] = formula(values[indexes[lane]], indexes[lane])
    return simd.bits(i > lane_numbers())


def test_vectors_and_scalars_agree_with_numpy_and_stay_within_their_arrays():
    values = np.random.default_rng(0).random(10).astype(np.float32)
    indexes, results = np.array([4, 3, 9, 0, 10, -1, 2**30, 5], np.int32), np.empty(2 * LANES)
    found = numba.njit(lambda *arrays: _mix(arrays[0], arrays[1], arrays[2]))(
        values, indexes, results
    )
    x = values[np.minimum(indexes.view(np.uint32), 9)].astype(float)
    ratios, halves = abs(1 - 3 * x) / (indexes + 20), (-7 * x).astype(int) >> 1
    assert results.tolist() == 2 * np.where((x > 0.5) & (indexes != 3), ratios, halves).tolist()
    assert found == 0b01010111


def test_a_branch_on_a_value_is_refused():
    positive = traced(lambda x: x if x > 0 else 0.0)
    with pytest.raises(TypeError, match="cannot branch"):
        numba.njit(lambda x: positive(x))(1.0)


def test_a_routine_is_compiled_once_for_all_constants():
    double = routine(lambda n: 2 * n)
    assert numba.njit(lambda n: double(1) + double(2) + double(n))(3) == 12
    assert len(double.signatures) == 1
