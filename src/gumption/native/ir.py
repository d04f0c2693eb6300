"""Writing LLVM instructions that work alike on one number or a vector of them."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from gumption.tape.operations import single_precision

_MAX_BLOCK_SIZE = 400  # instructions
_MAX_SCALAR_BLOCK_SIZE = 150  # in longer ones LLVM works out flags early, and spills them
_MAX_LITERALS = 128
_MAX_STACK_WORKSPACE = 2**16  # bytes of workspace


class IRWriter:
    """The text of one function, and the declarations and subroutines that it needs."""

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
        self._subroutines: list[tuple[str, list[str]]] = []
        self._shared: dict[str, tuple[list[str], str, int]] = {}  # its function, element and lanes
        self._offsets: dict[str, int] = {}
        self._saves: dict[str, str] = {}
        self._workspace = 0  # bytes
        self._has_arrays = False

    def in_double(self) -> IRWriter:
        """A view that writes to the same function in double precision."""
        view = IRWriter(self.lanes)
        view.lines, view.declarations, view._names = self.lines, self.declarations, self._names
        return view

    def sibling(self, lanes: int) -> IRWriter:
        """A writer of another function for the same module, which `functions` then gives."""
        other = IRWriter(lanes, self.real)
        other.declarations, other._names, other._pool = self.declarations, self._names, self._pool
        return other

    def type(self, element: str) -> str:
        return element if self.lanes == 1 else f"<{self.lanes} x {element}>"

    def new_name(self) -> str:
        return f"v{next(self._names)}"

    def emit(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def assign(self, instruction: str) -> str:
        name = f"%{self.new_name()}"
        self.lines.append(f"  {name} = {instruction}")
        return name

    def start_block(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block
        self._block_start = len(self.lines)

    def break_if_long(self) -> None:
        """Start a new block, since LLVM's time grows with the square of a block's length.

        It would join blocks up again, but for a test that it cannot tell will never fail.
        """
        limit = _MAX_BLOCK_SIZE if self.lanes > 1 else _MAX_SCALAR_BLOCK_SIZE
        if len(self.lines) - self._block_start > limit:
            onward, never = self.new_name(), self.new_name()
            is_null = self.assign(
                f"icmp eq ptr {self.assign('load volatile ptr, ptr @itself')}, null"
            )
            self.declarations["@itself = private constant ptr @itself"] = None
            self.emit(f"br i1 {is_null}, label %{never}, label %{onward}")
            self.start_block(never)
            self.emit("ret void")
            self.start_block(onward)

    @contextmanager
    def subroutine(self, parameters: str) -> Iterator[None]:
        """What the block writes becomes a function of its own, which is called from here."""
        head = f"void @{self.new_name()}({parameters}, ptr noalias %workspace)"
        self.emit(f"call {head}")
        outer = self.lines, self.block, self._block_start
        self.lines = []
        self.emit(f"br label %{(first := self.new_name())}")
        self.start_block(first)
        yield
        self.emit("ret void")
        self._subroutines.append((f"private {head}", self.lines))
        self.lines, self.block, self._block_start = outer

    def share(self, name: str, element: str, lanes: int) -> None:
        """Let other functions `fetch` a name. If one does, a store takes this comment's place."""
        if name[0] == "%" and name not in self._shared:
            self._shared[name] = self.lines, element, lanes
            self.lines.append(f"; {name}")

    def fetch(self, name: str) -> str:
        """A name for use in this function, by way of the workspace if another function made it."""
        if name not in self._shared or self._shared[name][0] is self.lines:
            return name
        _, element, lanes = self._shared[name]
        stored = "i8" if element == "i1" else element
        own, kind = (e if lanes == 1 else f"<{lanes} x {e}>" for e in (element, stored))
        place = f"getelementptr i8, ptr %workspace, i64 {self._offsets.get(name, self._workspace)}"
        if name not in self._offsets:
            self._offsets[name] = self._workspace
            self._workspace += lanes * (1 if stored == "i8" else 8)
            self._saves[f"; {name}"] = (
                f"  {name}.at = {place}\n"
                f"  {name}.stored = {'bitcast' if own == kind else 'sext'} {own} {name} to {kind}\n"
                f"  store {kind} {name}.stored, ptr {name}.at, align 1"
            )
        loaded = self.assign(f"load {kind}, ptr {self.assign(place)}, align 1")
        return loaded if own == kind else self.assign(f"icmp slt {kind} {loaded}, zeroinitializer")

    def reserve(self, size: int) -> int:
        """The offset in the workspace of this many new bytes, at the start of a cache line."""
        offset = -(-self._workspace // 64) * 64
        self._workspace, self._has_arrays = offset + size, True
        return offset

    def convert(self, name: str, source: str, target: str) -> str:
        """The same number in another type of element, which can hold it."""
        if source == target:
            return name
        if target == "i1":
            op = "trunc"
        elif source[0] == "i":
            ops = ("zext", "uitofp") if source == "i1" else ("sext", "sitofp")
            op = ops[target[0] != "i"]
        else:
            op = "fptosi" if target[0] == "i" else "fpext" if target == "double" else "fptrunc"
        converted = self.assign(f"{op} {self.type(source)} {name} to {self.type(target)}")
        # The lanes past a crowd's end hold anything, and what does not fit would be poison.
        return (
            self.assign(f"freeze {self.type(target)} {converted}") if op == "fptosi" else converted
        )

    def literal(self, element: str, text: object) -> str:
        return str(text) if self.lanes == 1 else f"splat ({element} {text})"

    def constant(self, number: float) -> str:
        return self.literal(self.real, self._digits(number))

    def pooled(self, number: float) -> str:
        """A constant, read from an array once there are many: LLVM searches its own one by one."""
        index = self._pool.setdefault(self._digits(number), len(self._pool))
        if index < _MAX_LITERALS:
            return self.constant(number)
        address = self.assign(f"getelementptr {self.real}, ptr @pool, i32 {index}")
        return self.broadcast(self.real, self.assign(f"load {self.real}, ptr {address}"))

    def _digits(self, number: float) -> str:
        if self.real == "float":
            number = float(single_precision(number))
        return f"0x{struct.pack('>d', number).hex()}"

    def broadcast(self, element: str, scalar: str) -> str:
        """A scalar in every lane."""
        if self.lanes == 1:
            return scalar
        vector = self.type(element)
        first = self.assign(f"insertelement {vector} poison, {element} {scalar}, i32 0")
        mask = f"{self.type('i32')} zeroinitializer"
        return self.assign(f"shufflevector {vector} {first}, {vector} poison, {mask}")

    def lane_numbers(self, element: str, step: int = 1) -> str:
        """0 in the first lane, `step` in the next, and so on."""
        suffix = "" if element[0] == "i" else ".0"
        numbers = (f"{element} {lane * step}{suffix}" for lane in range(self.lanes))
        return f"<{', '.join(numbers)}>"

    def extract(self, element: str, name: str, lane: str) -> str:
        if self.lanes == 1:
            return name
        return self.assign(f"extractelement {self.type(element)} {name}, i32 {lane}")

    def highest(self, name: str) -> str:
        """The greatest of a vector's numbers, of which none may be NaN."""
        function = f"{self.real} @llvm.vector.reduce.fmax.{self.suffix(self.real)}"
        self.declarations[f"declare {function}({self.number})"] = None
        return self.assign(f"call nnan {function}({self.number} {name})")

    def first_lane(self, mask: str) -> str:
        """The number of the first that is set, as an i32."""
        bits = self.assign(f"bitcast {self.flag} {mask} to i{self.lanes}")
        wide = self.assign(f"zext i{self.lanes} {bits} to i32")
        return self.call("llvm.cttz.i32", "i32", ("i32", wide), ("i1", "true"))

    @contextmanager
    def each_lane(self, mask: str) -> Iterator[str]:
        """Run the block once for each lane of the mask, whose number it is given as an i32."""
        if self.lanes == 1:
            yield "0"
            return
        all_bits = self.assign(f"bitcast {self.flag} {mask} to i{self.lanes}")
        if self.lanes < 64:
            all_bits = self.assign(f"zext i{self.lanes} {all_bits} to i64")
        before, (top, inside, after) = self.block, (self.new_name() for _ in range(3))
        bits = f"%{self.new_name()}"
        self.emit(f"br label %{top}")
        self.start_block(top)
        head = len(self.lines)
        self.emit(f"br i1 {self.assign(f'icmp ne i64 {bits}, 0')}, label %{inside}, label %{after}")
        self.start_block(inside)
        lane = self.call("llvm.cttz.i64", "i64", ("i64", bits), ("i1", "true"))
        yield self.assign(f"trunc i64 {lane} to i32")
        rest = self.assign(f"and i64 {bits}, {self.assign(f'sub i64 {bits}, 1')}")
        self.emit(f"br label %{top}")
        self.lines.insert(
            head, f"  {bits} = phi i64 [{all_bits}, %{before}], [{rest}, %{self.block}]"
        )
        self.start_block(after)

    def arithmetic(self, op: str, a: str | float, b: str | float) -> str:
        return self.assign(f"f{op} {self.number} {self._operand(a)}, {self._operand(b)}")

    def compare(self, predicate: str, a: str | float, b: str | float) -> str:
        return self.assign(f"fcmp {predicate} {self.number} {self._operand(a)}, {self._operand(b)}")

    def select(self, condition: str, yes: str | float, no: str | float, element: str = "") -> str:
        kind = self.type(element or self.real)
        arms = f"{kind} {self._operand(yes)}, {kind} {self._operand(no)}"
        return self.assign(f"select {self.flag} {condition}, {arms}")

    def any(self, flag: str) -> str:
        if self.lanes == 1:
            return flag
        bits = self.assign(f"bitcast {self.flag} {flag} to i{self.lanes}")
        return self.assign(f"icmp ne i{self.lanes} {bits}, 0")

    def call(self, function: str, result: str, *arguments: tuple[str, str]) -> str:
        types = ", ".join(kind for kind, _ in arguments)
        self.declarations[f"declare {result} @{function}({types})"] = None
        call = f"call {result} @{function}({', '.join(map(' '.join, arguments))})"
        if result == "void":
            self.emit(call)
            return ""
        return self.assign(call)

    def intrinsic(self, name: str, *arguments: str, element: str | None = None) -> str:
        kind = self.type(element or self.real)
        function = f"llvm.{name}.{self.suffix(element or self.real)}"
        return self.call(function, kind, *((kind, argument) for argument in arguments))

    def suffix(self, element: str) -> str:
        short = {"double": "f64", "float": "f32"}.get(element, element)
        return short if self.lanes == 1 else f"v{self.lanes}{short}"

    def module(self, signature: str) -> str:
        functions = self.functions(signature)
        if len(self._pool) > _MAX_LITERALS:
            numbers = ", ".join(f"{self.real} {digits}" for digits in self._pool)
            pool = f"@pool = private global [{len(self._pool)} x {self.real}] [{numbers}]"
            self.declarations[pool] = None
        return "\n".join([*self.declarations, functions])

    def functions(self, signature: str) -> str:
        """The whole function, which must end with its return, and its subroutines."""
        if self._has_arrays and self.lanes > 1:
            # Idle lanes work on what lies there, and stale bits make slow subnormal numbers.
            self.declarations["declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)"] = None
            arguments = f"ptr %workspace, i8 0, i64 {self._workspace}, i1 false"
            self.lines.insert(0, f"  call void @llvm.memset.p0.i64({arguments})")
        if self._workspace > _MAX_STACK_WORKSPACE:
            self.declarations["declare ptr @c_malloc(i64)\ndeclare void @c_free(ptr)"] = None
            self.lines.insert(0, f"  %workspace = call ptr @c_malloc(i64 {self._workspace})")
            self.lines.insert(-1, "  call void @c_free(ptr %workspace)")
        elif self._subroutines or self._workspace:
            self.lines.insert(0, f"  %workspace = alloca [{self._workspace} x i8], align 64")
        functions = [self.function(*pair) for pair in (*self._subroutines, (signature, self.lines))]
        return "\n".join(functions)

    def function(self, signature: str, lines: list[str]) -> str:
        body = "\n".join(self._saves.get(line, line) for line in lines)
        return f"define {signature} nounwind {{\nentry:\n{body}\n}}\n"

    def _operand(self, operand: str | float) -> str:
        return operand if isinstance(operand, str) else self.constant(operand)
