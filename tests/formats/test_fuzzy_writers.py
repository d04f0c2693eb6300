import random
import subprocess

import numpy as np
import pytest

import gumption
from gumption import formats
from tests.formats import corpus
from tests.formats.samples import doubt, fll, read
from tests.oracle import decide
from tests.random_models import random_model
from tests.required import program

FORMATS = ["fll", "fcl", "fis"]
HEAD = """
input range 0..10
  near  triangle -5 0 6
  far   triangle 2 12 14
input armed flag
output push 0..4 by centroid
  soft  triangle 0 1 2
  hard  triangle 1 3 4
"""


def assert_same_answers(model, text, format, rows):
    copy = read(text, format)
    assert [each.name for each in copy.inputs] == [each.name for each in model.inputs]
    for row in rows:
        theirs, ours = decide(copy, row, 400), decide(model, row, 400)
        assert list(theirs) == list(ours)
        for output in model.outputs:
            near = pytest.approx(ours[output.name], abs=1e-3 * corpus.width_of(output), nan_ok=True)
            assert theirs[output.name] == near, row


def rows_around(model, count, seed=0):
    """Inputs inside and outside their ranges, half of them on a grid that corners share."""
    rng = random.Random(seed)

    def draw(each):
        share = rng.choice([rng.uniform(-0.2, 1.2), rng.randint(-2, 18) / 16])
        return share if each.kind == "flag" else each.low + (each.high - each.low) * share

    return [{each.name: draw(each) for each in model.inputs} for _ in range(count)]


@pytest.mark.filterwarnings("ignore::gumption.BrainWarning")
@pytest.mark.parametrize("case", corpus.CASES)
def test_a_real_model_converts_with_its_answers_or_is_refused_at_a_line(case, shared):
    model, columns = corpus.model_of(case), corpus.columns_of(case)
    rows = [{each.name: columns[each.name][at] for each in model.inputs} for at in (0, 9, 30, 50)]
    for format in FORMATS:
        try:
            text = formats.write(model, format)
        except gumption.BrainError as error:
            assert not corpus.file_of(case).endswith(format), "its own format must say it"
            assert "cannot express" in error.cause and error.line
        else:
            assert_same_answers(model, text, format, rows)


@pytest.mark.parametrize("format", ["fll", "fcl"])
def test_random_models_convert_with_their_answers_or_are_refused(format):
    converted = 0
    for seed in range(60):
        model = random_model(seed)
        try:
            text = formats.write(model, format)
        except gumption.BrainError:
            continue
        converted += 1
        assert_same_answers(model, text, format, rows_around(model, 5, seed))
    assert converted >= 40


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "body",
    [
        "table push from range\n  near hard\n  far  soft",
        "rules\n  if armed and not range is far then push is hard\n"
        "  if range > 5 then push is soft",
        "rules\n  if not (armed or range is very near) then push is soft",
        "param trust = 0.5 in 0..1\nrules\n  if armed then push is soft with trust\n"
        "  if range is far then push is hard",
    ],
)
def test_a_brain_with_clamped_inputs_tables_flags_and_params_converts(format, body):
    model = gumption.loads(HEAD + body).model
    assert_same_answers(model, formats.write(model, format), format, rows_around(model, 25))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["guard", "breaker.brain"])
def test_a_brain_with_memory_or_chunks_is_refused_at_a_line(format, name):
    with pytest.raises(gumption.BrainError, match=f"{format.upper()} cannot express .*'") as caught:
        gumption.load(gumption.example(name)).dumps(format)
    assert caught.value.cause.split("'")[1] in caught.value.text


@pytest.mark.parametrize(
    ("format", "text", "what"),
    [
        ("fcl", fll(block="activation: Highest 2"), "the activation 'highest'"),
        ("fcl", fll().replace("Variable: c", "Variable: top-speed"), "the name 'top-speed'"),
        ("fis", fll("if a is on and (b is on or c is on) then y is one"), "a plain list"),
        ("fis", fll("if y is one then y is one"), "an output in a condition"),
    ],
    ids=lambda value: value[:3],
)
def test_a_refusal_names_what_the_format_cannot_say(format, text, what):
    with pytest.raises(gumption.BrainError, match=what):
        formats.write(read(text, "fll"), format)


def test_fis_leaves_out_disabled_rules_with_a_warning():
    with doubt("left out"):
        formats.write(read(fll("if a is on then y is one", block="enabled: false"), "fll"), "fis")


@pytest.mark.parametrize(
    ("name", "format"),
    [(name, format) for name in ("thrust", "braking") for format in FORMATS]
    + [("alertness", "fll"), ("alertness", "fcl")],
)
def test_fuzzylite_gives_our_answers_for_what_we_write(name, format, tmp_path):
    model = formats.read_file(gumption.example(name))
    rows = rows_around(model, 20)
    (tmp_path / "model").write_text(formats.write(model, format))
    np.savetxt(tmp_path / "in.fld", [[*row.values()] for row in rows], fmt="%.12f")
    options = f"-i model -if {format} -of fld -o out.fld -d in.fld -decimals 6"
    options += " -dheader false -dinputs false"
    command = [program("fuzzylite"), *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    ours = [value for row in rows for value in decide(model, row, 4000).values()]
    atol = 0.005 * corpus.width_of(model.outputs[0])  # it takes as few as 100 samples
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out.fld"), ours, atol=atol)
