"""The steps of a tape as LLVM instructions."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gumption.native import elementary
from gumption.native.writer import Writer
from gumption.tape import Guard, Loop, Step, Value
from gumption.tape.operations import MOST_MULTIPLIED
from gumption.tape.schedule import cost

_MOST_INLINED = 128  # LLVM's time grows with the square of their number; later ones are calls
_ELEMENTARY = {"exp": elementary.exp, "log": elementary.log, "tanh": elementary.tanh}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor"}
_WORTH_A_BRANCH = 24  # operations; fewer are quicker to run than to jump over


class StepWriter:
    def __init__(self, out: Writer, load: Callable[[Value], str]) -> None:
        self._out = out
        self._load = load
        self._names: dict[Value, str] = {}
        self._tables: dict[bytes, str] = {}
        self._inlined = 0
        self._shared: set[str] = set()
        self._counters: dict[Value, str] = {}  # each loop's counter as an integer

    def name(self, value: Value) -> str:
        if value.op != "constant":
            return self._names[value]
        if value.is_flag:
            return self._out.literal("i1", str(value.data).lower())
        return self._out.constant(value.data)

    def write(self, steps: list[Step]) -> None:
        for step in steps:
            self._out.break_if_long()
            if isinstance(step, Value):
                self._names[step] = self._operation(step)
            elif isinstance(step, Guard):
                self._guard(step)
            else:
                self._loop(step)

    def _operand(self, value: Value) -> str:
        if value.op == "constant" and not value.is_flag:
            return self._out.pooled(value.data)
        return self.name(value)

    def _operation(self, value: Value) -> str:
        out, op, args = self._out, value.op, [self._operand(arg) for arg in value.args]
        match op:
            case "add" | "sub" | "mul" | "div":
                return out.arithmetic(op, *args)
            case "min" | "max":
                return out.select(out.compare("olt" if op == "min" else "ogt", *args), *args)
            case "lt" | "le" | "eq":
                return out.compare(f"o{op}", *args)
            case "select":
                return out.select(*args)
            case "and" | "or":
                return out.let(f"{op} {out.flag} {args[0]}, {args[1]}")
            case "not":
                return out.let(f"xor {out.flag} {args[0]}, {out.literal('i1', 'true')}")
            case "neg":
                return out.let(f"fneg {out.number} {args[0]}")
            case "input":
                return self._load(value)
            case "lookup":
                return self._lookup(value)
        if op in _INTRINSICS:
            return out.intrinsic(_INTRINSICS[op], *args)
        if out.real == "double":
            return self._rounded(out, op, args)
        wide = out.in_double()
        result = self._rounded(
            wide, op, [out.let(f"fpext {out.number} {a} to {wide.number}") for a in args]
        )
        return out.let(f"fptrunc {wide.number} {result} to {out.number}")

    def _rounded(self, out: Writer, op: str, args: list[str]) -> str:
        if op not in _ELEMENTARY:
            return _from_c_library(out, op, args)
        if self._inlined < _MOST_INLINED:
            self._inlined += 1
            return _ELEMENTARY[op](out, *args)
        head = f"{out.number} @shared_{op}"
        if op not in self._shared:
            self._shared.add(op)
            own = Writer(out.lanes)
            own.do(f"ret {own.number} {_ELEMENTARY[op](own, '%x')}")
            out.declarations.update(own.declarations)
            out.declarations[own.function(f"private {head}({own.number} %x)")] = None
        return out.let(f"call {head}({out.number} {args[0]})")

    def _lookup(self, value: Value) -> str:
        out, (index,), numbers = self._out, value.args, value.data
        with np.errstate(over="ignore"):
            table = self._table(numbers.astype(np.float32 if out.real == "float" else np.float64))
        if index in self._counters:  # the same in every lane
            address = out.let(f"getelementptr {out.real}, ptr {table}, i32 {self._counters[index]}")
            return out.spread(out.real, out.let(f"load {out.real}, ptr {address}"))
        # The builder has bounded the index already. Memory safety does not rest on that.
        integer = out.type("i32")
        position = out.let(f"fptosi {out.number} {self.name(index)} to {integer}")
        position = out.let(f"freeze {integer} {position}")
        position = out.intrinsic(
            "umin", position, out.literal("i32", len(numbers) - 1), element="i32"
        )
        address = out.let(f"getelementptr {out.real}, ptr {table}, {integer} {position}")
        if out.lanes == 1:
            return out.let(f"load {out.real}, ptr {address}")
        result = "poison"
        for lane in range(out.lanes):
            pointer = out.let(f"extractelement {out.type('ptr')} {address}, i32 {lane}")
            number = out.let(f"load {out.real}, ptr {pointer}")
            result = out.let(
                f"insertelement {out.number} {result}, {out.real} {number}, i32 {lane}"
            )
        return result

    def _table(self, numbers: np.ndarray) -> str:
        data = numbers.tobytes()
        if data not in self._tables:
            name = self._tables[data] = f"@table{len(self._tables)}"
            contents = "\\" + data.hex("\\")
            text = f'{name} = private constant [{len(data)} x i8] c"{contents}", align 64'
            self._out.declarations[text] = None
        return self._tables[data]

    def _guard(self, guard: Guard) -> None:
        out, condition = self._out, self.name(guard.condition)
        branches = cost(guard.steps) >= _WORTH_A_BRANCH
        if branches:
            skipped, inside, after = out.block, out.fresh(), out.fresh()
            out.do(f"br i1 {out.any(condition)}, label %{inside}, label %{after}")
            out.start(inside)
        self.write(guard.steps)
        for result, inner, otherwise in guard.results:
            self._names[result] = out.select(condition, self.name(inner), self.name(otherwise))
        if branches:
            ran = out.block
            out.do(f"br label %{after}")
            out.start(after)
            for result, _, otherwise in guard.results:
                sources = f"[{self._names[result]}, %{ran}], [{self.name(otherwise)}, %{skipped}]"
                self._names[result] = out.let(f"phi {out.number} {sources}")

    def _loop(self, loop: Loop) -> None:
        out = self._out
        before, top, after, counter = out.block, out.fresh(), out.fresh(), f"%{out.fresh()}"
        out.do(f"br label %{top}")
        out.start(top)
        head = len(out.lines)
        self._names.update({variable: f"%{out.fresh()}" for variable, _, _ in loop.carried})
        self._counters[loop.counter] = counter
        self._names[loop.counter] = out.spread(
            out.real, out.let(f"sitofp i32 {counter} to {out.real}")
        )
        self.write(loop.steps)
        following = out.let(f"add i32 {counter}, 1")
        goes_on = out.let(f"icmp ult i32 {following}, {loop.count}")
        out.do(f"br i1 {goes_on}, label %{top}, label %{after}")
        phis = [(counter, "i32", "0", following)]
        phis += [(self.name(v), out.number, self.name(a), self.name(b)) for v, a, b in loop.carried]
        out.lines[head:head] = [
            f"  {name} = phi {kind} [{first}, %{before}], [{later}, %{out.block}]"
            for name, kind, first, later in phis
        ]
        out.start(after)
        last = {variable: self.name(new) for variable, _, new in loop.carried}
        self._names.update({result: last[variable] for result, variable in loop.results})


def _from_c_library(out: Writer, op: str, args: list[str]) -> str:
    """A call for each lane."""
    if op == "pow":
        own = Writer(1)
        _power(own)
        out.declarations.update(own.declarations)
        out.declarations[own.function("private double @power(double %x, double %y)")] = None
    result = "poison"
    for lane in range(out.lanes):
        scalars = [
            arg if out.lanes == 1 else out.let(f"extractelement {out.number} {arg}, i32 {lane}")
            for arg in args
        ]
        if op == "pow":
            number = out.let(f"call double @power(double {scalars[0]}, double {scalars[1]})")
        else:
            number = out.call(f"c_{op}", "double", *(("double", scalar) for scalar in scalars))
        if out.lanes == 1:
            return number
        result = out.let(f"insertelement {out.number} {result}, double {number}, i32 {lane}")
    return result


def _power(out: Writer) -> None:
    """The body of `pow(%x, %y)`, as `operations` defines it."""
    bounded = out.intrinsic("minnum", out.intrinsic("maxnum", "%y", "1.0"), f"{MOST_MULTIPLIED}.0")
    bits = out.let(f"fptosi double {bounded} to i32")
    is_whole = out.compare("oeq", out.let(f"sitofp i32 {bits} to double"), "%y")
    out.do(f"br i1 {is_whole}, label %multiply, label %fraction")
    out.start("multiply")
    product = "1.0"
    for bit in reversed(range(MOST_MULTIPLIED.bit_length())):
        is_set = out.let(f"trunc i32 {out.let(f'lshr i32 {bits}, {bit}')} to i1")
        square = out.arithmetic("mul", product, product)
        product = out.arithmetic("mul", square, out.select(is_set, "%x", 1))
    out.do(f"ret double {product}")
    out.start("fraction")
    out.do(f"br i1 {out.compare('oeq', '%y', 0.5)}, label %root, label %library")
    out.start("root")
    out.do(f"ret double {out.intrinsic('sqrt', '%x')}")
    out.start("library")
    out.do(f"ret double {out.call('c_pow', 'double', ('double', '%x'), ('double', '%y'))}")
