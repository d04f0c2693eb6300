import math

import pytest

import gumption
from tests.formats.samples import (
    assert_asks_for_the_dialect,
    doubt,
    fcl,
    pointed_at,
    read,
    refusal,
    y_of,
)

FIRES = "IF a IS on THEN y IS one"
MIXED = "IF a IS on OR b IS on AND c IS on THEN y IS one"
SPIKES = "TERM zero := 0; TERM one := 1; METHOD : COGS;"


def test_only_jfuzzylogic_goes_from_left_to_right():
    assert y_of(fcl(MIXED), "fcl", 0.9, 0.5, 0.2, dialect="iec") == 0.9
    assert y_of(fcl(MIXED), "fcl", 0.9, 0.5, 0.2, dialect="fuzzylite") == 0.9
    assert y_of(fcl(MIXED), "fcl", 0.9, 0.5, 0.2, dialect="jfuzzylogic") == 0.2


@pytest.mark.parametrize("comment", ["", "// reviewed", "/* a */", "(* b *)", "# c"])
def test_an_unmarked_file_is_refused_where_the_tools_differ_whatever_its_comments(comment):
    text = fcl(MIXED, "IF a IS on THEN y IS zero", output=SPIKES, head=comment)
    assert_asks_for_the_dialect(text, "fcl", "AND after the OR")
    assert y_of("(* dialect: iec *)\n" + text, "fcl", 0.9, 0.5, 0.2) == 0.5
    read(text.replace("a IS on OR b IS on", "(a IS on OR b IS on)"), "fcl")


@pytest.mark.parametrize(("dialect", "value"), [("iec", 0.6 / 1.6), ("jfuzzylogic", 0.5)])
def test_with_no_accu_the_standard_takes_the_maximum_and_jfuzzylogic_the_sum(dialect, value):
    rules = (FIRES, "IF b IS on THEN y IS one", "IF c IS on THEN y IS zero")
    text = fcl(*rules, output=SPIKES, block="")
    assert y_of(text, "fcl", 0.6, 0.4, 1, dialect=dialect) == value
    assert_asks_for_the_dialect(text, "fcl", "accumulate")


APART = "TERM zero := (0, 0) (1, 1) (2, 0); TERM one := (2, 0) (3, 1) (4, 0); METHOD : COG;"


@pytest.mark.parametrize("output", [SPIKES, APART])
@pytest.mark.parametrize("block", ["", "ACCU : NSUM;", "AND : PROD; OR : MAX;"])
def test_settings_that_these_rules_cannot_bring_into_play_need_no_dialect(output, block):
    text = fcl(FIRES, "IF b IS on THEN y IS zero", output=output, block=block)
    assert y_of(text, "fcl", 0.5, 0.5) == (0.5 if output is SPIKES else 2)


def test_shapes_that_overlap_need_a_dialect_unless_their_rules_never_fire_together():
    rules = (FIRES, "IF a IS off THEN y IS zero")
    text = fcl(*rules, output=APART.replace("(2, 0);", "(3, 0);"), block="")
    text = text.replace("TERM on :=", "TERM off := (-1, 1) (0, 0); TERM on :=")
    assert y_of(text, "fcl", 1) == 3
    assert_asks_for_the_dialect(text.replace("(0, 0); TERM", "(0.1, 0); TERM"), "fcl", "accumulate")


def test_norms_that_the_tools_pair_differently_need_a_dialect():
    text = fcl("IF a IS on AND b IS on THEN y IS one", output=SPIKES, block="AND : PROD; OR : MAX;")
    assert_asks_for_the_dialect(text, "fcl", "norms for AND")


def test_a_dropped_colon_is_no_sign_of_ffll():
    text = fcl(FIRES, "IF b IS on THEN y IS zero", output=APART.replace("(2, 0);", "(3, 0);"))
    assert read(text.replace("c : REAL", "c REAL"), "fcl").parts == read(text, "fcl").parts


def test_a_file_that_was_cut_off_is_refused():
    assert "cut off" in refusal(fcl(FIRES).replace("END_FUNCTION_BLOCK", ""), "fcl").cause


