import math

import pytest
from click.testing import CliRunner

import gumption
from gumption import ffll
from gumption.cli import main

MODEL = """FUNCTION_BLOCK
VAR_INPUT
  x REAL; (* RANGE(2 .. 10) *)
END_VAR
VAR_OUTPUT
  y REAL; (* RANGE(0 .. 10) *)
END_VAR
FUZZIFY x
  TERM low := (2, 0) (2, 1) (6, 0);
  TERM early := (2, 0) (2, 1) (4, 1) (8, 0);
END_FUZZIFY
FUZZIFY y
  TERM wide := (0, 0) (5, 1) (10, 0);
  TERM narrow := (0, 0) (2, 1) (4, 0);
END_FUZZIFY
DEFUZZIFY valve
  METHOD: CoG;
END_DEFUZZIFY
RULEBLOCK first
  AND:MIN;
  ACCUM:MAX;
  RULE 0: IF low THEN wide;
  (* RULE 1 : No Rule Specified *);
  RULE 2: IF early THEN narrow;
END_RULEBLOCK
END_FUNCTION_BLOCK
"""


def loaded(text=MODEL):
    model = ffll.ffll_new_model()
    assert ffll.ffll_load_fcl_string(model, text) == model
    return model


def output_at(x, text=MODEL):
    model = loaded(text)
    child = ffll.ffll_new_child(model)
    assert ffll.ffll_set_value(model, child, 0, x) == 0
    return ffll.ffll_get_output_value(model, child)


def test_centre_of_gravity_counts_overlaps_twice():
    assert output_at(2) == pytest.approx((5 * 5 + 2 * 2) / (5 + 2))


def test_mean_of_maximum_takes_the_strongest_terms_own_top_and_the_first_on_a_tie():
    text = MODEL.replace("CoG", "MoM")
    assert [output_at(2, text), output_at(5, text)] == [5, 2]


def test_seven_points_are_an_s_curve():
    curve = "(2, 0) (3, 0.25) (4, 0.75) (5, 1) (6, 0.75) (7, 0.25) (8, 0)"
    text = MODEL.replace("(2, 0) (2, 1) (6, 0)", curve).replace("(0, 0) (5, 1) (10, 0)", "1")
    text = text.replace("(0, 0) (2, 1) (4, 0)", "0")
    low = (9 * (0.75 + 1) - (0.25 + 0.75)) / 16  # Catmull-Rom, halfway from 4 to 5
    assert output_at(4.5, text) == pytest.approx(low / (low + 0.875), abs=1e-4)


def test_a_later_rule_for_the_same_cell_replaces_the_earlier_with_a_warning():
    with pytest.warns(gumption.BrainWarning, match="replaces the one on line 22"):
        assert output_at(2, MODEL.replace("IF early", "IF low")) == pytest.approx(2)


def test_inputs_are_clamped_and_no_rule_gives_flt_min():
    assert output_at(-50) == output_at(2)
    assert output_at(9) == pytest.approx(1.17549435e-38, rel=1e-8, abs=0)


def test_children_count_from_zero_start_at_the_range_minimum_and_keep_their_own_inputs():
    model = loaded()
    assert [ffll.ffll_new_child(model), ffll.ffll_new_child(model)] == [0, 1]
    ffll.ffll_set_value(model, 0, 0, 9)
    assert ffll.ffll_get_output_value(model, 0) == ffll.FLT_MIN
    assert ffll.ffll_get_output_value(model, 1) == pytest.approx(29 / 7)


def test_a_failed_load_returns_minus_one_and_leaves_a_message_and_the_old_model(tmp_path):
    model = loaded()
    assert ffll.ffll_get_msg_textA(model) is None
    assert ffll.ffll_load_fcl_file(model, tmp_path / "absent.fcl") == -1
    assert "absent.fcl" in ffll.ffll_get_msg_textA(model)
    assert ffll.ffll_load_fcl_string(model, MODEL.replace("IF low", "IF lo")) == -1
    assert "no term called 'lo'" in ffll.ffll_get_msg_textW(model)
    assert ffll.ffll_get_output_value(model, ffll.ffll_new_child(model)) == pytest.approx(29 / 7)


def test_a_bad_index_is_an_error():
    model = loaded()
    child = ffll.ffll_new_child(model)
    for indexes, what in [
        ((model + 1, child, 0), "model"),
        ((-1, child, 0), "model"),
        ((model, 1, 0), "child"),
        ((model, child, 1), "input variable"),
        ((model, child, -1), "input variable"),
    ]:
        with pytest.raises(IndexError, match=f"there is no {what} "):
            ffll.ffll_set_value(*indexes, 5)
    with pytest.raises(gumption.BrainError, match="NaN"):
        ffll.ffll_set_value(model, child, 0, math.nan)
    assert ffll.ffll_close_model(model) == 0
    with pytest.raises(IndexError, match="closed"):
        ffll.ffll_get_output_value(model, child)


def test_a_child_needs_a_loaded_model():
    with pytest.raises(gumption.BrainError, match="no file loaded"):
        ffll.ffll_new_child(ffll.ffll_new_model())


def advice(typed, *arguments):
    result = CliRunner().invoke(main, ["demo", "health", *arguments], input=typed)
    assert result.exit_code == 0, result.output
    return [line for line in result.output.splitlines()[1:] if "health:" not in line]


def test_the_demo_advises_until_its_input_ends():
    assert advice("10\n90\n50\n45\nlots\n95\n5\n") == [
        "Run away! (1)",
        "Fight defensively. (2)",
        "'lots' is not a number from 0 to 100.",
        "Attack! (3)",
    ]


def test_the_demo_runs_fflls_own_model(shared):
    path = shared / "fuzzy" / "corpus" / "ffll_aiwisdom.fcl"
    lines = advice("20\n90\n0\n0\n90\n20\nq\n", str(path))
    assert lines == ["Run away! (1)", "Fight defensively. (2)", "Attack! (3)"]
