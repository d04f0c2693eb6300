"""Branch-free arithmetic on one number or on a vector of them, for kernels to call.

A `traced` function is not compiled by Numba. It is run as Python while its caller is compiled, on
stand-ins whose operators write LLVM instructions. That takes a small part of Numba's time, and the
same function then serves one value or `LANES` of them. It cannot branch on a value: use `where`.
Python loops are unrolled, and it can call only other traced functions.

Floats are float64. Integers have 64 bits, or 32 in a vector. An index out of range means the last
element, so lanes that hold no work are harmless. Complex numbers add, subtract and multiply, and in
a product with a real number the complex one comes first.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

F = TypeVar("F", bound=Callable[..., Any])

LANES = 8

_BOOL, _INT32, _INT64, _FLOAT = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_NUMBA_TYPES = {_BOOL: types.boolean, _INT64: types.int64, _FLOAT: types.float64}

_FIRST_LANE = ir.VectorType(_INT32, LANES)(None)

_builder: ContextVar[Any] = ContextVar("builder")
_float_flags: ContextVar[tuple[str, ...]] = ContextVar("float_flags")


def traced(function: F, flags: tuple[str, ...] = ()) -> F:
    """Let kernels call a function of numbers, tuples, records and C-contiguous arrays."""

    def trace(builder: Any, kinds: Any, arguments: Any) -> tuple[Any, Any]:
        _builder.set(builder)
        _float_flags.set(flags)
        return _to_numba(function(*map(_from_numba, kinds, arguments)))

    @functools.cache
    @functools.wraps(function)
    def result_type(*kinds: Any) -> Any:
        if function.__annotations__.get("return") == "None":
            return types.none
        scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
        blanks = [cpu_target.target_context.get_value_type(kind)(None) for kind in kinds]
        return trace(ir.IRBuilder(scratch.append_basic_block()), kinds, blanks)[0]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return trace(builder, signature.args, arguments)[1]

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def traced_fma(function: F) -> F:
    """Like `traced`, for arithmetic with an error bound: a × b + c may be rounded only once.

    The function that a kernel calls decides this for all that it calls in turn.
    """
    return traced(function, ("contract",))


def _from_numba(kind: Any, value: Any) -> Any:
    builder = _builder.get()
    if isinstance(kind, types.BaseTuple):
        return tuple(map(_from_numba, kind, cgutils.unpack_tuple(builder, value, len(kind))))
    if isinstance(kind, types.Record):
        return _Record(kind, value)
    if isinstance(kind, types.Array) and kind.layout == "C":
        model = cpu_target.target_context.data_model_manager[kind]
        data, size = (model.get(builder, value, field) for field in ("data", "nitems"))
        if isinstance(kind.dtype, types.Complex):
            return _ComplexArray(data, _Operand(size), 1, stride=2)
        return _Array(kind.dtype, data, _Operand(size))
    if isinstance(kind, types.Complex):
        return Complex(*map(_Operand, cgutils.unpack_tuple(builder, value, 2)))
    return _widened(value, kind)


def _to_numba(result: Any) -> tuple[Any, Any]:
    context = cpu_target.target_context
    if result is None:
        return types.none, context.get_dummy_value()
    if isinstance(result, tuple):
        kinds, values = zip(*map(_to_numba, result), strict=True)
        kind = types.Tuple(kinds)
        return kind, context.make_tuple(_builder.get(), kind, values)
    if isinstance(result, Complex):
        parts = _unified(result.real, result.imag, least=_FLOAT)
        return types.complex128, cgutils.make_anonymous_struct(_builder.get(), parts)
    (value,) = _unified(result)
    return _NUMBA_TYPES[value.type], value


# Numbers


def _operator(on_integers: str | None, on_floats: str | None = None, swap: bool = False) -> Any:
    def apply(*operands: Any) -> _Operand:
        is_logical = on_integers in ("and_", "or_", "xor")
        least = _BOOL if is_logical else _INT64 if on_integers else _FLOAT
        a, b = _unified(*operands[:: -1 if swap else 1], least=least)
        if _element(a) == _FLOAT:
            return _Operand(getattr(_builder.get(), str(on_floats))(a, b, flags=_float_flags.get()))
        return _Operand(getattr(_builder.get(), str(on_integers))(a, b))

    return apply


def _comparison(symbol: str) -> Any:
    def apply(*operands: Any) -> _Operand:
        builder, (a, b) = _builder.get(), _unified(*operands, least=_INT64)
        on_floats = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return _Operand((on_floats if _element(a) == _FLOAT else builder.icmp_signed)(symbol, a, b))

    return apply


class _Operand:
    """A number, or a vector of them."""

    def __init__(self, value: Any) -> None:
        self.value = value

    __add__ = __radd__ = _operator("add", "fadd")
    __mul__ = __rmul__ = _operator("mul", "fmul")
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swap=True)
    __truediv__, __rtruediv__ = _operator(None, "fdiv"), _operator(None, "fdiv", swap=True)
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", swap=True)
    __rshift__ = _operator("ashr")
    __and__ = __rand__ = _operator("and_")
    __or__ = __ror__ = _operator("or_")
    __xor__ = _operator("xor")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")

    def __neg__(self) -> Any:
        return self * -1

    def __invert__(self) -> _Operand:
        return _Operand(_builder.get().not_(self.value))

    def __abs__(self) -> Any:
        return _intrinsic("fabs", self) if _element(self.value) == _FLOAT else maximum(self, -self)

    def __bool__(self) -> bool:
        raise TypeError("a traced function cannot branch on a value; use where()")


class Complex:
    """What `complex` is to Python. Its parts may be vectors."""

    def __init__(self, real: Any, imag: Any) -> None:
        self.real, self.imag = real, imag

    def __add__(self, other: Any) -> Any:
        return Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Any) -> Any:
        return Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: Any) -> Any:
        x, y = self.real, self.imag
        if isinstance(other, Complex):
            return Complex(x * other.real - y * other.imag, x * other.imag + y * other.real)
        return Complex(x * other, y * other)


def _element(value: Any) -> Any:
    return getattr(value.type, "element", value.type)


def _is_vector(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, LANES) if _is_vector(value) else element


def _unified(*operands: Any, least: Any = _BOOL, as_vectors: bool = False) -> list[Any]:
    """LLVM's values for these, in the one type that holds them all."""
    constants = {bool: _BOOL, int: _INT64, float: _FLOAT}
    values = [x.value if isinstance(x, _Operand) else constants[type(x)](x) for x in operands]
    element = max(least, *map(_element, values), key=[_BOOL, _INT32, _INT64, _FLOAT].index)
    if not (as_vectors or any(map(_is_vector, values))):
        return [_converted(value, element) for value in values]
    return [_splat(_converted(v, _INT32 if element == _INT64 else element)) for v in values]