def test_a_variable_among_the_inputs_is_an_output_if_it_is_defuzzified():
    text = fcl(FIRES, output="TERM one := TRIAN 2 5 8; METHOD : COG;")
    text = text.replace("y : REAL", "spare : REAL").replace("a, b, c :", "a, b, c, y :")
    assert y_of(text, "fcl", 0.5) == 5


def test_an_output_in_a_condition_is_refused_where_jfuzzylogic_might_run_it():
    text = fcl(FIRES, "IF y IS one THEN y IS zero", output=SPIKES)
    assert "'iec'" in refusal(text, "fcl").fix
    assert y_of(text, "fcl", 0.5, dialect="iec") == 0.5


def test_fuzzylite_counts_every_rule_whatever_accu_says():
    text = fcl(FIRES, "IF b IS on THEN y IS one")
    assert y_of(text, "fcl", 0.6, 0.3, dialect="fuzzylite") == 0.9
    assert y_of(text, "fcl", 0.6, 0.3, dialect="iec") == 0.6


def test_with_belongs_to_one_conclusion_in_the_standard_and_to_the_rule_in_the_tools():
    text = fcl("IF a IS on THEN y IS zero, y IS one WITH 0.25", output=SPIKES)
    assert y_of(text, "fcl", 1, dialect="iec") == 0.2
    assert y_of(text, "fcl", 1, dialect="jfuzzylogic") == 0.5
    assert_asks_for_the_dialect(text, "fcl", "WITH")


@pytest.mark.parametrize(
    ("block", "dialect", "strength"),
    [
        ("AND : PROD;", "iec", 0.75),
        ("AND : BDIF;", "iec", 1),
        ("AND : PROD;", "fuzzylite", 0.5),
        ("AND : PROD; OR : MAX;", "iec", 0.5),
        ("AND : HAMACHER;", "jfuzzylogic", 0.8),
    ],
)
def test_naming_and_also_chooses_or(block, dialect, strength):
    text = fcl("IF a IS on OR b IS on THEN y IS one", block=block)
    assert y_of(text, "fcl", 0.5, 0.5, dialect=dialect) == strength


def test_in_jfuzzylogic_the_last_of_and_and_or_sets_both():
    text = fcl("IF a IS on AND b IS on THEN y IS one", block="AND : PROD; OR : MAX;")
    with doubt("overrides this line"):
        assert y_of(text, "fcl", 0.5, 0.5, dialect="jfuzzylogic") == 0.5


@pytest.mark.parametrize(
    ("shape", "dialect", "at", "degree"),
    [
        ("(1, 0.5), (3, 1)", "iec", -5, 0.5),
        ("(b, 0) (4, 1)", "iec", 3, 0.5),
        ("TRIAN -4 -2 +2", "jfuzzylogic", 0, 0.5),
        ("GAUSS 1 b", "jfuzzylogic", 3, math.exp(-0.5)),
        ("GBELL 2 3 10", "jfuzzylogic", 14, 1 / 65),
        ("SIGM 2 5", "jfuzzylogic", 6, 1 / (1 + math.exp(-2))),
        ("COSINE 2 5", "jfuzzylogic", 6, 0.5),
        ("Cosine 5 2", "fuzzylite", 5.5, 0.5),
        ("SINGLETONS (1, 0.5) (2, 0.25)", "jfuzzylogic", 2, 0.25),
        ("Triangle (0, 2, 4)", "fuzzylite", 1, 0.5),
        ("Sigmoid 5 2", "fuzzylite", 6, 1 / (1 + math.exp(-2))),
        ("3", "iec", 3, 1),
    ],
)
def test_a_shape_takes_its_numbers_in_its_own_tools_order(shape, dialect, at, degree):
    text = fcl(FIRES).replace("(0, 0) (1, 1)", shape, 1)
    assert y_of(text, "fcl", at, 2, dialect=dialect) == degree


def test_log_is_to_base_ten_in_jfuzzylogic():
    text = fcl(FIRES, output="TERM one := FUNCTION LOG(100 * a) + ln(a); METHOD : COGS;")
    assert y_of(text, "fcl", 1) == 2


