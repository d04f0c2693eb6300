import itertools
import math

import pytest

import gumption
from gumption.analysis import check, gaps
from tests.analysis.helpers import examined


def two_ramps(falls_to, rises_from, mark="# gap"):
    return f"""
    input x 0..100
      low  ramp {falls_to} 0
      high ramp {rises_from} 100
    output y 0..1 {mark}
      a triangle 0 0 1
      b triangle 0 1 1
    rules
      if x is low then y is a
      if x is high then y is b
    """


def test_terms_that_overlap_leave_no_gap():
    examined(two_ramps(50.000001, 50, mark=""))


def test_a_gap_of_a_single_point_is_found():
    brain, (found,) = examined(two_ramps(100 / 3, 100 / 3))
    assert found.example == {"x": 100 / 3}
    assert math.isnan(brain(**found.example).y)
    assert "narrow" in found.message


def test_a_sliver_between_break_points_is_found():
    _, (found,) = examined(two_ramps(41.000001, 41.000002))
    assert 41.000001 < found.example["x"] < 41.000002


def test_a_wide_gap_is_measured_and_placed():
    _, (found,) = examined(two_ramps(20, 70))
    assert "x between 20 and 70" in found.message
    assert any(f" {percent}% " in found.message for percent in (49, 50, 51))


def test_a_gap_is_found_through_a_derived_value_and_behind_a_default():
    brain, (found,) = examined("""
    input x 0..10
    let scaled 0..100 = 3 * x + 1
      low  ramp 8.5 0
      high ramp 8.5 100
    output y 0..1 default 7  # gap
      a triangle 0 0 1
    rules
      if scaled is low or scaled is high then y is a
    """)
    assert found.example == {"x": 2.5}
    assert brain(x=2.5).y == 7


def table(skipped):
    terms = "".join(f"  t{k} triangle {k - 1} {k} {k + 1}\n" for k in range(4))
    head = "".join(f"input x{axis} 0..3\n{terms}" for axis in range(4))
    rules = "".join(
        f"  if {' and '.join(f'x{axis} is t{k}' for axis, k in enumerate(cell))} "
        f"then y is t{sum(cell) % 4}\n"
        for cell in itertools.product(range(4), repeat=4)
        if cell != skipped
    )
    return gumption.loads(f"{head}output y 0..3\n{terms}rules\n{rules}")


@pytest.mark.parametrize("grid_numbers", [gaps._GRID_NUMBERS, 4 * 4**4])
def test_one_missing_cell_is_found_even_when_the_whole_grid_is_too_large(monkeypatch, grid_numbers):
    monkeypatch.setattr(gaps, "_GRID_NUMBERS", grid_numbers)
    (found,) = check(table(skipped=(1, 3, 0, 2)))
    assert found.example == {"x0": 1, "x1": 3, "x2": 0, "x3": 2}


def test_a_number_that_no_chunk_sets_is_a_gap_unless_it_has_a_default():
    brain, (found,) = examined("""
    input x 0..9
    input gun one of knife, rifle
    output bare  # gap
    output safe default 0
    chunk c
      if x < 4 or gun is knife then bare = 1, safe = 1
      if x > 4 then bare = 2
    """)
    assert found.example == {"x": 4, "gun": "rifle"}
    assert math.isnan(brain(**found.example).bare)


def test_a_default_option_that_no_rule_chooses_is_meant_for_the_gaps():
    examined("""
    input x 0..9
      low ramp 5 0
    output meant one of idle, run
    output slip one of run, idle  # gap unused
    rules
      if x is low then meant is run, slip is run
    """)


def test_an_input_of_spikes_is_tried_only_at_them():
    _, (found,) = examined("""
    input code 0..9
      one   singleton 1
      two   singleton 2
      three singleton 3
    output whole
    output partial  # gap
    rules
      if code is one or code is three then whole = 1, partial = 1
      if code is two then whole = 2
    """)
    assert found.example == {"code": 2}


def test_a_gap_that_opens_later_names_the_step():
    brain, (found,) = examined("""
    input firing flag
    counter shots
    output spread  # gap
    chunk c all
      if firing then shots += 1
      if shots < 3 then spread = 1
    """)
    assert "step 3 " in found.message
    agent = brain.agent()
    assert [math.isnan(agent.step(found.example).spread) for _ in range(3)] == [False, False, True]
