"""Every target, really compiled and run, decides as the library does."""

import warnings
from itertools import product
from math import inf

import numpy as np
import pytest

import gumption
from gumption import model as m
from gumption.lower import lower
from gumption.tape.operations import OPERATIONS
from gumption.tape.schedule import each_value
from tests.export.conformance import Case, assert_conforms
from tests.export.tools import FAST_MATHS, TARGETS, assert_godot_4_syntax, run, save
from tests.formats import corpus as fuzzy_corpus
from tests.point_oracle import FOLLOWER, random_points
from tests.random_models import random_brain, random_model, random_table
from tests.required import npm_package
from tests.tree_oracle import World, random_steps, random_tree

every_target = pytest.mark.parametrize("target", TARGETS)
# C++ reads the same file as C, so the bulk of the brains need not go through both.
every_language = pytest.mark.parametrize("target", [t for t in TARGETS if t != "c++"])


@pytest.fixture(scope="module")
def examples():
    folder = gumption.example("guard").parent
    paths = sorted([*folder.glob("*.brain"), *folder.glob("*.xml")])
    assert len(paths) >= 4
    brains = {path.name: gumption.load(path) for path in paths}
    plain = (name for name, brain in brains.items() if not brain.lists)  # a row holds no list
    return [Case.of(name, brains[name], 3000, hold=30) for name in plain]


@every_target
def test_the_examples_agree_over_thousands_of_steps(target, examples, tmp_path):
    assert_conforms(target, examples, tmp_path)
    if target == "gdscript":
        assert_godot_4_syntax(tmp_path.glob("b*.gd"))


def test_typescript_accepts_the_modules_and_catches_a_misuse(examples, tmp_path):
    modules = [save(tmp_path, case.brain, "js", f"b{k}") for k, case in enumerate(examples)]
    save(tmp_path, gumption.load(gumption.example("guard")), "js", "guard")
    (tmp_path / "game.mts").write_text(
        'import { GuardBrain, Move } from "./guard.mjs";\n'
        "const guard = new GuardBrain(1);\n"
        "guard.inputs.seesEnemy = true;\n"
        "const move: Move = guard.outputs.move === Move.FLEE ? Move.CHASE : guard.outputs.move;\n"
        "// @ts-expect-error\n"
        'guard.inputs.distance = "far";\n'
    )
    options = "--noEmit --strict --allowJs --checkJs --target es2020 --lib es2020 --module nodenext"
    tsc = npm_package("typescript") / "bin" / "tsc"
    run(tmp_path, "node", tsc, *options.split(), "--skipLibCheck", "game.mts", *modules)


@pytest.fixture(scope="module")
def random_cases():
    cases = [Case.of(f"model {k}", gumption.Brain(random_model(k)), 12) for k in range(30)]
    cases += [Case.of(f"table {k}", gumption.Brain(random_table(k)), 40) for k in range(2)]
    cases += [Case.of(f"points {k}", gumption.loads(random_points(k).text), 30) for k in range(3)]
    cases.append(Case.of("follower", gumption.loads(FOLLOWER), 1200, 10))
    cases += [_tree_case(seed, 30, 600) for seed in range(6)]
    cases.append(Case.of("crisp", gumption.loads(_GUN), 1200, 10))
    return cases + [
        Case.of(f"brain {k}", gumption.Brain(random_brain(k)), 2000, 10) for k in range(8)
    ]


_GUN = """
input seen flag
input gap 0..10
memory ammo = 3
output fire flag
states gun crisp
  idle start
  aiming
  reloading
  any -> reloading when ammo < 1
  idle -> aiming when seen
  aiming -> idle when not seen
  aiming -> aiming after 0.1 when gap < 7 then fire, ammo -= 1
  reloading -> idle after random(0.1, 0.3) then ammo = 3
output state = gun
output seconds = time in gun
"""


