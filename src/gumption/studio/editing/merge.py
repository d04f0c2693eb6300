"""Making the edits of one version of a brain again in another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gumption.formats.brain.editing import Value
from gumption.model.text import number_text
from gumption.studio.editing.values import Address, describe_address, names_of
from gumption.studio.editing.version import Version
from gumption.support.errors import BrainError


class Edit(NamedTuple):
    address: Address
    fingerprint: str
    old: Value
    new: Value

    def __str__(self) -> str:
        return f"{describe_address(self.address)}: {_text(self.old)} → {_text(self.new)}"


class Merge(NamedTuple):
    version: Version  # with the edits that fit
    conflicts: dict[Edit, str]  # made, over a value that had also been changed
    misfits: dict[Edit, str]  # not made, and why


def edits_between(old: Version, new: Version) -> list[Edit]:
    pairs = ((address, was, new.values.get(address, was)) for address, was in old.values.items())
    return [Edit(a, w.fingerprint, w.value, n.value) for a, w, n in pairs if n.value != w.value]


def merged(edits: Iterable[Edit], version: Version) -> Merge:
    namesakes: dict[Address, list[Address]] = defaultdict(list)
    for address in version.values:
        namesakes[names_of(address)].append(address)
    targets, misfits = {}, {}
    for edit in edits:
        found = namesakes[names_of(edit.address)]
        if found != [edit.address] or edit.address != names_of(edit.address):
            found = [a for a in found if version.values[a].fingerprint == edit.fingerprint]
        if len(found) == 1:
            targets[edit] = found[0]
        elif namesakes[names_of(edit.address)]:
            misfits[edit] = "it cannot be told from others like it"
        else:
            misfits[edit] = "the file no longer has it"
    result, refused = _with_those_that_load(targets, version)
    conflicts = {
        edit: f"the file says {_text(theirs)}"
        for edit, address in targets.items()
        if (theirs := version.values[address].value) not in (edit.old, edit.new)
        and edit not in refused
    }
    return Merge(result, conflicts, misfits | refused)


def _with_those_that_load(
    targets: dict[Edit, Address], version: Version
) -> tuple[Version, dict[Edit, str]]:
    try:
        return version.with_values({a: edit.new for edit, a in targets.items()}), {}
    except BrainError:
        refused = dict.fromkeys(targets, "")
    count = 0
    while count != (count := len(refused)):  # one point of a term may make room for another
        for edit in list(refused):
            try:
                version = version.with_values({targets[edit]: edit.new})
                del refused[edit]
            except BrainError as error:
                refused[edit] = error.cause
    return version, refused


def _text(value: Value) -> str:
    return "no rule" if value is None else value if isinstance(value, str) else number_text(value)
