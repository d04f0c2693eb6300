import itertools
import random

import pytest

import gumption
from gumption.analysis import check
from tests.analysis.helpers import examined


def test_fuzzy_rules_whose_terms_do_not_meet_never_fire():
    _, findings = examined("""
    input x 0..100
      low    ramp 40 0
      middle triangle 39.999 50 60
      high   ramp 60 100
      beyond triangle 100 150 200
    output f flag
    output g flag
    rules
      if x is low and x is middle then f
      if x is middle and x is high then f  # never-fires
      if x is beyond then f                # never-fires
      if x is low then g with 0            # never-fires
    """)
    assert all(found.certain and "never" in found.message for found in findings)


def test_an_unclamped_input_can_leave_its_range():
    examined("""
    input x 0..1 unclamped
    output f flag
    chunk c
      if x > 1e9 then f
    """)


def test_a_shadowed_rule_names_the_one_above_it_and_an_input_that_shows_it():
    brain, (found,) = examined("""
    input health 0..100
    output move one of stay, limp, flee
    chunk legs
      if health < 50 then move = limp
      if health < 20 then move = flee  # never-wins
    """)
    assert found.certain and "line 5" in found.message
    assert found.example["health"] < 20 and brain(**found.example).move == "limp"


def test_rules_are_shadowed_by_several_together_and_through_comparisons_of_inputs():
    _, findings = examined("""
    input a
    input b
    input c flag
    output y default 0
    chunk order
      if a > b then y = 1
      if a > b and c then y = 2  # never-wins
      if a == b then y = 3
      if b > a then y = 4
      else y = 5                 # never-wins
    """)
    assert all(found.certain for found in findings)


def test_a_flag_beside_its_negation_is_reported_with_its_one_exception():
    _, (found,) = examined("""
    input a flag
    output f flag
    chunk c
      if a and not a then f  # never-fires
      if a > 0.2 and a < 0.3 then f
    """)
    assert "exactly 0.5" in found.message


def test_a_chunk_that_never_runs_is_reported_once():
    examined("""
    input x 0..9
    output f flag
    chunk outer when x < 2 and x > 3  # never-fires
      if x > 1 then f
    """)


def test_rare_rules_are_not_taken_for_dead():
    examined("""
    input x 0..1000
    input y 0..1000
    input bearing -180..180 wraps
    param cheat = 0 in 0..1
    counter kills
    timer calm = 9
    output z default 0
    chunk c
      if x == 123.456 and y == 654.321 then z = 1
      if hypot(x - 700, y - 300) < 0.001 then z = 2
      if bearing > 179.999 then z = 3
      if cheat then z = 4
      if kills > 1e6 then z = 5
      if chance(1e-9) then z = 6
      if calm == 0 and time in (x > 5) > 3600 then z = 7
      else kills += 1
    """)


def test_memory_that_cannot_move_that_way_is_reasoned_about():
    _, findings = examined("""
    input hit flag
    counter kills
    memory first = false
    memory second = false
    output f flag
    chunk c all
      if hit then kills += 1
      if kills < 0 then first  # never-fires
      if first then second     # never-fires
      if second then f         # never-fires
    """)
    assert all(found.certain for found in findings)


def test_states_behind_a_transition_that_cannot_happen_are_unreachable():
    _, findings = examined("""
    input x 0..9
    states mood
      calm start
      cross
      furious
      lost   # unreachable
      found  # unreachable
      alone  # unreachable
      calm -> cross when x > 8.999
      cross -> furious rate 0.001
      cross -> lost when x < 1 and x > 2
      lost -> found
      any -> calm
    output feeling = mood
    """)
    assert all(found.certain for found in findings)


def test_options_that_cannot_win_are_found():
    examined("""
    input x 0..1
      low  ramp 1 0
      high ramp 0 1
    output best highest
      left = x is low
      right = x is high
      middle = 0.4  # never-wins
      centre = 0.501
    output vote one of none, a, b, c  # never-wins
    rules
      if x is low then vote is a
      if x is high then vote is b
      if x is high then vote is c with 0.5
    """)


def test_what_is_not_proved_is_not_reported():
    examined("""
    input x 0..9
    output f flag
    chunk c
      if sin(x) * sin(x) + cos(x) * cos(x) > 1.5 then f
    """)


@pytest.mark.parametrize("seed", range(4))
def test_dead_rules_of_a_random_chunk_are_those_that_plain_ifs_never_reach(seed):
    rng = random.Random(seed)
    rules = [
        {k: rng.random() < 0.5 for k in rng.sample(range(8), rng.randint(3, 6))} for _ in range(70)
    ]
    lines = [f"input s{k} flag" for k in range(8)] + ["output y default 0", "chunk c"]
    for number, rule in enumerate(rules):
        clauses = (f"s{k}" if wanted else f"not s{k}" for k, wanted in rule.items())
        lines.append(f"  if {' and '.join(clauses)} then y = {number}")
    winners = {
        next((n for n, rule in enumerate(rules) if all(row[k] == v for k, v in rule.items())), None)
        for row in itertools.product((False, True), repeat=8)
    }
    findings = check(gumption.loads("\n".join(lines)))
    assert {found.line - 11 for found in findings} == set(range(70)) - winners != set()
    assert all(found.certain and found.kind == "never-wins" for found in findings)
