from textwrap import dedent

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
        (lambda b, x, move: let_in_chunk(b), "cannot be called inside"),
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


def assert_same_as(b, text):
    assert b.build().dumps() == gumption.loads("brain unnamed\n" + dedent(text)).dumps()


def test_points_in_previous_and_functions():
    b = gumption.Builder()
    me, sky = b.input("me", 0, 9, point=True), b.input("sky", default=(1, 2, 3))
    task = b.input("task", options=["rest", "look", "search"])
    home, lead = b.param("home", (1, 2), 0, 5), b.memory("lead", (0, 1))
    goal = b.output("goal", point=True, persists=True)
    flat = b.function("flat", lambda p: (p.x, p.y))
    way = b.let("way", b.call("direction", me, flat(sky)) * 2 + (1, sky.z))
    with b.chunk():
        b.rule(task.is_in("look", "search"), goal.set((goal.y, way.x)))
        b.rule(~b.call("previous", task).is_in("rest"), lead.set((1, 1) - home))
    assert_same_as(
        b,
        """
        input me point 0..9
        input sky point3 default (1, 2, 3)
        input task one of rest, look, search
        param home = (1, 2) in 0..5
        memory lead = (0, 1)
        output goal point persists
        function flat(p) = (p.x, p.y)
        let way = direction(me, flat(sky)) * 2 + (1, sky.z)
        chunk
          if task in (look, search) then goal = (goal.y, way.x)
          if previous(task) not in (rest) then lead = (1, 1) - home
        """,
    )
    outer = me
    with pytest.raises(gumption.BrainError, match="would hide"):
        b.function("gap", lambda me: me - outer)
    with pytest.raises(gumption.BrainError, match="cannot be a point"):
        b.input("wrong", point3=True, default=(1, 2))


def test_tables_and_states():
    b = gumption.Builder()
    gap, armed = b.input("gap", 0, 9), b.input("armed", flag=True)
    near = gap.term("near", "ramp", 9, 0)
    gap.term("far", "ramp", 0, 9)
    move, fire = b.output("move", options=["flee", "fight"]), b.output("fire", flag=True)
    b.table(move, [gap, armed], {"near": {True: "fight", False: "flee"}, "far": {False: "flee"}})
    b.table(fire, [gap], {"near": True, "far": 0.5}, and_by="product")
    b.states("body", {"close": near, "calm": 0.25, "wary": 0.75})
    gun = b.states("gun", ["idle", "aiming"], crisp=True)
    b.transition(gun["idle"], gun["aiming"], when=armed)
    b.transition(gun["aiming"], gun["idle"], fire, after=0.6)
    assert_same_as(
        b,
        """
        input gap 0..9
          near ramp 9 0
          far ramp 0 9
        input armed flag
        output move one of flee, fight
        output fire flag
        table move from gap, armed
               true  false
          near fight flee
          far  -     flee
        table fire from gap and by product
          near true
          far  0.5
        states body
          close = gap is near
          calm start 0.25
          wary start 0.75
        states gun crisp
          idle
          aiming
          idle -> aiming when armed
          aiming -> idle after 0.6 then fire
        """,
    )
    with pytest.raises(gumption.BrainError, match="one level of dicts"):
        b.table(move, [gap, armed], {"near": "flee"})


def test_trees():
    b = gumption.Builder()
    seen, pace = b.input("seen", flag=True), b.output("pace", default=0)
    with b.subtree("rest"):
        b.wait(2, name="resting")
        b.wait(until=seen)
    with b.tree("duty") as duty, b.node("reactive selector"):
        with b.node("while", seen, name="chasing"), b.node("timeout", 5):
            b.do(pace.set(4), until=~seen)
            b.check(duty["resting"])
        b.do(pace.set(1), seconds=3)
        b.run("rest")
    b.let("doing", duty, output=True)
    assert_same_as(
        b,
        """
        input seen flag
        output pace default 0
        subtree rest
          wait 2 as resting
          wait until seen
        tree duty
          reactive selector
            while seen as chasing
              timeout 5
                do pace = 4 until not seen
                check duty is resting
            do pace = 1 for 3
            run rest
        output doing = duty
        """,
    )
    with pytest.raises(gumption.BrainError, match="not in a tree"):
        b.wait(1)
    with pytest.raises(gumption.BrainError, match="Did you mean 'selector'"):
        b.node("selecter")
    with b.subtree("other"), pytest.raises(gumption.BrainError, match="not both"):
        b.wait(1, until=seen)


def test_use_runs_another_brain_and_its_tree():
    legs = gumption.loads(
        "input me point\ninput goal point\ninput gait one of walk, run\ninput k default 1\n"
        "output pace default 0\ntree moving\n  do pace = choose(gait == run, 2, k)\n"
        "output stride = direction(me, goal) * pace"
    )
    b = gumption.Builder()
    me, go = b.input("me", point=True), b.input("go", flag=True)
    with pytest.raises(gumption.BrainError, match="is given a point"):
        b.use(legs, "legs", {"goal": me, "gait": "run", "k": me})
    used = b.use(legs, "legs", {"goal": me + (0, 5), "gait": "run"})  # noqa: RUF005
    with b.tree("duty"):
        b.check(go)
        b.run("legs.moving")
    b.let("stride", used["stride"], output=True)
    brain = b.build()
    assert [brain((1, 1), go).stride for go in (True, False)] == [(0, 2), (0, 0)]
