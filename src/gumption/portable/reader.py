"""From a Python function in the subset to its tree. Anything else is a SyntaxError at its line."""

from __future__ import annotations

import ast
import builtins
import dataclasses
import inspect
import math
import typing
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from gumption.portable import tree
from gumption.portable.tree import Constant, Expression, Operator, Routine, Type, Variable

_SCALARS: dict[object, Type] = {
    int: "int",
    float: "float",
    bool: "bool",
    str: "str",
    type(None): "None",
}
_NUMBERS = ("int", "float")
# Each operator's name, and the types that it takes.
_OPERATORS: dict[object, tuple[str, tuple[str, ...]]] = {
    ast.Add: ("add", _NUMBERS),
    ast.Sub: ("sub", _NUMBERS),
    ast.Mult: ("mul", _NUMBERS),
    ast.Div: ("div", ("float",)),
    ast.FloorDiv: ("floor_div", ("int",)),
    ast.Mod: ("mod", ("int",)),
    ast.USub: ("neg", _NUMBERS),
    ast.Lt: ("lt", _NUMBERS),
    ast.LtE: ("le", _NUMBERS),
    ast.Gt: ("gt", _NUMBERS),
    ast.GtE: ("ge", _NUMBERS),
    ast.Eq: ("eq", (*_NUMBERS, "bool")),
    ast.NotEq: ("ne", (*_NUMBERS, "bool")),
    ast.And: ("and_then", ("bool",)),
    ast.Or: ("or_else", ("bool",)),
    ast.Not: ("not", ("bool",)),
    abs: ("abs", _NUMBERS),
    min: ("min", _NUMBERS),
    max: ("max", _NUMBERS),
    int: ("to_int", ("float",)),
    float: ("to_float", ("int",)),
    math.isnan: ("is_nan", ("float",)),
}
_RESULTS: dict[str, Type] = {"to_int": "int", "to_float": "float"}
_RESULTS |= dict.fromkeys(("lt", "le", "gt", "ge", "eq", "ne", "is_nan"), "bool")


def routines(*functions: Callable[..., Any]) -> list[Routine]:
    """These functions and all that they call, each after those that it calls."""
    found: dict[Routine, None] = {}

    def visit(callers: Iterable[Routine]) -> None:
        for caller in callers:
            if caller not in found:
                visit(caller.calls)
                found[caller] = None

    visit(map(routine, functions))
    return list(found)


@cache
def routine(function: Callable[..., Any]) -> Routine:
    types = {name: type_of(hint) for name, hint in typing.get_type_hints(function).items()}
    parameters = [Variable(name, types[name]) for name in inspect.signature(function).parameters]
    read = Routine(function.__name__, parameters, types["return"], _doc(function))
    if not hasattr(function, "is_provided"):
        read.body = _Reader(function, read).body()
    return read


@cache
def type_of(annotation: Any) -> Type:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if arguments := typing.get_args(annotation):
        return tree.Array(type_of(arguments[0]))
    hints = typing.get_type_hints(annotation) if dataclasses.is_dataclass(annotation) else {}
    fields = {name: type_of(hint) for name, hint in hints.items()}
    return tree.Record(annotation.__name__, fields, _doc(annotation))


def _doc(thing: object) -> str:
    return " ".join((thing.__doc__ or "").split())


