"""`in`, `previous` and `function`."""

import json
import math

import pytest

from tests.language.helpers import load, refusal, run


def test_in_takes_choices_states_and_numbers():
    brain = load("""
        input task one of rest, search, look
        input order one of look, rest, search
        input n
        states mood
          calm = 1 - n
          wary = n
        output busy flag = task in (search, look)
        output idle flag = task not in (search, look) and n + 1 in (1, 2 * 2)
        output obeys flag = task in (order, search)
        output tense flag = not mood in (calm)
    """)
    assert brain("look", "look", 0) == (True, False, True, False)
    assert brain("rest", "look", 3) == (False, True, False, True)
    assert brain("rest", "rest", 0.4) == (False, False, True, False)


def test_in_draws_its_subject_once_and_forgives_a_clocks_rounding():
    assert all(run(load("output o = floor(random(2)) in (0, 1)"), "o", *[{}] * 30))
    brain = load("input time\noutput o = time in true in (0.3, 9)\noutput p = (time) in (1, 2)")
    assert run(brain, "o", *[{"time": 1}] * 5, dt=0.1) == [0, 0, 0, 1, 0]


def test_previous_sees_no_edge_in_the_first_step():
    brain = load("""
        input seen flag
        input me point
        input task one of rest, search
        output spotted flag = seen and not previous(seen)
        output moved = me - previous(me)
        output older = previous(previous(me.x))
        output was = previous(task)
        output left flag = previous(task) == search and task != previous(task)
    """)
    agent = brain.agent()
    steps = [(True, (5, 5), "search"), (False, (6, 7), "rest"), (True, (9, 7), "rest")]
    assert [agent.step(dict(zip(brain.inputs, step, strict=True))) for step in steps] == [
        (False, (0, 0), 5, "search", False),
        (False, (1, 2), 5, "search", True),
        (True, (3, 0), 5, "rest", False),
    ]


def test_previous_of_what_is_worked_out_later_starts_from_its_starting_value():
    brain = load("""
        input n
        output before = (previous(total), previous(pace), previous(mood is wary))
        output lag = previous(spot)
        let total = previous(total) + n
        let spot = (n, -n)
        output pace default 7
        chunk
          always pace = n
        states mood crisp
          calm
          wary start
          wary -> calm
    """)
    steps = [{"n": n} for n in (1, 2, 4)]
    assert run(brain, "before", *steps) == [(0, 7, 1), (1, 1, 0), (3, 2, 0)]
    assert run(brain, "lag", *steps) == [(0, 0), (1, -1), (2, -2)]


def test_previous_is_kept_where_it_is_not_reached_and_keeps_nan():
    brain = load("""
        input n
        let root = sqrt(n)
        output o default 9
        chunk when n > 3
          always o = previous(root)
    """)
    first, second, _, last = run(brain, "o", *({"n": n} for n in (1, 4, -1, 16)))
    assert (first, second) == (9, 1)
    assert math.isnan(last)


def test_previous_survives_a_snapshot_and_reordered_options():
    text = "input task one of {}\noutput was = previous(task)"
    agent = load(text.format("a, b, c")).agent()
    agent.step({"task": "c"})
    twin = load(text.format("c, b, a")).agent()
    twin.restore(json.loads(json.dumps(agent.snapshot())))
    assert twin.step({"task": "b"}).was == "c"
    twin.reset()
    assert twin.step({"task": "a"}).was == "a"


def test_functions_take_numbers_and_points_and_read_names_where_they_are_called():
    brain = load("""
        input d
        memory scale = 1
        output a = falloff(d * 2, 10)
        chunk
          always scale = 3
        output b = falloff(1, d)
        output c = twice((d, 1)).y + twice(d)
        function falloff(d, reach) = scale * (1 - d / reach)
        function twice(p) = p * 2
    """)
    assert brain(4) == pytest.approx((0.2, 2.25, 10))


def test_a_function_sees_what_rules_above_concluded():
    head = (
        "input a 0..1\n  lo ramp 1 0\n  hi ramp 0 1\ninput b 0..1\n  lo ramp 1 0\n  hi ramp 0 1\n"
    )
    rules = [f"if a is {p} and b is {q} then alarm" for p in ("lo", "hi") for q in ("lo", "hi")]
    lines = ["output alarm flag", "output o default -1", "function level() = alarm", "rules"]
    body = "".join(f"\n  {rule}" for rule in (rules[0], "always o = level()", *rules[1:]))
    assert load(head + "\n".join(lines) + body)(0.75, 0.75) == (True, 0.25)


def test_each_call_of_a_function_draws_afresh():
    brain = load("function roll() = random()\nfunction two() = (roll(), roll())\noutput o = two()")
    assert run(brain, "o", {}, {}) == run(load("output o = (random(), random())"), "o", {}, {})


def _tower(body):
    lines = [f"function f{k + 1}(n) = {body.replace('f', f'f{k}')}" for k in range(50)]
    return "\n".join(["input n", "output o = f50(n)", "function f0(n) = n", *lines])


def test_nested_functions_do_not_blow_up():
    assert load(_tower("f(n) + f(n)"))(1).o == 2**50
    error = refusal(_tower("f(2 * n) + f(2 * n + 1)"))
    assert (error.line, "limit" in error.cause) == (2, True)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("function f(a) = f(a)", "cannot call itself: f -> f"),
        ("function f(a) = g(a)\nfunction g(a) = f(a)", "cannot call itself"),
        ("function f(a, a) = a", "two arguments"),
        ("function f(a) = b", "'b' is not declared"),
        ("function f(a) = a is near", "no terms"),
        ("function f(a) = previous(a)", "no memory"),
        ("function f = 1", "expected '('"),
        ("function length(a) = a", "already a function"),
        ("output o = f(1, 2)\nfunction f(a) = a", "takes 1 arguments, not 2"),
        ("output o = f\nfunction f() = 1", "not declared"),
        ("function f(p) = p.x\noutput o = f(1)", "is a number, but a point"),
        ("output o = task in (rest, sleep)", "no option 'sleep'"),
        ("output o = task in rest", "expected '('"),
        ("output o = task in ()", "empty"),
        ("output o = previous(task, 2)", "takes 1"),
    ],
)
def test_mistakes_are_errors_at_their_line(lines, cause):
    error = refusal("input task one of rest, look\n" + lines)
    assert cause in error.cause
    assert error.line == 2
    assert error.fix
