import math

import pytest

import gumption
from tests.formats.samples import (
    assert_asks_for_the_dialect,
    doubt,
    fll,
    pointed_at,
    read,
    refusal,
    y_of,
)

FIRES = "if a is on then y is one"
TWO_PLATEAUS = {"terms": ("one Rectangle 0 2", "two Rectangle 6 10"), "method": "MeanOfMaximum"}


@pytest.mark.parametrize(
    ("condition", "strength"),
    [
        ("a is on or b is on and c is on", 0.9),
        ("(a is on or b is on) and c is on", 0.2),
        ("b is very on", 0.25),
        ("b is not very on", 0.75),
        ("a is very not on", 0.01),
        ("c is somewhat on", math.sqrt(0.2)),
        ("c is extremely on", 0.08),
        ("c is seldom on", math.sqrt(0.1)),
        ("c is any", 1),
        ("c is not any or b is on", 0.5),
        ("A IS ON", 0.9),
    ],
)
def test_a_condition_has_its_degree(condition, strength):
    assert y_of(fll(f"if {condition} then y is one"), "fll", 0.9, 0.5, 0.2) == strength


def test_a_weight_applies_before_a_conclusions_hedge_which_carries_to_later_ones():
    text = fll("if a is on then y is very one and y is one with 0.5")
    assert y_of(text, "fll", 0.8) == 2 * 0.4**2


def test_a_term_may_have_a_hedges_name():
    text = fll(
        "if a is on then y is very very", "if b is on then y is very", terms=["very Constant 1"]
    )
    assert y_of(text, "fll", 0.5, 0.1) == 0.25 + 0.1


@pytest.mark.parametrize(
    ("activation", "total"),
    [
        ("General", 1.6),
        ("First 2 0", 1.4),
        ("First 1 0.6", 0.9),
        ("Last 1 0", 0.2),
        ("Highest 1", 0.9),
        ("Lowest 2", 0.7),
        ("Proportional", 1),
        ("Threshold < 0.6", 0.7),
    ],
)
def test_an_activation_picks_its_rules(activation, total):
    rules = [f"if {name} is on then y is one" for name in "abc"]
    assert y_of(fll(*rules, block=f"activation: {activation}"), "fll", 0.5, 0.9, 0.2) == total


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2 + 3 * b - c - 1", 2 + 1.5 - 0.25 - 1),
        ("2^3^2 / 4 / 2", 64),
        ("-2^2", -4),
        ("~2^2", 4),
        ("(0 - 7) % 4", -3),
        ("gt(b, c) + eq(b, 0.5) + !b + (b and 0) + (b or 0)", 3),
        ("pow(b, 2) + fabs(-c) + cos(pi)", -0.5),
        ("log1p(b) + atanh(b) + asinh(b)", math.log1p(0.5) + math.atanh(0.5) + math.asinh(0.5)),
        ("1e-1 * x", 0.1),
    ],
)
def test_a_function_term_follows_fuzzylites_arithmetic(formula, value):
    assert y_of(fll(FIRES, terms=[f"one Function {formula}"]), "fll", 1, 0.5, 0.25) == value


def test_a_variable_called_x_draws_a_warning_in_a_formula():
    with doubt("own argument"):
        read(fll(terms=["one Function 2 * x"]).replace("Variable: c", "Variable: x"), "fll")


@pytest.mark.parametrize(
    ("shape", "at", "degree"),
    [
        ("Triangle 0 2 4 0.5", 1, 0.25),
        ("Discrete 0 0 2 1 0.5", 1, 0.25),
        ("Binary 3 -inf", 3, 1),
        ("Binary 3 inf", 4, 1),
        ("Constant 0.3", 7, 0.3),
        ("Function x / 8", 2, 0.25),
        ("Trapezoid -inf -inf 0 4", -1e9, 1),
        ("SigmoidProduct 0 1 -2 3", 1, 1 / (1 + math.exp(-1)) / (1 + math.exp(-4))),
        ("Triangle 0 0,5 1", 0.25, 0.5),
    ],
)
def test_an_inputs_shape_has_its_degree(shape, at, degree):
    assert y_of(fll(FIRES).replace("Ramp 0 1", shape, 1), "fll", at) == degree


@pytest.mark.parametrize(
    ("corners", "at", "degree"), [("1 0 2 3", 1, 1), ("0 4 2 6", 3, 0.75), ("0 4 2 6", 5, 0.25)]
)
def test_disordered_corners_run_as_in_fuzzylite_with_a_warning(corners, at, degree):
    with doubt("out of order"):
        assert y_of(fll(FIRES).replace("Ramp 0 1", f"Trapezoid {corners}", 1), "fll", at) == degree


