"""Writing LLVM functions in Python, with variables, `if`, loops and structs.

The body of a `@function` runs once, and each operation on a `Value` writes an instruction:

    @function(FLOAT, Array(FLOAT), INT)
    def total(numbers: Value, count: Value) -> Value:
        result = Variable(FLOAT, 0.0)
        for k in range_(count):
            with if_(numbers[k] > 0):
                result.set(result + numbers[k])
        return result

This is for code that is the same for every brain. Tapes go through `codegen`.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any, TypeAlias

from gumption.native.layout import ADDRESS, BOOL, BYTE, INT, VOID, Array, Signature, Struct, Type

Operand: TypeAlias = "Value | float | None"  # None is zero, or the null pointer

INLINE = "alwaysinline"
UNHURRIED = "noinline optnone"  # compiles several times sooner, and runs about half as fast

_SELDOM = ', !prof !{!"branch_weights", i32 1, i32 100}'
_ORDERED = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge"}


class _Body:
    """The function that is being written."""

    def __init__(self, result: Type, module: dict[Any, str], names: dict[Function, str]) -> None:
        self.result, self.module, self.names = result, module, names
        self.cells: list[str] = []
        self.lines: list[str] = []
        self.numbers = count()
        self.scopes: list[dict[str, Callable[[], object]]] = []  # what is deferred in each block
        self.loops: list[tuple[str, str, int]] = []  # where `continue` and `break` go, and depth
        self.last_if: tuple[int, str] = (0, "")  # where its `else` would go, and its end

    def label(self) -> str:
        return f"b{next(self.numbers)}"

    def jump(self, target: str, then: str | None = None) -> None:
        self.lines += [f"  br label %{target}", f"{then or self.label()}:"]

    def unwind(self, depth: int, spared: str = "") -> None:
        for scope in self.scopes[depth:][::-1]:
            for key, action in reversed(scope.items()):
                if key != spared:
                    action()

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append({})
        yield
        self.unwind(len(self.scopes) - 1)
        self.scopes.pop()


_body: ContextVar[_Body] = ContextVar("body")


def emit(kind: Type, instruction: str) -> Value:
    body = _body.get()
    name = f"%v{next(body.numbers)}"
    body.lines.append(f"  {instruction}" if kind is VOID else f"  {name} = {instruction}")
    return Value(kind, name)


def value_of(given: Operand, kind: Type) -> Value:
    """A Python constant as a value of that type. A value stays as it is."""
    if isinstance(given, Value):
        return Value(given.kind, given.text)
    if kind.llvm == "ptr":
        return Value(kind, f"inttoptr (i64 {given} to ptr)" if given else "null")
    number = 0 if given is None else given
    text = f"0x{struct.pack('>d', number).hex()}" if kind.is_float else str(int(number))
    return Value(kind, text if kind.lanes == 1 else f"splat ({kind.llvm} {text})")


def _arithmetic(whole: str, real: str = "") -> Callable[[Value, Operand], Value]:
    def operate(a: Value, b: Operand) -> Value:
        return a.apply(real if a.kind.is_float else whole, b)

    return operate


def _comparison(test: str) -> Any:
    def compare(a: Value, b: Operand) -> Value:
        sign = "" if test in ("eq", "ne") else "s" if a.kind.is_signed else "u"
        op = f"fcmp {_ORDERED[test]}" if a.kind.is_float else f"icmp {sign}{test}"
        return emit(BOOL.times(a.kind.lanes), f"{op} {a}, {value_of(b, a.kind).text}")

    return compare


class Value:
    """A number, a vector or a pointer. A struct's fields are its attributes."""

    kind: Type
    text: str

    def __init__(self, kind: Type, text: str) -> None:
        vars(self).update(kind=kind, text=text)

    def __str__(self) -> str:
        return f"{self.kind} {self.text}"

    def __bool__(self) -> bool:
        raise TypeError("this is not known until the code runs: use if_, & and |")

    __add__, __sub__ = _arithmetic("add", "fadd"), _arithmetic("sub", "fsub")
    __mul__, __truediv__ = _arithmetic("mul", "fmul"), _arithmetic("", "fdiv")
    __and__, __or__, __xor__ = _arithmetic("and"), _arithmetic("or"), _arithmetic("xor")
    __eq__: Callable[[Value, Operand], Value] = _comparison("eq")  # type: ignore[assignment]
    __ne__: Callable[[Value, Operand], Value] = _comparison("ne")  # type: ignore[assignment]
    __lt__: Callable[[Value, Operand], Value] = _comparison("lt")
    __le__: Callable[[Value, Operand], Value] = _comparison("le")
    __gt__: Callable[[Value, Operand], Value] = _comparison("gt")
    __ge__: Callable[[Value, Operand], Value] = _comparison("ge")

    def __invert__(self) -> Value:
        return self ^ -1

    def apply(self, op: str, other: Operand) -> Value:
        """Any of LLVM's instructions on two operands of one type."""
        return emit(self.kind, f"{op} {self}, {value_of(other, self.kind).text}")

    def is_nan(self) -> Value:
        return self != self

    def to(self, element: Type) -> Value:
        """Converted as in C, but a float that does not fit gives some number and no poison."""
        source, goal = self.kind, element.times(self.kind.lanes)
        if source.llvm == goal.llvm:
            return Value(goal, self.text)
        if goal.llvm == "i1":
            return self != 0
        if source.is_float and not goal.is_float:
            return emit(goal, f"freeze {emit(goal, f'fptosi {self} to {goal}')}")
        is_wider = goal.size >= source.size
        if source.is_float:
            op = "fpext" if is_wider else "fptrunc"
        elif goal.is_float:
            op = "sitofp" if source.is_signed else "uitofp"
        else:
            op = "trunc" if not is_wider else "sext" if source.is_signed else "zext"
        return emit(goal, f"{op} {self} to {goal}")

    def splat(self, lanes: int) -> Value:
        if lanes == 1:
            return self
        kind = self.kind.times(lanes)
        first = emit(kind, f"insertelement {kind} poison, {self}, i32 0")
        return emit(kind, f"shufflevector {first}, {kind} poison, <{lanes} x i32> zeroinitializer")

    def any(self) -> Value:
        """Whether a flag is set in some lane."""
        bits = Type(f"i{self.kind.lanes}", "Q")
        return emit(bits, f"bitcast {self} to {bits}") != 0

    # Pointers.

    def past(self, distance: Operand, kind: Type | None = None) -> Value:
        """The address that many bytes further on."""
        return emit(kind or self.kind, f"getelementptr i8, {self}, {value_of(distance, INT)}")

    def at(self, index: Operand) -> Value:
        """The rest of an array, or of a table of structs, from that index."""
        size = self.kind.stride if isinstance(self.kind, Struct) else self._item.size
        return emit(self.kind, f"getelementptr [{size} x i8], {self}, {value_of(index, INT)}")

    def load(self, kind: Type) -> Value:
        stored = BYTE.times(kind.lanes) if kind.llvm == "i1" else kind
        loaded = emit(stored, f"load {stored}, {self}, align 1")
        return loaded if stored is kind else loaded != 0

    def store(self, value: Value) -> None:
        emit(VOID, f"store {value.to(BYTE) if value.kind.llvm == 'i1' else value}, {self}, align 1")

    @property
    def _item(self) -> Type:
        assert isinstance(self.kind, Array)
        return self.kind.item

    def __getitem__(self, index: Operand) -> Value:
        return self.at(index).load(self._item)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        self.at(index).store(_checked(value, self._item))

    def field(self, name: str) -> Value:
        if not isinstance(self.kind, Struct) or name not in self.kind.fields:
            raise AttributeError(name)
        return self.past(self.kind.offsets[name]).load(self.kind.fields[name])

    def __getattr__(self, name: str) -> Value:
        return self.field(name)

    def __setattr__(self, field: str, value: Operand) -> None:
        assert isinstance(self.kind, Struct)
        self.past(self.kind.offsets[field]).store(_checked(value, self.kind.fields[field]))

    def __call__(self, *arguments: Operand) -> Value:
        assert isinstance(self.kind, Signature)
        pairs = zip(arguments, self.kind.parameters, strict=True)
        listed = ", ".join(str(_checked(argument, kind)) for argument, kind in pairs)
        return emit(self.kind.result, f"call {self.kind.result} {self.text}({listed})")


