"""Where a tape's arrays and tables lie, and the instructions that read and fill them.

An array has a row for each place, with the lanes side by side, so a place that is the same in every
lane is one load. One that is among the inputs or outputs is those columns, which the caller has
spaced evenly. Any other is in the workspace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gumption.native.ir import IRWriter
from gumption.tape import Value

_AHEAD = 2  # vectors; the arrays of a list are more streams than a processor follows by itself
_MOST_TO_BLEND = 8  # places; to load each and keep one is quicker than a gather
_FEW_LANES = 4  # and so it is to load the row that each of so many lanes wants

Spacing = int | Value
"""How far apart an array's rows are: so many numbers, in a buffer, or as another array's are."""


class Index(NamedTuple):
    """An i32. Unless it `is_varying` it is a scalar, for all lanes."""

    name: str
    is_varying: bool = False


class Arrays:
    def __init__(
        self,
        out: IRWriter,
        columns: Mapping[Value, int],
        address: Callable[[int, str], str],
        spacings: Mapping[Value, Spacing],
    ) -> None:
        self._out, self._address, self._spacings = out, address, spacings
        self.columns = columns  # the first of each array that is used in place
        self._bytes = 8 if out.real == "double" else 4
        self._offsets: dict[Value, int] = {}
        self._rows: dict[Value, tuple[list[str], str, str]] = {}  # with the function that has them
        self._fetched: set[Value] = set()

    def locate(self, array: Value) -> None:
        """Find it once, before all that uses it."""
        self._rows[array] = self._out.lines, *self._first_row(array)

    def is_blended(self, array: Value) -> bool:
        """Whether `blend` is the quickest way to read a place that differs by lane."""
        lanes = self._out.lanes
        return array.length <= (lanes if lanes <= _FEW_LANES else _MOST_TO_BLEND)

    def blend(self, array: Value, is_at_least: Sequence[str]) -> str:
        """Its number at a place that differs by lane, given a flag for each place from 1."""
        number = self.load(array, Index("0"))
        for place, flag in enumerate(is_at_least, 1):
            number = self._out.select(flag, self.load(array, Index(str(place))), number)
        return number

    def load(self, array: Value, index: Index) -> str:
        out = self._out
        if not index.is_varying:
            return out.assign(f"load {out.number}, ptr {self._place(array, index)}, align 1")
        if out.lanes > _FEW_LANES:
            return self._masked("gather", out.real, self._place(array, index), out.literal("i1", 1))
        number = "poison"
        for lane, place in enumerate(self._each_lane(index)):
            rows = f"{out.number} {number}, {out.number} {self.load(array, place)}"
            picks = ", ".join(f"i32 {k + out.lanes * (k >= lane)}" for k in range(out.lanes))
            number = out.assign(f"shufflevector {rows}, {out.type('i32')} <{picks}>")
        return number

    def store(self, array: Value, index: Index, number: str, mask: str | None = None) -> None:
        out = self._out
        if not index.is_varying:
            if mask:
                number = out.select(mask, number, self.load(array, index))
            out.emit(f"store {out.number} {number}, ptr {self._place(array, index)}, align 1")
            return
        if mask and array not in self.columns:
            # Idle lanes write to a spare row. Most processors would have to jump over them.
            places = out.select(mask, index.name, out.literal("i32", array.length), "i32")
            index, mask = Index(places, is_varying=True), None
        if not mask and out.lanes <= _FEW_LANES:
            for lane, place in enumerate(self._each_lane(index)):
                row, one = self._place(array, place), out.extract(out.real, number, str(lane))
                address = out.assign(f"getelementptr {out.real}, ptr {row}, i32 {lane}")
                out.emit(f"store {out.real} {one}, ptr {address}, align 1")
            return
        function = f"llvm.masked.scatter.{out.suffix(out.real)}.v{out.lanes}p0"
        arguments = [(out.number, number), (out.type("ptr"), self._place(array, index))]
        out.call(
            function, "void", *arguments, ("i32", "1"), (out.flag, mask or out.literal("i1", 1))
        )

    def prefetch(self, arrays: Iterable[Value], counter: Index) -> None:
        """In the first loop that uses each, fetch a place for the rows that come a little later."""
        out = self._out
        for array in arrays if out.lanes > 1 else ():
            is_near = array not in self.columns or isinstance(self._spacings.get(array), int)
            if is_near or array in self._fetched:
                continue
            self._fetched.add(array)
            address, width = self._place(array, counter), out.lanes * self._bytes
            for offset in range(_AHEAD * width, (_AHEAD + 1) * width, 64):
                ahead = out.assign(f"getelementptr i8, ptr {address}, i64 {offset}")
                settings = [("i32", "0"), ("i32", "3"), ("i32", "1")]
                out.call("llvm.prefetch.p0", "void", ("ptr", ahead), *settings)

    def _each_lane(self, index: Index) -> list[Index]:
        return [Index(self._out.extract("i32", index.name, str(k))) for k in range(self._out.lanes)]

    def _place(self, array: Value, index: Index) -> str:
        out, (first, stride) = self._out, self._first_row(array)
        if not index.is_varying:
            offset = out.assign(f"mul i64 {out.assign(f'zext i32 {index.name} to i64')}, {stride}")
            return out.assign(f"getelementptr i8, ptr {first}, i64 {offset}")
        # Both factors fit 32 bits, which makes the product one quick instruction.
        stride = out.broadcast("i64", out.assign(f"and i64 {stride}, {2**32 - 1}"))
        wide = out.type("i64")
        offset = out.assign(f"zext {out.type('i32')} {index.name} to {wide}")
        offset = out.assign(f"mul {wide} {offset}, {stride}")
        offset = out.assign(f"add {wide} {offset}, {out.lane_numbers('i64', self._bytes)}")
        return out.assign(f"getelementptr i8, ptr {first}, {wide} {offset}")

    def _first_row(self, array: Value) -> tuple[str, str]:
        """Its address, and the bytes from one row to the next."""
        out = self._out
        if array in self._rows and self._rows[array][0] is out.lines:
            return self._rows[array][1:]
        stride = str(out.lanes * self._bytes)
        if array not in self.columns:
            if array not in self._offsets:
                self._offsets[array] = out.reserve((array.length + 1) * int(stride))
            offset = self._offsets[array]
            return out.assign(f"getelementptr i8, ptr %workspace, i64 {offset}"), stride
        first = self._address(self.columns[array], out.real)
        spacing = self._spacings.get(array, array)
        if isinstance(spacing, int):
            return first, str(spacing * self._bytes)
        # Arrays that are spaced alike share the work of finding a place.
        if spacing is not array and spacing in self.columns:
            return first, self._first_row(spacing)[1]
        if array.length > 1 and out.lanes > 1:
            ends = (self._address(self.columns[array] + 1, out.real), first)
            numbers = (out.assign(f"ptrtoint ptr {end} to i64") for end in ends)
            stride = out.assign(f"sub i64 {', '.join(numbers)}")
        return first, stride

    # Tables. `%tables` holds the address and the length of each, and they are of doubles.

    def size(self, table: Value) -> str:
        """Its length, as a scalar i32."""
        return self._out.assign(f"trunc i64 {self._table_field(table, 1, 'i64')} to i32")

    def load_from_table(self, table: Value, index: Index) -> str:
        """0 where the index is outside it."""
        out, first, size = self._out, self._table_field(table, 0, "ptr"), self.size(table)
        if index.is_varying:
            indexes = f"{out.type('i32')} {index.name}"
            is_inside = out.assign(f"icmp ult {indexes}, {out.broadcast('i32', size)}")
            address = out.assign(f"getelementptr double, ptr {first}, {indexes}")
            number = self._masked("gather", "double", address, is_inside)
        else:
            out.declarations["@outside = private constant double 0.0"] = None
            is_inside = out.assign(f"icmp ult i32 {index.name}, {size}")
            address = out.assign(f"getelementptr double, ptr {first}, i32 {index.name}")
            address = out.assign(f"select i1 {is_inside}, ptr {address}, ptr @outside")
            number = out.broadcast("double", out.assign(f"load double, ptr {address}"))
        return out.convert(number, "double", out.real)

    def load_run_from_table(self, table: Value, start: str) -> str:
        """Its numbers from `start` on, one to a lane."""
        out, first = self._out, self._table_field(table, 0, "ptr")
        kind, starts = out.type("i32"), out.broadcast("i32", start)
        indexes = out.assign(f"add {kind} {starts}, {out.lane_numbers('i32')}")
        size = out.broadcast("i32", self.size(table))
        is_inside = out.assign(f"icmp ult {kind} {indexes}, {size}")
        address = out.assign(f"getelementptr double, ptr {first}, i32 {start}")
        return out.convert(self._masked("load", "double", address, is_inside), "double", out.real)

    def _table_field(self, table: Value, field: int, kind: str) -> str:
        address = self._out.assign(f"getelementptr i64, ptr %tables, i64 {2 * table.data + field}")
        return self._out.assign(f"load {kind}, ptr {address}")

    def _masked(self, action: str, element: str, address: str, mask: str) -> str:
        out = self._out
        pointer, suffix = (
            ("ptr", "p0") if action == "load" else (out.type("ptr"), f"v{out.lanes}p0")
        )
        return out.call(
            f"llvm.masked.{action}.{out.suffix(element)}.{suffix}",
            out.type(element),
            (pointer, address),
            ("i32", "1"),
            (out.flag, mask),
            (out.type(element), "zeroinitializer"),
        )
