"""Machine code for the routines of `portable`, which Python calls as it would the originals.

An array is its address and its length, and every index is checked.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, assert_never

from gumption.native import builder as code
from gumption.native import cpython as py
from gumption.native import text
from gumption.native.builder import Function, Value, Variable, else_, if_, require, select, value_of
from gumption.native.layout import (
    BOOL,
    FLOAT,
    INT,
    OBJECT,
    UNSIGNED,
    VOID,
    Array,
    Record,
    Signature,
    Struct,
    Type,
)
from gumption.portable import reader, tree

_SCALARS = {"int": INT, "float": FLOAT, "bool": BOOL, "str": text.TEXT, "None": VOID}
_FORMATS = {"int": "ql", "float": "d", "bool": "?"}  # of buffers, whose longs must have 64 bits
_FAILED = Array(BOOL)  # every routine's first parameter: set once an index is out of range
_TEXTS = Struct(text=text.TEXT)
_INLINED_SIZE = 30  # statements, with those of the routines that it calls

Parts = Sequence[Value]  # one, or an array's two


def bound(function: Callable[..., Any], *leading: Any) -> Callable[..., Any]:
    """Like `partial(function, *leading)`. Arrays are buffers of 64-bit numbers.

    Records must be among the leading arguments. They are packed now, so the routine and Python
    go on sharing only the contents of their arrays, which must never be resized.
    """
    pairs = zip(reader.routine(function).parameters, leading, strict=False)
    arguments = [packed(p.type, given) if _is_record(p.type) else given for p, given in pairs]
    return partial(_builtin(function), *arguments)


def packed(kind: tree.Type, record: Any) -> Record:
    if isinstance(record, Record):
        return record
    return struct_of(kind).table([_fields(kind, record)])


def packed_for(function: Callable[..., Any], record: Any) -> Record:
    """A record for one of the function's parameters, to be bound many times."""
    kinds = (parameter.type for parameter in reader.routine(function).parameters)
    name = type(record).__name__
    return packed(next(k for k in kinds if isinstance(k, tree.Record) and k.name == name), record)


def _is_record(kind: tree.Type) -> bool:
    return isinstance(kind, tree.Record) and bool(kind.fields)


