"""Making the edits of one version of a brain again in another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gumption.formats.brain.editing import Value
from gumption.model.text import number_text
from gumption.studio.editing.values import (
    WITH_VERTICES,
    Address,
    Written,
    describe_address,
    names_of,
)
from gumption.studio.editing.version import Version
from gumption.support.errors import BrainError

_REVERSIBLE = ("ramp", "arc", "concave")  # which rise or fall, by the order of their two numbers

Vertex = tuple[Value, Value]


class Edit(NamedTuple):
    address: Address
    fingerprint: str
    old: Value
    new: Value

    def __str__(self) -> str:
        return f"{describe_address(self.address)}: {value_text(self.old)} → {value_text(self.new)}"


class Merge(NamedTuple):
    version: Version  # with the edits that fit
    made: dict[Edit, Address]  # those, and where each was made
    conflicts: dict[Edit, Value]  # made, over this value, which had also been changed
    misfits: dict[Edit, str]  # not made, and why


def edits_between(old: Version, new: Version) -> list[Edit]:
    return [
        Edit(address, was.fingerprint, was.value, now.value)
        for address, was in old.values.items()
        if (now := new.values.get(address, was)).value != was.value
    ]


def merged(edits: Iterable[Edit], version: Version) -> Merge:
    namesakes: dict[Address, dict[Address, Written]] = defaultdict(dict)
    for address, written in version.values.items():
        namesakes[names_of(address)][address] = written
    targets, misfits = {}, {}
    for edit in edits:
        candidates = namesakes[names_of(edit.address)]
        if not candidates:
            misfits[edit] = "the file no longer has it"
        elif target := _found(edit, candidates):
            targets[edit] = target
        else:
            misfits[edit] = "the file has changed so that it cannot be told from others like it"
    for edit in _turning(targets, version):
        del targets[edit]
        misfits[edit] = "the file has changed that term too, and the two would turn it round"
    result, refused = _with_those_that_load(targets, version)
    made = {edit: address for edit, address in targets.items() if edit not in refused}
    conflicts = {
        edit: theirs
        for edit, address in made.items()
        if (theirs := version.values[address].value) not in (edit.old, edit.new)
    }
    return Merge(result, made, conflicts, misfits | refused)


def _found(edit: Edit, candidates: dict[Address, Written]) -> Address | None:
    """Which of the values that have the edit's names is the one that it changed."""
    addresses = list(candidates)
    if names_of(edit.address)[-1] in ("x", "degree") and edit.address[3] in WITH_VERTICES:
        index = _same_vertex(edit, _vertices(candidates[addresses[0]].fingerprint))
        found = [a for a in addresses if int(candidates[a].position[-1]) // 2 == index]
    elif addresses == [edit.address] and edit.address == names_of(edit.address):
        found = addresses
    else:
        found = [a for a in addresses if candidates[a].fingerprint == edit.fingerprint]
    return found[0] if len(found) == 1 else None


def _same_vertex(edit: Edit, now: list[Vertex]) -> int | None:
    """The index of the edit's vertex among those that its term has now, if that is certain."""
    was = _vertices(edit.fingerprint)
    place, count = edit.address[5:] or (1, 1)
    index = int(place) - 1
    if len(was) != count:  # some are not plain numbers, or the draft kept only this one
        if was == now:
            return _nth_number(edit, now, index)
        return index if len(now) == count and was == [now[index]] else None
    if len(now) == len(was):
        changed = [k for k, vertex in enumerate(was) if vertex != now[k]]
        return index if index not in changed or changed == [index] else None
    fewer, more = sorted((was, now), key=len)
    only_came_or_went = [vertex for vertex in more if vertex in fewer] == fewer
    is_certain = only_came_or_went and was.count(was[index]) == now.count(was[index]) == 1
    return now.index(was[index]) if is_certain else None


def _nth_number(edit: Edit, vertices: list[Vertex], n: int) -> int:
    """The index of the nth vertex that has a plain number in the edit's role."""
    role = ("x", "degree").index(str(edit.address[4]))
    return [k for k, vertex in enumerate(vertices) if vertex[role] is not None][n]


def _turning(targets: dict[Edit, Address], version: Version) -> Iterator[Edit]:
    """Edits to one end of a slope whose other end has moved, so that it would face another way."""
    by_term: dict[Address, list[Edit]] = defaultdict(list)
    for edit, address in targets.items():
        if address[0] == "term" and address[3] in _REVERSIBLE:
            by_term[address[:3]].append(edit)
    for edits in by_term.values():
        mine = term_numbers(edits[0].fingerprint)
        theirs = term_numbers(version.values[targets[edits[0]]].fingerprint)
        both = list(theirs)
        for edit in edits:
            index = int(version.values[targets[edit]].position[-1])
            mine[index] = both[index] = edit.new
        directions = {_rises(ends) for ends in (mine, theirs, both)}
        if both != mine and directions not in ({True}, {False}):
            yield from edits


def _rises(ends: list[Value]) -> bool | None:
    first, last = ends
    return first < last if isinstance(first, float) and isinstance(last, float) else None


def term_numbers(fingerprint: str) -> list[Value]:
    """A term's numbers, with None for each that is a name or a formula."""
    words = fingerprint.strip("[]").split(", ")
    return [None if word == "None" else float(word) for word in words]


def _vertices(fingerprint: str) -> list[Vertex]:
    numbers = term_numbers(fingerprint)
    return list(zip(numbers[::2], numbers[1::2], strict=False))


def _with_those_that_load(
    targets: dict[Edit, Address], version: Version
) -> tuple[Version, dict[Edit, str]]:
    try:
        return version.with_values({a: edit.new for edit, a in targets.items()}), {}
    except BrainError:
        refused = dict.fromkeys(targets, "")
    count = 0
    while count != len(refused):  # one point of a term may make room for another
        count = len(refused)
        for edit in list(refused):
            try:
                version = version.with_values({targets[edit]: edit.new})
                del refused[edit]
            except BrainError as error:
                refused[edit] = error.cause
    return version, refused


def value_text(value: Value) -> str:
    if value is None:
        return "no rule"
    return value if isinstance(value, str) else number_text(value)
