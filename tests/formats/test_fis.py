import math

import pytest

from tests.formats.samples import (
    assert_asks_for_the_dialect,
    doubt,
    fis,
    pointed_at,
    read,
    refusal,
    y_of,
)

FIRES = "1 0 0, 1 (1) : 1"


@pytest.mark.parametrize(
    ("rule", "dialect", "strength"),
    [
        ("1 1 0, 1 (1) : 1", None, 0.4),
        ("1 1 0, 1 (1) : 2", None, 0.8),
        ("-1 0 0, 1 (0.5) : 1", None, 0.1),
        ("1 0 0 1 (0,5) : 1", None, 0.4),
        ("0 1.3 0, 1 (1) : 1", "octave", 0.4**3),
        ("0 -1.05 0, 1 (1) : 1", "octave", 1 - math.sqrt(0.4)),
        ("0 1 0, 1.2 (1) : 1", "octave", math.sqrt(0.4)),
        ("0 1.3 0, 1 (1) : 1", "fuzzylite", 2 * 0.4**2),
        ("0 1 0, 1.2 (1) : 1", "fuzzylite", 0.4**2),
        ("0.99 0 0, 1 (1) : 1", "fuzzylite", 1),
    ],
)
def test_a_rule_has_its_strength(rule, dialect, strength):
    assert y_of(fis(rule), "fis", 0.8, 0.4, dialect=dialect) == strength


def test_a_negative_conclusion_complements_the_set_except_in_fuzzylite():
    text = fis("1 0 0, -1 (1) : 1", terms=["'low':'trapmf',[0 0 4 4]"], method="centroid")
    assert y_of(text, "fis", 0.5) == 7
    assert y_of(text, "fis", 0.5, dialect="fuzzylite") == 2
    assert_asks_for_the_dialect("% by hand\n" + text, "fis", "this index")


def test_only_octave_aggregates_equal_constants():
    text = fis(FIRES, "0 1 0, 1 (1) : 1")
    assert y_of(text, "fis", 0.6, 0.3, dialect="matlab") == 0.9
    assert y_of(text, "fis", 0.6, 0.3, dialect="octave") == 0.6
    for head in ("", "## reviewed\n"):
        assert_asks_for_the_dialect(head + text, "fis", "accumulate")
    assert y_of(text.replace("'max'", "'sum'"), "fis", 0.6, 0.3) == 0.9


@pytest.mark.parametrize(
    ("term", "method"), [("'constant',[1]", "wtaver"), ("'trimf',[0 1 2]", "centroid")]
)
def test_where_no_rule_fires_matlab_gives_the_middle_of_the_range(term, method):
    text = fis(FIRES, terms=[f"'one':{term}"], method=method).replace("[0 10]", "[0 100]")
    assert y_of(text, "fis") == y_of("% reviewed\n" + text, "fis") == 50
    assert y_of(text, "fis", dialect="octave") == math.nan


def test_a_misspelt_setting_is_refused():
    error = refusal(fis(FIRES).replace("DefuzzMethod", "DefuzMethod"), "fis")
    assert error.fix == "Did you mean 'DefuzzMethod'?"


@pytest.mark.parametrize(("key", "other"), [("DefuzzMethod", "Crisping"), ("Range", "Limits")])
def test_an_unknown_setting_is_refused_if_it_may_stand_for_a_missing_one(key, other):
    error = refusal(fis(FIRES).replace(key, other), "fis")
    assert other in error.cause and key in error.fix


@pytest.mark.parametrize(
    ("shape", "at", "degree"),
    [
        ("'gaussmf',[2 1]", 3, math.exp(-0.5)),
        ("'gaussmf',[2 1 0 0]", 3, math.exp(-0.5)),
        ("'gbellmf',[2 3 10]", 14, 1 / 65),
        ("'sigmf',[2, 5]", 6, 1 / (1 + math.exp(-2))),
        ("'linsmf',[2 6]", 3, 0.25),
        ("'linzmf',[2 6]", 3, 0.75),
        ("'linzmf',[2 2]", 1, 1),
        ("'trimf',[0 2,5 5]", 1.25, 0.5),
        ("'trimf',[0,2,5]", 1, 0.5),
    ],
)
def test_a_shape_takes_its_numbers_in_matlabs_order(shape, at, degree):
    assert y_of(fis(FIRES).replace("'trimf',[0 1 2]", shape, 1), "fis", at) == degree


def test_a_linear_term_has_a_factor_for_each_input_then_a_constant():
    assert y_of(fis(FIRES, terms=["'f':'linear',[1 10 0 5]"]), "fis", 1, 0.5, math.inf) == 11


def test_repeated_and_unusual_names_are_kept_apart():
    terms = ["'50% #1':'constant',[1]", "'50% #1':'constant',[2]", "'':'constant',[3]"]
    text = fis("1 0 0, 2 (1) : 1", terms=terms)
    assert [term.name for term in read(text, "fis").outputs[0].terms] == [
        "50% #1",
        "50% #1_2",
        "mf3",
    ]
    assert y_of(text, "fis", 1) == 2
    with doubt("another variable is called 'a'"):
        assert read(text.replace("'y'", "'a'"), "fis").outputs[0].name == "a_4"


def test_too_few_rules_are_refused_and_too_many_or_an_empty_one_draw_a_warning():
    text = fis(FIRES).replace("AggMethod", "NumRules=2\nAggMethod")
    assert "NumRules=1" in refusal(text, "fis").fix
    with doubt("all of them are used"):
        assert y_of(text.replace("NumRules=2", "NumRules=0"), "fis", 0.5) == 0.5
    with doubt("concludes nothing"):
        read(fis("1 0 0, 0 (1) : 1"), "fis")


@pytest.mark.parametrize(
    ("old", "new", "cause", "rest"),
    [
        ("1 0 0, 1", "1 0 2, 1", "'c' has no term number 2", "2, 1"),
        ("1 0 0, 1", "1 0, 1", "expected an index for 'c'", ", 1"),
        ("1 0 0, 1", "1 0 0 0, 1", "expected ','", "0, 1"),
        ("1 0 0, 1", "0 0 0, 1", "no condition", "0 0 0"),
        (": 1\n", ": 3\n", "no such connective", "3"),
        ("'constant'", "'mymf'", "no shape called 'mymf'", "'mymf'"),
        ("'wtsum'", "'custom'", "no DefuzzMethod called", "'custom'"),
        ("[Input2]", "[Input4]", "no [Input2]", "[Input3]"),
        ("AggMethod", "TypeReductionMethod", "type-2", "TypeRed"),
        ("AggMethod", "NumInputs=4\nAggMethod", "3 [Input] sections", "4"),
    ],
)
def test_a_mistake_is_shown_where_it_stands(old, new, cause, rest):
    error = refusal(fis(FIRES).replace(old, new), "fis")
    assert cause in error.cause
    assert pointed_at(error).startswith(rest)


def test_a_last_zero_is_padding_to_matlab_but_a_height_to_fuzzylite():
    text = fis("-1 0 0, 1 (1) : 1").replace("[0 1 2]", "[0 1 2 0]", 1)
    assert y_of(text, "fis", 0.25) == 0.75
    assert y_of(text, "fis", 0.25, dialect="fuzzylite") == 1
