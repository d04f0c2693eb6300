import pytest

import gumption
from gumption.analysis import check
from tests.analysis.helpers import examined


def test_a_goal_that_is_drawn_again_in_every_step():
    examined("""
    input arrived flag
    output goal point persists
    output heading persists
    output fire flag
    let spot = (0, random(9))
    tree duty
      do goal = (random(9), 0) until arrived  # redrawn
      do goal = spot for 2                    # redrawn
      do goal = (random(9), 0)
      do heading += random(-1, 1), fire = chance(0.1) until arrived
    """)


@pytest.mark.parametrize(
    ("body", "is_cut_off"),
    [
        (["wait 2"], True),
        (["wait 1"], True),
        (["wait 0.9"], False),
        (["wait 0.6", "wait 0.6"], True),
        (["repeat 3", "  wait 0.4"], True),
        (["repeat", "  wait 0.4"], False),
        (["parallel", "  wait 0.6", "  wait 0.6"], False),
        (["wait random(2, 3)"], True),
        (["wait random(0, 3)"], False),
        (["wait patience"], False),
        (["run rest"], True),
    ],
)
def test_a_wait_that_a_timeout_always_cuts_off(body, is_cut_off):
    lines = ["tree duty", "  timeout 1" + "  # never-ends" * is_cut_off]
    lines += [f"    {line}" for line in body]
    lines += ["param patience = 2 in 0..5"] * ("wait patience" in body)
    lines += ["subtree rest", "  wait 5"] * ("run rest" in body)
    examined("\n".join(lines))


def test_a_wait_that_always_loses_a_race():
    examined("tree duty\n  race\n    wait 1  # never-ends\n    wait 2")


def test_a_choice_with_one_option():
    examined("""
    input order one of go     # one-option
    output plan highest       # one-option
      only = order is go
    """)


def test_a_node_that_only_a_long_play_reaches_is_not_reported(shared):
    findings = check(gumption.load(shared / "faults" / "live_node.brain"))
    assert [found.kind for found in findings] == ["unused"]  # nothing reads its input 'stuck'


def test_a_name_that_the_tree_can_never_show():
    brain, (found,) = examined("""
    input hurt flag
    input tired flag
    output call flag
    tree duty
      reactive selector
        while hurt as calling  # unreachable
          do call
        while tired as resting
          do call
        wait 1 as resting
    output doing = duty
    """)
    assert "'duty' is never 'calling'" in found.message
    assert brain.agent().step({"hurt": True, "tired": False}, dt=1).doing == "none"