def test_an_output_with_no_range_covers_its_terms():
    text = fcl(FIRES, output="TERM one := GAUSS 5 2; TERM far := (10, 0) (20, 1);")
    output = read(text, "fcl").outputs[0]
    assert (output.low, output.high) == (-3, 20)


def test_a_local_variable_is_a_constant_or_a_hidden_stage():
    text = fcl("IF a IS on THEN s IS up WITH gain", "IF s IS up THEN y IS one").replace(
        "VAR_OUTPUT",
        "VAR gain : REAL := 0.5; s : REAL; END_VAR DEFUZZIFY s TERM up := 1; END_DEFUZZIFY "
        "VAR_OUTPUT",
    )
    brain = gumption.loads(text, "fcl", dialect="iec")
    assert (brain.outputs, brain(0.8, 0, 0).y) == (("y",), 0.4)


@pytest.mark.parametrize(
    ("default", "dialect", "values"),
    [
        ("DEFAULT := 7;", "iec", [7, 0.5, 7]),
        ("DEFAULT := NC;", "iec", [math.nan, 0.5, 0.5]),
        ("", "jfuzzylogic", [math.nan, 0.5, 0.5]),
        ("DEFAULT := 7 | NC;", "fuzzylite", [7, 0.5, 0.5]),
    ],
)
def test_an_agent_keeps_the_last_value_under_nc(default, dialect, values):
    text = fcl(FIRES, output=f"TERM one := 1; METHOD : COGSS; {default}")
    agent = gumption.loads(text, "fcl", dialect=dialect).agent()
    steps = [agent.step({"a": a, "b": 0, "c": 0}).y for a in (0, 0.5, 0)]
    assert steps == pytest.approx(values, nan_ok=True)


def test_a_later_function_block_is_chosen_by_name():
    text = fcl(FIRES) + fcl(FIRES).replace("sample", "second").replace(":= 1", ":= 2")
    assert y_of(text, "fcl", 1, block="second") == 2
    assert "block=" in refusal(text, "fcl").fix
    with doubt("FFLL reads only the first"):
        assert y_of(text, "fcl", 1, dialect="ffll") == 1
    assert "second" in refusal(text, "fcl", block="secnd").fix


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(";", ""),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace(" THEN", "\n  (* why *) THEN\n").replace("RULE 1", "RULE r1"),
        lambda text: text.replace(":=", "=").replace("REAL", "INT"),
        str.lower,
    ],
)
def test_layout_and_sloppiness_change_nothing(change):
    text = fcl(FIRES, "IF b IS on THEN y IS zero WITH 0.5", output=SPIKES)
    assert read(change(text), "fcl").parts == read(text, "fcl").parts


def test_a_misspelt_section_name_draws_a_warning():
    with doubt("'cc' is not declared"):
        read(fcl(FIRES, output=SPIKES).replace("FUZZIFY c", "FUZZIFY cc"), "fcl")


@pytest.mark.parametrize(
    ("old", "new", "cause", "rest"),
    [
        ("IS one", "IS won", "no term called 'won'", "won"),
        ("on THEN", "on XOR b IS on THEN", "expected 'and', 'or' or 'then'", "XOR"),
        ("IF a IS on", "IF (a IS on", "expected ')'", "THEN"),
        ("RULE 1", "RULES 1", "expected RULE, a setting", "RULES"),
        ("(1, 1)", "(1,5, 1)", "expected ')'", ", 1)"),
        ("(1, 1)", "(-1, 1)", "goes back", "on :="),
        ("MAX", "MOST", "no kind of ACCU called", "MOST"),
        ("END_DEFUZZIFY", "", "END_DEFUZZIFY", "RULEBLOCK"),
        ("END_RULEBLOCK", "(* END_RULEBLOCK", "never ends", "(*"),
        ("y : REAL", "a : REAL", "declared on line 4 too", "a : REAL"),
    ],
)
def test_a_mistake_is_shown_where_it_stands(old, new, cause, rest):
    error = refusal(fcl(FIRES).replace(old, new), "fcl")
    assert cause in error.cause
    assert pointed_at(error).startswith(rest)


def test_an_unknown_dialect_is_refused():
    assert "jfuzzylogic" in refusal(fcl(FIRES), "fcl", dialect="jfuzzy").fix
