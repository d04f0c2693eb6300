"""Native code, the NumPy evaluator and plain dense integration, held to one another."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import gumption
from gumption import model as m
from gumption.lower import lower
from gumption.lower.defuzzify import sampled
from gumption.model import vocabulary
from gumption.tape import reference
from gumption.tape.schedule import each_value
from tests import oracle
from tests.random_models import CURVED, STRAIGHT, numbers, random_inputs, random_model, random_table


def rows_of(columns):
    return [
        dict(zip(columns, row, strict=True)) for row in np.array([*columns.values()]).T.tolist()
    ]


def check(model, seed, rows=6, in_numpy=True, **options):
    brain, output = gumption.Brain(model), model.outputs[0]
    columns, width = random_inputs(model, rows, seed, **options), output.high - output.low
    native = brain.evaluate(columns)["y"]
    np.testing.assert_array_equal([brain(**row).y for row in rows_of(columns)], native)
    if in_numpy:
        (plain,) = reference.evaluate(lower(model).step_tape(), [*columns.values(), 0])
        np.testing.assert_allclose(native, plain, rtol=0, atol=1e-9 * width)
    dense = [oracle.decide(model, row, samples=40_000)["y"] for row in rows_of(columns)]
    np.testing.assert_allclose(native, dense, rtol=0, atol=1e-4 * width)


@pytest.mark.parametrize("seed", range(40))
def test_centroids_of_any_shapes_under_any_smooth_norms(seed):
    check(random_model(seed, method="centroid"), seed)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", [name for name in vocabulary.METHODS if "weighted" not in name])
def test_every_method_on_straight_sides(method, seed):
    check(random_model(seed, method=method, shapes=STRAIGHT), seed)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["bisector", "mean_of_maxima", "smallest_of_maxima"])
def test_bisectors_and_maxima_of_curves(method, seed):
    shapes = ("gaussian", "cosine", "s_shape", "pi_shape", "semi_ellipse", "spike", "triangle")
    check(random_model(seed, method=method, shapes=shapes), seed, in_numpy=False, awkward=False)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["weighted_average", "weighted_sum"])
def test_sugeno_and_tsukamoto(method, seed):
    shapes = ("singleton", "ramp", "s_shape", "z_shape", "arc", "triangle")
    model = random_model(seed, method=method, shapes=shapes)
    check(m.rewrite(model, lambda p: replace(p, height=1.0) if isinstance(p, m.Term) else p), seed)


@pytest.mark.parametrize(
    ("method", "implication", "aggregate"),
    [
        ("centroid", "bounded_difference", "hamacher_sum"),
        ("centroid", "nilpotent_min", "nilpotent_max"),
        ("centroid", "min", "drastic_sum"),
        ("bisector", "product", "sum"),
        ("largest_of_maxima", "product", "sum"),
        ("mean_of_maxima", "min", "bounded_sum"),
        ("first_plateau", "min", "bounded_sum"),
        ("mean_of_maxima", "product", "max"),
    ],
)
def test_unusual_norms(method, implication, aggregate):
    options = {"method": method, "implication": implication, "aggregate": aggregate}
    check(random_model(3, shapes=STRAIGHT, **options), 3, in_numpy=False, awkward=False)


@pytest.mark.parametrize("most_terms", [0, 2000])
@pytest.mark.parametrize("method", ["centroid", "bisector"])
@pytest.mark.parametrize("implication", ["product", "bounded_difference"])
def test_level_terms_and_strengths_above_one(implication, method, most_terms, monkeypatch):
    monkeypatch.setattr(sampled, "_MOST_SEGMENT_TERMS", most_terms)
    options = {"method": method, "implication": implication, "aggregate": "bounded_sum"}
    model = random_model(5, shapes=("rectangle", "trapezoid"), **options)
    heavy = m.Number(1.8)
    model = m.rewrite(
        model, lambda p: replace(p, weight=heavy) if isinstance(p, m.FuzzyRule) else p
    )
    check(model, 5, rows=12, awkward=False)


@pytest.mark.parametrize("method", vocabulary.ACTIVATION_METHODS)
def test_activation_methods(method):
    *parts, block = random_model(5, method="centroid", shapes=STRAIGHT).parts
    activation = m.Activation(method, count=2, threshold=0.25)
    check(m.Model("m", (*parts, replace(block, activation=activation))), 0, rows=12)


@pytest.mark.parametrize("seed", range(6))
def test_output_terms_that_move_match_the_same_terms_fixed(seed):
    model = random_model(seed, method="centroid", shapes=STRAIGHT + CURVED * (seed % 2))
    *inputs, output, block = model.parts
    terms = tuple(
        replace(t, parameters=(m.Call("+", (t.parameters[0], m.Name("shift"))), *t.parameters[1:]))
        for t in output.terms
    )
    moving = m.Model("m", (*inputs, m.Input("shift"), replace(output, terms=terms), block))
    columns = random_inputs(model, 50, seed)
    np.testing.assert_allclose(
        gumption.Brain(moving).evaluate(columns | {"shift": 0})["y"],
        gumption.Brain(model).evaluate(columns)["y"],
        rtol=0,
        atol=1e-4 * (output.high - output.low),
    )


def driven(terms, method="centroid", implication="min", aggregate="max"):
    """A model whose inputs are the strengths of the terms themselves."""
    inputs = [m.Input(f"a{k}") for k in range(len(terms))]
    sets = tuple(m.Term(f"t{k}", shape, numbers(*p)) for k, (shape, *p) in enumerate(terms))
    rules = tuple(
        m.FuzzyRule(m.Name(a.name), (m.Conclusion("y", t.name),))
        for a, t in zip(inputs, sets, strict=True)
    )
    output = m.FuzzyOutput("y", 0, 10, sets, method, aggregate=aggregate)
    block = m.RuleBlock("rules", rules, implication=implication)
    return m.Model("driven", (*inputs, output, block))


@pytest.mark.parametrize(
    "terms",
    [
        [("gaussian", 1, 0.3), ("gaussian", 4, 0.5), ("gaussian", 9, 0.15)],
        [("bell", 2, 0.5, 4), ("gaussian", 5, 1.5), ("sigmoid", 8, 9)],
        [("arc", 3, 1), ("sigmoid_difference", 4, 9, 5, 2), ("gaussian", 13, 0.5)],
        [("gaussian", 2, 0.02), ("triangle", 3, 4, 9), ("cosine", 8, 3)],
    ],
)
@pytest.mark.parametrize(
    "norms", [("min", "max"), ("min", "bounded_sum"), ("einstein_product", "einstein_sum")]
)
def test_curved_centroids_hold_for_the_weakest_rules(terms, norms):
    model, rng = driven(terms, "centroid", *norms), np.random.default_rng(0)
    brain = gumption.Brain(model)
    for scale in (1, 0.1, 1e-3, 1e-6, 1e-9, 1e-12, 1e-40, 1e-200):
        for spread in (1, 8):
            row = dict(zip(brain.inputs, scale * rng.random(3) ** spread, strict=True))
            assert brain(**row).y == pytest.approx(oracle.decide(model, row)["y"], abs=1e-3)


def rational_outline(triangles, strengths):
    """The outline's corners in exact arithmetic, from every crossing of every two lines."""
    lines = [(Fraction(0), level) for level in (Fraction(0), *strengths)]
    for a, b, c in triangles:
        lines += [(1 / (b - a), -a / (b - a)), (-1 / (c - b), c / (c - b))]
    xs = {(q - p) / (j - k) for j, p in lines for k, q in lines if j != k}

    def height(x):
        pairs = zip(triangles, strengths, strict=True)
        return max(0, *(min(s, (x - a) / (b - a), (c - x) / (c - b)) for (a, b, c), s in pairs))

    return [(x, height(x)) for x in sorted({0, 10, *(x for x in xs if 0 < x < 10)})]


