import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gumption.support.threads import spread


@given(st.integers(0, 5000), st.integers(1, 9), st.integers(1, 700))
def test_slices_cover_the_batch_in_order_aligned_and_no_smaller_than_the_grain(
    count, threads, grain
):
    slices = spread(range, count, threads=threads, grain=grain)
    assert [item for part in slices for item in part] == list(range(count))
    assert len(slices) <= threads
    assert all(part.start % 64 == 0 for part in slices)
    assert len(slices) == 1 or min(map(len, slices)) >= grain


def test_one_slice_runs_in_the_calling_thread():
    ran_in = spread(lambda *_: threading.get_ident(), 100, threads=None, grain=100)
    assert ran_in == [threading.get_ident()]


def test_slices_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(spread(lambda *_: meeting.wait(), 192, threads=3, grain=1)) == [0, 1, 2]


def test_the_earliest_failure_is_raised():
    def work(start, stop):
        if start:
            raise KeyError(start)

    with pytest.raises(KeyError, match="64"):
        spread(work, 192, threads=3, grain=1)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", True])
def test_a_thread_count_must_be_a_positive_whole_number(threads):
    with pytest.raises(ValueError, match="threads must be"):
        spread(range, 1, threads=threads, grain=1)