def _checked(given: Operand, kind: Type) -> Value:
    """LLVM itself would let a call or a store take the wrong type."""
    value = value_of(given, kind)
    if str(value.kind) != str(kind):
        raise TypeError(f"expected {kind}, not {value.kind}")
    return value


class Variable(Value):
    """Each use reads what was last `set`."""

    def __init__(self, kind: Type, initial: Operand) -> None:
        body = _body.get()
        cell = f"%v{next(body.numbers)}"
        body.cells.append(f"  {cell} = alloca {kind}")
        vars(self).update(kind=kind, _cell=cell)
        self.set(initial)

    @property
    def text(self) -> str:  # type: ignore[override]
        return emit(self.kind, f"load {self.kind}, ptr {self._cell}").text

    def set(self, value: Operand) -> None:
        emit(VOID, f"store {_checked(value, self.kind)}, ptr {self._cell}")


def local(kind: Array | Struct, length: Value | int = 1) -> Value:
    """Room on the stack. If its length is not a constant, it must not be made in a loop."""
    size = kind.stride if isinstance(kind, Struct) else kind.item.size
    room = emit(kind, f"alloca [{size} x i8], {value_of(length, INT)}, align 8")
    if isinstance(length, int):
        _body.get().cells.append(_body.get().lines.pop())
    return room


def constant(data: bytes) -> Value:
    module = _body.get().module
    name = f'@"bytes {data.hex()}"'
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    module[name] = f'{name} = private constant [{len(data) + 1} x i8] c"{escaped}\\00"'
    return Value(Array(BYTE), name)


def select(condition: Value, yes: Value, no: Operand) -> Value:
    return emit(yes.kind, f"select {condition}, {yes}, {_checked(no, yes.kind)}")


# Control flow.


