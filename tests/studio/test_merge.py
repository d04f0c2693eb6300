"""Unsaved edits under edits made elsewhere, and after the studio has ended."""

import random
import shutil
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import pytest

import gumption
from gumption.studio import commands
from gumption.studio.editing import document as documents
from gumption.studio.editing import merge
from gumption.studio.editing.document import Document
from gumption.studio.editing.merge import Edit
from gumption.studio.session import Session
from gumption.studio.status import describe_status
from tests.studio.helpers import SHIP

BOOST = ("param", "boost")
RIGHT = ("term", "gap", "near", "triangle", "right")
CELL = ("table", "burn", "fuel is low and gap is near")
GLOW = """\
output glow 0..10 by average default 0
  off   singleton 0
  full  singleton 10
table glow from gap, fuel
        low   high
  near  off   off
  far   off   off

"""


def merged(ship, edits, theirs):
    document = Document(gumption.load(ship))
    document.edit(edits)
    ship.write_text(theirs)
    document.follow()
    document.merge_newer()
    document.save()
    return ship.read_text(), list(map(str, document.misfits))


@pytest.mark.parametrize("above", [GLOW, "rules\n  if gap is far then burn is off\n\n"])
def test_a_cell_stays_in_its_table_when_rules_are_added_above(ship, above):
    theirs = SHIP.replace("table burn", above + "table burn")
    expected = theirs.replace("near  off   half", "near  full  half")
    assert merged(ship, {CELL: "full"}, theirs) == (expected, [])


def test_a_point_of_a_shape_that_has_gone_is_named_and_the_rest_applied(ship):
    theirs = SHIP.replace("triangle 0 20 60 ", "trapezoid 0 20 30 60 ")
    assert merged(ship, {RIGHT: 55.0, BOOST: 7.0}, theirs) == (
        theirs.replace("boost = 2", "boost = 7"),
        ["right of the triangle 'near' of gap: 60 → 55"],
    )


def test_a_value_that_the_new_file_refuses_is_named_and_the_rest_applied(ship):
    theirs = SHIP.replace("full", "flat")
    assert merged(ship, {CELL: "full", RIGHT: 55.0}, theirs) == (
        theirs.replace("20 60", "20 55"),
        ["burn when fuel is low and gap is near: off → full"],
    )


def test_points_that_only_fit_in_one_order_are_applied_beside_a_misfit(ship):
    shape = {(*RIGHT[:-1], name): x for name, x in (("left", 70), ("peak", 80), ("right", 90))}
    theirs = SHIP.replace("2 in 0..10", "2 in 0..05")
    text, misfits = merged(ship, shape | {BOOST: 7.0}, theirs)
    assert ("triangle 70 80 90" in text, misfits) == (True, ["boost: 2 → 7"])


VERTEX = ("term", "a", "t", "points", "x", 3, 4)
ZERO_AT = ("term", "a", "t", "ramp", "zero_at")
POINTS = "points 1 0, 4 1, 6 1, 9 0"


def brain_with(term):
    return f"input a 0..40\n  t {term}\noutput y = a is t\n"


@pytest.mark.parametrize("route", ["apply", "restore", "typed"])
@pytest.mark.parametrize(
    ("term", "edit", "theirs", "expected"),
    [
        (POINTS, {VERTEX: 7.0}, "points 3 0, 6 1, 8 1, 9 0", None),
        (POINTS, {VERTEX: 7.0}, "points 3 0, 6 1, 8 1, 9 0, 10 0", None),
        (POINTS, {VERTEX: 7.0}, "points 2 0, 4 1, 6 1, 12 0", "points 2 0, 4 1, 7 1, 12 0"),
        (POINTS, {VERTEX: 7.0}, "points 1 0, 4 1, 5 1, 9 0", "points 1 0, 4 1, 7 1, 9 0"),
        (POINTS, {VERTEX: 7.0}, "points 1 0, 6 1, 9 0", "points 1 0, 7 1, 9 0"),
        ("ramp 30 5", {ZERO_AT: 15.0}, "ramp 30 20", None),
        ("ramp 30 5", {ZERO_AT: 15.0}, "ramp 5 30", None),
        ("arc 30 5", {(*ZERO_AT[:3], "arc", "zero_at"): 15.0}, "arc 30 20", None),
        ("ramp 30 5", {ZERO_AT: 15.0}, "ramp 30 10", "ramp 15 10"),
        (
            "ramp 30 5",
            {ZERO_AT: 2.0},
            "ramp 30 5 # turned on purpose",
            "ramp 2 5 # turned on purpose",
        ),
    ],
)
def test_a_term_that_both_changed_is_merged_only_if_that_is_certain(
    ship, route, term, edit, theirs, expected
):
    ship.write_text(brain_with(term))
    session = Session.of_brain(gumption.load(ship), 1)
    document = session.document
    if route != "typed":
        document.edit(edit)
        document.keep_draft()
    ship.write_text(brain_with(theirs))
    document.follow()
    if route == "apply":
        document.merge_newer()
    elif route == "restore":
        (document := Document(gumption.load(ship))).restore()
    else:
        with nullcontext() if expected else pytest.raises(gumption.BrainError, match="not made"):
            commands.edit(session, list(edit.items()), revision=0)
    assert document.current.source.text == brain_with(expected or theirs)
    assert bool(document.misfits) == (expected is None and route != "typed")


