"""Writing LLVM instructions that work alike on one number or a vector of them."""

from __future__ import annotations

import struct
from itertools import count

import numpy as np

_LONGEST_BLOCK = 400  # instructions
_MOST_LITERALS = 128


class Writer:
    """The text of one function, and the declarations that it needs."""

    def __init__(self, lanes: int, real: str = "double") -> None:
        self.lanes = lanes
        self.real = real
        self.number = self.type(real)
        self.flag = self.type("i1")
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.block = "entry"
        self._block_start = 0
        self._pool: dict[str, int] = {}
        self._names = count()

    def in_double(self) -> Writer:
        """A view that writes to the same function in double precision."""
        view = Writer(self.lanes)
        view.lines, view.declarations, view._names = self.lines, self.declarations, self._names
        return view

    def type(self, element: str) -> str:
        return element if self.lanes == 1 else f"<{self.lanes} x {element}>"

    def fresh(self) -> str:
        return f"v{next(self._names)}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def let(self, instruction: str) -> str:
        name = f"%{self.fresh()}"
        self.lines.append(f"  {name} = {instruction}")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block
        self._block_start = len(self.lines)

    def break_if_long(self) -> None:
        """Start a new block, since LLVM's time grows with the square of a block's length.

        It would join blocks up again, but for a test that it cannot tell will never fail.
        """
        if len(self.lines) - self._block_start > _LONGEST_BLOCK:
            onward, never = self.fresh(), self.fresh()
            is_null = self.let(f"icmp eq ptr {self.let('load volatile ptr, ptr @itself')}, null")
            self.declarations["@itself = private constant ptr @itself"] = None
            self.do(f"br i1 {is_null}, label %{never}, label %{onward}")
            self.start(never)
            self.do("ret void")
            self.start(onward)

    def literal(self, element: str, text: object) -> str:
        return str(text) if self.lanes == 1 else f"splat ({element} {text})"

    def constant(self, number: float) -> str:
        return self.literal(self.real, self._digits(number))

    def pooled(self, number: float) -> str:
        """A constant, read from an array once there are many: LLVM searches its own one by one."""
        index = self._pool.setdefault(self._digits(number), len(self._pool))
        if index < _MOST_LITERALS:
            return self.constant(number)
        address = self.let(f"getelementptr {self.real}, ptr @pool, i32 {index}")
        return self.spread(self.real, self.let(f"load {self.real}, ptr {address}"))

    def _digits(self, number: float) -> str:
        if self.real == "float":
            with np.errstate(over="ignore"):
                number = float(np.float32(number))
        return f"0x{struct.pack('>d', number).hex()}"

    def spread(self, element: str, scalar: str) -> str:
        """A scalar in every lane."""
        if self.lanes == 1:
            return scalar
        vector = self.type(element)
        first = self.let(f"insertelement {vector} poison, {element} {scalar}, i32 0")
        mask = f"{self.type('i32')} zeroinitializer"
        return self.let(f"shufflevector {vector} {first}, {vector} poison, {mask}")

    def arithmetic(self, op: str, a: str | float, b: str | float) -> str:
        return self.let(f"f{op} {self.number} {self._operand(a)}, {self._operand(b)}")

    def compare(self, predicate: str, a: str | float, b: str | float) -> str:
        return self.let(f"fcmp {predicate} {self.number} {self._operand(a)}, {self._operand(b)}")

    def select(self, condition: str, yes: str | float, no: str | float) -> str:
        arms = f"{self.number} {self._operand(yes)}, {self.number} {self._operand(no)}"
        return self.let(f"select {self.flag} {condition}, {arms}")

    def any(self, flag: str) -> str:
        if self.lanes == 1:
            return flag
        bits = self.let(f"bitcast {self.flag} {flag} to i{self.lanes}")
        return self.let(f"icmp ne i{self.lanes} {bits}, 0")

    def call(self, function: str, result: str, *arguments: tuple[str, str]) -> str:
        types = ", ".join(kind for kind, _ in arguments)
        self.declarations[f"declare {result} @{function}({types})"] = None
        return self.let(f"call {result} @{function}({', '.join(map(' '.join, arguments))})")

    def intrinsic(self, name: str, *arguments: str, element: str | None = None) -> str:
        kind = self.type(element or self.real)
        function = f"llvm.{name}.{self.suffix(element or self.real)}"
        return self.call(function, kind, *((kind, argument) for argument in arguments))

    def suffix(self, element: str) -> str:
        short = {"double": "f64", "float": "f32"}.get(element, element)
        return short if self.lanes == 1 else f"v{self.lanes}{short}"

    def module(self, signature: str) -> str:
        if len(self._pool) > _MOST_LITERALS:
            numbers = ", ".join(f"{self.real} {digits}" for digits in self._pool)
            pool = f"@pool = private global [{len(self._pool)} x {self.real}] [{numbers}]"
            self.declarations[pool] = None
        return "\n".join([*self.declarations, self.function(signature)])

    def function(self, signature: str) -> str:
        body = "\n".join(self.lines)
        return f"define {signature} nounwind {{\nentry:\n{body}\n}}\n"

    def _operand(self, operand: str | float) -> str:
        return operand if isinstance(operand, str) else self.constant(operand)
