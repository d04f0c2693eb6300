"""In MATLAB and Octave, `som` and `lom` go by absolute value; in fuzzylite, by signed value."""

import pytest

import gumption
from gumption import formats

FIS = """[System]
Name='t'
Type='mamdani'
NumInputs=1
NumOutputs=1
NumRules=1
AggMethod='{aggregate}'
DefuzzMethod='{method}'

[Input1]
Name='x'
Range=[0 1]
NumMFs=1
MF1='on':'trimf',[0 1 2]

[Output1]
Name='y'
Range=[{ends}]
NumMFs=1
MF1='t':'trapmf',[{corners}]

[Rules]
1, 1 (1) : 1
"""
# The range, the term, and the lowest, highest, nearest and farthest of its maxima
CASES = [
    ("-10 10", "-10 -8 -2 2", -8, -2, -2, -8),
    ("-10 0", "-10 -8 -2 2", -8, -2, -2, -8),
    ("0 10", "0 2 8 10", 2, 8, 2, 8),
    ("-10 10", "0 2 8 10", 2, 8, 2, 8),
    ("-10 10", "-5 -3 7 9", -3, 7, 0, 7),
    ("-10 10", "-5 -3 3 9", -3, 3, 0, -3),
]


def loaded(method, ends, corners, aggregate="max", **options):
    text = FIS.format(method=method, ends=ends, corners=corners, aggregate=aggregate)
    return gumption.loads(text, format="fis", **options)


@pytest.mark.parametrize("aggregate", ["max", "sum"])
@pytest.mark.parametrize("case", CASES)
def test_som_and_lom_go_by_absolute_value(case, aggregate):
    answers = [loaded(method, *case[:2], aggregate)(x=1).y for method in ("som", "lom")]
    assert answers == pytest.approx(case[4:], abs=1e-9)


@pytest.mark.parametrize("case", CASES[:3])
@pytest.mark.parametrize("dialect", ["octave", "fuzzylite"])
@pytest.mark.parametrize("method", ["som", "lom"])
def test_a_writer_keeps_the_answer_or_refuses(case, dialect, method):
    brain = loaded(method, *case[:2], dialect=dialect)
    expected = case[2 + 2 * (dialect == "octave") + (method == "lom")]
    assert brain(x=1).y == expected
    for format in ("brain", "fis", "fll", "fcl"):
        if format in ("fll", "fcl") and dialect == "octave" and case[0] == "-10 10":
            with pytest.raises(gumption.BrainError, match="absolute_maximum"):
                formats.write(brain.model, format)
        else:
            text = formats.write(brain.model, format)
            assert gumption.loads(text, format=format)(x=1).y == expected


def test_a_written_file_names_the_method_that_its_tool_needs():
    brain = loaded("som", "-10 0", "-10 -8 -2 2", dialect="fuzzylite")
    text = formats.write(brain.model, "fis")
    assert "dialect: octave" in text and "DefuzzMethod='lom'" in text


@pytest.mark.parametrize("aggregate", ["max", "sum"])
def test_the_nearer_of_two_tops_wins_and_the_negative_one_a_tie(aggregate):
    brain = gumption.loads(f"""
input a 0..1
input b 0..1
output y -10..10 by smallest absolute maximum aggregate {aggregate}
  left triangle -9 -5 -1
  right triangle 3 5 7
rules
  if a then y is left
  if b then y is right
""")
    answers = [brain(a=a, b=b).y for a, b in [(1, 1), (0.5, 0.5), (0.25, 0.5)]]
    assert answers == pytest.approx([-5, -3, 4], abs=2e-3)


def test_a_file_of_no_known_dialect_is_refused_only_if_a_term_is_negative():
    text = "% mine\n" + FIS.format(method="som", ends="-9 9", corners="1 2 3 4", aggregate="max")
    assert gumption.loads(text, format="fis")(1)[0] == 2
    text = text.replace("1 2 3 4", "-4 -3 3 4")
    with pytest.raises(gumption.BrainError, match="dialect="):
        gumption.loads(text, format="fis")