def test_a_draft_that_kept_only_its_own_vertex_is_not_moved_to_another(ship):
    edit = Edit(VERTEX, "[6.0, 1.0]", 6.0, 7.0)
    for term, fits in ((POINTS, True), ("points 3 0, 6 1, 8 1, 9 0", False)):
        ship.write_text(brain_with(term))
        assert bool(merge.merged([edit], Document(gumption.load(ship)).current).made) == fits


def test_both_versions_can_be_kept(ship):
    session = Session.of_brain(gumption.load(ship), 1)
    session.document.edit({BOOST: 7.0})
    ship.write_text(theirs := SHIP.replace("boost = 2", "boost = 3"))
    session.poll()
    assert describe_status(session)["file"]["offered"] == [
        {"text": "boost: 2 → 7", "problem": "the file says 3"}
    ]
    commands.save_copy(session)
    assert ship.read_text() == session.document.current.source.text == theirs
    assert gumption.load(ship.with_name("ship-2.brain")).params == {"boost": 7}


@pytest.mark.parametrize("broken", ["output two = 1 +\n", None])
def test_mending_a_newly_used_file_clears_the_mistake(ship, broken, monkeypatch):
    monkeypatch.setattr(documents, "_RETRY_SHARE", float("inf"))
    document, part = Document(gumption.load(ship)), ship.with_name("part.brain")
    if broken:
        part.write_text(broken)
    ship.write_text(SHIP + 'use "part.brain"\noutput two = part.two\n')
    document.follow()
    assert document.mistake
    part.write_text("output two = 1 + 1\n")
    document.follow()
    assert (document.mistake, document.current.brain(0, 0).two) == (None, 2)

    document.edit({BOOST: 7.0})
    part.write_text("output two = 22\n")
    document.follow()
    assert document.current.brain(1, 0)[1:] == (7, 22)


@pytest.mark.parametrize("load", [gumption.load, lambda path: gumption.loads(path.read_text())])
def test_unsaved_edits_are_offered_until_they_are_restored_and_saved(
    ship, load, draft_folder, monkeypatch
):
    monkeypatch.chdir(ship.parent)
    for edits in ({BOOST: 7.0}, {CELL: None}):  # the second run ignores the first one's offer
        document = Document(load(ship))
        document.edit(edits)
        document.keep_draft()
    document = Document(load(ship))
    assert not document.is_edited
    document.restore()
    document.restore()
    expected = SHIP.replace("boost = 2", "boost = 7").replace("near  off ", "near  -   ")
    assert document.save().read_text() == expected
    document.keep_draft()
    assert list(draft_folder.iterdir()) == []


def test_version_1_of_unsaved_edits_is_read_and_a_damaged_file_is_left_alone(ship, caplog):
    path = Document(gumption.load(ship)).draft.path
    shutil.copy(Path(__file__).parents[1] / "promises/saved/unsaved-edits-1.json", path)
    (damaged := path.with_stem(path.stem + "0")).write_bytes(path.read_bytes()[:-9])
    document = Document(gumption.load(ship))
    document.restore()
    assert document.current.source.text == (
        SHIP.replace("boost = 2", "boost = 7")
        .replace("20 60", "20 55")
        .replace("near  off ", "near  -   ")
    )
    assert damaged.exists()
    assert damaged.name in caplog.text


class Slot:
    """A number in a random brain. It is the same object wherever an edit moves it."""

    def __init__(self, numbers):
        self.value = next(numbers)

    def __str__(self):
        return str(self.value)


