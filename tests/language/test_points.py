"""Points in the language."""

import math

import numpy as np
import pytest

import gumption
from gumption.analysis import check
from gumption.terrain import Terrain
from tests.language.helpers import load, refusal, run
from tests.point_oracle import FOLLOWER, SIZES, random_points


@pytest.mark.parametrize("seed", range(6))
def test_random_expressions_agree_with_numpy_and_between_agent_and_crowd(seed):
    text, meanings = random_points(seed)
    brain, rng = gumption.loads(text), np.random.default_rng(seed)
    given = {name: rng.uniform(-3, 3, (20, size)) for name, size in SIZES.items()}
    columns = {name: rows if SIZES[name] > 1 else rows[:, 0] for name, rows in given.items()}
    results, agent = brain.crowd(20).step(columns), gumption.loads(brain.dumps()).agent()
    for name, meaning in meanings.items():
        np.testing.assert_allclose(results[name].reshape(20, -1), meaning(given), 1e-9, 1e-9)
    for row in range(20):
        decision = agent.step({name: column[row] for name, column in columns.items()})
        for name, value in decision._asdict().items():
            assert np.array_equal(value, results[name][row])


def test_declarations_and_their_starting_values():
    brain = load("""
        input me point 0..10 default (1, 2)
        input sky point3 optional
        input go flag
        param home = (3, 4) in 0..5
        memory trail = (1, 1, 1)
        output aim point default (7, 8)
        output last point persists
        output unset point
        output sum = me + home
        chunk
          if go then aim = me, last = home, unset.x = 1, trail += sky
    """)
    agent = brain.agent()
    first = agent.step({"go": False})
    assert (first.aim, first.last, first.sum) == ((7, 8), (0, 0), (4, 6))
    assert np.isnan(first.unset).all()
    assert agent.step({"go": True, "me": (-5, 50), "sky": (1, 2, 3)})[:2] == ((0, 10), (3, 4))
    assert agent.step({"go": False})[:2] == ((7, 8), (3, 4))
    assert agent.memory == {"trail": (2, 3, 4), "last": (3, 4)}


def test_an_action_reads_the_whole_point_before_it_writes():
    brain = load(
        "output goal point persists initial (1, 2)\nchunk\n  always goal = (goal.y, goal.x)"
    )
    assert run(brain, "goal", {}, {}, {}) == [(2, 1), (1, 2), (2, 1)]


@pytest.mark.parametrize(
    "lines",
    [
        "output p = (1, 1) * random()",
        "output p point\nchunk\n  always p = (1, 1) * random()",
        "output p point\nrules\n  always p = (1, 1) * random()",
        "function both(k) = (k, k)\noutput p = both(random())",
    ],
)
def test_a_draw_that_serves_several_coordinates_is_one_draw(lines, tmp_path):
    expected = run(load("output k = random()"), "k", {}, {})
    assert run(load(lines), "p", {}, {}) == [(k, k) for k in expected]
    (tmp_path / "inner.brain").write_text(lines)
    (tmp_path / "outer.brain").write_text('use "inner.brain"\noutput p = inner.p')
    assert run(gumption.load(tmp_path / "outer.brain"), "p", {}, {}) == [(k, k) for k in expected]


def test_zero_vectors_and_equality():
    brain = load("""
        input a point
        input b point
        output way = direction(a, b)
        output angle = bearing(-(a - b))
        output same flag = a == b
        output differ flag = a != b
        output corner flag = a in ((0, 0), (1, 2))
    """)
    assert brain((1, 2), (1, 2)) == ((0, 0), 0, True, False, True)
    assert brain((2, 1), (2, 3)) == ((0, 1), 90, False, True, False)
    assert brain((2, 1), (0, 1)).angle == 180
    assert brain((2, 1), (2, -math.inf)).way == (0, -1)


