import numpy as np
import pytest
from pytest import approx

import gumption
from gumption.fuzzy import FuzzySet, fuzzify
from tests.language.helpers import meaning, run


def test_it_builds_the_guard():
    b = gumption.Builder("guard")
    sees = b.input("sees_enemy", flag=True)
    near = b.input("distance", 0, 100).term("near", "ramp", 30, 5)
    health = b.input("health", 0, 100)
    low = health.term("low", "ramp", 50, 20)
    panic, unseen = b.param("panic_below", 30, 0, 100), b.memory("unseen")
    mood = b.states("mood", ["calm", "alert", "afraid"])
    with b.chunk("remembering"):
        b.rule(sees, unseen.set(0))
        b.otherwise(unseen.set(unseen + b.dt))
    threat = b.let("threat", sees & near)
    b.transition(mood["calm"], mood["alert"], when=sees, rate=2)
    b.transition(mood["alert"], mood["afraid"], when=threat & low, rate=3)
    b.transition(None, mood["calm"], when=unseen > 5, rate=0.5)
    b.let("pace", 2 * mood["calm"] + 4 * mood["alert"] + 7 * mood["afraid"], output=True)
    voice = b.fuzzy_output("voice", 0, 1, default=0)
    b.rule(mood["calm"], voice.term("quiet", "triangle", 0, 0, 0.5))
    loud = voice.term("loud", "triangle", 0.5, 1, 1)
    b.rule(threat | mood["afraid"].hedged("very"), loud, weight=0.8)
    move = b.output("move", options=["patrol", "chase", "flee"])
    with b.chunk("legs"):
        b.rule(mood["afraid"] | sees & (health < panic), move["flee"])
        b.rule(mood["calm"].hedged("not"), move.set("chase"))
        b.otherwise(move["patrol"])
    assert meaning(b.build()) == meaning(gumption.load(gumption.example("guard")))


def test_it_builds_nested_chunks_scores_norms_and_nets():
    b = gumption.Builder()
    x, wait = b.input("x", 0, 4), b.timer("wait")
    square = x.term("square", "function", b.x**2 / 16)
    fire, both = b.output("fire", flag=True), b.output("both", flag=True, private=True)
    with b.chunk(when=x > 1), b.chunk(fire_all=True):
        b.rule(wait == 0, fire, wait.set(2))
        b.rule(x == 4, ~fire)
    with b.rules(and_by="product"):
        b.rule(square & square, both)
    b.let("fourth", both, output=True)
    b.let("calm_for", b.time_in(~fire), output=True)
    b.highest("side", {"left": 1, "right": b.call("max", x, 0)}, margin=0.5, hold=0)
    b.net("n", [x], [b.output("steer")], hidden=[3], seed=2)
    brain = b.build()
    net = gumption.loads("input x\noutput y\nnet n from x to y\n seed 2\n layer 3\n layer 1")
    assert tuple(brain(2)) == (True, 1 / 16, 0, "right", net(2).y)
    assert run(brain, "fire", *({"x": x} for x in (1, 2, 2, 2, 2, 4)), dt=1) == [0, 1, 0, 1, 0, 0]


def test_arithmetic_is_pythons_own_and_long_chains_stay_flat():
    def formula(x):
        total = np.float64(2) * x - 1 - x / 3 + abs(-x) % 2 + 2**x + 7 % x + (1 - x) + 1 / x
        for step in range(500):
            total = total - x * step + 1
        return total

    b = gumption.Builder()
    b.let("y", formula(b.input("x")), output=True)
    assert b.build()(2.5).y == approx(formula(2.5), rel=1e-14)


def test_pythons_own_and_is_caught():
    b = gumption.Builder()
    with pytest.raises(TypeError, match="use &"):
        b.input("a") and b.input("b")


def nest(x):
    for _ in range(100):
        x = 1 / x


def let_in_chunk(b):
    with b.chunk():
        b.let("y", 1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b, x, move: b.input("x"), "already declared"),
        (lambda b, x, move: move["flea"], "Did you mean 'flee'"),
        (lambda b, x, move: move == "flee", "not a value"),
        (lambda b, x, move: move.term("t", "ramp", 0, 1), "cannot have terms"),
        (lambda b, x, move: x.term("t", "triangel", 0, 1, 2), "'triangle'"),
        (lambda b, x, move: x.term("t", "triangle", 2, 1, 0), "t  triangle 2 1 0"),
        (lambda b, x, move: x.hedged("very"), "cannot be hedged"),
        (lambda b, x, move: b.output("o", options="ab"), "a list"),
        (lambda b, x, move: b.output("o", options=["a"], default="b"), "no option 'b'"),
        (lambda b, x, move: b.rule(x, x + 1), "cannot conclude"),
        (lambda b, x, move: b.otherwise(move["flee"]), "belongs in a chunk"),
        (lambda b, x, move: b.transition(None, move["flee"]), "two states"),
        (lambda b, x, move: b.call("sqr", x), "'sqrt'"),
        (lambda b, x, move: b.let("y", gumption.Builder().input("other")), "not declared"),
        (lambda b, x, move: let_in_chunk(b), "cannot stand inside"),
        (lambda b, x, move: nest(x), "limit"),
    ],
)
def test_mistakes_are_named(mistake, message):
    b = gumption.Builder()
    with pytest.raises(gumption.BrainError, match=message):
        mistake(b, b.input("x"), b.output("move", options=["stand", "flee"]))
        b.build()


def test_sets_with_different_members_and_other_norms():
    a, b = FuzzySet({"x": 0.5, "y": 1}), FuzzySet({"x": 0.25, "z": 1})
    assert a | b == {"x": 0.5, "y": 1, "z": 1}
    assert a & ~b == {"x": 0.5, "y": 1, "z": 0}
    assert a.union(b, by="algebraic sum")["x"] == 0.625
    assert a.intersection(b, by="product") == {"x": 0.125, "y": 0, "z": 0}
    assert dict(a.hedged("not", 3)) == approx({"x": 0.875, "y": 0})
    assert FuzzySet([]) | FuzzySet([]) == {}
    with pytest.raises(gumption.BrainError, match=r"'x' is 1\.5"):
        FuzzySet({"x": 1.5})
    with pytest.raises(gumption.BrainError, match="'product'"):
        a.intersection(b, by="prodcut")


def test_fuzzifying_follows_a_variables_bounds_params_and_moving_terms():
    brain = gumption.loads("""
        param edge = 40
        input speed
        input bearing -180..180 wraps
          ahead triangle -edge 0 edge
          wide ramp speed 0
        output turn 0..4
          hard ramp 0 4
    """)
    assert fuzzify(370, brain, "bearing", given={"speed": 20}) == {"ahead": 0.75, "wide": 0.5}
    assert fuzzify(1, brain, "turn") == {"hard": 0.25}
    assert fuzzify(75, {"near": ("triangle", 0, 150, 300)}) == {"near": 0.5}
    with pytest.raises(gumption.BrainError, match="speed"):
        fuzzify(0, brain, "bearing")
    with pytest.raises(gumption.BrainError, match="Did you mean 'bearing'"):
        fuzzify(0, brain, "baring")