class RandomBrain:
    def __init__(self, rng):
        self.rng, self.numbers, self.names = rng, count(10, 10), (f"n{k}" for k in count())
        self.params = {next(self.names): self.slot() for _ in range(3)}
        self.terms = {v: [self.term() for _ in range(2)] for v in "ab"}
        self.tables = [self.table(output) for output in "xy"]
        self.blocks = 0
        self.grown, self.moved = [], []  # terms with a new vertex, and changed numbers
        self.unsure = set()  # slots that a merge may fairly fail to find

    def slot(self):
        return Slot(self.numbers)

    def term(self):
        shape = self.rng.choice(["triangle", "trapezoid", "points"])
        slots = [self.slot() for _ in range(4 if shape == "trapezoid" else 3)]
        return {"name": next(self.names), "shape": shape, "slots": slots}

    def table(self, output):
        pairs = [frozenset((id(a), id(b))) for a in self.terms["a"] for b in self.terms["b"]]
        return {"output": output, "axes": "ab", "cells": {pair: self.slot() for pair in pairs}}

    def slots(self):
        points = [s for terms in self.terms.values() for term in terms for s in term["slots"]]
        return [*self.params.values(), *points, *self.cells()]

    def cells(self):
        return [slot for table in self.tables for slot in table["cells"].values()]

    def change(self):
        rng = self.rng
        terms, table = self.terms[rng.choice("ab")], rng.choice(self.tables)
        term = rng.choice(terms)
        match rng.randrange(9):
            case 0:
                self.tables.insert(0, self.table(output := rng.choice("xyz")))
                twins = [t for t in self.tables if t["output"] == output]
                self.unsure.update(s for t in twins for s in t["cells"].values())
            case 1:
                rng.shuffle(self.tables)
                terms.reverse()
            case 2:
                table["axes"] = table["axes"][::-1]
            case 3:
                self.blocks += 1
            case 4:
                term["name"] = next(self.names)
                self.unsure.update([*term["slots"], *self.cells()])
            case 5 if term["shape"] != "trapezoid":  # a new second vertex, or a flat top
                term["slots"].insert(1, new := self.slot())
                new.value = (term["slots"][0].value + term["slots"][2].value) / 2
                self.grown.append(term)
                if term["shape"] == "triangle":
                    term["shape"] = "trapezoid"
                    self.unsure.update(term["slots"])
            case 6:
                kept = list(self.params.items())[1:]
                self.params = {next(self.names): self.slot(), **dict(reversed(kept))}
            case _:
                (slot := rng.choice(self.slots())).value += 0.25
                self.moved.append(slot)
        for term in self.terms["a"] + self.terms["b"]:
            moved = [slot for slot in term["slots"] if slot in self.moved]
            if term["shape"] == "points" and moved:
                self.unsure.update(term["slots"] if term in self.grown else moved)

    def text(self):
        lines = [f"param {name} = {slot}" for name, slot in self.params.items()]
        for variable, terms in self.terms.items():
            lines.append(f"input {variable} 0..1000")
            for term in terms:
                numbers = [f"{s} 1" if term["shape"] == "points" else str(s) for s in term["slots"]]
                joined = (", " if term["shape"] == "points" else " ").join(numbers)
                lines.append(f"  {term['name']} {term['shape']} {joined}")
        lines += [f"output {name} default 0" for name in "xyz"]
        lines += ["rules\n  if a > 5 then z is 1"] * self.blocks
        for table in self.tables:
            rows, columns = (self.terms[axis] for axis in table["axes"])
            lines.append(f"table {table['output']} from {', '.join(table['axes'])}")
            lines.append("      " + " ".join(term["name"] for term in columns))
            for row in rows:
                cells = (table["cells"][frozenset((id(row), id(c)))] for c in columns)
                lines.append(f"  {row['name']} {' '.join(map(str, cells))}")
        return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(40))
def test_no_value_lands_anywhere_but_where_it_was_set(seed, tmp_path):
    brain, path = RandomBrain(rng := random.Random(seed)), tmp_path / "random.brain"
    if seed % 4 == 0:
        brain.tables.append(brain.table("x"))
        brain.unsure.update(brain.cells())
    path.write_text(brain.text())
    document = Document(gumption.load(path))
    addresses = {written.value: address for address, written in document.current.values.items()}
    mine = {slot: slot.value + 1 for slot in rng.sample(brain.slots(), 8)}
    document.edit({addresses[slot.value]: float(new) for slot, new in mine.items()})
    for _ in range(4):
        brain.change()
    path.write_text(brain.text() + "# Changed.\n")
    document.follow()
    assert document.merge_newer()

    left_out = {edit.new for edit in document.misfits}
    for slot, new in mine.items():
        if slot not in brain.slots():
            assert new in left_out
        elif new in left_out:
            assert slot in brain.unsure
        else:
            slot.value = new
    assert gumption.load(document.save()).model.parts == gumption.loads(brain.text()).model.parts
