import shutil

import pytest

import gumption
from gumption import BrainError
from gumption.studio.editing import disk
from gumption.studio.editing.document import Document
from tests.studio.helpers import SHIP

BOOST = ("param", "boost")


def opened(path, **options):
    return Document(gumption.load(path, **options))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", ""),
        ("cp1252", ""),
    ],
)
def test_saving_keeps_the_encoding_and_line_ends(ship, encoding, mark, end):
    text = mark + SHIP.replace("by hand", "by Zoë – twice").replace("\n", end)
    ship.write_bytes(text.encode(encoding))
    document = opened(ship)
    document.edit({BOOST: 7.0})
    document.save()
    assert ship.read_bytes() == text.replace("boost = 2", "boost = 7").encode(encoding)
    assert not document.is_edited


def test_undo_reaches_back_past_a_save(ship):
    document = opened(ship)
    document.edit({BOOST: 7.0})
    document.save()
    document.undo()
    document.save()
    assert ship.read_text() == SHIP


def test_a_long_value_in_the_middle_of_a_drag_leaves_no_trace(ship):
    document = opened(ship)
    for value in (2.123456789012, 3.0):
        document.edit({BOOST: value}, gesture="drag")
    assert document.current.source.text == SHIP.replace("boost = 2", "boost = 3")
    assert len(document.past) == 1


@pytest.mark.parametrize("theirs", [SHIP + "# More.\n", SHIP + "half a thought\n"])
def test_a_newer_file_is_not_overwritten_whether_or_not_it_loads(ship, theirs):
    document = opened(ship)
    document.edit({BOOST: 7.0})
    ship.write_text(theirs)
    with pytest.raises(BrainError, match="changed elsewhere"):
        document.save()
    assert ship.read_text() == theirs
    assert document.current.brain.params["boost"] == 7
    assert list(ship.parent.iterdir()) == [ship]


def test_a_change_while_the_save_is_being_written_wins(ship, monkeypatch):
    replacing = disk.replacing
    monkeypatch.setattr(disk, "replacing", lambda p: (ship.write_text("theirs"), replacing(p))[1])
    with pytest.raises(BrainError, match="changed elsewhere"):
        disk.overwrite(ship, SHIP, "mine")
    assert ship.read_text() == "theirs"


def test_undo_cannot_lead_back_over_an_edit_from_elsewhere(ship):
    document = opened(ship)
    document.edit({BOOST: 7.0})
    ship.write_text(SHIP + "# More.\n")
    document.follow()
    document.take_newer()
    document.undo()
    assert document.current.source.text == SHIP + "# More.\n"


def test_a_file_that_vanishes_is_reported_and_can_be_saved_again(ship):
    document = opened(ship)
    ship.unlink()
    document.follow()
    assert "cannot be read" in document.mistake.error.cause
    document.save()
    assert ship.read_text() == SHIP
    assert document.mistake is None


def test_a_used_file_is_followed_but_never_edited(ship):
    outer = ship.with_name("outer.brain")
    outer.write_text('input gap\ninput fuel\nuse "ship.brain"\noutput speed = ship.speed\n')
    document = opened(outer)
    with pytest.raises(BrainError, match="not written in this file"):
        document.edit({("param", "ship.boost"): 3.0})
    ship.write_text(SHIP.replace("boost = 2", "boost = 10"))
    document.follow()
    assert document.current.brain(gap=3, fuel=0).speed == 30


def test_another_format_is_saved_as_a_new_file_beside_it(tmp_path):
    original, taken = tmp_path / "thrust.fll", tmp_path / "thrust.brain"
    gumption.load(gumption.example("thrust")).save(original)
    lines = original.read_text().splitlines()
    rules = [line for line in lines if "rule:" in line]
    original.write_text("\n".join([*(line for line in lines if line not in rules), *rules[::-1]]))
    taken.write_text("someone's work")
    before = original.read_bytes()

    document = opened(original)
    cell = document.current.addresses["cell", 0, "near", "weak"]
    document.edit({cell: "full"})
    copy = document.save()
    assert copy == tmp_path / "thrust-2.brain"
    assert gumption.load(copy)(150, 1.5).thrust == pytest.approx(8)  # the middle of `full`
    document.edit({cell: "off"})
    assert document.save() == copy
    assert gumption.load(copy)(150, 1.5).thrust == pytest.approx(1)
    assert (original.read_bytes(), taken.read_text()) == (before, "someone's work")


def test_an_example_and_a_brain_made_in_code_are_saved_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = gumption.example("guard")
    text, document = example.read_text(), opened(example)
    document.edit({("param", "panic_below"): 45.0})
    assert document.save().read_text() == text.replace("panic_below = 30", "panic_below = 45")
    assert example.read_text() == text

    made = Document(gumption.loads('brain "../up"\n' + SHIP))
    assert made.save() == tmp_path / "up.brain"


def test_the_options_that_a_file_was_loaded_with_are_used_again(ship):
    odd = shutil.copy(ship, ship.with_suffix(".txt"))
    document = opened(odd, format="brain")
    odd.write_text(SHIP.replace("boost = 2", "boost = 10"))
    document.follow()
    assert document.current.brain.params["boost"] == 10