@contextmanager
def if_(condition: Value, *, seldom: bool = False) -> Iterator[None]:
    body = _body.get()
    yes, no, end = body.label(), body.label(), body.label()
    weights = _SELDOM if seldom else ""
    emit(VOID, f"br {_checked(condition, BOOL)}, label %{yes}, label %{no}{weights}")
    body.lines.append(f"{yes}:")
    with body.scope():
        yield
    body.jump(end, no)
    body.last_if = len(body.lines), end
    body.jump(end, end)


@contextmanager
def else_() -> Iterator[None]:
    body = _body.get()
    line, end = body.last_if
    assert len(body.lines) == line + 2, "else_ must come straight after an if_"
    del body.lines[line:]
    with body.scope():
        yield
    body.jump(end, end)


@contextmanager
def loop(*, repeats: bool = True) -> Iterator[None]:
    """A block that `break_` leaves."""
    body = _body.get()
    start, end = body.label(), body.label()
    body.jump(start, start)
    body.loops.append((start, end, len(body.scopes)))
    with body.scope():
        yield
    body.loops.pop()
    body.jump(start if repeats else end, end)


def range_(stop: Operand, *, start: Operand = 0, step: int = 1) -> Iterator[Value]:
    """For use in a `for`, whose body is then written once."""
    following, end = Variable(INT, start), value_of(stop, INT)
    with loop():
        index = value_of(following, INT)
        break_if(index >= end if step > 0 else index <= end)
        following.set(index + step)
        yield index


def break_() -> None:
    body = _body.get()
    _, end, depth = body.loops[-1]
    body.unwind(depth)
    body.jump(end)


def continue_() -> None:
    body = _body.get()
    start, _, depth = body.loops[-1]
    body.unwind(depth)
    body.jump(start)


def break_if(condition: Value) -> None:
    with if_(condition, seldom=True):
        break_()


def return_(result: Operand = None) -> None:
    """Whatever was deferred for `result` itself becomes the caller's business."""
    body = _body.get()
    value = None if body.result is VOID else _checked(result, body.result)
    body.unwind(0, spared="" if value is None else value.text)
    body.lines += [f"  ret {'void' if value is None else value}", f"{body.label()}:"]


def require(condition: Value) -> None:
    """Return false, zero or null unless it holds."""
    with if_(~condition, seldom=True):
        return_()


def defer(value: Value, action: Callable[[], object]) -> None:
    """Write `action` at every way out of the present block."""
    _body.get().scopes[-1][value.text] = action


def cancel(value: Value) -> Value:
    """Drop, from here on, what this same block deferred for a value."""
    del _body.get().scopes[-1][value.text]
    return value


# Functions.


class Function:
    """A function with a body to write, or else one of LLVM's, C's or CPython's."""

    def __init__(
        self,
        name: str,
        signature: Signature,
        write: Callable[..., Operand] | None = None,
        attributes: str = "",
    ) -> None:
        self.name, self.signature, self._write = name, signature, write
        self._attributes = attributes

    def __call__(self, *arguments: Operand) -> Value:
        return self.address()(*arguments)

    def address(self) -> Value:
        body = _body.get()
        if self not in body.names:
            self._define(body.module, body.names, "private ")
        return Value(self.signature, body.names[self])

    def module(self) -> str:
        """LLVM's text for this function, as `main`, and all that it calls."""
        module: dict[Any, str] = {}
        self._define(module, {}, "")
        return "\n".join(module.values())

    def _define(self, module: dict[Any, str], names: dict[Function, str], linkage: str) -> None:
        result, kinds = self.signature.result, self.signature.parameters
        if not self._write:
            names[self] = f"@{self.name}"
            module[self.name] = f"declare {result} @{self.name}({', '.join(map(str, kinds))})"
            return
        names[self] = f'@"{self.name} {len(names)}"' if linkage else "@main"
        parameters = [Value(kind, f"%p{k}") for k, kind in enumerate(kinds)]
        body = _Body(result, module, names)
        outer = _body.set(body)
        try:
            with body.scope():
                return_(self._write(*parameters))
        finally:
            _body.reset(outer)
        head = f"define {linkage}{result} {names[self]}({', '.join(map(str, parameters))})"
        head += f" nounwind {self._attributes} {{"
        module[self] = "\n".join([head, *body.cells, *body.lines, "  unreachable", "}"])


def function(
    result: Type, *parameters: Type, attributes: str = ""
) -> Callable[[Callable[..., Operand]], Function]:
    signature = Signature(result, *parameters)
    return lambda write: Function(write.__name__, signature, write, attributes)


def external(name: str, result: Type, *parameters: Type) -> Function:
    return Function(name, Signature(result, *parameters))


_memcpy = external("llvm.memcpy.p0.p0.i64", VOID, ADDRESS, ADDRESS, INT, BOOL)


def copy(target: Value, source: Value, length: Value) -> None:
    """Copy that many items from one array to another."""
    with if_(length > 0):
        _memcpy(target, source, length * target._item.size, False)


_memset = external("llvm.memset.p0.i64", VOID, ADDRESS, BYTE, INT, BOOL)


def clear(target: Value, length: Value) -> None:
    _memset(target, 0, length * target._item.size, False)
