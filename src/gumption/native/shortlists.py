"""Sharing work between agents who search a table for the same kind of item.

When beds are short, a whole town asks in every step for the nearest that is free. Which items pass
such a test is the same for all of them. So the first to search notes the vectors of the table that
hold any, and those who ask the same go through just these. Results do not change.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from math import inf

from gumption.native.ir import IRWriter
from gumption.tape import Loop, Value

_MOST_VECTORS = 1024


class Shortlist:
    """In memory: its length plus one, or 0 if there is none; the keys; each vector's first item."""

    def __init__(self, search: Loop, given: Collection[Value]) -> None:
        assert search.score is not None
        score, tests = search.score, list[tuple[Value, bool]]()
        while score not in given and _can_rule_out(score):
            must_hold = score.args[2].constant == -inf
            tests += _clauses(score.args[0], must_hold, given)
            score = score.args[1 if must_hold else 2]
        # What the score itself reads, such as a position, differs from agent to agent.
        own = _read_by([score], given)
        self.tests = [test for test in tests if own.isdisjoint(_read_by([test[0]], given))]
        read = _read_by([flag for flag, _ in self.tests], given)
        self.keys = [value for value in given if value in read]
        self.size = 8 * (1 + len(self.keys)) + 4 * (_MOST_VECTORS + 1)  # bytes

    def length_for(self, out: IRWriter, keys: Sequence[str]) -> str:
        """Its length if it was made for these keys, and else −1. They then become its keys."""
        stored = out.assign("load i32, ptr %shortlist")
        for index, key in enumerate(keys, 1):
            address = out.assign(f"getelementptr i64, ptr %shortlist, i32 {index}")
            is_same = out.assign(f"icmp eq i64 {key}, {out.assign(f'load i64, ptr {address}')}")
            stored = out.assign(f"select i1 {is_same}, i32 {stored}, i32 0")
            out.emit(f"store i64 {key}, ptr {address}")
        return out.assign(f"sub i32 {stored}, 1")

    def entry(self, out: IRWriter, index: str) -> str:
        """The address of an entry. Those past the last share a spare one."""
        index = out.call("llvm.umin.i32", "i32", ("i32", index), ("i32", str(_MOST_VECTORS)))
        entries = out.assign(f"getelementptr i64, ptr %shortlist, i32 {1 + len(self.keys)}")
        return out.assign(f"getelementptr i32, ptr {entries}, i32 {index}")

    def close(self, out: IRWriter, length: str) -> None:
        fits = out.assign(f"icmp ule i32 {length}, {_MOST_VECTORS}")
        stored = out.assign(f"select i1 {fits}, i32 {out.assign(f'add i32 {length}, 1')}, i32 0")
        out.emit(f"store i32 {stored}, ptr %shortlist")


def _can_rule_out(score: Value) -> bool:
    return score.op == "select" and -inf in (score.args[1].constant, score.args[2].constant)


def _clauses(
    flag: Value, must_hold: bool, given: Collection[Value]
) -> Iterator[tuple[Value, bool]]:
    if flag.op == "and" and must_hold and flag not in given:
        for operand in flag.args:
            yield from _clauses(operand, must_hold, given)
    else:
        yield flag, must_hold


def _read_by(values: Sequence[Value], given: Collection[Value]) -> set[Value]:
    seen, pending = set(values), list(values)
    while pending:
        if (value := pending.pop()) not in given:
            pending += (arg for arg in value.args if arg not in seen)
            seen.update(value.args)
    return seen.intersection(given)
