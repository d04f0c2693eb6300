"""How kernels are compiled and cached, and the primitives that Numba lacks."""

from __future__ import annotations

import functools
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, cgutils
from numba.extending import intrinsic

from gumption.kernels.pipeline import Compiler

F = TypeVar("F", bound=Callable[..., Any])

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


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so when it is damaged or cannot be written the kernel compiles."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            try:
                self.flush()
            except OSError:
                self.disable()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    checksum = _checksum(Path(function.__code__.co_filename).parent)
    function.__qualname__ += f"_{checksum:08x}"  # names the cache file
    if getattr(sys, "frozen", False):
        # The cache's folder is named after the source's, and a game frozen as one file unpacks
        # to a new place each time.
        place = Path(sys.executable, *function.__module__.split(".")).with_suffix(".py")
        function.__code__ = function.__code__.replace(co_filename=str(place))
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    with suppress(RuntimeError, OSError):  # no folder can be written to
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def direct_kernel(function: F) -> F:
    """A kernel for small jobs, which is called through the `entry_point` of its first arguments.

    Every call must give packed arrays of the same types, and floats where that one did.
    """
    compiled = kernel(function)
    entry: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or entry_point(compiled, *arguments)
        return entry(*arguments)

    return cast(F, call)


def entry_point(compiled: F, *examples: Any) -> F:
    """A kernel for arguments like these. It skips Numba's look at their types, which costs more
    than a short ray, so arrays must be of just these types. Any number is made a float."""
    return cast(F, cast(Any, compiled).compile(tuple(map(numba.typeof, examples))))


def address_of(compiled: Any, *examples: Any) -> int:
    """Where a kernel's code is, for arguments like these. To call it by name would copy it."""
    signature = tuple(map(numba.typeof, examples))
    compiled.compile(signature)
    result = compiled.overloads[signature]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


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
    compiled = numba.njit(function, no_cpython_wrapper=True, **options, **_OPTIONS)
    template = compiled.get_call_template
    # Numba would compile the function again for each constant that it is passed.
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return cast(F, compiled)


def _call_at(_: Any, address: Any, kinds: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.call_conv.get_function_type(numba.boolean, kinds)
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        values = cgutils.unpack_tuple(builder, arguments[1])
        return context.call_conv.call_function(builder, function, numba.boolean, kinds, values)[1]

    return numba.boolean(address, kinds), emit


def _stack(_: Any, count: Any, kind: Any) -> Any:
    if not isinstance(count, numba.types.IntegerLiteral):
        return None
    array_type = numba.types.Array(kind.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        size = context.get_constant(numba.intp, context.get_abi_sizeof(item))
        with builder.goto_entry_block():  # Numba's `alloca_once` would clear it, byte by byte
            data = builder.alloca(item, size=count.literal_value)
        data.align = 64
        array = context.make_array(array_type)(context, builder)
        layout = {"shape": [arguments[0]], "strides": [size], "itemsize": size}
        context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    return array_type(count, kind), emit


#: Call the kernel at an `address_of`, with a tuple of arguments. It must return a Boolean.
call_at: Callable[[int, tuple[Any, ...]], bool] = intrinsic(_call_at)
#: An array on the stack, of a constant length and a NumPy type.
stack: Callable[[int, Any], Any] = intrinsic(prefer_literal=True)(_stack)
