import numpy as np
import pytest
from click.testing import CliRunner

import gumption
from gumption import formats
from gumption import model as m
from gumption.cli import main
from gumption.support.errors import Source
from tests.formats import corpus
from tests.random_models import random_brain, random_inputs, random_model, random_table


def assert_survives(model, steps=1):
    """The same model comes back, or failing that one with the same answers, bit for bit."""
    text = formats.write(model, "brain")
    again = formats.read(Source("again", text), "brain")
    assert formats.write(again, "brain") == text
    if again == model:
        return
    crowds = [gumption.Brain(each).crowd(40) for each in (model, again)]
    for step in range(steps):
        columns = random_inputs(model, 40, step)
        before, after = (crowd.step(columns, dt=0.25) for crowd in crowds)
        assert list(before) == list(after)
        np.testing.assert_equal(after, before)


@pytest.mark.filterwarnings("ignore::gumption.BrainWarning")
def test_every_corpus_model_that_loads_survives(shared):
    survivors = 0
    for path in sorted(shared.glob("fuzzy/*/*.f??")):
        try:
            model = formats.read_file(path, **corpus.OPTIONS.get(path.name, {}))
            gumption.Brain(model)
        except gumption.BrainError:
            continue
        assert_survives(model, steps=2)
        survivors += 1
    assert survivors >= 91


@pytest.mark.parametrize("seed", range(8))
def test_random_models_survive(seed):
    assert_survives(random_model(seed))
    assert_survives(random_table(seed, axes=2 + seed % 2, terms=3))
    assert_survives(random_brain(seed), steps=6)


def test_a_variable_is_not_mistaken_for_an_option_of_the_same_name():
    parts = (
        m.Input("b"),
        m.Variable("pick", "choice", True, options=("a", "b", "c")),
        m.Chunk("all", (m.CrispRule(None, (m.Assign("pick", m.Name("b")),)),)),
        m.Define("same", m.Call("==", (m.Name("pick"), m.Name("b"))), True),
        m.Define("index", m.Name("pick"), True),
    )
    brain = gumption.Brain(m.Model("clash", parts))
    for format in ("brain", "xml"):
        assert tuple(gumption.loads(brain.dumps(format), format)(2)) == ("c", 1, 2)


def test_a_grid_of_rules_is_written_as_a_table():
    fll = gumption.load(gumption.example("thrust")).dumps("fll")
    assert "  close  off   half    half\n" in gumption.loads(fll, "fll").dumps()


def convert(*arguments):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)])


def test_the_command_converts_by_extension_or_by_name(tmp_path):
    original = gumption.load(gumption.example("breaker"))
    assert convert("example:breaker", tmp_path / "a.xml").exit_code == 0
    assert convert(tmp_path / "a.xml", tmp_path / "b.txt", "--to", "brain").exit_code == 0
    assert gumption.load(tmp_path / "b.txt", format="brain").model == original.model
    assert gumption.loads(convert(tmp_path / "a.xml").stdout).model == original.model
    assert convert("example:breaker", "-", "--to", "xml").stdout == original.dumps("xml")


def test_a_refused_conversion_loses_nothing(tmp_path):
    out = tmp_path / "old.xml"
    out.write_text("precious")
    result = convert("example:guard", out)
    assert result.exit_code == 1 and "cannot express the terms of 'distance'" in result.stderr
    assert out.read_text() == "precious"


def test_a_file_is_not_converted_onto_itself(tmp_path):
    path = tmp_path / "a.brain"
    path.write_text("output y = 1  # mine")
    assert convert(path, path).exit_code == 2
    assert path.read_text().endswith("# mine")