def _fields(kind: tree.Type, record: Any) -> dict[str, Any]:
    assert isinstance(kind, tree.Record)
    values: dict[str, Any] = {}
    for name, field in kind.fields.items():
        value = getattr(record, name)
        if field == "str":
            values[name] = _letters(value)
        elif isinstance(field, tree.Array) and field.element == "str":
            texts = _TEXTS.table({"text": _letters(each)} for each in value)
            values |= {name: texts, f"{name}_length": len(value)}
        elif isinstance(field, tree.Array) and isinstance(field.element, str):
            view = memoryview(value)
            if (
                view.format not in _FORMATS[field.element]
                or view.itemsize != _type(field.element).size
            ):
                raise TypeError(f"{kind.name}.{name} must be an array of {field.element}")
            values |= {name: value, f"{name}_length": view.nbytes // view.itemsize}
        elif isinstance(field, tree.Array):
            rows = struct_of(field.element).table(_fields(field.element, each) for each in value)
            values |= {name: rows, f"{name}_length": len(value)}
        else:
            values[name] = packed(field, value) if _is_record(field) else value
    return values


def _letters(string: str) -> bytearray:
    return bytearray(string.encode() + b"\0")


@cache
def struct_of(record: tree.Record) -> Struct:
    fields: dict[str, Type] = {}
    for name, kind in record.fields.items():
        fields.update(zip((name, f"{name}_length"), _types(kind), strict=False))
    return Struct(**fields)


def _type(kind: tree.Type) -> Type:
    if isinstance(kind, tree.Array):
        element = _type(kind.element)
        return element if _is_record(kind.element) else Array(element)
    if isinstance(kind, tree.Record):
        return struct_of(kind) if kind.fields else text.HANDLES[kind.name]
    return _SCALARS[kind]


def _types(kind: tree.Type) -> list[Type]:
    return [_type(kind), INT] if isinstance(kind, tree.Array) else [_type(kind)]


@cache
def native(routine: tree.Routine, *, is_outermost: bool = False) -> Function:
    """The routine for other generated code to call."""
    parameters = [part for each in routine.parameters for part in _types(each.type)]
    signature = Signature(_type(routine.result), _FAILED, *parameters)

    def write(failed: Value, *arguments: Value) -> None:
        writer, rest = _Writer(failed), iter(arguments)
        for each in routine.parameters:
            writer.variables[each] = [Variable(kind, next(rest)) for kind in _types(each.type)]
        writer.block(routine.body or [])

    is_short = sum(_size(each.body or []) for each in (routine, *routine.calls)) <= _INLINED_SIZE
    return Function(
        routine.name, signature, write, code.INLINE if is_short and not is_outermost else ""
    )


def _size(block: list[tree.Statement]) -> int:
    inner = (getattr(each, part, []) for each in block for part in ("body", "otherwise"))
    return len(block) + sum(map(_size, inner))


class _Writer:
    def __init__(self, failed: Value) -> None:
        self._failed = failed
        self.variables: dict[tree.Variable, list[Variable]] = {}

    def block(self, statements: list[tree.Statement]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: tree.Statement) -> None:
        match statement:
            case tree.Assign(target, value):
                self._assign(target, self._parts(value))
            case tree.Branch(condition, body, otherwise):
                with if_(self._value(condition)):
                    self.block(body)
                with else_():
                    self.block(otherwise)
            case tree.While(condition, body):
                with code.loop():
                    code.break_if(~self._value(condition))
                    self.block(body)
            case tree.Range(counter, start, stop, step, body):
                for k in code.range_(start=self._value(start), stop=self._value(stop), step=step):
                    self._assign(counter, [k])
                    self.block(body)
            case tree.Jump(keyword):
                (code.break_ if keyword == "break" else code.continue_)()
            case tree.Return(value):
                code.return_(None if value is None else self._value(value))
            case tree.Call():
                self._call(statement)
            case tree.Comment():
                pass
            case _:
                assert_never(statement)

    def _assign(self, target: tree.Variable | tree.Element | tree.Member, parts: Parts) -> None:
        if isinstance(target, tree.Element):
            self._element(target)[0] = parts[0]
        elif isinstance(target, tree.Member):
            record = self._value(target.record)
            for name, part in zip((target.name, f"{target.name}_length"), parts, strict=False):
                setattr(record, name, part)
        elif target in self.variables:
            for variable, part in zip(self.variables[target], parts, strict=True):
                variable.set(part)
        else:
            self.variables[target] = [Variable(part.kind, part) for part in parts]

    def _element(self, element: tree.Element) -> Value:
        (data, length), index = self._parts(element.array), self._value(element.index)
        with if_(index.to(UNSIGNED) >= length, seldom=True):
            self._failed[0] = True
            code.return_()
        return data.at(index)

    def _value(self, expression: tree.Expression) -> Value:
        return self._parts(expression)[0]

    def _parts(self, expression: tree.Expression) -> Parts:
        match expression:
            case tree.Variable():
                return [value_of(each, each.kind) for each in self.variables[expression]]
            case tree.Constant(str() as letters):
                return [code.constant(letters.encode())]
            case tree.Constant(int() | float() as number, kind):
                return [value_of(number, _type(kind))]
            case tree.Element():
                place = self._element(expression)
                return [place if _is_record(expression.type) else place[0]]
            case tree.Member(record, name, kind):
                owner, names = self._value(record), (name, f"{name}_length")
                return [owner.field(each) for each in names[: len(_types(kind))]]
            case tree.Operator(op, operands) if op in ("and_then", "or_else", "select"):
                return self._choice(op, *operands)
            case tree.Operator(op, operands):
                return [_OPERATORS[op](*map(self._value, operands))]
            case tree.Call():
                return [self._call(expression)]
        raise AssertionError(expression)

    def _choice(self, op: str, condition: tree.Expression, *rest: tree.Expression) -> Parts:
        holds = self._value(condition)
        results = [Variable(kind, holds if op != "select" else 0) for kind in _types(rest[0].type)]
        sides = {"and_then": (rest[0], None), "or_else": (None, rest[0])}.get(op, rest)
        for branch, side in zip((if_(holds), else_()), sides, strict=True):
            with branch:
                for result, part in zip(results, self._parts(side) if side else (), strict=False):
                    result.set(part)
        return [value_of(result, result.kind) for result in results]

    def _call(self, call: tree.Call) -> Value:
        arguments = [part for argument in call.arguments for part in self._parts(argument)]
        if call.routine.body is None:
            return text.PROVIDED[call.routine.name](*arguments)
        result = native(call.routine)(self._failed, *arguments)
        require(~self._failed[0])
        return result


_OPERATORS: dict[str, Callable[..., Value]] = {
    **{
        op: getattr(operator, op)
        for op in ("add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne")
    },
    "div": operator.truediv,
    "floor_div": lambda a, b: a.apply("sdiv", b),
    "mod": lambda a, b: a.apply("srem", b),
    "neg": lambda a: a * -1,
    "abs": lambda a: select(a > 0, a, value_of(0, a.kind) - a),
    "min": lambda a, b: select(b < a, b, a),
    "max": lambda a, b: select(b > a, b, a),
    "not": operator.invert,
    "is_nan": Value.is_nan,
    "to_int": lambda a: a.to(INT),
    "to_float": lambda a: a.to(FLOAT),
}


@cache
def _builtin(function: Callable[..., Any]) -> Callable[..., Any]:
    routine = reader.routine(function)

    def call(_: Value, given: Value, count: Value) -> Value:
        failed = code.local(_FAILED)
        failed[0] = False
        with code.loop(repeats=False):  # whose end lets go of the buffers, and writes the text
            py.raise_unless(
                count == len(routine.parameters), TypeError, "wrong number of arguments"
            )
            kinds = enumerate(each.type for each in routine.parameters)
            arguments = [part for k, kind in kinds for part in _argument(given[k], kind)]
            require(py.is_null(py.error()))
            result = native(routine, is_outermost=True)(failed, *arguments)
        require(py.is_null(py.error()))
        py.raise_unless(~failed[0], IndexError, f"an index is out of range in {routine.name}")
        if routine.result in ("int", "float"):
            return (py.new_int if routine.result == "int" else py.new_float)(result)
        if routine.result == "str":
            return text.to_string(result)
        if routine.result == "bool":
            return py.held(select(result, py.known(True), py.known(False)))
        return py.held(py.known(None))

    entry = Function(routine.name, Signature(OBJECT, OBJECT, py.OBJECTS, INT), call, code.UNHURRIED)
    return py.Builtin(entry, py.FASTCALL).bind(None)


def _argument(given: Value, kind: tree.Type) -> Parts:
    if isinstance(kind, tree.Array):
        assert isinstance(kind.element, str), "an array of records must be in a record"
        return py.buffer(given, _type(kind.element), _FORMATS[kind.element])
    if isinstance(kind, tree.Record) and kind.fields:
        py.raise_unless(py.is_exactly(given, Record), TypeError, f"{kind.name} must be bound")
        return [py.unpacked(given, struct_of(kind))]
    if isinstance(kind, tree.Record):
        return [text.opened(given) if kind.name == "Output" else given]
    if kind == "str":
        return [text.from_string(given)]
    return [py.as_int(given) if kind == "int" else py.as_float(given).to(_type(kind))]
