"""The builder makes the same lists and teams as text does."""

import pytest

import gumption
from tests.language.helpers import load, meaning


def test_the_builder_makes_the_same_brain():
    b = gumption.Builder()
    with b.each("enemy", 3, remembered_for=2) as enemy:
        place, kind = b.input("place", point=True), b.input("kind", options=["orc", "elf"])
        heat = b.memory("heat")
        with b.chunk():
            b.rule(enemy.present, heat.add(b.dt))
    with b.each("site") as site:
        worth = b.input("worth")
    target = b.pick("target", enemy, by=heat, where=kind["orc"], margin=1)
    turn, calls = b.slot("turn", 2), b.memory("calls", shared=True)
    b.let("centre", enemy.mean(place, enemy.age < 1) + target[place], output=True)
    with b.tree("duty"):
        with b.for_each("foe", enemy, where=target.found) as foe:
            b.check(foe[kind["elf"]] | foe[kind].is_in("orc"))
        with b.claim(turn, by=turn.count()), b.claim_item("spot", site, by=worth) as spot:
            b.do(calls.set(calls + 1), calls.add(spot.id))

    written = load("""
        each enemy up to 3 remembered for 2
          input place point
          input kind one of orc, elf
          memory heat = 0
          chunk
            if enemy.present then enemy.heat += dt
        each site shared
          input worth
        pick target from enemy where enemy.kind is orc by enemy.heat margin 1
        slot turn 2
        memory calls = 0 shared
        output centre = mean(enemy.place for enemy where enemy.age < 1) + target.place
        tree duty
          for foe from enemy where target.found
            check foe.kind is elf or foe.kind in (orc)
          claim turn by count(turn)
            claim spot from site by site.worth
              do calls = calls + 1, calls += spot.id
    """)
    assert meaning(b.build()) == meaning(written)


def test_an_item_has_only_its_lists_fields():
    b = gumption.Builder()
    with b.each("enemy", 3) as enemy:
        power = b.input("power")
    with pytest.raises(gumption.BrainError, match="not a field of 'enemy'"):
        b.pick("target", enemy, by=power)[power + 1]