def _converted(value: Any, element: Any, signed: bool = True) -> Any:
    builder, source, kind = _builder.get(), _element(value), _like(value, element)
    signed &= source != _BOOL
    if source == element:
        return value
    if source == _INT64 and isinstance(value, ir.Constant):
        return element(value.constant or 0)
    if not isinstance(source, ir.IntType):
        return (builder.fpext if element == _FLOAT else builder.fptrunc)(value, kind)
    if not isinstance(element, ir.IntType):
        return (builder.sitofp if signed else builder.uitofp)(value, kind)
    if source.width > element.width:
        return builder.trunc(value, kind)
    return (builder.sext if signed else builder.zext)(value, kind)


def _widened(value: Any, kind: Any) -> Any:
    """A number of any of Numba's types, in the type that arithmetic uses."""
    if isinstance(kind, types.Float):
        return _Operand(_converted(value, _FLOAT))
    if isinstance(kind, types.Boolean):
        return _Operand(_converted(value, _BOOL))
    return _Operand(_converted(value, _INT32 if _is_vector(value) else _INT64, kind.signed))


def _shuffled(a: Any, b: Any, order: Any) -> Any:
    order = list(order)
    return _builder.get().shuffle_vector(a, b, ir.VectorType(_INT32, len(order))(order))