class _Reader:
    def __init__(self, function: Callable[..., Any], read: Routine) -> None:
        self._function, self._routine = function, read
        self._lines, self._first_line = inspect.getsourcelines(function)
        self._visible = {variable.name: variable for variable in read.parameters}
        self._ended: set[str] = set()  # the locals of blocks within the present one
        self._fixed: list[Expression] = []  # the counters and ends of the loops around it

    def body(self) -> list[tree.Statement]:
        (definition,) = ast.parse("".join(self._lines)).body
        assert isinstance(definition, ast.FunctionDef)
        has_doc = ast.get_docstring(definition) is not None
        return self._block(definition.body[has_doc:])

    def _error(self, node: ast.stmt | ast.expr, problem: str) -> SyntaxError:
        path, line = self._function.__code__.co_filename, self._first_line + node.lineno - 1
        return SyntaxError(problem, (path, line, node.col_offset + 1, self._lines[node.lineno - 1]))

    def _block(self, nodes: list[ast.stmt], *counter: Variable) -> list[tree.Statement]:
        visible, ended = self._visible, self._ended
        self._visible, self._ended = visible | {v.name: v for v in counter}, set()
        statements: list[tree.Statement] = []
        for node in nodes:
            statements += [*self._comment_above(node), self._statement(node)]
        self._ended |= ended | (self._visible.keys() - visible.keys())
        self._visible = visible
        return statements

    def _comment_above(self, node: ast.stmt) -> list[tree.Comment]:
        words: list[str] = []
        for line in reversed(self._lines[: node.lineno - 1]):
            if not line.lstrip().startswith("#"):
                break
            words = line.split()[1:] + words
        return [tree.Comment(" ".join(words))] if words else []

    def _statement(self, node: ast.stmt) -> tree.Statement:
        match node:
            case ast.Assign([ast.Name(name)], value) if name not in self._visible:
                if name in self._ended:  # C# refuses this, and it would be another variable
                    raise self._error(node, f"'{name}' was a local of an inner block")
                first = self._expression(value)
                variable = self._visible[name] = Variable(name, first.type)
                return tree.Assign(variable, first, declares=True)
            case ast.Assign([target], value):
                return self._assignment(target, value)
            case ast.AugAssign(target, op, value):
                return self._assignment(
                    target, ast.copy_location(ast.BinOp(target, op, value), node)
                )
            case ast.If(test, body, otherwise):
                condition = self._expression(test, "bool")
                return tree.Branch(condition, self._block(body), self._block(otherwise))
            case ast.While(test, body, []):
                return tree.While(self._expression(test, "bool"), self._block(body))
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits), body, []):
                return self._range(node, Variable(name, "int"), limits, body)
            case ast.Break():
                return tree.Jump("break")
            case ast.Continue():
                return tree.Jump("continue")
            case ast.Return(None):
                return tree.Return(None)
            case ast.Return(ast.expr() as value):
                return tree.Return(self._expression(value, self._routine.result))
            case ast.Expr(value) if isinstance(call := self._expression(value), tree.Call):
                return call
        raise self._error(node, "this statement is not portable")

    def _assignment(self, node: ast.expr, value: ast.expr) -> tree.Assign:
        target = self._expression(node)
        if target in self._fixed or not isinstance(target, Variable | tree.Element | tree.Member):
            raise self._error(node, "this cannot be changed here")
        if isinstance(target, Variable):
            target.changes = True
        return tree.Assign(target, self._expression(value, target.type))

    def _range(
        self, node: ast.stmt, counter: Variable, limits: list[ast.expr], body: list[ast.stmt]
    ) -> tree.Range:
        given = [self._expression(limit, "int") for limit in limits]
        start, stop = given[:2] if len(given) > 1 else (Constant(0, "int"), given[0])
        step = -1 if given[2:] == [Constant(-1, "int")] else 1
        if counter.name in self._visible or (given[2:] and step == 1):
            raise self._error(node, "a loop needs a new counter, and a step of 1 or -1")
        outer = self._fixed
        self._fixed = [*outer, counter, stop, *getattr(stop, "operands", ())]
        statements = self._block(body, counter)
        self._fixed = outer
        return tree.Range(counter, start, stop, step, statements)

    def _expression(self, node: ast.expr, wanted: Type | None = None) -> Expression:
        found = self._value(node)
        if wanted == "float":
            found = _as_float(found)
        if wanted and found.type != wanted:
            raise self._error(node, f"this is {found.type}, and should be {wanted}")
        return found

    def _value(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(name) if name in self._visible:
                return self._visible[name]
            case ast.Constant(bool() | int() | float() | str() as value):
                return Constant(value, _SCALARS[type(value)])
            case ast.Name() if type(value := self._global(node)) in _SCALARS:
                return Constant(value, _SCALARS[type(value)])
            case ast.Attribute(owner, name):
                record = self._value(owner)
                if isinstance(record.type, tree.Record) and name in record.type.fields:
                    return tree.Member(record, name, record.type.fields[name])
            case ast.Subscript(owner, index):
                array = self._value(owner)
                if isinstance(array.type, tree.Array):
                    return tree.Element(array, self._expression(index, "int"), array.type.element)
            case ast.UnaryOp(op, operand):
                return self._operator(node, type(op), [self._value(operand)])
            case ast.BinOp(left, op, right):
                return self._operator(node, type(op), [self._value(left), self._value(right)])
            case ast.BoolOp(op, values):
                return self._operator(node, type(op), [*map(self._value, values)])
            case ast.Compare(left, ops, others):
                sides = [*map(self._value, [left, *others])]
                links = [self._operator(node, type(o), sides[k : k + 2]) for k, o in enumerate(ops)]
                return self._operator(node, ast.And, links) if links[1:] else links[0]
            case ast.IfExp(test, yes, no):
                arms = _alike([self._value(yes), self._value(no)])
                if arms[0].type == arms[1].type != "bool":
                    return Operator("select", (self._expression(test, "bool"), *arms), arms[0].type)
            case ast.Call(function, arguments, []):
                return self._call(node, self._global(function), arguments)
        raise self._error(node, "this expression is not portable")

    def _global(self, node: ast.expr) -> Any:
        names = vars(builtins) | self._function.__globals__
        if not isinstance(node, ast.Name) or node.id not in names:
            raise self._error(node, "this is no local of this block, and no name in the module")
        return names[node.id]

    def _call(self, node: ast.expr, function: Any, arguments: list[ast.expr]) -> Expression:
        if not inspect.isfunction(function):
            return self._operator(node, function, [*map(self._value, arguments)])
        if function is self._function:
            raise self._error(node, "a routine cannot call itself")
        called = routine(function)
        self._routine.calls.append(called)
        pairs = zip(arguments, called.parameters, strict=True)
        return tree.Call(
            called, tuple(self._expression(a, p.type) for a, p in pairs), called.result
        )

    def _operator(self, node: ast.expr, key: object, operands: list[Expression]) -> Expression:
        op, types = _OPERATORS.get(key, ("", ()))
        first, *others = _alike(operands)
        if first.type not in types or any(other.type != first.type for other in others):
            given = " and ".join(str(operand.type) for operand in operands)
            raise self._error(node, f"this is not portable for {given}")
        if op == "neg" and isinstance(first, Constant) and not isinstance(first.value, str):
            return Constant(-first.value, first.type)
        result = _RESULTS.get(op, first.type)
        for other in others:  # `a and b and c` groups to the left
            first = Operator(op, (first, other), result)
        return first if others else Operator(op, (first,), result)


def _alike(operands: list[Expression]) -> list[Expression]:
    has_float = any(operand.type == "float" for operand in operands)
    return [*map(_as_float, operands)] if has_float else operands


def _as_float(expression: Expression) -> Expression:
    """A whole literal as a float. Anything else stays as it is."""
    if isinstance(expression, Constant) and expression.type == "int":
        return Constant(float(expression.value), "float")
    return expression
