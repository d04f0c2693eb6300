import pytest

import gumption
from gumption.analysis import check
from tests.analysis.helpers import examined


def conditions_in(text):
    head = "input ammo 0..30\ninput seen flag\noutput y default 0\nlet spare = ammo - 1\n"
    return [f for f in check(gumption.loads(head + text)) if f.kind == "not-a-condition"]


@pytest.mark.parametrize(
    "test", ["mood is angry", "mood == angry", "not (mood is calm or mood is scared)"]
)
def test_a_rule_on_a_memory_option_that_nothing_sets_never_fires(test):
    _, findings = examined(f"""
    input x 0..10
    memory mood one of calm, angry, scared  # unused
    output y default 0
    chunk c all
      if x > 5 then mood = scared
      if {test} then y = 1  # never-fires
    """)
    assert all(found.certain for found in findings)


def test_another_choice_with_the_same_options_does_not_hide_it():
    examined("""
    input x 0..10
    memory mood one of calm, angry, scared  # unused
    output face one of calm, angry, scared
    chunk c all
      if x > 5 then mood = scared
      if x > 7 or mood is angry then face = angry
      if mood is angry then face = scared  # never-fires
    """)


def test_an_option_that_only_follows_from_itself_is_never_held():
    examined("""
    input x 0..10
    memory mood one of calm, angry, cross, scared
    memory last one of calm, angry, cross, scared
    output y default 0
    chunk c all
      if last is angry then y = 1          # never-fires
      if last is scared then y += 2
      if true then last = mood
      if mood is cross then mood = angry   # never-fires
      if mood is angry then mood = cross   # never-fires
      if x > 5 then mood = scared
    """)


@pytest.mark.parametrize(
    ("memory", "change", "possible", "impossible"),
    [
        ("memory n = 0", "if hit then n = 4", "n == 4", "n == 2"),
        ("memory n = 0", "if hit then n = 4", "n > 3", "n > 4"),
        ("memory n = 0", "if hit then n = 0.25", "n < 0.1", "n > 0.1 and n < 0.2"),
        ("memory n = 9", "if hit then n = -1", "n < 0", "n < -1"),
        ("counter n", "if hit then n += 1", "n == 1000", "n == 2.5"),
        ("counter n", "if hit and n < 3 then n += 1", "n == 3", "n > 3"),
        ("counter n", "if hit then n = min(n + 1, 5)", "n == 5", "n == 6"),
        ("timer n", "if hit then n = 2", "n > 0.5 and n < 1", "n > 2"),
    ],
)
def test_a_number_in_memory_holds_only_what_rules_can_give_it(memory, change, possible, impossible):
    _, findings = examined(f"""
    input hit flag
    {memory}
    output a flag
    output b flag
    chunk c all
      {change}
      if {possible} then a
      if {impossible} then b  # never-fires
    """)
    assert findings[0].certain


def test_memory_that_nothing_sets_is_reported_even_if_its_rules_can_fire():
    _, findings = examined("""
    input hit flag
    memory angry = false  # unused
    timer warming = 2
    output a flag
    chunk c
      if hit and not angry and warming == 0 then a
    """)
    assert findings[0].message == "no rule sets the memory 'angry'"


def test_a_long_chain_of_options_is_taken_to_be_reached(monkeypatch):
    monkeypatch.setattr("gumption.analysis.memory._MOST_STEPS", 3)
    rules = "\n".join(f"  if step is s{k} then step = s{k + 1}" for k in range(7))
    options = ", ".join(f"s{k}" for k in range(8))
    examined(f"memory step one of {options}\noutput done = step is s7\nchunk c\n{rules}")


@pytest.mark.parametrize(
    "use",
    [
        "chunk c\n  if not {} then y = 1",
        "chunk c\n  if {} then y = 1",
        "chunk c\n  if seen and {} then y = 1",
        "chunk c when {}\n  if seen then y = 1",
        "chunk c\n  if seen then y = choose({}, 1, 2)",
        "chunk c\n  if time in ({}) > 1 then y = 1",
        "rules r\n  if seen or {} then y = 1",
        "states s\n  a\n  b\n  a -> b when {}",
    ],
)
@pytest.mark.parametrize("number", ["ammo", "spare", "(ammo / 10)"])
def test_a_number_beyond_0_to_1_is_no_condition(use, number):
    (found,) = conditions_in(use.format(number))
    assert "ammo" in found.message or "spare" in found.message
    assert conditions_in(use.format("(ammo / 30)")) == []


def test_each_kind_of_number_is_described():
    _, findings = examined("""
    input ammo 0..30
    input lean -1..1
    input far
    input light 0..1
    input order one of wait, go, run
    counter kills
    memory fear = 0
    output y default 0
    chunk c all
      if light then kills += 1, fear = lerp(fear, light, 0.1)
      if fear then y += 1
      if not ammo then y += 1  # not-a-condition
      if lean then y += 1      # not-a-condition
      if far then y += 1       # not-a-condition
      if order then y += 1     # not-a-condition
      if kills then y += 1     # not-a-condition
    """)
    facts = ["runs from 0 to 30", "runs from -1 to 1", "has no range", "is a choice", "can be"]
    assert all(fact in found.message for fact, found in zip(facts, findings, strict=True))
    assert findings[0].column == 10 and findings[0].message.endswith("as in 'ammo > 0'")
