"""How kernels are compiled and cached, and two primitives that Numba lacks."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which cost more than a
# short ray does.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _edition() -> int:
    """A checksum of what Numba's cache overlooks: callees in other files, and bounds checks."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return zlib.crc32(b"".join(map(Path.read_bytes, sources)), bool(numba.config.BOUNDSCHECK))


_EDITION = _edition()


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_EDITION:08x}"  # names the cache file
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # no folder can be written to
        return cast(F, numba.njit(function, nogil=True, **_OPTIONS))


def routine(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, forceinline=False, **_OPTIONS))


def inlined(function: F) -> F:
    """Compile a routine into each of its callers."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return numba.float64(numba.float64, numba.float64, numba.float64), emit


def _stack(_: Any, count: Any, kind: Any) -> Any:
    if not isinstance(count, numba.types.IntegerLiteral):
        return None
    array_type = numba.types.Array(kind.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        size = context.get_constant(numba.intp, context.get_abi_sizeof(item))
        data = cgutils.alloca_once(builder, item, size=count.literal_value)
        array = context.make_array(array_type)(context, builder)
        layout = {"shape": [arguments[0]], "strides": [size], "itemsize": size}
        context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    return array_type(count, kind), emit


#: a × b + c, rounded once.
fma: Callable[[float, float, float], float] = intrinsic(_fma)
#: An array on the stack, of a constant length and a NumPy type.
stack: Callable[[int, type], Any] = intrinsic(prefer_literal=True)(_stack)
