"""Searches of a shared table, which an agent makes alone, with items in the lanes."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from gumption.native import rough
from gumption.native.codegen import CodeGenerator, unclamped
from gumption.native.ir import IRWriter
from gumption.native.jit import Target
from gumption.native.shortlists import Shortlist
from gumption.tape import Loop, Tape, Value
from gumption.tape.schedule import operands_from_outside

_SHORT_TABLE = 128  # items
_SELDOM = ', !prof !{!"branch_weights", i32 1, i32 100}'
_MINUS_INFINITY = "0xFFF0000000000000"


class SearchingGenerator(CodeGenerator):
    """Writes a pass over a tape, in which each search of a table calls a function of its own."""

    def _loop(self, loop: Loop) -> list[str]:
        """When every agent searches, they do so side by side, unless a shortlist may save work."""
        if not _is_search_of_tables(loop):
            return super()._loop(loop)
        out = self._out
        if out.lanes == 1 or self._mask:
            return self._search_alone(loop)
        if not Shortlist(loop, dict.fromkeys(operands_from_outside(loop))).tests:
            return super()._loop(loop)
        is_long = out.any(out.compare("olt", _SHORT_TABLE, self._get(loop.carried[0][1], out.real)))
        alone, together, after = (out.new_name() for _ in range(3))
        out.emit(f"br i1 {is_long}, label %{alone}, label %{together}")
        ways = []
        for block, search in ((alone, self._search_alone), (together, super()._loop)):
            out.start_block(block)
            names = search(loop)
            ways.append([f"[{name}, %{out.block}]" for name in names])
            out.emit(f"br label %{after}")
        out.start_block(after)
        return [out.assign(f"phi {out.number} {a}, {b}") for a, b in zip(*ways, strict=True)]

    def _search_alone(self, loop: Loop) -> list[str]:
        """Each agent that needs to searches by itself, with items in the lanes."""
        out = self._out
        given = operands_from_outside(loop)
        elements = ["i1" if value.is_flag else out.real for value in given]
        names = [self._get(*pair) for pair in zip(given, elements, strict=True)]
        shortlist = Shortlist(loop, dict.fromkeys(given))
        is_shared = out.lanes > 1 and bool(shortlist.tests)
        function = _Search(out, self._target, loop, shortlist if is_shared else None).define(given)
        offset = out.reserve(shortlist.size) if is_shared else 0
        noted = out.assign(f"getelementptr i8, ptr %workspace, i64 {offset}")
        found = out.assign(f"getelementptr i8, ptr %workspace, i64 {out.reserve(16 * out.lanes)}")
        mask = out.fetch(self._mask) if self._mask else out.literal("i1", 1)
        with out.each_lane(mask) as lane:
            arguments = [
                f"{element} {out.extract(element, name, lane)}"
                for name, element in zip(names, elements, strict=True)
            ]
            place = out.assign(f"getelementptr {out.real}, ptr {found}, i32 {lane}")
            score = out.assign(f"getelementptr {out.real}, ptr {place}, i32 {out.lanes}")
            arguments = ["ptr %tables", f"ptr {place}", f"ptr {score}", f"ptr {noted}", *arguments]
            out.emit(f"call void @{function}({', '.join(arguments)})")
        rows = {loop.carried[1][0]: 0, loop.carried[2][0]: out.lanes}
        results = []
        for _, variable in loop.results:
            address = out.assign(f"getelementptr {out.real}, ptr {found}, i32 {rows[variable]}")
            loaded = out.assign(f"load {out.number}, ptr {address}, align 1")
            results.append(out.assign(f"freeze {out.number} {loaded}"))
        return results


class _Search(SearchingGenerator):
    """Writes one agent's search of a table as a function."""

    def __init__(
        self, module: IRWriter, target: Target, loop: Loop, shortlist: Shortlist | None
    ) -> None:
        out = module.sibling(target.vector_bytes // (8 if module.real == "double" else 4))
        super().__init__(out, target, Tape((), loop.steps, ()), (), {}, "ptr %tables", _no_column)
        self._searched, self._shortlist = loop, shortlist
        self._given: Sequence[Value] = ()
        self._is_rough = False  # while it writes a bound on the score
        self._first = ""  # the item in the first lane

    def define(self, given: Sequence[Value]) -> str:
        """Its name. It takes the tables, where to store its answers, a shortlist, and `given`."""
        out, loop, self._given = self._out, self._searched, given
        parameters = ["ptr noalias %tables", "ptr %place", "ptr %score", "ptr %shortlist"]
        for value in given:
            element, name = self._element(value), f"%{out.new_name()}"
            parameters.append(f"{element} {name}")
            self._define(value, out.broadcast(element, name))
        size = self._get(loop.carried[0][1], out.real)
        place, score = self._scan_or_recall(size) if self._shortlist else self._scan(size)
        out.emit(f"store {out.real} {out.assign(f'sitofp i32 {place} to {out.real}')}, ptr %place")
        out.emit(f"store {out.real} {score}, ptr %score")
        out.emit("ret void")
        function = f"search_{out.new_name()}"
        out.declarations[out.functions(f"private void @{function}({', '.join(parameters)})")] = None
        return function

    def _scan_or_recall(self, size: str) -> tuple[str, str]:
        out, shortlist = self._out, self._shortlist
        assert shortlist
        keys = []
        for key in shortlist.keys:
            number = out.extract(
                "double", out.convert(self._get(key, out.real), out.real, "double"), "0"
            )
            keys.append(out.assign(f"bitcast double {number} to i64"))
        length = shortlist.length_for(out, keys)
        whole, listed, after = (out.new_name() for _ in range(3))
        nothing = f"[-1, %{out.block}]", f"[{_MINUS_INFINITY}, %{out.block}]"
        cases = f"i32 -1, label %{whole} i32 0, label %{after}"
        out.emit(f"switch i32 {length}, label %{listed} [{cases}]")
        ways = [nothing]
        for block, vectors in ((whole, None), (listed, length)):
            out.start_block(block)
            place, score = self._scan(size, vectors)
            ways.append((f"[{place}, %{out.block}]", f"[{score}, %{out.block}]"))
            out.emit(f"br label %{after}")
        out.start_block(after)
        places, scores = map(", ".join, zip(*ways, strict=True))
        return out.assign(f"phi i32 {places}"), out.assign(f"phi {out.real} {scores}")

    def _scan(self, size: str, listed: str | None = None) -> tuple[str, str]:
        """The best place, as an i32, and its score. Few passes find a better one.

        It goes through the first `listed` entries of the shortlist, or else the whole table.
        """
        shortlist, self._first = self._shortlist, f"%{self._out.new_name()}"
        out, loop, first = self._out, self._searched, self._first
        before, top, better, onward, after = out.block, *(out.new_name() for _ in range(4))
        counter, place, score, to_beat, entry = (f"%{out.new_name()}" for _ in range(5))
        count = out.assign(f"fptosi {out.real} {out.extract(out.real, size, '0')} to i32")
        out.emit(f"br label %{top}")
        out.start_block(top)
        head = len(out.lines)
        if shortlist and listed:
            out.emit(f"{first} = load i32, ptr {shortlist.entry(out, entry)}")
            start = out.broadcast(out.real, out.assign(f"sitofp i32 {first} to {out.real}"))
            counter = out.arithmetic("add", start, out.lane_numbers(out.real))
        self._share(first, "i32", 1)
        self._define(loop.counter, counter)
        for variable, _, _ in loop.carried[1:]:  # the score reads neither
            self._define(variable, to_beat)
        is_filtered = self._is_rough = out.real == "double" and rough.is_bounded_by_low_roots(loop)
        own = self._scores()
        next_entry = out.assign(f"add i32 {entry}, {1 if listed else self._note(entry)}")
        passed = out.block
        may_win = out.any(out.compare("ult", to_beat, own))
        out.emit(f"br i1 {may_win}, label %{better}, label %{onward}{_SELDOM}")

        out.start_block(better)
        self._is_rough = False
        own = self._scores() if is_filtered else own
        wins = f"{out.compare('olt', to_beat, own)}, {out.compare('olt', counter, size)}"
        own = out.select(out.assign(f"and {out.flag} {wins}"), own, to_beat)
        highest = out.broadcast(out.real, out.highest(own))
        lane = out.first_lane(out.compare("oeq", own, highest))
        found = out.extract(out.real, own, lane)
        is_new = out.assign(f"fcmp olt {out.real} {score}, {found}")
        here = out.assign(f"add i32 {first}, {lane}")
        changes = {
            place: ("i32", "-1", out.assign(f"select i1 {is_new}, i32 {here}, i32 {place}")),
            score: (out.real, _MINUS_INFINITY, found),
            to_beat: (out.number, out.constant(-inf), highest),
        }
        changed = out.block
        out.emit(f"br label %{onward}")

        out.start_block(onward)
        phis = {
            name: (kind, start, out.assign(f"phi {kind} [{name}, %{passed}], [{new}, %{changed}]"))
            for name, (kind, start, new) in changes.items()
        }
        phis[entry] = "i32", "0", next_entry
        if listed:
            goes_on = out.assign(f"icmp slt i32 {next_entry}, {listed}")
        else:
            later = out.arithmetic("add", counter, out.lanes)
            phis[counter] = out.number, out.lane_numbers(out.real), later
            phis[first] = "i32", "0", out.assign(f"add i32 {first}, {out.lanes}")
            goes_on = out.assign(f"icmp slt i32 {phis[first][2]}, {count}")
        out.emit(f"br i1 {goes_on}, label %{top}, label %{after}")
        out.lines[head:head] = [
            f"  {name} = phi {kind} [{start}, %{before}], [{later}, %{onward}]"
            for name, (kind, start, later) in phis.items()
        ]
        out.start_block(after)
        if shortlist and not listed:
            shortlist.close(out, next_entry)
        return phis[place][2], phis[score][2]

    def _note(self, entry: str) -> str:
        """Put this vector on the shortlist. If any item passes it stays, and this gives 1."""
        out = self._out
        if self._shortlist is None:
            return "0"
        passes = out.literal("i1", 1)
        for flag, must_hold in self._shortlist.tests:
            holds = self._get(flag, "i1")
            passes = out.assign(
                f"and {out.flag} {passes}, {holds if must_hold else self._negation(holds)}"
            )
        out.emit(f"store i32 {out.fetch(self._first)}, ptr {self._shortlist.entry(out, entry)}")
        return out.assign(f"zext i1 {out.any(passes)} to i32")

    def _scores(self) -> str:
        assert self._searched.score is not None
        self._write(self._searched.steps)
        return self._get(self._searched.score, self._out.real)

    def _operation(self, value: Value) -> str:
        if value.op == "sqrt" and self._is_rough:
            return rough.low_root(self._out, self._get(value.args[0], "double"))
        return super()._operation(value)

    def _element_of(self, array: Value, index: Value) -> str:
        """The items of one pass lie side by side, from the counter or from an offset plus it."""
        out, counter, start = self._out, self._searched.counter, self._out.fetch(self._first)
        bare = unclamped(array, index)  # a table reads as 0 outside its length
        if bare.op == "add" and bare.args[1] is counter and bare.args[0] in self._given:
            offset = out.extract("i32", self._get(bare.args[0], "i32"), "0")
            start = out.assign(f"add i32 {offset}, {start}")
        elif bare is not counter:
            return super()._element_of(array, index)
        return self._arrays.load_run_from_table(array, start)


def _no_column(column: int, element: str) -> str:
    raise AssertionError("a search is given its values, and reads no column")


def _is_search_of_tables(loop: Loop) -> bool:
    """Whether it is a search that reads none of an agent's own arrays."""
    return loop.score is not None and not any(v.length for v in operands_from_outside(loop))