def _splat(value: Any) -> Any:
    if _is_vector(value):
        return value
    if isinstance(value, ir.Constant):
        return ir.VectorType(value.type, LANES)([value] * LANES)
    blank = ir.VectorType(value.type, LANES)(None)
    builder = _builder.get()
    return builder.shuffle_vector(
        builder.insert_element(blank, value, _INT32(0)), blank, _FIRST_LANE
    )


def _call(name: str, result: Any, *arguments: Any) -> Any:
    builder, kind = _builder.get(), ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _suffix(kind: Any) -> str:
    is_vector = isinstance(kind, ir.VectorType)
    return f"v{LANES}{kind.element.intrinsic_name}" if is_vector else str(kind.intrinsic_name)


def _intrinsic(name: str, *operands: Any, least: Any = _FLOAT) -> _Operand:
    values = _unified(*operands, least=least)
    return _Operand(_call(f"llvm.{name}.{_suffix(values[0].type)}", values[0].type, *values))


@traced
def where(condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, for numbers or tuples of them."""
    if isinstance(yes, tuple):
        return tuple(where(condition, *pair) for pair in zip(yes, no, strict=True))
    if isinstance(yes, Complex | complex):
        return Complex(*where(condition, (yes.real, yes.imag), (no.real, no.imag)))
    arms = _unified(yes, no, as_vectors=_is_vector(condition.value))
    return _Operand(_builder.get().select(condition.value, *arms))


@traced
def minimum(a: Any, b: Any) -> Any:
    """The smaller number, in one instruction; the second if either is NaN."""
    return where(a < b, a, b)


@traced
def maximum(a: Any, b: Any) -> Any:
    """The larger number, in one instruction; the second if either is NaN."""
    return where(a > b, a, b)


@traced
def clamp(value: Any, low: Any, high: Any) -> Any:
    """The nearest number from `low` to `high`; `low` for NaN."""
    return minimum(maximum(value, low), high)


@traced
def fma(a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once."""
    return _intrinsic("fma", a, b, c)


def sqrt(x: Any) -> Any:
    return _intrinsic("sqrt", x)


def floor(x: Any) -> Any:
    return _intrinsic("floor", x)


def to_int(x: Any) -> Any:
    """Rounded towards zero. Some integer or other if it does not fit."""
    builder = _builder.get()
    whole = builder.fptosi(x.value, _like(x.value, _INT32 if _is_vector(x.value) else _INT64))
    builder._insert(frozen := ir.Instruction(builder.block, whole.type, "freeze", [whole]))
    return _Operand(frozen)


def to_float32(x: Any) -> Any:
    """The nearest number that a float32 can hold."""
    return _Operand(_converted(_converted(x.value, ir.FloatType()), _FLOAT))


def lane_numbers() -> Any:
    return _Operand(ir.VectorType(_INT32, LANES)(list(range(LANES))))


def bits(flags: Any) -> Any:
    """An integer with a bit for each lane, the first lowest."""
    return _Operand(
        _converted(_builder.get().bitcast(flags.value, ir.IntType(LANES)), _INT64, False)
    )


def largest(numbers: Any) -> Any:
    """The largest integer in a vector."""
    found = _call(f"llvm.vector.reduce.smax.{_suffix(numbers.value.type)}", _INT32, numbers.value)
    return _Operand(_converted(found, _INT64))


@traced
def lowest_bit(number: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""
    return _Operand(_builder.get().cttz(number.value, _BOOL(0)))


def highest_bit(number: Any) -> Any:
    return 63 - _Operand(_builder.get().ctlz(number.value, _BOOL(0)))


def count_bits(number: Any) -> Any:
    return _intrinsic("ctpop", number, least=_INT64)


# Memory


def _offset(pointer: Any, count: Any, unit: int, pointee: Any) -> Any:
    """A pointer to `pointee`, `count` times `unit` bytes further on."""
    builder = _builder.get()
    address = builder.gep(pointer, [count], source_etype=ir.ArrayType(ir.IntType(8), unit))
    address.type = pointee.as_pointer()
    return address


def _each_lane(value: Any) -> list[Any]:
    if not _is_vector(value):
        return [value]
    lanes = (_builder.get().extract_element(value, _INT32(lane)) for lane in range(LANES))
    return [_converted(lane, _INT64, signed=False) for lane in lanes]


class _Array:
    """An array of any shape, as if it were flat. A vector of indexes gathers from it."""

    def __init__(self, kind: Any, data: Any, size: Any, stride: int = 1) -> None:
        self.kind, self.data, self.size, self.stride = kind, data, size, stride
        self.stored = cpu_target.target_context.get_data_type(kind)
        self.unit = (
            kind.size if isinstance(kind, types.Record) else getattr(kind, "bitwidth", 8) // 8
        )

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, _Operand) and _is_vector(index.value):
            gather = self._gather_records if isinstance(self.kind, types.Record) else self._gather
            return gather(self._clamped(index))
        if isinstance(self.kind, types.Record):
            return _Record(self.kind, self._address(index))
        return _widened(_builder.get().load(self._address(index), align=self.unit), self.kind)

    def __setitem__(self, index: Any, number: Any) -> None:
        value = _converted(_unified(number)[0], self.stored)
        value = _splat(value) if isinstance(index, _Lanes) else value
        _builder.get().store(value, self._address(index), align=self.unit)

    def _clamped(self, index: Any) -> Any:
        return _intrinsic("umin", index, self._last, least=_INT64).value

    @functools.cached_property
    def _last(self) -> Any:
        return self.size - 1

    def _address(self, index: Any) -> Any:
        if isinstance(index, _Lanes):
            index, last, kind = index.first, self.size - LANES, ir.VectorType(self.stored, LANES)
        else:
            last, kind = self._last, self.stored
        if isinstance(index, int) and index == 0:
            return _builder.get().bitcast(self.data, kind.as_pointer())
        index = _intrinsic("umin", index, last, least=_INT64).value
        return _offset(self.data, index, self.unit * self.stride, kind)

    def _gather(self, indexes: Any) -> Any:
        builder, kind = _builder.get(), ir.VectorType(self.stored, LANES)
        addresses = builder.gep(builder.bitcast(self.data, self.stored.as_pointer()), [_INT32(0)])
        # llvmlite cannot build this instruction with a vector of indexes, but it can print one.
        addresses.indices, addresses.type = [indexes], ir.VectorType(addresses.type, LANES)
        name = f"llvm.masked.gather.{_suffix(kind)}.v{LANES}p0"
        gathered = _call(name, kind, addresses, _INT32(self.unit), _splat(_BOOL(1)), kind(None))
        return _widened(gathered, self.kind)

    def _gather_records(self, indexes: Any) -> Any:
        """Records are loaded whole and transposed, which beats gathering their fields.

        A record must be a power of two of one type of number, of which a complex field is two.
        """
        builder, kinds = _builder.get(), dict(self.kind.members)
        first = next(iter(kinds.values()))
        number = getattr(first, "underlying_float", first)
        count = 8 * self.unit // number.bitwidth
        whole = ir.VectorType(cpu_target.target_context.get_data_type(number), count)
        places = (_offset(self.data, index, self.unit, whole) for index in _each_lane(indexes))
        parts = [builder.load(place, align=1) for place in places]
        while len(parts) > max(LANES * self.unit // 64, 2):  # until each fills a register
            parts = _in_pairs(parts, 0, 1)
        columns = (_widened(column, number) for column in _transposed(parts, count))
        fields = SimpleNamespace()
        for (name, kind), column in zip(kinds.items(), columns, strict=True):
            is_complex = isinstance(kind, types.Complex)
            setattr(fields, name, Complex(column, next(columns)) if is_complex else column)
        return fields


def _in_pairs(parts: list[Any], first: int, stride: int) -> list[Any]:
    """Join vectors two by two, keeping one element in each `stride`."""
    order = range(first, 2 * parts[0].type.count, stride)
    return [_shuffled(a, b, order) for a, b in zip(parts[::2], parts[1::2], strict=True)]


def _transposed(parts: list[Any], count: int) -> list[Any]:
    """The columns of a table that is `count` wide, and whose rows run on through `parts`."""
    if len(parts) == 2:
        return [_in_pairs(parts, first, count)[0] for first in range(count)]
    even, odd = (_transposed(_in_pairs(parts, first, 2), count // 2) for first in (0, 1))
    return [column for pair in zip(even, odd, strict=True) for column in pair]


class _ComplexArray:
    """Real parts, with the imaginary ones `gap` floats further on. With a `stride` of 2 they
    alternate as in NumPy, and can be read only one at a time."""

    def __init__(self, data: Any, size: Any, gap: int, stride: int = 1) -> None:
        starts = (_offset(data, _INT64(k), 8, _FLOAT) for k in (0, gap))
        self.real, self.imag = (_Array(types.float64, at, size, stride) for at in starts)

    def __getitem__(self, index: Any) -> Any:
        return Complex(self.real[index], self.imag[index])

    def __setitem__(self, index: Any, number: Any) -> None:
        self.real[index], self.imag[index] = number.real, number.imag


class _Record:
    """Each field is loaded once, and again only after it is set here."""

    def __init__(self, kind: Any, pointer: Any) -> None:
        vars(self).update(_kind=kind, _pointer=pointer)

    def _field(self, name: str) -> _Array | _ComplexArray:
        kind = self._kind.typeof(name)
        kind, size = (kind.dtype, kind.nitems) if isinstance(kind, types.Array) else (kind, 1)
        kind = types.boolean if kind == types.int8 else kind  # see `table`
        stored = cpu_target.target_context.get_data_type(kind)
        data = _offset(self._pointer, _INT64(self._kind.offset(name)), 1, stored)
        if isinstance(kind, types.Complex):
            return _ComplexArray(data, size, size)
        return _Array(kind, data, size)

    def __getattr__(self, name: str) -> Any:
        is_array = isinstance(self._kind.typeof(name), types.NestedArray)
        value = vars(self)[name] = self._field(name) if is_array else self._field(name)[0]
        return value

    def __setattr__(self, name: str, number: Any) -> None:
        self._field(name)[0] = number
        vars(self).pop(name, None)


class _Row:
    def __init__(self, table: Any, index: Any) -> None:
        vars(self).update(_table=table, _index=index)

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(self._table, name)[self._index]
        return value

    def __setattr__(self, name: str, number: Any) -> None:
        getattr(self._table, name)[self._index] = number
        vars(self).pop(name, None)


@traced
def at(values: Any, index: int) -> Any:
    """An element as a float64 or an int64. An index out of range reads the last one."""
    return values[index]


class _Lanes(NamedTuple):
    first: Any


def lanes(first: Any) -> Any:
    """An index for the `LANES` elements from `first` on."""
    return _Lanes(first)


def table(fields: Iterable[tuple[str, Any]]) -> Any:
    """The type of a record with `LANES` of each field, for traced functions alone to use.

    Booleans are bytes, since Numba allows no array of them here, and a complex field keeps its
    real parts together.
    """
    return np.dtype(
        [(name, "i1" if kind == "?" else kind, LANES) for name, kind in fields], align=True
    )


def columns(record: Any) -> Any:
    """The fields of a `table`, as vectors. They can be set."""
    return _Row(record, lanes(0))


def row(record: Any, index: Any) -> Any:
    """A row, or `lanes` of rows, of a record whose fields are arrays. Its fields can be set."""
    return _Row(record, index)


def prefetch(array: Any, index: Any, byte: int = 0) -> None:
    """Ask for elements to be cached, or for the part of each that is at `byte`."""
    to_read, keep, as_data = map(_INT32, (0, 3, 1))
    for each in _each_lane(index.value):
        address = _offset(array.data, each, array.unit, ir.IntType(8))
        address = _offset(address, _INT64(byte), 1, ir.IntType(8)) if byte else address
        _call("llvm.prefetch.p0", ir.VoidType(), address, to_read, keep, as_data)