def test_bearing_agrees_with_perception():
    rng = np.random.default_rng(0)
    eyes = np.column_stack([rng.uniform(1, 18, (12, 2)), rng.uniform(1, 5, 12)])
    facing = rng.normal(size=(12, 2))
    land = Terrain(np.zeros((20, 20)))
    brain = load("""
        input me point3
        input it point3
        input facing point
        output plain = bearing(me, it)
        output turn = bearing(me, it, facing)
    """)
    for output, options in (("plain", {}), ("turn", {"facing": facing})):
        seen = land.perceive(eyes, within=50, **options)
        given = {"me": eyes[seen.observer], "it": eyes[seen.target]}
        found = brain.evaluate(given | {"facing": facing[seen.observer]})[output]
        assert len(found) == 12 * 11
        np.testing.assert_allclose(found, seen.bearing, atol=1e-9)


def test_blends_rules_and_tables_average_points():
    brain = load("""
        input fear flag
        input a point
        input b point
        output mixed point blend
          a when fear
          b when not fear
        output push point sum
          a when fear
          b when true
        output picked point
        table picked from fear
          true   a
          false  b
    """)
    assert brain(0.25, (4, 0), (0, 8)) == ((1, 6), (1, 8), (1, 6))
    assert check(brain) == []
    assert "picked = (1, 6)" in brain.explain(0.25, (4, 0), (0, 8))._repr_svg_()


def test_use_binds_points(tmp_path):
    (tmp_path / "legs.brain").write_text(
        "input me point\ninput goal point 0..5\ninput wind point default (1, 0)\n"
        "input k default 1\nfunction half(p) = p / 2\noutput step = half(goal - me) * k + wind"
    )
    path = tmp_path / "body.brain"
    path.write_text(
        'input me point\nuse "legs.brain" with goal = me + (2, 20)\n'
        "output step = legs.step\noutput up = legs.half(legs.step.y)"
    )
    brain = gumption.load(path)
    assert brain((1, 1)) == load(brain.dumps())((1, 1)) == ((2, 2), 1)
    for binding in ("goal = 3", "goal = (1, 2, 3)", "goal = me, k = me"):
        path.write_text(f'input me point\nuse "legs.brain" with {binding}\noutput o = legs.step')
        with pytest.raises(gumption.BrainError, match="point") as caught:
            gumption.load(path)
        assert (caught.value.path, caught.value.line) == (str(path), 2)


@pytest.mark.parametrize(
    ("lines", "cause", "fix"),
    [
        ("output o = me + 1", "'1' is a number, but a point belongs", "(1, 0)"),
        ("output o = me + sky", "'sky' is a point3, but a point belongs", "(sky.x, sky.y)"),
        ("output o = distance(sky, me)", "is a point, but a point3", "(me.x, me.y, 0)"),
        ("output o = me * me", "is a point, but a number", "length(me)"),
        ("output o = 1 / me", "is a point, but a number", "me.x"),
        ("output o = sin(me - me)", "is a point, but a number", "(me - me).x"),
        ("output o = me < me", "is a point, but a number", "me.x"),
        ("output o = me == 1", "is a number, but a point", "(1, 0)"),
        ("output o = not me", "is a point, but a number", "me.x"),
        ("output o = me is near", "is a point, but a number", "me.x"),
        ("output o = random(me)", "is a point, but a number", "me.x"),
        ("output o = time in me", "is a point, but a number", "me.x"),
        ("output o = length(n)", "is a number, but a point", "(n, 0)"),
        ("output o = (me, 1)", "is a point, but a number", "me.x"),
        ("output o = (1, 2, 3, 4)", "expected ')'", "two or three"),
        ("output o = point(1, 2)", "no function", "only its brackets"),
        ("output o = me.z", "not declared", "point3"),
        ("output o = (me * 2).z", "is a point, but a point3", ", 0)"),
        ("output o flag = me", "cannot be a flag", "length"),
        ("output o point3 = me", "is a point, but a point3", "me.y, 0"),
        ("output o point by centroid", "no terms", "by average"),
        ("output o point flag", "cannot go with", "Keep one"),
        ("input o point default 0", "needs 2 numbers", "(0, 0)"),
        ("memory o point3 = (1, 2)", "needs 3 numbers", "(0, 0, 0)"),
        ("param o = (1, 20) in 0..9", "'o.y' must be", "widen"),
        ("timer o = (1, 2)", "cannot be a point", "memory"),
        ("input me.x", "already declared", "another name"),
        ("input o point\n  near ramp 0 1", "no terms", "Line it up"),
        ("chunk\n  always goal = n", "is a number, but a point", "(n, 0)"),
        ("chunk\n  always pace = me", "is a point, but a number", "me.x"),
        ("chunk\n  always me = goal", "cannot be set", "Only flags"),
        ("chunk\n  always goal", "not a flag", "value"),
        ("chunk\n  if me then pace = 1", "is a point, but a number", "me.x"),
        ("rules\n  always goal = sky", "is a point3, but a point", "sky.x"),
        ("tree t\n  wait me", "is a point, but a number", "me.x"),
    ],
)
def test_mistakes_are_errors_at_their_line_with_a_fix(lines, cause, fix):
    text = "input me point\ninput sky point3\ninput n\noutput goal point\noutput pace\n" + lines
    error = refusal(text)
    assert cause in error.cause
    assert fix in error.fix
    assert error.line == len(text.splitlines())


