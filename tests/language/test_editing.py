"""The editor behind evolution's write-back and the studio's saving."""

from dataclasses import replace

import pytest

import gumption
from gumption.formats.brain.editing import edited
from gumption.model import Number, rewrite, walk

TEXT = """\
param k = 0.50 in -9..9      # keep me
input a 0..1
  lo   ramp 1 0              # falls
  hi   ramp 0 1
output y by sum
output z = 2 ^ k + 1
table y from a, a
       lo   hi   # top
  lo   1    -    # first
  hi   -3   4
"""


@pytest.fixture
def model():
    return gumption.loads(TEXT).model


def test_numbers_change_and_comments_keep_their_column(model):
    k, a = model.named["k"], model.named["a"]
    values = {k.value.place: -1.125, a.terms[0].parameters[0].place: 0.75}
    assert edited(model.source, values) == TEXT.replace(
        "0.50 in -9..9  ", "-1.125 in -9..9"
    ).replace("ramp 1 0   ", "ramp 0.75 0")


def test_setting_every_value_to_itself_changes_nothing(model):
    values = {part.place: part.value for part in walk(model) if isinstance(part, Number)}
    assert len(values) == 10
    assert edited(model.source, values) == TEXT


def test_a_negative_base_gets_brackets(model):
    base = model.named["z"].value.arguments[0].arguments[0]
    text = edited(model.source, {base.place: -3, model.named["k"].value.place: 2})
    assert gumption.loads(text)(0).z == 10


def test_a_longer_cell_widens_its_column(model):
    cells = model.parts[-1].table.cells
    text = edited(
        model.source, {cells[0].place: 0.03125, cells[1].place: "k", cells[3].place: None}
    )
    assert text.splitlines()[-3:] == [
        "       lo       hi  # top",
        "  lo   0.03125  k  # first",
        "  hi   -3       -",
    ]


def test_a_table_of_tabs_keeps_them():
    model = gumption.loads(TEXT.replace("1    -", "1\t-")).model
    text = edited(model.source, {model.parts[-1].table.cells[0].place: 123456})
    assert "  lo   123456\t-" in text


def test_a_place_from_another_text_is_refused(model):
    other = gumption.loads("# moved\n" + TEXT).model
    with pytest.raises(gumption.BrainError, match="not written in"):
        edited(model.source, {other.named["k"].value.place: 1})
    with pytest.raises(gumption.BrainError, match="no number"):
        edited(model.source, {model.named["k"].place: 1})


HEAD = "input a\noutput y\nnet n from a, 1 to y   # the net\n"
ROWS = "  layer 2 relu\n    1 2 3   # first\n    4, 5,\n      6\n  layer 1\n    7 8 9\n"


@pytest.mark.parametrize(
    "body", [ROWS, "  seed 4  # first\n  layer 2 relu\n  layer 1\n", '  weights "w" # first\n']
)
def test_new_weights_are_written_inline_wherever_the_old_came_from(tmp_path, body):
    (tmp_path / "w").write_text("gumption weights 1\ninputs 2\n" + ROWS)
    (tmp_path / "n.brain").write_text(HEAD + body + "output z = 1 # after\n")
    model = gumption.load(tmp_path / "n.brain").model
    old = model.parts[2]
    layers = [
        rewrite(layer, lambda p: Number(-p.value / 3) if isinstance(p, Number) else p)
        for layer in old.layers
    ]
    new = replace(old, layers=tuple(layers))
    text = edited(model.source, networks=[new])
    assert gumption.loads(text).model.parts[2] == new
    assert all(comment in text for comment in ("# the net", "# first", "# after"))
    assert "seed" not in text and "weights" not in text
