"""Small inputs that trip other fuzzy tools."""

import locale
import math

import pytest

import gumption
from tests.formats.samples import doubt, fcl, fis, fll, refusal

FORMATS = ["fll", "fcl", "fis"]


def thrust(format):
    return gumption.loads(gumption.load(gumption.example("thrust")).dumps(format), format)


@pytest.mark.parametrize("format", FORMATS)
def test_when_no_rule_fires_the_output_is_its_default(format):
    assert thrust(format)(0, 5).thrust == 0


def test_with_no_default_the_output_is_nan():
    assert math.isnan(gumption.loads(fll("if a is on then y is one"), "fll")(0, 0, 0).y)


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_is_left_over_from_the_last_decision(format):
    brain = thrust(format)
    assert [brain(750, 8).thrust, brain(750, 1.5).thrust] == pytest.approx([8, 1])


def test_every_rule_for_a_term_counts_and_not_only_the_last():
    rules = [f"if {name} is on then y is {t}" for name, t in zip("abc", "LLH", strict=True)]
    text = fll(*rules, terms=["L Triangle 0 2 4", "H Triangle 6 8 10"], method="Centroid")
    assert gumption.loads(text, "fll")(0.8, 0.2, 0.5).y == pytest.approx(4.631579, abs=1e-6)


@pytest.mark.parametrize(
    "condition",
    ["NOT a IS on AND b IS on", "NOT (a IS on) AND b IS on", "b IS on AND a IS NOT on"],
)
def test_not_binds_to_its_own_operand_in_either_order(condition):
    brain = gumption.loads(fcl(f"IF {condition} THEN y IS one"), "fcl")
    assert brain(0.3, 0.9, 0).y == pytest.approx(0.7)


def test_brackets_round_a_clause_or_a_conclusion_change_nothing():
    assert gumption.loads(fll("if ((a is on)) then y is one"), "fll")(0.4, 0, 0).y == 0.4
    assert gumption.loads(fcl("IF a IS on THEN (y IS one) WITH 0.5"), "fcl")(0.8, 0, 0).y == 0.4


def test_a_german_locale_does_not_change_a_number(monkeypatch):
    # Few machines have the locale itself, so this gives its conventions to whatever asks.
    german = locale.localeconv() | {"decimal_point": ",", "thousands_sep": "."}
    monkeypatch.setattr(locale, "localeconv", lambda: german)
    assert locale.atof("2.5") == 25
    text = fis("1 0 0, 1 (1) : 1").replace("'trimf',[0 1 2]", "'trapmf',[0 0 2.5 10]", 1)
    brain = gumption.loads(text, "fis")
    assert brain(6.25, 0, 0).y == 0.5
    assert "[0 0 2.5 10]" in brain.dumps("fis")


@pytest.mark.parametrize("dialect", ["iec", "jfuzzylogic", "fuzzylite"])
def test_a_vertical_edge_has_its_higher_degree(dialect):
    text = fcl("IF a IS on THEN y IS one").replace("(0, 0) (1, 1)", "(0, 0) (0, 1) (50, 0)", 1)
    assert gumption.loads(text, "fcl", dialect=dialect)(0, 0, 0).y == 1


def test_a_constant_beside_a_triangle_under_a_centroid_is_refused():
    rule = "if a is on then y is one and y is two"
    text = fll(rule, terms=["one Constant 1", "two Triangle 0 1 2"], method="Centroid")
    assert "has no area" in refusal(text, "fll").cause


def test_constants_alone_under_fuzzylites_centroid_draw_a_warning():
    with doubt("spreads over the whole range"):
        brain = gumption.loads(fll("if a is on then y is one", method="Centroid"), "fll")
    assert brain(0.5, 0, 0).y == pytest.approx(5)
