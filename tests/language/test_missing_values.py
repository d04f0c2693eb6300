"""A number that no rule gave a value stops the step where it would decide something."""

from math import isnan

import numpy as np
import pytest

import gumption
from gumption.lower import lower
from gumption.tape import reference

FUZZY = """
input health 0..100
  low ramp 40 0
input armed flag default true
output care 0..1
  much triangle 0.5 0.75 1
rules
  if health is low then care is much
"""
CRISP = """
input health 0..100
input armed flag default true
working care
chunk
  if health < 40 then care = 0.75
"""
SUMMED = "memory total = 0\nchunk\n  always total += care"


def fault(text, health, armed=1.0):
    """The error of a first step, or None."""
    program = lower(gumption.loads(text).model)
    if not program.faults:
        return None
    row = [health, armed, 0.1, *(memory.initial for memory in program.memory)]
    code = reference.evaluate(program.step_tape(checked=True), list(map(np.float64, row)))[-1]
    return program.error(code) if code else None


@pytest.mark.parametrize("head", [FUZZY, CRISP])
@pytest.mark.parametrize(
    "use",
    [
        SUMMED,
        "output calm flag\nchunk\n  if care < 0.5 then calm",
        "let twice = 2 * care\noutput calm flag = not twice > 1",
        "output least = max(care, 0)",
        "output plan highest\n  heal = care\n  fight = 0.5",
        "tree duty\n  wait care",
        "output was = previous(care)",
    ],
)
def test_it_is_a_fault_wherever_it_decides(head, use):
    error = fault(head + use, 90)
    assert "'care'" in error.cause and "default" in error.fix
    assert error.text.split()[1] == "care"
    assert fault(head + use, 10) is None


@pytest.mark.parametrize("head", [FUZZY, CRISP])
@pytest.mark.parametrize(
    "use",
    [
        "output calm flag = armed and care < 0.5",
        "output calm flag = care < 0.5 and armed",
        "output pace = min(choose(armed, care, 0), 1)",
        "memory total = 0\nchunk\n  if armed then total += care",
        "tree duty\n  check armed\n  wait care\n  wait 1",
    ],
)
def test_it_is_no_fault_on_a_path_that_is_not_taken(head, use):
    assert fault(head + use, 90, armed=0.0) is None
    assert fault(head + use, 90, armed=1.0)


@pytest.mark.parametrize(
    "use", ["", "output pace = 2 * care + 1", "output has flag = care == care"]
)
def test_a_brain_that_only_shows_it_pays_nothing(use):
    brain = gumption.loads(FUZZY + use)
    assert lower(brain.model).faults == ()
    assert isnan(brain(90).care)


def test_keep_last_is_a_fault_only_if_it_is_used_before_its_first_value():
    kept = FUZZY.replace("0..1\n  much", "0..1 keep last\n  much")
    assert fault(kept + "output pace = care", 90) is None
    assert fault(kept + SUMMED, 90)


def test_memory_that_builds_on_itself_cannot_turn_nan():
    head = "input health\ninput armed\nmemory total = 0\nchunk\n  always total "
    assert "'total'" in fault(head + "+= health / armed", 0, armed=0.0).cause
    assert fault(head + "+= health / armed", 0) is None
    assert fault(head + "= health / armed", 0, armed=0.0) is None
    assert lower(gumption.loads(head + "+= health / 2").model).faults == ()
