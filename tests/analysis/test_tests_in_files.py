"""`test` and `never`: how they are read, played and reported."""

import pickle
from textwrap import dedent

import pytest

import gumption
from gumption.analysis import run_tests
from gumption.lower import lower
from tests.language.helpers import load, refusal

BRAIN = """\
input health 10..100
input order one of hold, charge
input me point default (1, 2)
param panic = 30
counter steps
output scared flag = health < panic
chunk counting
  always steps += 1
"""


def outcome_of(lines, brain=BRAIN):
    body = "".join(f"  {line}\n" for line in lines.split("; "))
    (outcome,) = run_tests(load(f'{dedent(brain)}test "it"\n{body}'))
    return outcome


@pytest.mark.parametrize(
    ("lines", "steps"),
    [
        ("expect health == 10 and order is hold and me == (1, 2) and steps == 1", 1),
        ("set health = 50, order = charge, me.y = 5; expect not scared and me == (1, 5)", 1),
        ("set health = 50, panic = 60; expect scared", 1),
        ("set steps = 7; expect steps == 8", 1),
        ("wait 0.5; expect steps == 31", 31),
        ("expect steps == 60 within 1", 60),
        ("expect steps == 3 within 1; expect steps == 4", 4),
        ("expect steps <= 6 for 0.1", 6),
        ("set panic = 2; wait panic; expect time in scared == 0", 121),
    ],
)
def test_a_test_that_holds(lines, steps):
    outcome = outcome_of(lines)
    assert (outcome.passed, outcome.steps) == (True, steps)


@pytest.mark.parametrize(
    ("lines", "line", "step", "fact"),
    [
        ("set health = 50; expect scared", 11, 1, "scared is false"),
        ("expect steps == 61 within 1", 10, 60, "steps is 60"),
        ("wait 1; expect steps <= 65 for 0.1", 11, 66, "steps is 66"),
        ("expect order is charge or me == (0, 0)", 10, 1, "order is hold, me is (1, 2)"),
    ],
)
def test_a_failure_gives_its_line_step_values_and_explanation(lines, line, step, fact):
    failure = outcome_of(lines).failure
    assert (failure.line, failure.step) == (line, step) and fact in failure.message
    assert "always steps += 1" in str(failure.explanation)
    agent = gumption.loads(BRAIN).agent(seed=0)
    failure.replay(agent)
    assert agent.memory["steps"] == step


SQUAD = """\
each enemy up to 2 remembered for 1
  input health 0..100 default 100
  input place point
each site shared
  input size
slot attacker 1
action shoot(victim)
counter kills
pick target from enemy by -enemy.health
tree duty
  while target.found and count(site) > 0
    claim attacker
      run shoot(target.id)
      do kills += 1
"""


def test_lists_and_actions():
    lines = (
        "add site 9; add enemy 3 with place = (4, 0); add enemy 1 with health = 20; "
        "expect target.id == 1; add enemy 3 with health = 5; expect target.place == (4, 0); "
        "fail shoot; expect kills == 0 for 0.1; finish shoot; expect kills == 1; "
        "remove enemy 3; expect count(enemy) == 2 for 0.9; expect target.id == 1 within 0.2"
    )
    assert outcome_of(lines, SQUAD).failure is None


@pytest.mark.parametrize(
    ("lines", "line"),
    [("wait 1; finish shoot", 17), ("remove enemy 1; wait 1", 16)],
)
def test_what_cannot_be_done_fails_at_its_line(lines, line):
    failure = outcome_of(lines, SQUAD).failure
    assert failure.line == line and "could not be done" in failure.message


def test_the_search_gives_items_claims_places_and_answers_actions():
    rule = "kills == 2 and target.found and not target.present and target.health < 10"
    (outcome,) = run_tests(gumption.loads(f"{SQUAD}never {rule}"))
    example = outcome.failure.counter_example
    assert example.count("finish shoot") == 2 and "remove enemy" in example
    assert not run_tests(gumption.loads(SQUAD + example))[0].passed


def test_the_search_works_a_villager_through_several_claims(shared):
    text = (shared / "brains" / "woodcutter.brain").read_text()
    (outcome,) = run_tests(gumption.loads(f"{text}never has_log and day is eating"))
    assert outcome.failure.counter_example.count("finish work") == 2


def test_the_search_opens_a_lock_that_needs_timed_steps_in_order():
    lock = """
        input dial 0..99
        input pressed flag
        states lock crisp
          shut
          one
          two
          three
          open
          shut -> one when dial == 17
          one -> two when dial == 62 and 2 < time in lock < 2.2
          two -> three when pressed and 5 < time in lock < 5.1
          three -> open when dial == 3 and not pressed and time in lock > 1
          one, two -> shut when (pressed or dial > 80) and time in lock < 5
        never lock is open
    """
    first, again = (run_tests(load(lock))[0].failure for _ in range(2))
    assert first.counter_example == again.counter_example
    assert 8 * 60 < first.step < 8 * 60 + 12


def test_a_rule_that_holds_says_how_many_steps_were_tried_and_claims_no_proof():
    (outcome,) = run_tests(load(f"{BRAIN}never steps < 0"), seconds=0.05)
    assert outcome.passed and f"{outcome.steps:,} steps, which is no proof" in str(outcome)


def test_a_test_can_break_a_never():
    text = f'{BRAIN}never steps > 5\ntest "long"\n  wait 1'
    never, test = run_tests(load(text), seconds=0)
    assert (test.failure.line, test.failure.step, never.failure.step) == (9, 6, 6)


def test_tests_change_nothing_in_the_brain_and_survive_a_pickle():
    plain, tested = (gumption.loads(BRAIN + more) for more in ("", "never previous(scared)"))
    assert len(lower(tested.model).memory) == len(lower(plain.model).memory)
    assert pickle.loads(pickle.dumps(tested)).model.tests == tested.model.tests != ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("never hurt", "'hurt' is not declared"),
        ("never order is flee", "no term or option 'flee'"),
        ("never chance(0.5)", "random numbers"),
        ('test "t"\n  set helth = 1', "not an input, a param or a memory"),
        ('test "t"\n  set scared = true', "not an input, a param or a memory"),
        ('test "t"\n  set health = panic', "plain number"),
        ('test "t"\n  set me = 3', "plain point"),
        ('test "t"\n  set order = 1', "one of its options"),
        ('test "t"\n  health = 1', "cannot start with"),
        ('test "t"\n  add enemy 1', "no list called"),
        ('test "t"\n  finish work', "no action called"),
        ('test "t"\n  wait 1e9', "cannot wait"),
        ('test "t"', "expects nothing"),
    ],
)
def test_mistakes_are_errors_at_their_line(text, cause):
    error = refusal(BRAIN + text)
    assert cause in error.cause and error.line == 9 + text.count("\n") and error.fix


def test_the_new_words_are_still_names():
    brain = load("""
        input test 0..1
          never ramp 1 0
          test ramp 0 1
        output never one of a, b
        table never from test
        never a
        test b
        never never is a and test > 0.9
    """)
    assert brain(1).never == "b" and len(brain.model.tests) == 1


@pytest.mark.parametrize("rule", ["h is low and h is not low", "not (h is low or h is not low)"])
def test_a_counter_example_at_a_degree_of_one_half_fails_without_its_rule(rule):
    brain = "input h 0..100\n  low ramp 50 20\noutput o = h\n"
    (outcome,) = run_tests(load(f"{brain}never {rule}\n"))
    (pasted,) = run_tests(load(brain + outcome.failure.counter_example))
    assert "h = 35" in outcome.failure.counter_example and not pasted.passed