def test_the_new_words_are_still_free_as_names():
    brain = load("""
        input point 0..9
          function ramp 0 8
          in ramp 8 0
        input distance
        input length
        input previous
        input function flag
        input me
        input me.x
        input in
        output point3 one of point, function
        table point3 from point, function
                  true      false
        function  function  point
        in        point     point
        output total = distance * length + previous + me.x + me + (function
        and in) + time in (in > 1)
    """)
    assert brain.inputs[-3:] == ("me", "me.x", "in")
    assert brain(7, 2, 3, 10, True, 100, 1000, 1) == ("function", 1117)


def test_convert_keeps_the_syntax_or_refuses():
    written = load(FOLLOWER).dumps()
    for line in (
        "input enemy point3 default (1, 2, 3)",
        "param home point = (3, -4) in -10..10",
        "function flat(p) = (p.x, p.y)",
        "goal = (goal.y, goal.x)",
        "task not in (rest)",
    ):
        assert line in written
    start = "input n 0..1\n  a ramp 0 1\noutput o 0..1\n  b ramp 0 1\n"
    for middle in (
        "input me point\nrules\n  if n is a then o is b",
        "function f(k) = k\nrules\n  if n is a then o is b with f(1)",
        "rules\n  if n is a then o = length((n, n))",
        "rules\n  if n is a then o = previous(n)",
        "rules\n  if n in (0, 1) then o is b",
    ):
        for format in ("fcl", "fll", "fis", "xml"):
            with pytest.raises(gumption.BrainError):
                load(start + middle).dumps(format)


def test_check_finds_nothing_wrong_with_points_that_are_used():
    assert [found.kind for found in check(load(FOLLOWER))] == ["redrawn"]
    brain = load("""
        input me point
        memory mark = (0, 0)
        output side
        function marked() = mark.x
        chunk all
          always mark = me
          always side = mark.y
          always mark = -me
          always side += marked()
          always mark = (0, 0)
    """)
    assert check(brain) == []


def test_check_reports_a_point_once():
    findings = check(
        load("""
            input me point -9..9
            input spare point
            let twice = me * 2
            function idle(k) = k
            output goal point
            chunk
              if length(me) < 5 then goal = me
              if length(me) < 0 then goal = -me
        """)
    )
    assert [(f.line, f.kind) for f in findings] == [
        *((line, "unused") for line in (3, 4, 5)),
        (6, "gap"),
        (9, "never-fires"),
    ]
    assert "'goal'" in findings[3].message
    example = findings[3].example
    assert math.hypot(example["me.x"], example["me.y"]) >= 5
