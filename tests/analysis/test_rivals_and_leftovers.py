import pytest

import gumption
from gumption.analysis import check
from tests.analysis.helpers import examined

HEAD = """
    input x 0..1
      low ramp 2 0
    input a flag
    output y 0..1 {}
      p triangle 0 0 1
      q triangle 0 1 1
    rules
"""


def test_one_condition_with_two_answers_is_a_contradiction():
    _, (found,) = examined(f"""{HEAD.format("")}
      if x is low and a then y is p
      if a and x is low then y is q  # contradiction
      if x is low and not a then y is q
    """)
    assert "line 10" in found.message and found.example["a"]


def test_unequal_weights_mix_terms_on_purpose():
    examined(f"""{HEAD.format("")}
      if x is low or a then y is p with 0.3
      if x is low or a then y is q with 0.7
    """)


@pytest.mark.parametrize(("combine", "mark"), [("max", "# never-wins"), ("sum", "")])
def test_a_narrower_rule_with_the_same_answer_adds_nothing_under_max(combine, mark):
    examined(f"""{HEAD.format(f"combine {combine}")}
      if x is low and a then y is p  {mark}
      if x is low then y is p
      if x is low then y is p        {mark}
      if a then y is q with 0.5
      if a and not x is low then y is q
    """)


def test_a_write_that_is_always_undone_before_it_is_read_is_found():
    brain, (found, _) = examined("""
    input a flag
    input b flag
    output f flag
    output g flag
    output h flag
    output n default 0
    chunk first all
      if a and b then f  # contradiction
      if a then not f
      if a then g
      if g then h
      if a then not g
      if a then n = 1
      if b then n += 1
      if b then h        # never-wins
    chunk second
      if b then h
    """)
    assert found.example == {"a": True, "b": True} and not brain(**found.example).f


def test_unused_names_terms_and_options_are_found():
    examined("""
    input x 0..1
      low ramp 1 0
      high ramp 0 1  # unused
    input idle       # unused
    param spare = 1  # unused
    let lonely = x   # unused
    output unset flag               # unused
    output go one of wait, run, fly # unused
    output main one of none, sword, bow
    output backup one of none, sword, bow
    chunk c
      if x is low then go = run, main = sword, backup = bow
    """)


def test_what_a_used_brain_has_to_spare_is_not_reported(tmp_path):
    (tmp_path / "legs.brain").write_text(
        gumption.example("thrust").read_text() + "output spare = 1\n"
    )
    (tmp_path / "main.brain").write_text(
        'input power 0..10\nuse "legs.brain" with distance = 100\noutput y = legs.thrust\n'
    )
    assert check(gumption.load(tmp_path / "main.brain")) == []


def test_a_used_brain_may_be_given_just_one_of_its_options(tmp_path):
    legs = "input gait one of walk, run\noutput pace = 1 + 3 * (gait is run)\n"
    (tmp_path / "legs.brain").write_text(legs)
    (tmp_path / "main.brain").write_text('use "legs.brain" with gait = walk\noutput y = legs.pace')
    assert check(gumption.load(tmp_path / "main.brain")) == []


def test_an_own_dotted_choice_and_an_unread_binding_are_still_reported(tmp_path):
    (tmp_path / "legs.brain").write_text("input gait one of walk, run\noutput pace = 1\n")
    (tmp_path / "main.brain").write_text(
        'use "legs.brain" with gait = walk\noutput me.gait one of walk, run, fly\n'
        "rules\n    if legs.pace > 0 then me.gait = run\n"
    )
    assert [found.message for found in check(gumption.load(tmp_path / "main.brain"))] == [
        "nothing reads 'legs.gait'",
        "no rule chooses the option 'fly' of 'me.gait'",
    ]


@pytest.mark.parametrize("name", ["guard", "soldier", "breaker", "breaker.xml"])
def test_sound_examples_raise_no_alarm(name):
    assert check(gumption.load(gumption.example(name))) == []


def test_check_wants_a_brain():
    with pytest.raises(TypeError, match=r"gumption\.load"):
        check("guard.brain")
