"""How kernels are compiled and cached, and the primitives that Numba lacks."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gumption.terrain.kernels.pipeline import Compiler

F = TypeVar("F", bound=Callable[..., Any])
N = TypeVar("N")

# Kernels allocate nothing, so they can do without reference counts, which cost more than a
# short ray does.
_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}


@functools.cache
def _checksum(folder: Path) -> int:
    """A checksum of what Numba's cache overlooks: callees in other files, and bounds checks."""
    sources = sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")})
    return zlib.crc32(b"".join(map(Path.read_bytes, sources)), bool(numba.config.BOUNDSCHECK))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    checksum = _checksum(Path(function.__code__.co_filename).parent)
    function.__qualname__ += f"_{checksum:08x}"  # names the cache file
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # no folder can be written to
        return cast(F, numba.njit(function, nogil=True, **_OPTIONS))


def entry_point(compiled: F, *examples: Any) -> F:
    """A kernel for arguments like these. It skips Numba's look at their types, which costs more
    than a short ray, so arrays must be of just these types. Any number is made a float."""
    return cast(F, cast(Any, compiled).compile(tuple(map(numba.typeof, examples))))


def routine(function: F) -> F:
    """Compile a function that only kernels call."""
    return _internal(function, forceinline=False, fastmath=False)


def inlined(function: F) -> F:
    """Compile a routine into each of its callers."""
    return _internal(function, forceinline=True, fastmath=False)


def inlined_fma(function: F) -> F:
    """Like `inlined`, for arithmetic with an error bound: a × b + c may be rounded only once."""
    return _internal(function, forceinline=True, fastmath={"contract"})


def _internal(function: F, **options: Any) -> F:
    return cast(F, numba.njit(function, no_cpython_wrapper=True, **options, **_OPTIONS))


def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return numba.float64(numba.float64, numba.float64, numba.float64), emit


def _choose(comparison: str) -> Any:
    """`a if a < b else b`, or with >. Numba's `min` compiles a function for each pair of types."""

    def choose(typing: Any, a: Any, b: Any) -> Any:
        kind = typing.unify_types(numba.types.unliteral(a), numba.types.unliteral(b))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(kind, numba.types.Float):
                compare = builder.fcmp_ordered
            else:
                compare = builder.icmp_signed if kind.signed else builder.icmp_unsigned
            return builder.select(compare(comparison, *arguments), *arguments)

        return kind(kind, kind), emit

    return intrinsic(choose)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        to_read, keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, to_read, keep, as_data])

    return numba.void(array, numba.intp), emit


def _stack(_: Any, count: Any, kind: Any) -> Any:
    if not isinstance(count, numba.types.IntegerLiteral):
        return None
    array_type = numba.types.Array(kind.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        size = context.get_constant(numba.intp, context.get_abi_sizeof(item))
        data = cgutils.alloca_once(builder, item, size=count.literal_value)
        data.align = 64
        array = context.make_array(array_type)(context, builder)
        layout = {"shape": [arguments[0]], "strides": [size], "itemsize": size}
        context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    return array_type(count, kind), emit


#: The smaller or larger of two numbers, in one instruction; the second if either is NaN.
minimum: Callable[[N, N], N] = _choose("<")
maximum: Callable[[N, N], N] = _choose(">")
#: a × b + c, rounded once.
fma: Callable[[float, float, float], float] = intrinsic(_fma)
#: Ask for an element to be cached. It is only a hint, so any index is safe.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
#: An array on the stack, of a constant length and a NumPy type.
stack: Callable[[int, Any], Any] = intrinsic(prefer_literal=True)(_stack)
