"""Sharing a batch among cores, for work that releases the GIL."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from numbers import Integral
from typing import TypeVar

T = TypeVar("T")

_ALIGNMENT = 64  # keeps vector lanes whole, and two threads off one cache line


def spread(
    work: Callable[[int, int], T], count: int, *, threads: int | None, grain: int
) -> list[T]:
    """The results of `work(start, stop)` over slices that cover `range(count)`, in order.

    Each slice starts at a multiple of 64, holds at least `grain` items and has a thread of its
    own, up to `threads` (None for every usable core). One slice runs in the calling thread. If
    several fail, the earliest one's error is raised. No thread outlives the call, so a fork
    inherits none.
    """
    check_threads(threads)
    if count < 2 * grain:
        return [work(0, count)]
    blocks = count // _ALIGNMENT
    slices = blocks // max(1, -(-grain // _ALIGNMENT))
    if slices > 1:
        slices = min(slices, threads or _usable_cores())
    if slices <= 1:
        return [work(0, count)]

    from concurrent.futures import ThreadPoolExecutor  # slow to import, and small jobs never do

    edges = [blocks * index // slices * _ALIGNMENT for index in range(slices)] + [count]
    with ThreadPoolExecutor(slices - 1, thread_name_prefix="gumption") as pool:
        rest = [pool.submit(work, edges[index], edges[index + 1]) for index in range(1, slices)]
        return [work(0, edges[1]), *(future.result() for future in rest)]


def share_out(
    work: Callable[[int], T], count: int, *, threads: int | None, grain: int = 4
) -> list[T]:
    """`work(index)` for each of `range(count)`, in order, for jobs whose lengths vary widely.

    Each thread takes the next job when it is free. There are at least `grain` jobs to a thread.
    """
    results: dict[int, T] = {}
    indexes = iter(range(count))

    def drain(start: int, stop: int) -> None:
        try:
            for index in indexes:
                results[index] = work(index)
        finally:
            deque(indexes, 0)  # after an error, leave the other threads nothing to do

    spread(drain, count * _ALIGNMENT, threads=threads, grain=grain * _ALIGNMENT)
    return [results[index] for index in range(count)]


def check_threads(threads: int | None) -> None:
    if threads is None or (type(threads) is int and threads >= 1):
        return
    if isinstance(threads, bool) or not isinstance(threads, Integral) or threads < 1:
        raise ValueError(f"threads must be a whole number from 1 up, or None, not {threads!r}")


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
