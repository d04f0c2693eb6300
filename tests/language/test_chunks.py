import os
import subprocess
import sys

import pytest

import gumption
from tests.language.helpers import load as load_text
from tests.language.helpers import run

ON, OFF = {"go": True}, {"go": False}


@pytest.fixture(params=["brain", "xml"])
def load(request):
    """Each rule base is tried as written and again after conversion to XML."""

    def converted(text):
        return gumption.loads(load_text(text).dumps(request.param), request.param)

    return converted


def test_only_the_first_match_fires_and_swapping_the_rules_swaps_the_result(load):
    head, first, second = (
        "input x\noutput y\nchunk",
        "  if x > 1 then y = 1",
        "  if x > 2 then y = 2",
    )
    assert load(f"{head}\n{first}\n{second}")(5).y == 1
    assert load(f"{head}\n{second}\n{first}")(5).y == 2


LIGHTS = """
input light one of red, yellow, green
output act one of idle, go, wait
chunk
  if light is not red then act = go
  if not light is yellow then act = wait
"""


def test_negation_alone_is_a_condition(load):
    assert [load(LIGHTS)(light).act for light in ("red", "yellow")] == ["wait", "go"]


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_hash_seed_plays_no_part(seed):
    code = f"import gumption; print(gumption.loads({LIGHTS!r})('red').act)"
    environment = os.environ | {"PYTHONHASHSEED": seed}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"wait"


def test_a_condition_holds_from_one_half(load):
    brain = load("input a flag\noutput y flag\nchunk\n  if a then y")
    assert [brain(a).y for a in (0.49, 0.5)] == [False, True]


def test_every_match_fires_in_turn_in_a_fire_all_chunk(load):
    brain = load("""
        input x
        output y default 0
        chunk tally all
          if x > 0 then y += 1
          if y == 1 and x > 5 then y += 10
          else y -= 100
          always y = y * 2
    """)
    assert [brain(x).y for x in (9, 1, 0)] == [22, 2, -200]


def test_nested_chunks_run_only_in_their_context(load):
    brain = load("""
        input a flag
        input b flag
        output y default 0
        chunk outer when a
          if b then nothing
          chunk inner when not b
            always y += 1
          else if true then y += 10
          chunk
            else y += 100
    """)
    assert [brain(a, b).y for a in (0, 1) for b in (0, 1)] == [0, 0, 111, 100]


def test_working_flags_need_no_declaration_and_start_false(load):
    brain = load("""
        input go flag
        output y flag
        chunk all
          if go then seen, other = not go, spare
          always not spare
          if seen and not other and not spare then y
    """)
    assert run(brain, "y", ON, OFF) == [True, False]


@pytest.mark.parametrize(
    ("declaration", "seen"),
    [
        ("symbol s", [0, 0, 1, 1]),
        ("symbol s initial true", [1, 1, 1, 1]),
        ("symbol s default false", [0, 0, 1, 0]),
        ("symbol s initial true default false", [1, 0, 1, 0]),
        ("symbol s initial false default true", [0, 1, 1, 1]),
        ("memory s = false", [0, 0, 1, 1]),
        ("working s flag", [0, 0, 1, 0]),
    ],
)
def test_symbols_return_to_a_default_or_else_persist(load, declaration, seen):
    brain = load(f"input go flag\n{declaration}\nchunk\n  if go then s\noutput y = s")
    assert run(brain, "y", OFF, OFF, ON, OFF) == seen


def test_effectors_may_persist(load):
    text = "input go flag\noutput gait one of walk, run, rest {}\nchunk\n  if go then gait = run"
    assert run(load(text.format("default rest")), "gait", OFF, ON, OFF) == ["rest", "run", "rest"]
    brain = load(text.format("persists initial rest"))
    assert run(brain, "gait", OFF, ON, OFF) == ["rest", "run", "run"]


def test_counters_count_and_timers_run_down(load):
    brain = load("""
        input go flag
        counter shots 0..2 clamped
        timer wait = 1
        output glow timer
        chunk
          if go and wait == 0 then shots += 1, wait = 2, glow = 1.5
        output fired = shots
    """)
    assert run(brain, "fired", *[ON] * 6, dt=1) == [1, 1, 2, 2, 2, 2]
    assert run(brain, "glow", ON, OFF, OFF, dt=1) == [1.5, 0.5, 0]


def test_memory_may_be_a_choice_and_holds_last_steps_value_until_written(load):
    brain = load("""
        output before = post
        memory post one of north, south = south
        chunk
          if post == south then post = north
          else post = south
    """)
    assert run(brain, "before", {}, {}, {}) == ["south", "north", "south"]


def test_a_crisp_output_may_have_terms():
    brain = load_text("""
        output speed 0..10 crisp
          fast ramp 0 10
        chunk
          always speed = 4
        output y = speed is fast
    """)
    assert tuple(brain()) == (4, 0.4)
