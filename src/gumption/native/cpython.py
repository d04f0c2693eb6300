"""Python's objects in generated code. This is the one place that counts references."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache, cached_property, reduce
from math import nan
from operator import or_
from typing import Any

import numpy as np

from gumption.native.builder import (
    INLINE,
    UNHURRIED,
    Function,
    Operand,
    Value,
    Variable,
    cancel,
    constant,
    defer,
    external,
    function,
    if_,
    local,
    range_,
    require,
    return_,
    select,
    value_of,
)
from gumption.native.jit import compile_once
from gumption.native.layout import (
    ADDRESS,
    BOOL,
    BYTE,
    BYTES_DATA,
    FLOAT,
    INT,
    INT32,
    OBJECT,
    VOID,
    Array,
    Record,
    Struct,
    Type,
    address_of,
)

OBJECTS = Array(OBJECT)
HEAD = object.__basicsize__
VARARGS, KEYWORDS, FASTCALL = 0x1, 0x2, 0x80  # how a built-in function takes its arguments

_METHOD = Struct(name=ADDRESS, code=ADDRESS, flags=INT32, doc=ADDRESS)  # PyMethodDef
_OTHER_NUMBERS = (np.float64, np.bool_, np.float32, np.int32, np.int64, np.uint8)

dict_item = external("PyDict_GetItemWithError", OBJECT, OBJECT, OBJECT)  # borrowed, or null
dict_size = external("PyDict_Size", INT, OBJECT)
as_float = external("PyFloat_AsDouble", FLOAT, OBJECT)
_int_as_float = external("PyLong_AsDouble", FLOAT, OBJECT)  # which makes no float on the way
as_int = external("PyLong_AsLongLong", INT, OBJECT)
error = external("PyErr_Occurred", OBJECT)
clear_error = external("PyErr_Clear", VOID)
_callable = external("PyCallable_Check", INT32, OBJECT)
_increase = external("Py_IncRef", VOID, OBJECT)  # these two pass over null
_decrease = external("Py_DecRef", VOID, OBJECT)


def owned(result: Value) -> Value:
    """A new reference, released at the end of the block unless it is returned or `put`."""
    defer(result, lambda: _decrease(result))
    return result


def _maker(name: str, *parameters: Any) -> Callable[..., Value]:
    """A function that gives a new reference. If it raises, its caller returns false or null."""
    make = external(name, OBJECT, *parameters)

    def checked(*arguments: Operand) -> Value:
        result = make(*arguments)
        require(~is_null(result))
        return owned(result)

    return checked


new_float = _maker("PyFloat_FromDouble", FLOAT)
new_int = _maker("PyLong_FromLongLong", INT)
new_tuple = _maker("PyTuple_New", INT)
new_instance = _maker("PyType_GenericAlloc", OBJECT, INT)
call_with_tuple = _maker("PyObject_Call", OBJECT, OBJECT, OBJECT)
call_with_array = _maker("PyObject_Vectorcall", OBJECT, OBJECTS, INT, OBJECT)


def call(target: Value, *arguments: Value) -> Value:
    array = local(OBJECTS, len(arguments))
    for k, argument in enumerate(arguments):
        array[k] = argument
    return call_with_array(target, array, len(arguments), None)


def held(borrowed: Value) -> Value:
    _increase(borrowed)
    return owned(borrowed)


def hold_all(objects: Value, count: Value) -> None:
    """Keep these objects, of which any may be null, alive until the end of the block."""

    def for_each(change: Function) -> None:
        for k in range_(count):
            change(objects[k])

    for_each(_increase)
    defer(objects, lambda: for_each(_decrease))


def put(new: Value, index: Value, item: Value) -> None:
    """Give a new tuple an item that this block owns."""
    items(new)[index] = cancel(item)


def known(target: object) -> Value:
    """An object that lasts as long as the process."""
    return value_of(id(target), OBJECT)


def is_null(pointer: Value) -> Value:
    return pointer == 0


def is_exactly(given: Value, *kinds: type) -> Value:
    actual = given.type
    return reduce(or_, (actual == known(kind) for kind in kinds))


def is_callable(given: Value) -> Value:
    return _callable(given) != 0


def length(a_tuple: Value) -> Value:
    return a_tuple.past(HEAD).load(INT)


def items(a_tuple: Value) -> Value:
    return a_tuple.past(tuple.__basicsize__, OBJECTS)


def list_items(a_list: Value) -> Value:
    """They move if the list grows."""
    return a_list.past(HEAD + INT.size).load(OBJECTS)


def float_in(a_float: Value) -> Value:
    return a_float.past(HEAD).load(FLOAT)


def unpacked(record: Value, kind: Struct) -> Value:
    """The struct in a `Record`."""
    return items(record)[0].past(BYTES_DATA, kind)


@function(FLOAT, OBJECT, attributes=INLINE)
def number(given: Value) -> Value:
    """The object as a number, or NaN if it is not a plain one. No Python code runs."""
    with if_(is_exactly(given, float)):
        return_(float_in(given))
    with if_(is_exactly(given, bool)):
        return_((given == known(True)).to(FLOAT))
    return _other_number(given)


@function(FLOAT, OBJECT)
def _other_number(given: Value) -> float:
    with if_(is_exactly(given, int, *_OTHER_NUMBERS)):
        convert = select(is_exactly(given, int), _int_as_float.address(), as_float.address())
        converted = convert(given)
        with if_(converted != -1.0):
            return_(converted)
        with if_(is_null(error())):
            return_(converted)
        clear_error()
    return nan


_type_flags = external("PyType_GetFlags", INT32, OBJECT)
_is_sequence = external("PySequence_Check", INT32, OBJECT)
_sequence_size = external("PySequence_Size", INT, OBJECT)
_sequence_item = _maker("PySequence_GetItem", OBJECT, INT)
_tuple_slice = _maker("PyTuple_GetSlice", OBJECT, INT, INT)
_MAPPING, _HEAP_TYPE, _TUPLE_SUBCLASS, _BYTES_SUBCLASS = 1 << 6, 1 << 9, 1 << 26, 1 << 27
_attribute = external("PyObject_GetAttr", OBJECT, OBJECT, OBJECT)
_error_matches = external("PyErr_ExceptionMatches", INT32, OBJECT)


def is_mapping(given: Value) -> Value:
    return (_type_flags(given.type) & _MAPPING) != 0


def attribute_if(condition: Value, given: Value, name: Value) -> Value:
    """Null if the condition is false, or there is no such attribute."""
    found = Variable(OBJECT, None)
    with if_(condition):
        found.set(_attribute(given, name))
        with if_(is_null(found), seldom=True):
            require(_error_matches(known(AttributeError)) != 0)
            clear_error()
    return _owned_unless_null(value_of(found, OBJECT))


def held_if(condition: Value, borrowed: Value) -> None:
    with if_(condition):
        _increase(borrowed)
    _owned_unless_null(select(condition, borrowed, None))


def _owned_unless_null(result: Value) -> Value:
    def release() -> None:
        with if_(~is_null(result)):
            _decrease(result)

    defer(result, release)
    return result


@function(BOOL, OBJECT, INT, Array(FLOAT))
def read_point(given: Value, size: Value, numbers: Value) -> bool:
    """Whether it is a sequence of `size` plain numbers. If not, an error may have to be cleared."""
    with if_(~is_exactly(given, tuple), seldom=True):
        return_(_read_sequence(given, size, numbers))
    require(length(given) == size)
    for axis in range_(size):
        numbers[axis] = coordinate = number(items(given)[axis])
        require(~coordinate.is_nan())
    return True


@function(BOOL, OBJECT, INT, Array(FLOAT), attributes=UNHURRIED)
def _read_sequence(given: Value, size: Value, numbers: Value) -> bool:
    """Only tuples and sequences written in C are read, since no Python code can then run."""
    flags = _type_flags(given.type)
    is_tuple = (flags & _TUPLE_SUBCLASS) != 0
    is_in_c = ((flags & (_HEAP_TYPE | _BYTES_SUBCLASS)) == 0) & (_is_sequence(given) != 0)
    require((is_tuple | is_in_c) & ~is_callable(given))
    with if_(is_tuple):
        return_(read_point(_tuple_slice(given, 0, size + 1), size, numbers))
    require(_sequence_size(given) == size)
    for axis in range_(size):
        numbers[axis] = coordinate = number(_sequence_item(given, axis))
        require(~coordinate.is_nan())
    return True


_set_error = external("PyErr_SetString", VOID, OBJECT, ADDRESS)


def raise_unless(condition: Value, kind: type[Exception], message: str) -> None:
    with if_(~condition, seldom=True):
        _set_error(known(kind), constant(message.encode()))
        return_()


_BUFFER = Struct(  # Py_buffer
    data=ADDRESS,
    owner=OBJECT,
    length=INT,
    item_size=INT,
    is_read_only=INT32,
    axes=INT32,
    format=Array(BYTE),
    **dict.fromkeys(("shape", "strides", "suboffsets", "internal"), ADDRESS),
)
_get_buffer = external("PyObject_GetBuffer", INT32, OBJECT, _BUFFER, INT32)
_release_buffer = external("PyBuffer_Release", VOID, _BUFFER)
_PACKED_AND_WRITABLE = 0x3D  # PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | PyBUF_WRITABLE


def buffer(given: Value, item: Type, formats: str) -> tuple[Value, Value]:
    """The address and length of an array, which is held until the end of the block."""
    view = local(_BUFFER)
    require(_get_buffer(given, view, _PACKED_AND_WRITABLE) == 0)
    defer(view, lambda: _release_buffer(view))
    is_known = reduce(or_, (view.format[0] == ord(letter) for letter in formats))
    raise_unless(is_known & (view.item_size == item.size), TypeError, "an array of another type")
    return view.data.to(Array(item)), view.length.apply("sdiv", item.size)


@cache
def is_as_expected() -> bool:
    """Whether tuples, lists, floats and bytes lie as the code above reads them."""
    sample = (1.5, b"sample")
    listed = [sample]
    words: list[tuple[Any, Any, object]] = [
        (ctypes.c_void_p, id(sample) + OBJECT.offsets["type"], id(tuple)),
        (ctypes.c_int64, id(sample) + HEAD, len(sample)),
        (ctypes.c_void_p, id(sample) + tuple.__basicsize__, id(sample[0])),
        (ctypes.c_void_p, ctypes.c_void_p.from_address(id(listed) + HEAD + 8).value, id(sample)),
        (ctypes.c_double, id(sample[0]) + HEAD, sample[0]),
        (ctypes.c_char * 6, id(sample[1]) + BYTES_DATA, sample[1]),
    ]
    return all(kind.from_address(at).value == value for kind, at, value in words)


class Builtin:
    """A function that CPython calls directly. It is compiled when it is first bound."""

    def __init__(self, entry: Function, flags: int) -> None:
        self.entry, self._flags = entry, flags

    @cached_property
    def _method(self) -> int:
        name, code = bytearray(self.entry.name.encode() + b"\0"), compile_once(self.entry.module())
        record = _METHOD.pack(name=name, code=code, flags=self._flags, doc=None)
        _methods.append(record)
        return address_of(record)

    def bind(self, first: object) -> Callable[..., Any]:
        """The built-in function, which passes `first` before its own arguments."""
        bound: Callable[..., Any] = _new_function(self._method, first, None)
        return bound


_methods: list[Record] = []  # CPython reads each for as long as any of its functions lasts
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))