def _tree_case(seed, size, count):
    """Its expected outputs come from the plain interpreter, and not from the library."""
    world = World(random_tree(seed, size))
    brain = gumption.loads(world.text())
    steps = [inputs for inputs, _ in random_steps(seed, count // 3) for _ in range(3)]
    case = Case(f"tree {seed}", brain, np.array([[*step.values()] for step in steps], float))
    rows = (world.step(step, "1/60") for step in steps)
    doing = brain.choices["doing"].index
    case.expected = np.array([[a, b, doing(c), *rest] for a, b, c, *rest in rows], float)
    return case


@every_language
def test_random_models_and_brains_agree(target, random_cases, tmp_path):
    assert_conforms(target, random_cases, tmp_path)
    if target == "gdscript":
        assert_godot_4_syntax(tmp_path.glob("b?[05].gd"))


@pytest.fixture(scope="module")
def corpus(shared):
    """Each model whose own tool gave values, with the option or correction that it asks for."""
    names = fuzzy_corpus.CASES
    with warnings.catch_warnings(action="ignore", category=gumption.BrainWarning):
        return [Case.of(name, gumption.Brain(fuzzy_corpus.model_of(name)), 16) for name in names]


@every_language
def test_the_corpus_agrees(target, corpus, tmp_path):
    assert_conforms(target, corpus, tmp_path)


_EDGES = """
input a
input b
let odd = sqrt(a)
output sum = a + b
output difference = a - -3 * b - 2
output opposite = 1 - (not a)
output wrapping = a * a * a * a * a * b
output quotient = a / b
output by_nothing = a / 0
output negated = -(-a * -b)
output least = min(odd, b)
output least_of_odd = min(b, odd)
output most = max(odd, b)
output most_of_odd = max(b, odd)
output clamped = clamp(odd, 0.5, 2)
output plain = min(clamp(a, -1, 1), clamp(b, 0, 2))
output below = odd < b
output not_above = odd <= b
output same = odd == odd
output differs = odd != b
output never = odd < odd
output logic = not (a < b or odd > 1) and b > 0
output whole = floor(a) * floor(b) * floor(b)
output size = abs(a)
output rest = fmod(a, b)
output modulo = a % b
output rest_of_sum = 2 * fmod(a + 1e17, 3)
output raised = a ^ b
output raised_oddly = b ^ odd
output turn = atan2(a, b)
"""
_EDGES += "".join(
    f"output its_{f} = {f}(a)\n" for f in ["exp", "log", "tanh", "asin", "acos", "atan"]
)
_EDGES += "".join(f"output its_{f} = {f}(clamp(a, -9, 9) / b)\n" for f in ("sin", "cos", "tan"))


@pytest.mark.parametrize("target", FAST_MATHS)
def test_c_decides_the_same_under_fast_maths(target, examples, tmp_path):
    names = ("guard.brain", "thrust.brain", "watchman.brain")
    assert_conforms(target, [case for case in examples if case.label in names], tmp_path)


@pytest.mark.parametrize("target", [*TARGETS, *FAST_MATHS])
def test_each_operation_agrees_on_zeros_infinities_and_nan(target, tmp_path):
    brain = gumption.loads(_EDGES)
    assert {v.op for v in each_value(lower(brain.model).step_tape().steps)} >= {*OPERATIONS}
    values = [-inf, -800.0, -2.0, -1.0, -0.5, 0.0, 1e-9, 0.02, 1.0, 3.0, 705.0, 4e9, inf]
    case = Case("edges", brain, np.array(list(product(values, values))))
    assert_conforms(target, [case], tmp_path)


def _wide_brain(width):
    """Every `let` is alive until the end, and a chunk and a sampled output are large too."""
    lets = "".join(f"let v{k} = sin(x * {k + 1}.5) + {k}.25 / {width}\n" for k in range(width))
    flags = "".join(
        f"  if v{k} > 0.9 then total = total + v{width - 1 - k}, n{k % 250} = n{k % 250} + 1\n"
        for k in range(width)
    )
    memory = "".join(f"memory n{k} = 0\n" for k in range(250))
    again = "".join(
        f"  if v{k} > 0.9 then total = total - n{k % 250} / 7\n" for k in range(0, width, 3)
    )
    return gumption.loads(
        f"input x 0..1\n{lets}{memory}output total default 0\n"
        f"chunk adding all when x > 0.2\n{flags}chunk taking all\n{again}"
    )


def _long_loop(terms):
    """Moving terms make a loop within a loop, whose body has several locals for each term."""
    x = m.Name("x")
    sets = tuple(
        m.Term(
            f"t{k}",
            "triangle",
            tuple(m.Call("+", (x, m.Number(k + side))) for side in (0.0, 0.0, 1.5)),
        )
        for k in range(terms)
    )
    rules = tuple(
        m.FuzzyRule(m.Call("*", (x, m.Number(1 / (k + 1)))), (m.Conclusion("y", f"t{k}"),))
        for k in range(terms)
    )
    output = m.FuzzyOutput("y", 0, terms, sets, aggregate="algebraic_sum", default=0)
    return gumption.Brain(
        m.Model("loop", (m.Input("x", low=0, high=1), output, m.RuleBlock("rules", rules)))
    )


@pytest.fixture(scope="module")
def large():
    loop = Case("loop", _long_loop(45), np.array([[0.7]]))
    return [Case.of("wide", _wide_brain(700), 12), loop]


@pytest.mark.parametrize("target", TARGETS[2:])
def test_a_step_too_large_for_one_function_is_cut_into_parts(target, large, tmp_path):
    assert_conforms(target, large, tmp_path)
    (wide,) = tmp_path.glob("b0.[!iot]*")
    assert "work" in wide.read_text()


def test_a_tree_of_a_thousand_nodes_keeps_within_the_tightest_limits(tmp_path):
    case = _tree_case(1, 1000, 60)
    for target in ("lua5.4", "luajit"):
        assert_conforms(target, [case], tmp_path)


_CORNERS = {
    "no inputs": "memory n = 0\nchunk c\n  always n = n + dt\noutput y = n",
    "no outputs": "input x\nmemory n = 0\nchunk c\n  always n = x",
    "constant": "input x\noutput y = 3\noutput f flag\noutput c one of a, b",
    "passed on": "input x\ninput c one of a, b\noutput y = x\noutput z = x\noutput w = c is b",
    "swapped": """
input x
memory a = 1
memory b = 2
memory side one of left, right
output y = a - b
let old = a
chunk c all
  always a = b, b = old
  if x > 0 then side = right
output z = side is right
""",
    "flags": """
input a flag
input x 0..1
memory armed = false
output fire flag
output calm flag default true
let close = x < 0.3
chunk first all
  if x > 0.6 then wary, not calm
  if a and close then wary
  if x > 0.9 then not wary, armed
chunk second when wary
  chunk inner when x > 0.2
    if armed then fire, not armed
    else calm = close
output score = wary + 2 * fire + 4 * (calm == 0) + 8 * (wary < close)
""",
    "params": """
input x 0..1
  low ramp edge 0
param edge = 0.7 in 0.1..1
param peak = 3 in 1..9
output y 0..10 by centroid default 0
  some triangle 0 peak 10
rules
  if x is low then y is some
""",
}


@every_target
def test_odd_little_brains_agree(target, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gumption.BrainWarning)
        cases = [Case.of(label, gumption.loads(text), 20) for label, text in _CORNERS.items()]
    assert_conforms(target, cases, tmp_path)
