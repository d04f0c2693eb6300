"""The matrices of a fit are small. While a core is busy, BLAS's threads take 100 times as long."""

from __future__ import annotations

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
