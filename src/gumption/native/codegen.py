"""The steps of a tape as LLVM instructions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor
from typing import assert_never

import numpy as np

from gumption.native import c_library, division, elementary
from gumption.native.arrays import Arrays, Index, Spacing
from gumption.native.ir import IRWriter
from gumption.native.jit import Target
from gumption.tape import Guard, Interval, Loop, Step, Tape, Value
from gumption.tape.arrays import among_inputs, among_outputs
from gumption.tape.operations import OPERATIONS
from gumption.tape.schedule import cost, each_operation
from gumption.tape.types import BIT, BYTE, COMPARISONS

ELEMENTS = {"float64": "double", "float32": "float", "int32": "i32", "int8": "i8", "bool": "i8"}

_MAX_INLINED = 128  # LLVM's time grows with the square of their number; later ones are calls
_ELEMENTARY = {"exp": elementary.exp, "log": elementary.log, "tanh": elementary.tanh}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor"}
_MIN_BRANCH_COST = 24  # operations; fewer are quicker to run than to jump over
_MAX_FUNCTION_SIZE = 1000  # operations; it bounds stack frames, and keeps compile time linear


class CodeGenerator:
    """Writes one pass over a tape, from loading its inputs to storing its outputs.

    The columns are the inputs and then the outputs. `dtypes` names the type of each, and
    `address(column, element)` finds it from `parameters`. `integers` are worked out as bytes.
    A tape that reads tables needs `ptr %tables` among the parameters.
    """

    def __init__(
        self,
        out: IRWriter,
        target: Target,
        tape: Tape,
        dtypes: Sequence[str],
        integers: Mapping[Value, Interval],
        parameters: str,
        address: Callable[[int, str], str],
        spacings: Mapping[Value, Spacing] | None = None,
    ) -> None:
        self._out, self._tape, self._dtypes, self._integers = out, tape, dtypes, integers
        self._parameters, self._address = parameters, address
        self._target = target
        self._sources = {value: column for column, value in enumerate(tape.inputs)}
        self._targets: dict[Value, list[int]] = defaultdict(list)
        for column, value in enumerate(tape.outputs, len(tape.inputs)):
            self._targets[value].append(column)
        self._names: dict[Value, str] = {}
        self._aliases: dict[Value, Value] = {}
        self._cache: dict[tuple[Value, str, str], str] = {}  # by value, element and block
        self._tables: dict[bytes, str] = {}
        self._inlined = 0
        self._counters: dict[Value, str] = {}  # each loop's counter as an integer
        self._mask: str | None = None  # the lanes for which all the guards now open hold
        self._is_split = _size(tape.steps) > 2 * _MAX_FUNCTION_SIZE
        self._sunk: dict[Value, int] = {}
        self.stored: dict[int, Value] = {}  # what each output column holds by now
        self.defaults = self._sink_stores()
        self._arrays = Arrays(out, self._arrays_in_place(), address, spacings or {})

    def _arrays_in_place(self) -> dict[Value, int]:
        """The first column of each array that needs no copy. Outputs among them need no store."""
        tape, inputs = self._tape, len(self._tape.inputs)
        outputs = {array: inputs + first for array, first in among_outputs(tape).items()}
        found = {}
        for array, first in (among_inputs(tape) | outputs).items():
            columns = range(first, first + array.length)
            if all(ELEMENTS[self._dtypes[column]] == self._out.real for column in columns):
                found[array] = first
                self.stored |= {c: tape.outputs[c - inputs] for c in columns if c >= inputs}
        return found

    def _sink_stores(self) -> dict[int, Value]:
        """Find the guards' results that only go to an output, which the guard can then store.

        A skipped guard has nothing to do for those. Returns what each output is if all are skipped.
        """
        tape = self._tape
        uses = Counter(arg for _, _, args in each_operation(tape.steps) for arg in args)
        uses.update(tape.outputs)
        guards: dict[Value, tuple[list[Step], Guard, Value, Value]] = {}  # and the steps around
        pending = [tape.steps]
        while pending:
            for step in (steps := pending.pop()):
                if isinstance(step, Guard) and _is_worth_a_branch(step):
                    guards |= {r: (steps, step, a, b) for r, a, b in step.results if uses[r] == 1}
                    pending.append(step.steps)

        def sink(value: Value, steps: list[Step], column: int) -> Value:
            while value in guards and guards[value][0] is steps:
                self._sunk[value] = column
                _, guard, inner, value = guards[value]
                sink(inner, guard.steps, column)
            return value

        outputs = enumerate(tape.outputs, len(tape.inputs))
        return {column: sink(value, tape.steps, column) for column, value in outputs}

    def write(self) -> None:
        self._write(self._tape.steps)
        for column, value in enumerate(self._tape.outputs, len(self._tape.inputs)):
            self._store(column, value)

    def _write(self, steps: list[Step]) -> None:
        if not self._is_split or _size(steps) <= _MAX_FUNCTION_SIZE:
            self._write_here(steps)
            return
        runs: list[list[Step]] = [[]]
        length = 0
        for step in steps:
            if (length := length + _size([step])) > _MAX_FUNCTION_SIZE and runs[-1]:
                runs.append([])
                length = _size([step])
            runs[-1].append(step)
        for run in runs:
            with self._out.subroutine(self._parameters):
                self._write_here(run)

    def _write_here(self, steps: list[Step]) -> None:
        for step in steps:
            self._out.break_if_long()
            match step:
                case Value(op="array"):
                    self._pack(step)
                case Value():
                    if not _is_loaded_where_used(step) and not self._is_alias(step):
                        self._define(step, self._operation(step))
                case Guard():
                    self._guard(step)
                case Loop():
                    for (result, _), name in zip(step.results, self._loop(step), strict=True):
                        self._define(result, name)
                case _:
                    assert_never(step)

    # Values and columns.

    def _element(self, value: Value) -> str:
        return "i1" if value.is_flag else "i8" if value in self._integers else self._out.real

    def _is_alias(self, value: Value) -> bool:
        """Note a min or max of bytes that their bounds decide, as on a clamped Boolean column."""
        if value.op in ("min", "max") and all(v in self._integers for v in (value, *value.args)):
            low, high = sorted(value.args, key=self._integers.__getitem__)
            if self._integers[low][1] <= self._integers[high][0]:
                same = low if value.op == "min" else high
                self._aliases[value] = self._aliases.get(same, same)
        return value in self._aliases

    def _define(self, value: Value, name: str) -> None:
        self._names[value] = name
        self._share(name, self._element(value), self._out.lanes)
        for column in self._targets.get(value, ()):  # at once, which frees its register
            self._store(column, value)

    def _share(self, name: str, element: str, lanes: int) -> None:
        if self._is_split:
            self._out.share(name, element, lanes)

    def _get(self, value: Value, element: str) -> str:
        """The value in this type. Inputs are loaded where they are used."""
        value = self._aliases.get(value, value)
        out, own = self._out, self._element(value)
        if value.op == "constant":
            is_integer = element[0] == "i"
            return out.literal(element, int(value.data)) if is_integer else out.pooled(value.data)
        if (key := (value, element, out.block)) not in self._cache:
            if element != own:
                name = out.convert(self._get(value, own), own, element)
            elif value in self._names:
                name = out.fetch(self._names[value])
            elif value.op == "input":
                column = self._sources[value]
                name = self._load(column)
                if self._dtypes[column] == "bool":
                    name = self._truth(name, "i8")  # NumPy counts any byte but 0 as true
            else:
                name = self._element_of(*value.args)
            self._cache[key] = name
        return self._cache[key]

    def _truth(self, name: str, element: str) -> str:
        """1 as a byte wherever the number is not 0."""
        test = f"{'icmp ne' if element[0] == 'i' else 'fcmp one'} {self._out.type(element)}"
        return self._out.convert(self._out.assign(f"{test} {name}, zeroinitializer"), "i1", "i8")

    def _load(self, column: int) -> str:
        element = ELEMENTS[self._dtypes[column]]
        address = self._address(column, element)
        return self._out.assign(f"load {self._out.type(element)}, ptr {address}, align 1")

    def _store(self, column: int, value: Value) -> None:
        if self.stored.get(column) is value:
            return
        self.stored[column] = value
        out, own, element = self._out, self._element(value), ELEMENTS[self._dtypes[column]]
        name = self._get(value, own)
        is_truth = self._dtypes[column] == "bool"
        name = self._truth(name, own) if is_truth else out.convert(name, own, element)
        if self._mask:
            name = out.select(out.fetch(self._mask), name, self._load(column), element)
        out.emit(f"store {out.type(element)} {name}, ptr {self._address(column, element)}, align 1")
        out.break_if_long()

    # Operations.

    def _operation(self, value: Value) -> str:
        out, op, element = self._out, value.op, self._element(value)
        if op in COMPARISONS:
            return self._comparison(op, *value.args)
        if op == "lookup":
            return self._lookup(value)
        if op == "element":
            return self._element_of(*value.args)
        if op == "size":
            size = self._arrays.size(value.args[0])
            return out.broadcast(out.real, out.assign(f"sitofp i32 {size} to {out.real}"))
        if op == "floor" and element == "i8" and value.args[0] not in self._integers:
            whole = out.intrinsic("floor", self._get(value.args[0], out.real))
            return out.convert(whole, out.real, element)
        may_fuse = op == "div" and self._target.has_fma and element == "double"
        if may_fuse and (parts := division.reciprocal_for(*value.args)):
            x, (high, low) = self._get(value.args[0], element), map(out.pooled, parts)
            return out.intrinsic("fma", x, high, out.arithmetic("mul", x, low))
        args = [self._get(arg, "i1" if arg.is_flag else element) for arg in value.args]
        if op == "select":
            return out.select(args[0], args[1], args[2], element)
        if element == "i8":
            return self._on_bytes(value, args)
        match op:
            case "add" | "sub" | "mul" | "div":
                return out.arithmetic(op, *args)
            case "min" | "max":
                return out.select(out.compare("olt" if op == "min" else "ogt", *args), *args)
            case "and" | "or":
                return out.assign(f"{op} {out.flag} {args[0]}, {args[1]}")
            case "not":
                return self._negation(args[0])
            case "neg":
                return out.assign(f"fneg {out.number} {args[0]}")
        if op in _INTRINSICS:
            return out.intrinsic(_INTRINSICS[op], *args)
        wide = out.in_double()
        result = self._rounded(wide, op, [out.convert(arg, out.real, "double") for arg in args])
        return out.convert(result, "double", out.real)

    def _negation(self, flag: str) -> str:
        return self._out.assign(f"xor {self._out.flag} {flag}, {self._out.literal('i1', 1)}")

    def _on_bytes(self, value: Value, args: list[str]) -> str:
        out, op = self._out, value.op
        if op == "floor":
            return args[0]
        if op not in ("min", "max"):
            return out.assign(f"{op} {out.type('i8')} {args[0]}, {args[1]}")
        return out.intrinsic(f"s{op}", *args, element="i8")

    def _comparison(self, op: str, a: Value, b: Value) -> str:
        out = self._out
        for side, other in ((a, b), (b, a)):
            if self._integers.get(side) == BIT and other.constant is not None:
                pairs = [(x, other.data) if side is a else (other.data, x) for x in BIT]
                if_false, if_true = (bool(OPERATIONS[op](*pair)) for pair in pairs)
                if if_false != if_true:  # it is that bit, or its opposite
                    bit = self._get(side, "i1")
                    return bit if if_true else self._negation(bit)

        def as_byte(side: Value, to_whole: Callable[[float], int]) -> str | None:
            if side in self._integers:
                return self._get(side, "i8")
            if op != "eq" and side.constant is not None and BYTE[0] <= side.data <= BYTE[1]:
                return out.literal("i8", to_whole(side.data))
            return None

        # For a whole n, 0.5 < n is 0 < n, and 0.5 ≤ n is 1 ≤ n.
        rounding = (floor, ceil) if op == "lt" else (ceil, floor)
        if all(sides := [*map(as_byte, (a, b), rounding)]):
            predicate = op if op == "eq" else f"s{op}"
            return out.assign(f"icmp {predicate} {out.type('i8')} {sides[0]}, {sides[1]}")
        return out.compare(f"o{op}", self._get(a, out.real), self._get(b, out.real))

    def _rounded(self, out: IRWriter, op: str, args: list[str]) -> str:
        is_remainder = op == "fmod" and self._target.has_fma
        if op not in _ELEMENTARY and not is_remainder:
            return c_library.call(out, op, args)
        if op in _ELEMENTARY and self._inlined < _MAX_INLINED:
            self._inlined += 1
            return _ELEMENTARY[op](out, *args)

        name = f"shared_{op}_{out.lanes}"

        def head(arguments: list[str]) -> str:
            return f"{out.number} @{name}({', '.join(f'{out.number} {a}' for a in arguments)})"

        if (marker := f"; {name}") not in out.declarations:
            out.declarations[marker] = None
            own, names = IRWriter(out.lanes), [f"%x{k}" for k in range(len(args))]
            if is_remainder:
                result = division.remainder(own, lambda: c_library.call(own, op, names))
            else:
                result = _ELEMENTARY[op](own, *names)
            own.emit(f"ret {own.number} {result}")
            out.declarations.update(own.declarations)
            out.declarations[own.function(f"private {head(names)}", own.lines)] = None
        return out.assign(f"call {head(args)}")

    def _lookup(self, value: Value) -> str:
        out, (index,), numbers = self._out, value.args, value.data
        with np.errstate(over="ignore"):
            table = self._table(numbers.astype(np.float32 if out.real == "float" else np.float64))
        if index in self._counters:  # the same in every lane
            counter = out.fetch(self._counters[index])
            address = out.assign(f"getelementptr {out.real}, ptr {table}, i32 {counter}")
            return out.broadcast(out.real, out.assign(f"load {out.real}, ptr {address}"))
        # The builder has bounded the index already. Memory safety does not rest on that.
        integer = out.type("i32")
        position = out.convert(self._get(index, out.real), out.real, "i32")
        position = out.intrinsic(
            "umin", position, out.literal("i32", len(numbers) - 1), element="i32"
        )
        address = out.assign(f"getelementptr {out.real}, ptr {table}, {integer} {position}")
        if out.lanes == 1:
            return out.assign(f"load {out.real}, ptr {address}")
        result = "poison"
        for lane in range(out.lanes):
            pointer = out.assign(f"extractelement {out.type('ptr')} {address}, i32 {lane}")
            number = out.assign(f"load {out.real}, ptr {pointer}")
            result = out.assign(
                f"insertelement {out.number} {result}, {out.real} {number}, i32 {lane}"
            )
        return result

    def _table(self, numbers: np.ndarray) -> str:
        data = numbers.tobytes()
        if data not in self._tables:
            name = self._tables[data] = f"@table{len(self._out.declarations)}"
            contents = "\\" + data.hex("\\")
            text = f'{name} = private constant [{len(data)} x i8] c"{contents}", align 64'
            self._out.declarations[text] = None
        return self._tables[data]

    # Arrays.

    def _pack(self, array: Value) -> None:
        self._arrays.locate(array)
        if array not in self._arrays.columns:
            for place, value in enumerate(array.args):
                self._arrays.store(array, Index(str(place)), self._get(value, self._out.real))
                self._out.break_if_long()

    def _element_of(self, array: Value, index: Value) -> str:
        if array.op == "table":
            return self._arrays.load_from_table(array, self._index(array, index))
        is_varying = index.constant is None and index not in self._counters and self._out.lanes > 1
        if is_varying and self._arrays.is_blended(array):
            return self._arrays.blend(array, self._flags_of_places(array, index))
        return self._arrays.load(array, self._index(array, index))

    def _flags_of_places(self, array: Value, index: Value) -> list[str]:
        """That the index is at least 1, at least 2, and so on. These need no clamp."""
        out = self._out
        number = self._get(unclamped(array, index), out.real)
        return [out.compare("oge", number, place) for place in range(1, array.length)]

    def _index(self, array: Value, index: Value) -> Index:
        out = self._out
        if index.constant is not None:
            return Index(str(int(index.constant)))
        if index in self._counters:
            return Index(out.fetch(self._counters[index]))
        # The builder has bounded the index already. Memory safety does not rest on that.
        last = out.literal("i32", array.length - 1)
        position = out.intrinsic("umin", self._get(index, "i32"), last, element="i32")
        return Index(position, is_varying=out.lanes > 1)

    # Guards and loops.

    def _guard(self, guard: Guard) -> None:
        out = self._out
        merged = [(r, a, b, self._element(r)) for r, a, b in guard.results if r not in self._sunk]
        sunk = [(r, a, b, self._sunk[r]) for r, a, b in guard.results if r in self._sunk]
        outer_mask, branches = self._mask, _is_worth_a_branch(guard)
        if branches:
            for _, _, otherwise, column in sunk:
                self._store(column, otherwise)
            unchanged = [self._get(otherwise, element) for _, _, otherwise, element in merged]
            mask = self._get(guard.condition, "i1")
            if outer_mask:
                mask = out.assign(f"and {out.flag} {mask}, {out.fetch(outer_mask)}")
            if out.lanes > 1:
                self._share(mask, "i1", out.lanes)
                self._mask = mask
            skipped, inside, after = out.block, out.new_name(), out.new_name()
            out.emit(f"br i1 {out.any(mask)}, label %{inside}, label %{after}")
            out.start_block(inside)
        self._write(guard.steps)
        for result, inner, _, column in sunk:
            self._store(column, inner)
            self.stored[column] = result
        self._mask = outer_mask
        names = []
        for _, inner, otherwise, element in merged:
            name = self._get(inner, element)
            if out.lanes > 1 or not branches:
                condition = self._get(guard.condition, "i1")
                name = out.select(condition, name, self._get(otherwise, element), element)
            names.append(name)
        if branches:
            ran = out.block
            out.emit(f"br label %{after}")
            out.start_block(after)
            names = [
                out.assign(f"phi {out.type(element)} [{new}, %{ran}], [{old}, %{skipped}]")
                for (*_, element), new, old in zip(merged, names, unchanged, strict=True)
            ]
        for (result, *_), name in zip(merged, names, strict=True):
            self._define(result, name)

    def _loop(self, loop: Loop) -> list[str]:
        """Returns the names of its results."""
        out, outer_mask = self._out, self._mask
        starts = ["0", *(self._get(initial, out.real) for _, initial, _ in loop.carried)]
        for array, _, _ in loop.fills:
            self._arrays.locate(array)
        before, top, after = out.block, out.new_name(), out.new_name()
        counter, *variables = (f"%{out.new_name()}" for _ in starts)
        out.emit(f"br label %{top}")
        out.start_block(top)
        head = len(out.lines)
        self._counters[loop.counter] = counter
        self._share(counter, "i32", 1)
        number = out.assign(f"sitofp i32 {counter} to {out.real}")
        self._define(loop.counter, out.broadcast(out.real, number))
        for (variable, _, _), name in zip(loop.carried, variables, strict=True):
            self._define(variable, name)
        runs = self._enter_pass(loop, counter, after) if loop.is_bounded else None
        used = (each for value, _, args in each_operation([loop]) for each in (value, *args))
        self._arrays.prefetch(used, Index(counter))
        self._write(loop.steps)
        for array, position, value in loop.fills:
            # A lane that has finished has no use for the places from this pass on.
            mask = None if position is loop.counter else runs
            self._arrays.store(
                array, self._index(array, position), self._get(value, out.real), mask
            )
        last = {variable: self._get(following, out.real) for variable, _, following in loop.carried}
        if runs:
            last = {v: out.select(runs, new, self._names[v]) for v, new in last.items()}
        ends = [out.assign(f"add i32 {counter}, 1"), *last.values()]
        if loop.is_bounded:
            out.emit(f"br label %{top}")
        else:
            goes_on = out.assign(f"icmp ult i32 {ends[0]}, {loop.count}")
            out.emit(f"br i1 {goes_on}, label %{top}, label %{after}")
        out.lines[head:head] = [
            f"  {name} = phi {'i32' if name is counter else out.number} "
            f"[{first}, %{before}], [{later}, %{out.block}]"
            for name, first, later in zip((counter, *variables), starts, ends, strict=True)
        ]
        out.start_block(after)
        self._mask = outer_mask
        return [self._names[v] if loop.is_bounded else last[v] for _, v in loop.results]

    def _enter_pass(self, loop: Loop, counter: str, after: str) -> str | None:
        """Leave a bounded loop once no lane needs a pass. In vector code, return those that do."""
        out, inside = self._out, self._out.new_name()
        runs = out.compare("olt", self._names[loop.counter], self._names[loop.carried[0][0]])
        if self._mask:
            runs = out.assign(f"and {out.flag} {runs}, {out.fetch(self._mask)}")
        has_room = out.assign(f"icmp ult i32 {counter}, {loop.count}")
        goes_on = out.assign(f"and i1 {out.any(runs)}, {has_room}")
        out.emit(f"br i1 {goes_on}, label %{inside}, label %{after}")
        out.start_block(inside)
        if out.lanes == 1:
            return None
        self._share(runs, "i1", out.lanes)
        self._mask = runs
        return runs


def unclamped(array: Value, index: Value) -> Value:
    """An index as it was before the builder kept it inside the array."""
    if index.op == "min" and index.args[1].constant == array.length - 1:
        index = index.args[0]
    if index.op == "max" and index.args[1].constant == 0:
        index = index.args[0]
    return index


def _is_loaded_where_used(value: Value) -> bool:
    return value.op == "input" or (value.op == "element" and value.args[1].op == "constant")


def _size(steps: list[Step]) -> int:
    return sum(1 for _ in each_operation(steps))


def _is_worth_a_branch(guard: Guard) -> bool:
    return cost(guard.steps) + len(guard.results) >= _MIN_BRANCH_COST
