"""The search finds faults that are planted in the shipped characters, and its plays are real."""

import pytest

import gumption
from gumption.analysis import run_tests

# The character, the text to replace and its replacement, and the rule that this breaks.
FAULTS = {
    "panics one point too late": (
        "guard",
        ("health < panic_below then", "health < panic_below - 1 then"),
        "sees_enemy and health < panic_below and move is not flee",
    ),
    "never calms down when nearly dead": (
        "guard",
        ("when unseen > 5 ", "when unseen > 5 and health > 10"),
        "time in (not sees_enemy) > 20 and move is chase",
    ),
    "shoots at a noise": (
        "soldier",
        ("chunk trigger when enemy", "chunk trigger"),
        "fire and not enemy",
    ),
    "fires a seventh shot": ("watchman", ("check ammo > 0", "check ammo >= 0"), "ammo < 0"),
    "gives up a search and forgets why": (
        "watchman",
        ("      optional\n", "      sequence\n"),
        "duty is patrolling and curious",
    ),
    "drops his ammo after a whole search": (
        "watchman",
        ("do not curious", "do not curious, ammo = 0"),
        "ammo < previous(ammo) and not fire",
    ),
    "fires an empty gun from cover": (
        "watchman",
        ("      wait 3\n", "      wait 3\n      do fire = ammo == 0 for 1\n"),
        "fire and duty is hiding",
    ),
    "grabs what he cannot see": ("sentry", ("grab = seen", "grab"), "grab and not seen"),
    "answers a call and does not search": (
        "sentry",
        ("do summoned = 0, curious = patience", "do summoned = 0"),
        "previous(duty is answering) and previous(summoned) > 0.1 and duty is patrolling",
    ),
    "steers in the air when hit while it sulks": (
        "veteran",
        (
            "if airborne then legs",
            "if airborne and not (alarm is startled and sulking > 0) then legs",
        ),
        "airborne and legs is steer",
    ),
}


def planted(name):
    character, (old, new), rule = FAULTS[name]
    text = gumption.example(character).read_text("utf-8").partition('\ntest "')[0]
    assert text.count(old) == 1
    return text.replace(old, new), rule


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_found_and_what_is_printed_fails(name):
    text, rule = planted(name)
    (outcome,) = run_tests(gumption.loads(f"{text}\nnever {rule}"))
    example = outcome.failure.counter_example
    assert len(example.splitlines()) <= 12
    (pasted,) = run_tests(gumption.loads(f"{text}\n{example}"))
    assert pasted.failure.step == outcome.failure.step


@pytest.mark.parametrize("character", sorted({fault[0] for fault in FAULTS.values()}))
def test_the_shipped_character_passes_its_tests(character):
    outcomes = run_tests(gumption.load(gumption.example(character)), seconds=0.1)
    assert outcomes and [str(outcome) for outcome in outcomes if not outcome.passed] == []
