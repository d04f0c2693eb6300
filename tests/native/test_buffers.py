"""A batch kernel takes a program's own objects as they are, or says that it cannot."""

import numpy as np
import pytest

from gumption.native import BatchKernel
from gumption.tape import Fill, Pass, TapeBuilder, schedule

DOUBLE = np.dtype(float)


@pytest.fixture(scope="module")
def scale():
    """From a point and an index of three options, to the point times the index."""
    tape = TapeBuilder()
    x, y, index = inputs = [tape.input(name) for name in ("x", "y", "index")]
    steps = schedule([x * index, y * index], inputs)
    return BatchKernel(steps, [DOUBLE] * 2, DOUBLE, 3, {index: (0, 2)}).bind([2, 1, 2])


@pytest.mark.parametrize("count", [0, 1, 2, 63, 64, 1500])
def test_points_and_numbers_are_read_and_written_where_they_lie(scale, count):
    rng = np.random.default_rng(count)
    points, indexes = rng.normal(size=(count, 2)), rng.integers(0, 3, count)
    for point, index in [
        (points, indexes),
        (np.asfortranarray(points, np.float32)[::-1], indexes.astype(float)),
        ((1, 2.5), indexes.astype(np.uint8)),
        (np.array([1.0, 2.5]), True),
        (points, np.array(2)),
        (points, np.int32(2)),
    ]:
        found = np.full((count + 1, 2), 9.0)
        assert scale((point, index, found[:-1]), count, None)
        wanted = np.broadcast_to(np.asarray(point, float) * np.reshape(index, (-1, 1)), (count, 2))
        np.testing.assert_array_equal(found, [*wanted, (9, 9)])


@pytest.mark.parametrize("count", [3, 130])
def test_bad_numbers_are_refused_and_odd_objects_left_to_python(scale, count):
    points, indexes, found = np.ones((count, 2)), np.ones(count), np.empty((count, 2))
    for bad in (3, -1, 0.5, 257, np.nan, np.inf):
        assert scale((points, np.r_[1, bad, indexes[2:]], found), count, 1) is False
    assert scale((np.r_[points[1:], [(0, np.nan)]], indexes, found), count, 1) is False
    for point in (np.ma.array(points), points.T, points[1:], [1, 2], (1,), np.array([1, 2]), 1.0):
        assert scale((point, indexes, found), count, 1) is None
    for index in ("a", None, points, indexes.astype(">f8"), indexes.astype(np.float16)):
        assert scale((points, index, found), count, 1) is None
    assert scale((points, indexes, found), count, 1)


def test_an_array_may_come_as_separate_columns():
    tape = TapeBuilder()
    inputs = [tape.input(str(k)) for k in range(3)]
    whole = tape.array(inputs)
    (doubled,) = tape.repeat(
        inputs[0] * 0 + 3, 3, [], lambda k, _: Pass([], [Fill(3, k, tape.element(whole, k) * 2)])
    )
    steps = schedule([tape.element(doubled, k) for k in range(3)], inputs)
    given, found = np.arange(1000.0).reshape(5, 200), np.zeros((5, 200))
    columns = [given[4], given[0], np.array(7.0)]
    BatchKernel(steps, [DOUBLE] * 3, DOUBLE, 0).run(columns, [found[k] for k in (1, 0, 4)], 200, 1)
    np.testing.assert_array_equal(found[[1, 0, 4]], 2 * np.array(np.broadcast_arrays(*columns)))
