"""The numbers of the classic tutorials on fuzzy logic and fuzzy state machines."""

import pytest
from pytest import approx

import gumption
from gumption.fuzzy import FuzzySet, fuzzify

THRUST = gumption.example("thrust").read_text()


def test_union_intersection_and_complement_of_discrete_sets():
    a, b = FuzzySet([1, 0.2, 0.75, 0.5, 0.9]), FuzzySet([0.2, 0.45, 0.5, 0.9, 0.15])
    assert list((a | b).values()) == [1, 0.45, 0.75, 0.9, 0.9]
    assert list((a & b).values()) == [0.2, 0.2, 0.5, 0.5, 0.15]
    assert list((~a).values()) == approx([0, 0.8, 0.25, 0.5, 0.1])


@pytest.mark.parametrize(
    ("distance", "near", "close", "far"),
    [
        (50, 1 / 3, 0, 0),
        (75, 1 / 2, 0, 0),
        (250, 1 / 3, 0, 0),
        (275, 1 / 6, 1 / 9, 0),
        (450, 0, 8 / 9, 0),
        (550, 0, 2 / 3, 1 / 5),
        (800, 0, 0, 4 / 5),
    ],
)
def test_a_distance_is_fuzzified_on_its_own(distance, near, close, far):
    degrees = fuzzify(distance, gumption.loads(THRUST), "distance")
    assert dict(degrees) == approx({"near": near, "close": close, "far": far})


def test_power_is_half_normal_and_a_quarter_energized():
    degrees = fuzzify(6.5, gumption.loads(THRUST), "power")
    assert degrees == {"weak": 0, "normal": 1 / 2, "energized": 1 / 4}


@pytest.mark.parametrize(
    ("words", "thrust"),
    [("by centroid", 5.561382), ("by max combine sum", 3.888889), ("by max", 10 / 6)],
)
def test_the_ship_burns_as_worked_by_hand(words, thrust):
    brain = gumption.loads(THRUST.replace("by centroid", words))
    assert brain(275, 6.5).thrust == approx(thrust, abs=1e-6)


@pytest.mark.parametrize(
    ("combine", "half"), [("max", 1 / 6), ("sum", 7 / 18), ("average", 7 / 54)]
)
def test_three_rules_give_half_and_one_gives_full(combine, half):
    text = THRUST.replace("by centroid", f"combine {combine}")
    text += "output half = thrust is half\noutput full = thrust is full"
    assert gumption.loads(text)(275, 6.5)[1:] == approx((half, 1 / 6))


def test_degrees_become_actions_in_three_ways():
    brain = gumption.loads("""
        states range
          close = 0
          long = 0.75
          extreme = 0.08
        states ammo
          low = 0.25
          good = 0.65
          plenty = 0.05
        output aim = range is close or range is long
        output harass = range is long and ammo is plenty
        output switch = not range is close
        output attack highest
          harassing = harass
          aiming = aim
        output rate = aim * (1 - harass)
        output singletons sum
          10 when ammo is plenty
          5 when ammo is good
          1 when ammo is low
    """)
    assert tuple(brain()) == (0.75, 0.05, 1, "aiming", approx(0.7125), approx(4))


@pytest.mark.parametrize("name", ["guard", "soldier", "thrust"])
def test_the_founding_brains_load_as_they_stand(shared, name):
    original = gumption.load(shared / "brains" / f"{name}.brain")
    assert original.model == gumption.load(gumption.example(name)).model
