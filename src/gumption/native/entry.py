"""Wrapping a scalar kernel as a built-in function of Python's. entry.ll has the other half."""

from __future__ import annotations

import ctypes
import struct
import sys
import sysconfig
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from gumption.native.jit import Library, link_with_python
from gumption.native.kernels import ScalarKernel

_FLAGS = {"call": 0x0001 | 0x0002, "step": 0x0080 | 0x0002}  # VARARGS or FASTCALL, with KEYWORDS
_BYTES_DATA = bytes.__basicsize__ - 1
_DT = sys.intern("dt")
_MAX_ROW_LENGTH = 10_000  # rows live on the C stack

# The entries read CPython's objects directly, and count on the GIL to keep dicts still meanwhile.
# Raise the ceiling once the tests pass on a newer version; until then it takes the Python path.
_IS_SUPPORTED = sys.version_info < (3, 15) and not sysconfig.get_config_var("Py_GIL_DISABLED")


class Parameter(NamedTuple):
    name: str
    options: Mapping[object, float] | None  # a dict, for a choice
    defaults: Sequence[float]  # one, or one for each number of a point; NaN if it must be given


def can_wrap(kernel: object) -> TypeGuard[ScalarKernel]:
    if not isinstance(kernel, ScalarKernel):
        return False
    return _IS_SUPPORTED and kernel.inputs + kernel.outputs <= _MAX_ROW_LENGTH


def entry_text() -> str:
    others = dict.fromkeys((int, np.bool_, np.float32, np.int32, np.int64, np.uint8))
    return Template(Path(__file__).with_suffix(".ll").read_text()).substitute(
        object_type=object.__basicsize__ - 8,
        object_size=object.__basicsize__,  # also where a float keeps its value
        tuple_items=tuple.__basicsize__,
        bytes_data=_BYTES_DATA,
        true=id(True),
        tuple_type=id(tuple),
        bool_type=id(bool),
        dict_type=id(dict),
        float_type=id(float),
        float64_type=id(np.float64),
        other_number_types=" ".join(f"i64 {id(kind)}, label %convert" for kind in others),
    )


@cache
def _entries() -> Library:
    return link_with_python(entry_text(), inline=True)


class Plan:
    """All that the entries need to know about one brain."""

    def __init__(
        self,
        kernel: ScalarKernel,
        parameters: Sequence[Parameter],
        outputs: Sequence[tuple[object, ...] | int],
        decision: type[tuple[Any, ...]],
        convert: Callable[[int, object], float],
    ) -> None:
        """`outputs` has what each one's indexes stand for, or else how many numbers it is."""
        self._library = _entries()
        self._row_length = kernel.inputs
        self._demand = array("Q", [0])
        numbers = [
            struct.pack("PPd3q", id(name), _pointer(options), default, at, len(defaults), axis)
            for at, (name, options, defaults) in enumerate(parameters)
            for axis, default in enumerate(defaults)
        ]
        results = sum(each if isinstance(each, int) else 1 for each in outputs)
        inputs = b"".join(numbers)
        kinds = b"".join(struct.pack("P", k if isinstance(k, int) else id(k)) for k in outputs)
        self._record = struct.pack(
            "PP4q5P2q",
            *(kernel.address, self._demand.buffer_info()[0]),
            *(len(numbers), kernel.inputs, results, kernel.outputs - results),
            *(_data(inputs), _data(kinds), id(decision), id(convert), id(_DT)),
            *(len(parameters), len(outputs)),
        )
        self._keep_alive = [
            kernel,
            tuple(parameters),
            tuple(outputs),
            decision,
            convert,
            inputs,
            kinds,
        ]

    def enable_sensors(self, demand: object) -> None:
        if not isinstance(demand, ScalarKernel) or demand.inputs != self._row_length:
            raise TypeError("the demand kernel does not fit the plan")
        self._keep_alive.append(demand)
        self._demand[0] = demand.address

    def bind(
        self, entry: str, state: array[float], fallback: Callable[..., Any]
    ) -> Callable[..., Any]:
        """The entry "call" or "step", working on `state`, which must never be resized."""
        if state.typecode != "d" or len(state) != 1 + 2 * self._row_length:
            raise TypeError("the state does not fit the kernel")
        name = entry.encode()
        binding = struct.pack(
            "PPqP3P",
            *(_data(name), self._library.address(entry), _FLAGS[entry], 0),
            *(_data(self._record), state.buffer_info()[0], id(fallback)),
        )
        # CPython reads the method record until the function is gone. A tuple of bytes outlasts
        # it even in a garbage cycle.
        kept = (binding, name, self, state, fallback)
        function: Callable[..., Any] = _new_function()(_data(binding), kept, None)
        return function


@cache
def _new_function() -> Any:
    signature = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    return signature(("PyCFunction_NewEx", ctypes.pythonapi))


def _pointer(target: object) -> int:
    return 0 if target is None else id(target)


def _data(contents: bytes) -> int:
    return id(contents) + _BYTES_DATA