@pytest.mark.parametrize("seed", range(6))
def test_straight_sides_are_exact_against_rational_arithmetic(seed):
    rng = np.random.default_rng(seed)
    corners = [sorted(rng.choice(np.arange(-8, 88), 3, replace=False) / 8) for _ in range(4)]
    strengths = rng.random(4) * rng.choice([1, 1e-9])
    points = rational_outline(
        [list(map(Fraction, c)) for c in corners], list(map(Fraction, strengths))
    )

    def ours(method):
        return gumption.Brain(driven([("triangle", *c) for c in corners], method))(*strengths).y

    def area_before(x):
        cut = [
            (x0, y0, min(x1, x), (y1 - y0) / (x1 - x0)) for (x0, y0), (x1, y1) in pairwise(points)
        ]
        return sum((x1 - x0) * (y0 + slope * (x1 - x0) / 2) for x0, y0, x1, slope in cut if x0 < x)

    moment = sum(
        (x1 - x0) * (x0 * (2 * y0 + y1) + x1 * (y0 + 2 * y1)) / 6
        for (x0, y0), (x1, y1) in pairwise(points)
    )
    total, highest = area_before(10), max(y for _, y in points)
    top = [x for x, y in points if y == highest]
    assert ours("centroid") == pytest.approx(float(moment / total), abs=1e-12)
    assert float(area_before(Fraction(ours("bisector"))) / total) == pytest.approx(0.5, abs=1e-12)
    assert ours("smallest_of_maxima") == pytest.approx(float(top[0]), abs=1e-12)
    assert ours("largest_of_maxima") == pytest.approx(float(top[-1]), abs=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_scaled_straight_sides_are_exact_against_rational_arithmetic(seed):
    rng = np.random.default_rng(seed)
    corners = [sorted(rng.choice(np.arange(-8, 88), 3, replace=False) / 8) for _ in range(3)]
    corners += corners[:1]  # which ties with the first at equal strengths
    brain = gumption.Brain(driven([("triangle", *c) for c in corners], implication="product"))
    for strengths in (np.ones(4), rng.random(4), rng.random(4) * 1e-200, np.array([0, 1e-9, 0, 1])):
        sides = [
            [(s / (b - a), s * a / (a - b)), (s / (b - c), s * c / (c - b))]
            for a, b, c, s in (map(Fraction, row) for row in np.c_[corners, strengths].tolist())
        ]
        lines = [(0, 0), *(line for pair in sides for line in pair)]
        xs = {(q - p) / (j - k) for j, p in lines for k, q in lines if j != k}
        points = [
            (x, max(0, *(min(k * x + p for k, p in pair) for pair in sides)))
            for x in sorted({0, 10, *(x for x in xs if 0 < x < 10)})
        ]
        area = moment = Fraction(0)
        for (x0, y0), (x1, y1) in pairwise(points):
            area += (x1 - x0) * (y0 + y1) / 2
            moment += (x1 - x0) * (x0 * (2 * y0 + y1) + x1 * (y0 + 2 * y1)) / 6
        assert brain(*strengths).y == pytest.approx(float(moment / area), abs=1e-12)


@pytest.mark.parametrize("strength", [1e-9, 1e-17, 1e-200])
def test_the_bisector_of_weak_rules_is_the_middle_of_their_terms_feet(strength):
    brain = gumption.Brain(driven([("triangle", 1, 2, 7), ("triangle", 6, 8, 9)], "bisector"))
    found = [brain(strength * a, strength * b).y for a, b in ((1, 0), (0, 1), (1, 1))]
    assert found == pytest.approx([4, 7.5, 5], abs=1e-8)


def test_separate_equal_shapes_have_their_bisector_and_mean_between_them():
    terms = [("triangle", 0, 1, 2), ("triangle", 5, 6.5, 7)]
    assert gumption.Brain(driven(terms, "bisector"))(1, 1).y == pytest.approx(3.5)
    assert gumption.Brain(driven(terms, "mean_of_maxima"))(1, 1).y == pytest.approx(3.75)
    assert gumption.Brain(driven(terms, "first_plateau"))(0.5, 0.5).y == pytest.approx(1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("combine", ["max", "sum"])
def test_tables_looked_up_match_their_rules_taken_one_by_one(combine, seed):
    model = random_table(seed, terms=7, combine=combine)
    columns = random_inputs(model, 300, seed)
    tapes = [lower(model, explained=every_rule).step_tape() for every_rule in (False, True)]
    assert ["lookup" in {v.op for v in each_value(t.steps)} for t in tapes] == [True, False]
    (expected,) = reference.evaluate(tapes[1], [*columns.values(), 0])
    np.testing.assert_allclose(gumption.Brain(model).evaluate(columns)["y"], expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_float32_is_close_to_float64(seed):
    model = random_model(seed, method="centroid")
    brain, columns = gumption.Brain(model), random_inputs(model, 100, awkward=False)
    rough = brain.evaluate(columns, dtype=np.float32)["y"]
    close = np.isclose(rough, brain.evaluate(columns)["y"], rtol=1e-4, atol=1e-2, equal_nan=True)
    assert rough.dtype == np.float32
    assert close.mean() > 0.9  # a degree that is tiny in one precision can be 0 in the other


def test_straight_sides_under_product_and_algebraic_sum_are_exact():
    rules = "".join(f"  if {strength} then y is {term}\n" for term, strength in ("ua", "ub", "vc"))
    brain = gumption.loads(
        "input a flag\ninput b flag\ninput c flag\n"
        "output y 0..1 combine none aggregate algebraic sum\n  u ramp 0 1\n  v ramp 1 0\n"
        f"rules then by product\n{rules}"
    )
    x = np.polynomial.Polynomial([0, 1])
    height = 1 - (1 - 0.9 * x) * (1 - 0.3 * x) * (1 - 0.6 * (1 - x))
    expected = (x * height).integ()(1) / height.integ()(1)
    assert brain(a=0.9, b=0.3, c=0.6).y == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_random_straight_sides_under_product_and_algebraic_sum(seed):
    options = {"method": "centroid", "implication": "product", "aggregate": "algebraic_sum"}
    check(random_model(seed, shapes=STRAIGHT, **options), seed)
