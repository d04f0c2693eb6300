import pytest

import gumption
from gumption.analysis import check, run_tests
from tests.analysis.helpers import examined


@pytest.mark.parametrize("name", ["squad", "woodcutter", "nightwatch"])
def test_an_example_with_lists_and_teams_has_no_findings_and_passes_its_tests(name):
    brain = gumption.load(gumption.example(name))
    outcomes = run_tests(brain, seconds=0)
    assert outcomes and [str(outcome) for outcome in outcomes if not outcome.passed] == []
    assert check(brain) == []


def test_mistakes_in_and_about_a_list():
    examined("""
    each enemy up to 3 remembered for 2
      input health 0..100
      input spare                                       # unused
      memory marked = false
      chunk noticing
        if enemy.health > 200 then enemy.marked         # never-fires
        if enemy.health < 5 then enemy.marked
    pick target from enemy where enemy.health by enemy.marked    # not-a-condition
    pick other from enemy by enemy.age                  # unused
    slot attacker 1                                     # unused
    output aim = target.id
    output swamped flag
    output speed                                        # gap
    chunk counting all
      if count(enemy) > 3 then swamped                  # never-fires
      if count(enemy) < 2 then speed = 1
    """)


def test_what_a_team_or_a_shared_list_can_do_is_not_called_dead():
    examined("""
    each site shared
      input size 0..9
    counter calls shared
    slot attacker 3
    output busy flag
    tree duty
      selector
        check calls > 40 and count(attacker) == 3 and count(site) > 1000
        claim spot from site where site.size > 8 by site.size
          wait 1
        claim attacker
          do busy, calls += 1 for 1
    """)


def test_a_long_list_is_judged_by_its_own_size():
    examined("""
    each enemy up to 256 remembered for 2
      input health 0..100
      let odd flag = enemy.health > 50
    output swamped flag
    chunk counting all
      if count(enemy) == 200 and count(enemy where enemy.odd) > 99 then swamped
      if sum(enemy.health for enemy) > 20000 then swamped
    """)


def nested(first, second, mark=""):
    return f"""
    input a flag
    slot left 1
    slot right 1
    tree duty
      selector
        while a
          claim left
            claim right
              wait 1
        claim {first}
          claim {second}  {mark}
            wait 1
    """


def test_claims_in_opposite_orders_can_wait_on_each_other():
    (found,) = check(gumption.loads(nested("right", "left")))
    assert found.kind == "deadlock" and "line 9" in found.message and "line 12" in found.message
    examined(nested("left", "right"))
    examined(nested("right", "right", "# deadlock"))
