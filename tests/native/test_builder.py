"""The builder's scopes, and the entries that rest on them."""

import ctypes
import sys
import sysconfig
from contextlib import suppress
from types import BuiltinFunctionType

import pytest

import gumption
from gumption.native import builder as code
from gumption.native.jit import compile_once
from gumption.native.layout import BYTE, FLOAT, INT, INT32, Array, Struct


def test_a_struct_lies_as_it_does_in_c():
    class InC(ctypes.Structure):
        _fields_ = (("a", ctypes.c_uint8), ("b", ctypes.c_double), ("c", ctypes.c_int32))

    ours = Struct(a=BYTE, b=FLOAT, c=INT32)
    assert ours.offsets == {name: getattr(InC, name).offset for name in "abc"}
    second = InC.from_buffer_copy(ours.table([{"a": 1, "b": 2.5, "c": -3}] * 2)[0], ours.stride)
    assert (second.a, second.b, second.c, ours.stride) == (1, 2.5, -3, ctypes.sizeof(InC))


def test_what_is_deferred_runs_once_at_every_way_out():
    @code.function(INT, Array(INT), INT)
    def leave(trail, way):
        def mark(digit):
            trail[0] = trail[0] * 10 + digit

        code.defer(trail, lambda: mark(1))
        for k in code.range_(2):
            code.defer(k, lambda: mark(2))
            with code.if_(way == 0):
                code.continue_()
            with code.else_():
                code.defer(way, lambda: mark(3))
                code.break_if(way == 1)
                code.require(way != 2)
            mark(4)
        return 7

    run = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
    run, found = run(compile_once(leave.module())), []
    for way in range(4):
        trail = ctypes.c_int64()
        found.append((run(ctypes.byref(trail), way), trail.value))
    assert found == [(7, 221), (7, 321), (0, 321), (7, 3423421)]


@pytest.mark.skipif(sysconfig.get_config_var("Py_GIL_DISABLED"), reason="the entries need the GIL")
def test_a_step_is_native_and_keeps_no_reference_however_it_ends():
    brain = gumption.loads(
        "input at point\ninput x\noutput way one of left, right\noutput to point = at\n"
        "chunk choosing\n  if x > at.x then way = right\n  else way = left\n"
    )
    step, number, odd = brain.agent().step, float("2.5"), object()
    assert isinstance(step, BuiltinFunctionType)
    point, option = [number, 1], step({"at": (0, 0), "x": 1}).way
    sensors = [lambda: point, lambda: odd, lambda: 1 / 0]
    watched = (number, odd, point, option, *sensors)

    def counts_after_some_steps():
        for at in (point, (number, odd), *sensors):
            with suppress(gumption.BrainError, ZeroDivisionError):
                assert step({"at": at, "x": lambda: 3}) == ("right", (2.5, 1))
        return [sys.getrefcount(each) for each in watched]

    assert counts_after_some_steps() == counts_after_some_steps()