def test_the_dialects_differ_on_separate_plateaus():
    text = fll("if a is on then y is one and y is two", **TWO_PLATEAUS)
    assert_asks_for_the_dialect(text, "fll", "methods")
    assert y_of(text.replace(" and y is two", ""), "fll", 1) == 1
    assert y_of(text, "fll", 1, dialect="fuzzylite") == 1
    assert y_of("# dialect: pyfuzzylite\n" + text, "fll", 1) == (2 * 1 + 4 * 8) / 6


def test_the_dialects_differ_on_rules_that_share_a_constant():
    text = fll(FIRES, "if b is on then y is one", output="aggregation: Maximum")
    assert_asks_for_the_dialect(text, "fll", "accumulate")
    assert y_of(text, "fll", 0.6, 0.3, dialect="fuzzylite") == 0.9
    assert y_of(text, "fll", 0.6, 0.3, dialect="pyfuzzylite") == 0.6


def test_only_pyfuzzylite_inverts_a_concave_term():
    text = fll(FIRES, terms=["one Concave 4 6"], method="WeightedAverage")
    assert y_of(text, "fll", 0.5, dialect="pyfuzzylite") == 4
    with doubt("does not put 'one' where its degree equals"):
        assert y_of(text, "fll", 0.5, dialect="fuzzylite") == 0.5
    assert_asks_for_the_dialect(text, "fll", "place the terms")


def test_an_older_file_names_its_implication_as_activation():
    text = fll(block="activation: AlgebraicProduct", output="accumulation: BoundedSum")
    model = read(text, "fll")
    assert (model.parts[-1].implication, model.outputs[0].aggregate) == ("product", "bounded_sum")


def test_an_agent_keeps_the_last_value_and_the_range_clamps_it():
    output = "default: 3\n  lock-previous: true\n  lock-range: true"
    agent = gumption.loads(fll(FIRES, terms=["one Constant 40"], output=output), "fll").agent()
    values = [agent.step({"a": a, "b": 0, "c": 0}).y for a in (0, 0.125, 0, 1)]
    assert values == [3, 5, 5, 10]


def test_a_disabled_variable_or_block_does_nothing():
    negated = fll("if a is not on then y is one")
    assert y_of(negated.replace("Variable: a", "Variable: a\nenabled: false"), "fll") == math.nan
    assert y_of(fll(FIRES, block="enabled: false"), "fll", 1) == math.nan
    assert y_of(fll(FIRES, output="enabled: false"), "fll", 1) == math.nan


def test_a_missing_norm_is_an_error_only_when_a_rule_needs_it():
    read(fll(FIRES).replace("Minimum", "none"), "fll")
    text = fll("if a is on and b is on then y is one").replace("Minimum", "none")
    assert "has no conjunction" in refusal(text, "fll").cause


@pytest.mark.parametrize(
    ("old", "new", "cause", "rest", "fix"),
    [
        ("is one", "is won", "no term called 'won'", "won", "one"),
        ("if a", "if aa", "no variable called 'aa'", "aa is", "'a'"),
        ("then y is one", "then b is on", "not an output", "b is on", "y"),
        ("then", "than", "expected 'and', 'or' or 'then'", "than", "Join"),
        ("is one", "is one with half", "expected a number", "half", "0.5"),
        ("is one", "is one y is one", "expected the end", "y is one", "'and'"),
        ("Constant 1", "Konstant 1", "no shape called", "Konstant", "Constant"),
        ("Constant 1", "Triangle 1 2", "needs 3 numbers", "one Triangle", "left, peak, right"),
        ("Constant 1", "Linear 1", "needs 4 numbers", "one Linear", "each input"),
        ("Constant 1", "Function sine(a)", "no function called", "sine", "sin"),
        ("defuzzifier", "defuzifier", "no setting called", "defuzifier", "defuzzifier"),
        ("Minimum", "Maximum", "no conjunction called", "Maximum", "Minimum"),
    ],
)
def test_a_mistake_is_shown_where_it_stands(old, new, cause, rest, fix):
    error = refusal(fll(FIRES).replace(old, new), "fll")
    assert cause in error.cause
    assert pointed_at(error).startswith(rest)
    assert fix in error.fix


def test_of_two_terms_with_one_name_fuzzylite_takes_the_first_and_pyfuzzylite_the_last():
    text = fll(FIRES, terms=["one Constant 1", "one Constant 2"])
    with doubt("already a term called 'one'"):
        assert [y_of(text, "fll", 1, dialect=d) for d in ("fuzzylite", "pyfuzzylite")] == [1, 2]


@pytest.mark.parametrize("key", ["implication", "aggregation"])
def test_an_output_with_a_shape_needs_its_implication_and_aggregation(key):
    settings = {"output": "aggregation: Maximum", "block": "implication: Minimum"}
    text = fll(FIRES, terms=["one Triangle 0 1 2"], method="Centroid", **settings)
    assert y_of(text, "fll", 1) == 1
    for without in (text.replace(f"{key}: M", "# "), text.replace(f"{key}: M", f"{key}: none # ")):
        assert f"has no {key}" in refusal(without, "fll").cause
